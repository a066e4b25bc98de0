//! Which application used which entries. A hit writes nothing, and a batch of them costs one append.
//!
//! Batches wait in the log until maintenance applies them to the index. A slot names only the
//! application that put its entry, so the uses by others then stay, as *shares*.

use super::folder::Folder;
use crate::format::tag::Tag;
use crate::format::{frame, shortened, split_words, words, words_to_bytes};
use crate::host;
use std::io;

#[derive(Clone, Default)]
pub(crate) struct Batch {
    pub app: String,
    pub tick: u64,
    /// An entry whose last use lies before this tick has been used *again*.
    pub run_start: u64,
    pub date: u32,
    /// In the order of use.
    pub tags: Vec<Tag>,
}

impl Batch {
    pub fn to_frame(&self) -> Vec<u8> {
        let head = [self.tick, self.run_start, self.date.into(), self.tags.len() as u64];
        let mut body = words_to_bytes(head.into_iter().chain(self.tags.iter().map(|tag| tag.0)));
        body.extend(shortened(&self.app).as_bytes());
        frame::once(&body)
    }

    /// From a frame's body after its head: `count` tags, `skipped` more, and the application's name.
    pub(super) fn of_tags(body: &[u8], count: u64, skipped: u64) -> Option<Batch> {
        let bytes = |count: u64| usize::try_from(count.checked_mul(8)?).ok();
        let (stored, rest) = body.split_at_checked(bytes(count)?)?;
        let mut tags = host::with_capacity(count as usize).ok()?;
        tags.extend(words(stored).map(Tag));
        Some(Batch {
            app: String::from_utf8_lossy(rest.get(bytes(skipped)?..)?).into_owned(),
            tags,
            ..Batch::default()
        })
    }

    pub fn read_all(folder: &Folder, name: &str) -> io::Result<Vec<Batch>> {
        let parse = |body| {
            let ([tick, run_start, date, count], rest) = split_words(body)?;
            Some(Batch { tick, run_start, date: date as u32, ..Batch::of_tags(rest, count, 0)? })
        };
        Ok(frame::intact(&folder.read(&folder.path(name))?).filter_map(parse).collect())
    }
}
