//! Each driver's zstd dictionary. It is trained once, and goes when the driver's entries have.

use super::{Disk, Writer, names};
use crate::format::dictionary::Dictionary;
use crate::format::frame;
use crate::format::labels::DriverId;
use crate::format::record::Fault;
use crate::os::{self, Listed};
use crate::outcome::Trouble;
use std::io;
use std::sync::{Arc, RwLock};

const MAX_LOADED: usize = 8;

#[derive(Default)]
pub(crate) struct Dictionaries(RwLock<Vec<(DriverId, Arc<Dictionary>)>>);

impl Dictionaries {
    /// For when an entry does not decode: its driver may have a new dictionary.
    pub(super) fn forget(&self, driver: DriverId) {
        os::write(&self.0).retain(|(loaded, _)| *loaded != driver);
    }
}

impl Disk {
    pub fn read_dictionary(&self, driver: DriverId) -> io::Result<Option<Dictionary>> {
        let Some(file) = os::if_found(self.folder.open_to_read(&names::dictionary(driver)))? else { return Ok(None) };
        Dictionary::read(&file, 0, file.len()?)
    }

    pub(super) fn dictionary(&self, driver: DriverId) -> Result<Arc<Dictionary>, Fault> {
        if let Some((_, dictionary)) = os::read(&self.dictionaries.0).iter().find(|(loaded, _)| *loaded == driver) {
            return Ok(dictionary.clone());
        }
        let dictionary = Arc::new(self.read_dictionary(driver)?.ok_or(Fault::Damaged)?);
        let mut loaded = os::write(&self.dictionaries.0);
        if loaded.len() == MAX_LOADED {
            loaded.remove(0);
        }
        loaded.push((driver, dictionary.clone()));
        Ok(dictionary)
    }

    /// Deletes the dictionaries among `files` whose driver has no entry left.
    /// The caller holds the upkeep lock.
    pub fn delete_dictionaries(&self, files: &[Listed], has_entries: impl Fn(DriverId) -> bool) -> io::Result<()> {
        let unused = |file: &&Listed| names::dictionary_of(&file.name).is_some_and(|driver| !has_entries(driver));
        files.iter().filter(unused).try_for_each(|file| self.folder.remove(&file.name))
    }
}

impl Writer<'_> {
    /// The caller holds the upkeep lock.
    pub fn install_dictionary(&mut self, driver: DriverId, dictionary: &[u8]) -> Result<(), Trouble> {
        self.prepare(&frame::twice(dictionary), true)?;
        self.install(&names::dictionary(driver))
    }
}
