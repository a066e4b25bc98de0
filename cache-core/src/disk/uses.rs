//! The log of uses: a hit writes nothing, and a batch of them costs one append.

use super::{Writer, names};
use crate::format::slot::Tag;
use crate::format::{frame, split_words, words, words_to_bytes};
use crate::outcome::Trouble;

/// Several times what is let in before the log is folded.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// What one handle used in about a second.
#[derive(Clone, Default)]
pub(crate) struct Batch {
    pub stamp: u64,
    /// When the handle first wrote. An earlier last use was in an earlier run.
    pub run_start: u64,
    pub app: String,
    /// Entries that were found, in order, once each.
    pub hits: Vec<Tag>,
    /// Entries that were new, and may have been evicted before.
    pub arrivals: Vec<Tag>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.hits.is_empty() && self.arrivals.is_empty()
    }

    fn to_frame(&self) -> Vec<u8> {
        let head = [self.stamp, self.run_start, self.hits.len() as u64, self.arrivals.len() as u64];
        let mut body = words_to_bytes(head.into_iter().chain(self.hits.iter().chain(&self.arrivals).map(|tag| tag.0)));
        body.extend(self.app.as_bytes());
        frame::once(&body)
    }

    fn parse(body: &[u8]) -> Option<Batch> {
        let ([stamp, run_start, hits, arrivals], mut rest) = split_words(body)?;
        let mut tags = |count: u64| {
            Some(words(rest.split_off(..usize::try_from(count.checked_mul(8)?).ok()?)?).map(Tag).collect())
        };
        let (hits, arrivals) = (tags(hits)?, tags(arrivals)?);
        Some(Batch { stamp, run_start, app: String::from_utf8_lossy(rest).into_owned(), hits, arrivals })
    }
}

impl Writer<'_> {
    /// Appends a batch. Returns whether the log is due to be folded.
    pub fn log_uses(&mut self, batch: &Batch) -> Result<bool, Trouble> {
        let frame = batch.to_frame();
        let file = self.disk.folder.open_or_create(names::USES)?;
        let (start, bytes) = (file.len()?, frame.len() as u64);
        if !self.ledger.has_room(bytes) || start + bytes > MAX_FILE_BYTES {
            return Err(Trouble::NeedsRoom(bytes));
        }
        self.charge(bytes)?;
        file.write_at(start, [&frame])?;
        Ok(start + bytes > self.ledger.budget().uses())
    }

    /// Empties the log. The caller holds the upkeep lock.
    pub fn take_uses(&mut self) -> Result<Vec<Batch>, Trouble> {
        let log = self.disk.folder.read(names::USES, MAX_FILE_BYTES)?;
        self.disk.folder.remove(names::USES)?;
        Ok(frame::intact(&log).filter_map(Batch::parse).collect())
    }
}
