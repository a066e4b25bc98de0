//! The names behind labels.

use super::folder::{Folder, LABELS};
use crate::format::slot::Label;
use crate::format::{frame, shortened};
use rustc_hash::FxHashMap;
use std::io;

/// Each label's driver and application.
#[derive(Default)]
pub(crate) struct Names(FxHashMap<Label, (Box<str>, Box<str>)>);

impl Names {
    pub fn read(folder: &Folder) -> io::Result<Names> {
        let mut names = Names::default();
        for body in frame::intact(&folder.read(&folder.path(LABELS))?) {
            if let Some((driver, app)) = body.split_first().and_then(|(len, rest)| rest.split_at_checked((*len).into()))
            {
                names.add(&String::from_utf8_lossy(driver), &String::from_utf8_lossy(app));
            }
        }
        Ok(names)
    }

    pub fn add(&mut self, driver: &str, app: &str) -> Label {
        let label = Label::of(driver, app);
        self.0.entry(label).or_insert_with(|| (shortened(driver).into(), shortened(app).into()));
        label
    }

    pub fn knows(&self, label: Label) -> bool {
        self.0.contains_key(&label)
    }

    /// Empty if unknown.
    pub fn driver(&self, label: Label) -> &str {
        self.0.get(&label).map_or("", |(driver, _)| driver)
    }

    /// Empty if unknown.
    pub fn app(&self, label: Label) -> &str {
        self.0.get(&label).map_or("", |(_, app)| app)
    }

    /// The frames for the labels that `is_wanted` accepts.
    pub fn frames(&self, is_wanted: impl Fn(Label) -> bool) -> Vec<u8> {
        let wanted = self.0.iter().filter(|(label, _)| is_wanted(**label));
        let body = |driver: &str, app: &str| [&[driver.len() as u8], driver.as_bytes(), app.as_bytes()].concat();
        wanted.flat_map(|(_, (driver, app))| frame::twice(&body(driver, app))).collect()
    }
}
