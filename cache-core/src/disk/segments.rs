//! Reading records and dictionaries, through the few files that a process keeps open.

use super::folder::{Folder, dictionary_name};
use super::index::LEASE;
use super::lasting::Lasting;
use crate::format::codec::Decoders;
use crate::format::dictionary::Dictionary;
use crate::format::record::{Encoding, Fault, Record, Trailer};
use crate::format::slot::{SegmentId, Slot, Tier};
use crate::recent::Recent;
use crate::vfs::{Lock, Map, Open};
use crate::{Hit, host};
use std::io;
use std::sync::{Arc, Mutex};

/// Readers share this lock, so that a purge can tell whose space does not come back at once.
pub(super) const READER_LOCK: u32 = 1;
const MAX_MAPS: usize = 4;
const MAX_DICTIONARIES: usize = 24;
const WINDOW_BYTES: usize = 32 << 10;
/// Copying a longer record twice costs more than a read of its own.
const MAX_WINDOWED_BYTES: u32 = 8 << 10;
/// Order is only rough: a Vulkan driver puts a pipeline after its shaders, and gets it before them.
const NEARBY_BYTES: u64 = 4 << 10;
const BURST_GAP_NANOS: u64 = 30_000;

/// An application reads its entries in the order in which it put them, so one read serves many.
#[derive(Default)]
struct Window {
    segment: SegmentId,
    /// Where the last record that was asked for ends, and when it was asked for.
    last: (u64, u64),
    start: u64,
    bytes: Vec<u8>,
    valid_until: u64,
}

/// A whole entry, checked.
pub(crate) struct Unpacked {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    pub trailer: Trailer,
}

/// Changes when a file does.
type Stamp = Option<(u64, u64, u64)>;

pub(crate) struct Segments {
    folder: Arc<Folder>,
    files: Recent<SegmentId, Arc<Lasting>>,
    maps: Recent<SegmentId, Arc<Map>>,
    /// By whether it is format 1's, and its number.
    dictionaries: Recent<(bool, u16), (Stamp, Arc<Dictionary>)>,
    window: Mutex<Window>,
    decoders: Decoders,
}

impl Segments {
    pub fn new(folder: Arc<Folder>, max_open: usize) -> Segments {
        Segments {
            folder,
            files: Recent::new(max_open),
            maps: Recent::new(MAX_MAPS),
            dictionaries: Recent::new(MAX_DICTIONARIES),
            window: Mutex::default(),
            decoders: Decoders::default(),
        }
    }

    #[inline(always)]
    fn file(&self, id: SegmentId) -> io::Result<Arc<Lasting>> {
        self.files.get_or_add(id, || {
            let file = self.folder.open_lasting(&self.folder.segment_path(id), Open::Read)?;
            let _ = file.try_lock(Lock::Shared(READER_LOCK));
            Ok(file.into())
        })
    }

    #[inline(always)]
    pub fn record(&self, slot: &Slot) -> Result<Record, Fault> {
        Record::read(&**self.file(slot.place.segment)?, slot.extent())
    }

    /// The key and the trailer, and as a rule not the payload.
    pub fn suffix(&self, slot: &Slot) -> Result<Record, Fault> {
        Record::read_suffix(&**self.file(slot.place.segment)?, slot.extent())
    }

    /// As [`Segments::record`], for a host that is likely to want the next one too.
    #[inline]
    pub fn record_in_order(&self, slot: &Slot, now: u64) -> Result<Record, Fault> {
        self.read_window(slot, now).map_or_else(|| self.record(slot), Ok)
    }

    #[inline]
    fn read_window(&self, slot: &Slot, now: u64) -> Option<Record> {
        let mut window = self.window.try_lock().ok()?;
        let (start, segment) = (u64::from(slot.place.offset), slot.place.segment);
        let end = start + u64::from(slot.len);
        let (last_end, last_time) = std::mem::replace(&mut window.last, (end, now));
        if std::mem::replace(&mut window.segment, segment) != segment {
            window.valid_until = 0;
            return None;
        }
        if now >= window.valid_until || start < window.start || end > window.start + window.bytes.len() as u64 {
            let follows = start.abs_diff(last_end) < NEARBY_BYTES && now < last_time + BURST_GAP_NANOS;
            if !follows || slot.len > MAX_WINDOWED_BYTES {
                return None;
            }
            window.valid_until = 0;
            let (from, missing) = (start.saturating_sub(NEARBY_BYTES), WINDOW_BYTES - window.bytes.len());
            window.bytes.try_reserve_exact(missing).ok()?;
            window.bytes.resize(WINDOW_BYTES, 0);
            let len = self.file(segment).ok()?.read(from, &mut window.bytes).ok()?;
            window.bytes.truncate(len);
            (window.start, window.valid_until) = (from, now + LEASE);
        }
        let bytes = window.bytes.get((start - window.start) as usize..(end - window.start) as usize)?;
        // What was read may be zeros or half a record, from before this one was written.
        let record = Record::parse(host::concat(&[bytes]).ok()?, slot.extent()).ok()?;
        Some(record)
    }

