//! Each driver's zstd dictionary. It is trained once, and goes when the driver's entries have.

use super::{Disk, Writer, names};
use crate::format::codec::{self, Dictionary};
use crate::format::labels::DriverId;
use crate::format::record::Fault;
use crate::format::{frame, training};
use crate::os::{self, Listed};
use crate::outcome::Trouble;
use std::io;
use std::sync::RwLock;

const MAX_LOADED: usize = 8;

#[derive(Default)]
pub(crate) struct Dictionaries(RwLock<Vec<(DriverId, Dictionary)>>);

impl Dictionaries {
    /// For when an entry does not decode: its driver may have a new dictionary.
    pub(super) fn forget(&self, driver: DriverId) {
        os::write(&self.0).retain(|(loaded, _)| *loaded != driver);
    }
}

impl Disk {
    pub fn dictionary_bytes(&self, driver: DriverId) -> io::Result<Option<Vec<u8>>> {
        let file = self.folder.read(&names::dictionary(driver), training::MAX_FILE_BYTES)?;
        Ok(frame::intact(&file).next().map(<[u8]>::to_vec))
    }

    pub(super) fn dictionary(&self, driver: DriverId) -> Result<Dictionary, Fault> {
        if let Some((_, dictionary)) = os::read(&self.dictionaries.0).iter().find(|(loaded, _)| *loaded == driver) {
            return Ok(dictionary.clone());
        }
        let dictionary =
            self.dictionary_bytes(driver)?.and_then(|bytes| codec::load_dictionary(&bytes)).ok_or(Fault::Damaged)?;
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
