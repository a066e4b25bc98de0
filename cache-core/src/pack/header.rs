//! Where the parts of a pack are.
//!
//! The magic, the header twice, the dictionary twice, then a section for each shard: its labels,
//! its table, and its records. Everything comes after what is needed to find it, so a pack that
//! is cut off keeps every entry before the cut.

use crate::Error;
use crate::format::v1::SHARDS;
use crate::format::{frame, split_words, words_to_bytes};
use crate::vfs::File;

/// For people and `file`. Readers go by the header, so damage here costs nothing.
const MAGIC: &[u8; 16] = b"shadercache pack";
const FORMAT: u64 = 1;
const WORDS: usize = 3 + 3 * SHARDS;
pub(super) const LEN: u64 = (MAGIC.len() + 2 * (frame::OVERHEAD + MAGIC.len() + 8 * WORDS)) as u64;

#[derive(Clone, Copy, Default)]
pub(super) struct Section {
    pub start: u64,
    pub labels_len: u32,
    pub buckets: u32,
    /// Not counting marks and notes.
    pub entries: u32,
    pub slots: u32,
}

impl Section {
    pub fn table_start(&self) -> u64 {
        self.start + u64::from(self.labels_len)
    }
}

#[derive(Default)]
pub(super) struct Header {
    /// Both copies of the dictionary, which follow the header.
    pub dictionary_len: u64,
    /// The length of the whole pack.
    pub len: u64,
    pub sections: [Section; SHARDS],
}

impl Header {
    pub fn to_bytes(&self) -> Vec<u8> {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let sections = self.sections.iter().flat_map(|section| {
            [section.start, pair(section.labels_len, section.buckets), pair(section.entries, section.slots)]
        });
        let words = words_to_bytes([FORMAT, self.dictionary_len, self.len].into_iter().chain(sections));
        [&MAGIC[..], &frame::twice(&[MAGIC, &words[..]].concat())].concat()
    }

    pub fn read(file: &dyn File) -> Result<Header, Error> {
        let bytes = file.read_vec(0, 4096)?;
        let body = frame::intact(&bytes).find_map(|body| body.strip_prefix(MAGIC));
        match body.and_then(split_words) {
            Some(([FORMAT], rest)) => Header::parse(rest).ok_or(Error::NotAPack),
            Some(([format], _)) => Err(Error::NewerPack(format)),
            None => Err(Error::NotAPack),
        }
    }

    fn parse(bytes: &[u8]) -> Option<Header> {
        let ([dictionary_len, len], mut rest) = split_words(bytes)?;
        let mut header = Header { dictionary_len, len, ..Header::default() };
        for section in &mut header.sections {
            let ([start, lengths, counts], after) =
                split_words::<3>(rest).filter(|([start, ..], _)| *start < 1 << 60)?;
            *section = Section {
                start,
                labels_len: lengths as u32,
                buckets: (lengths >> 32) as u32,
                entries: counts as u32,
                slots: (counts >> 32) as u32,
            };
            rest = after;
        }
        Some(header)
    }
}