    /// The record's value, checked.
    #[inline(always)]
    pub fn decode(&self, record: Record, slot: &Slot) -> Result<Vec<u8>, Fault> {
        let (segment, number) = (slot.place.segment, slot.dictionary);
        let key = (segment.is_unmigrated(), number);
        let read = || Ok((self.stamp(segment, number), Arc::new(self.dictionary(segment, number)?)));
        let load = || self.dictionaries.get_or_add(key, read).map(|(_, dictionary)| dictionary);
        self.decoders.decode(record, load).or_else(|_| {
            // The number may have passed to a new dictionary since this one was loaded.
            self.dictionaries.retain(|loaded, _| *loaded != key);
            self.decoders.decode(self.record(slot)?, load)
        })
    }

    pub fn unpack_record(&self, record: Record, slot: &Slot) -> Result<Unpacked, Fault> {
        let (key, trailer) = (host::concat(&[record.key()])?, record.trailer);
        Ok(Unpacked { key, value: self.decode(record, slot)?, trailer })
    }

    /// Makes sure that `slot` decodes only if it would for a new process.
    pub fn recheck_dictionary(&self, slot: &Slot) {
        let (segment, key) = (slot.place.segment, (slot.place.segment.is_unmigrated(), slot.dictionary));
        if let Some((stamp, _)) = self.dictionaries.get(&key).filter(|(stamp, _)| *stamp != self.stamp(segment, key.1))
        {
            self.dictionaries.retain(|_, loaded| loaded.0 != stamp);
        }
    }

    fn stamp(&self, segment: SegmentId, number: u16) -> Stamp {
        let file = self.folder.vfs.status(&self.folder.home(segment).join(dictionary_name(number)));
        file.ok().map(|file| (file.identity, file.len, file.modified))
    }

    /// A dictionary from the folder in which `segment` lies.
    pub fn dictionary(&self, segment: SegmentId, number: u16) -> Result<Dictionary, Fault> {
        let path = self.folder.home(segment).join(dictionary_name(number));
        let file = crate::vfs::if_found(self.folder.vfs.open(&path, Open::Read))?.ok_or(Fault::Damaged)?;
        Dictionary::read(&*file, 0, file.status()?.len)?.ok_or(Fault::Damaged)
    }

    /// A plain record where it lies, checked, if it has `key`. In any doubt the caller reads instead.
    pub fn borrow(&self, slot: &Slot, key: &[u8]) -> Option<(Hit, u32)> {
        const MIN_MAP_BYTES: u64 = 1 << 20;
        let (id, start) = (slot.place.segment, slot.place.offset as usize);
        let end = start.checked_add(slot.len as usize)?;
        let map_to = |len| self.file(id).ok()?.map(len).map(Arc::new);
        let map = match id.tier() {
            Tier::Large => map_to(end as u64)?,
            Tier::Hot => self.maps.get(&id).filter(|map| map.len() >= end as u64).or_else(|| {
                // The segment may still be growing.
                let map = map_to((end as u64).next_power_of_two().max(MIN_MAP_BYTES))?;
                Some(self.maps.add(id, map))
            })?,
            Tier::Probation | Tier::Main => return None,
        };
        let record = Record::parse(map.load(start..end).then(|| map.bytes(start..end))?, slot.extent()).ok()?;
        let (trailer, value) = (record.trailer, record.payload());
        let is_hit = trailer.encoding == Encoding::Plain && record.key() == key && trailer.describes(value);
        is_hit.then(|| (Hit::mapped(map.clone(), start..start + value.len()), trailer.compile_micros))
    }

    /// Closes the segments that others have deleted, so that their space comes back.
    pub fn release_deleted(&self) {
        for (id, _) in self.files.all().iter().filter(|(_, file)| !file.status().is_ok_and(|file| file.is_linked)) {
            self.files.retain(|open, _| open != id);
        }
        self.maps.retain(|id, _| self.files.get(id).is_some());
    }

    pub fn release_all(&self) {
        self.files.retain(|_, _| false);
        self.maps.retain(|_, _| false);
    }
}
