//! Reading, with no lock.

use super::{Disk, SegmentId, Tier};
use crate::format::record::{Encoding, Fault, Record, Trailer};
use crate::format::slot::{Slot, Tag, TaggedKey};
use crate::format::table::Matches;
use crate::format::{checksum, copy_with_checksum};
use crate::{Hit, Miss};
use std::io;

/// A lookup that keeps finding its entry on the move gives up after this many tries.
const TRIES: usize = 8;

/// How the caller wants a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Borrow,
    Copy,
}

pub(crate) struct Found {
    pub value: Hit,
    pub trailer: Trailer,
}

/// A whole entry, checked.
pub(crate) struct Unpacked {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    pub trailer: Trailer,
}

impl Disk {
    pub fn get(&self, key: TaggedKey<'_>, access: Access) -> Result<Found, Miss> {
        let mut before = Matches::new();
        for _ in 0..TRIES {
            let candidates = self.matches(key.tag).map_err(|_| Miss::Off)?;
            let mut damaged = false;
            for candidate in &candidates {
                match candidate.slot.ok_or(Fault::Damaged).and_then(|slot| self.read_if_key(&slot, key.key, access)) {
                    Ok(Some(found)) => return Ok(found),
                    Ok(None) => {}
                    Err(Fault::Damaged) => damaged = true,
                    Err(Fault::Unavailable(_)) => return Err(Miss::Off),
                }
            }
            if !damaged {
                return Err(Miss::Absent);
            }
            // What looks like damage may be a slot in mid-write, or a record that has just moved.
            if candidates == before {
                break;
            }
            before = candidates;
            std::thread::yield_now();
        }
        Err(Miss::Damaged)
    }

    #[inline(always)]
    pub fn matches(&self, tag: Tag) -> io::Result<Matches> {
        self.index.matches(&self.folder, tag)
    }

    /// `None` if the record is intact, and another key's.
    fn read_if_key(&self, slot: &Slot, key: &[u8], access: Access) -> Result<Option<Found>, Fault> {
        let (segment, start) = SegmentId::locate(slot);
        let end = start + u64::from(slot.len);
        if matches!(segment.tier(), Tier::Hot | Tier::Large)
            && let Some(map) = self.segments.map(&self.folder, segment, end, access)?
        {
            let record = Record::parse(map.bytes(start as usize..end as usize), slot)?;
            let (trailer, len) = (record.trailer, record.payload().len());
            if record.key() != key {
                return Ok(None);
            }
            if trailer.encoding == Encoding::Plain {
                let (value, sum) = match access {
                    Access::Borrow => {
                        (Hit::mapped(map.clone(), start as usize..start as usize + len), checksum(0, record.payload()))
                    }
                    Access::Copy => copy_with_checksum(record.payload()).map(|(copy, sum)| (Hit::owned(copy), sum))?,
                };
                return if trailer.describes(len, sum) {
                    Ok(Some(Found { value, trailer }))
                } else {
                    Err(Fault::Damaged)
                };
            }
        }
        let record = self.record(slot)?;
        if record.key() != key {
            return Ok(None);
        }
        let trailer = record.trailer;
        Ok(Some(Found { value: Hit::owned(self.decode(record, slot)?), trailer }))
    }

    pub fn record(&self, slot: &Slot) -> Result<Record, Fault> {
        let (segment, offset) = SegmentId::locate(slot);
        Record::read(&self.segments.get(&self.folder, segment)?.file, offset, slot)
    }

    pub fn record_suffix(&self, slot: &Slot) -> Result<Record, Fault> {
        let (segment, offset) = SegmentId::locate(slot);
        Record::read_suffix(&self.segments.get(&self.folder, segment)?.file, offset, slot)
    }

    pub fn decode(&self, record: Record, slot: &Slot) -> Result<Vec<u8>, Fault> {
        if !matches!(record.trailer.encoding, Encoding::Zstd { dictionary: true, .. }) {
            return self.decoders.decode(record, || Err(Fault::Damaged));
        }
        self.decoders.decode(record, || self.dictionary(slot.driver)).or_else(|_| {
            self.dictionaries.forget(slot.driver);
            self.decoders.decode(self.record(slot)?, || self.dictionary(slot.driver))
        })
    }

    pub fn unpack(&self, slot: &Slot) -> Result<Unpacked, Fault> {
        self.unpack_record(self.record(slot)?, slot)
    }

    pub fn unpack_record(&self, record: Record, slot: &Slot) -> Result<Unpacked, Fault> {
        let (key, trailer) = (record.key().to_vec(), record.trailer);
        Ok(Unpacked { key, value: self.decode(record, slot)?, trailer })
    }

    /// Applies `read` to a slot from a scan, following the entry if it has moved since.
    /// `None` if it has gone.
    pub fn follow<T>(&self, mut slot: Slot, read: impl Fn(&Slot) -> Result<T, Fault>) -> Result<Option<T>, Fault> {
        for _ in 0..TRIES {
            match read(&slot) {
                Err(Fault::Damaged) => {}
                other => return other.map(Some),
            }
            let now: Vec<_> = self.matches(slot.tag)?.into_iter().filter_map(|found| found.slot).collect();
            match now.first() {
                None => return Ok(None),
                Some(_) if now.iter().any(|other| other.place == slot.place) => break,
                Some(moved) => slot = *moved,
            }
        }
        Err(Fault::Damaged)
    }
}
