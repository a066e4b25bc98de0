//! The few segments that a process keeps open for reading.

use super::{Access, READS_BEFORE_MAPPING, SegmentId, Tier};
use crate::os::{self, File, Folder, Map};
use std::io;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

const MAX_OPEN: usize = 14;
/// Besides the maps that borrowed hits keep alive.
const MAX_MAPPED_BYTES: u64 = 64 << 20;

pub(super) struct Segment {
    id: SegmentId,
    pub file: Arc<File>,
    map: Option<Arc<Map>>,
    /// Copies made without a map.
    reads: AtomicU32,
}

#[derive(Default)]
pub(crate) struct Segments {
    /// Oldest first.
    open: RwLock<Vec<Arc<Segment>>>,
}

impl Segments {
    pub(super) fn get(&self, folder: &Folder, id: SegmentId) -> io::Result<Arc<Segment>> {
        if let Some(segment) = os::read(&self.open).iter().find(|segment| segment.id == id) {
            return Ok(segment.clone());
        }
        let file = folder.open_to_read(&id.name())?;
        file.announce();
        Ok(self.keep(Segment { id, file: Arc::new(file), map: None, reads: AtomicU32::new(0) }))
    }

    /// A map that reaches to the `end` of a record, as the file is known to. `None` where a read is
    /// better: mapping pays only for a segment that is read often, or to lend its bytes, and when
    /// address space is used up, mapping segments in turn would be slower than reading them.
    pub(super) fn map(&self, folder: &Folder, id: SegmentId, end: u64, access: Access) -> io::Result<Option<Arc<Map>>> {
        const MIN_MAP_BYTES: u64 = 1 << 20;
        let segment = self.get(folder, id)?;
        if let Some(map) = segment.map.as_ref().filter(|map| map.len() >= end) {
            // The trailer arrives while the length is checked.
            map.prefetch(end.saturating_sub(128) as usize..end as usize);
            return Ok((segment.file.len()? >= end).then(|| map.clone()));
        }
        if access == Access::Copy && segment.reads.fetch_add(1, Relaxed) < READS_BEFORE_MAPPING
            || !folder.is_safe_to_map()
        {
            return Ok(None);
        }
        if id.tier() == Tier::Large {
            return Ok((segment.file.len()? >= end).then(|| Map::new(&segment.file, end)).flatten().map(Arc::new));
        }
        let room = MAX_MAPPED_BYTES - mapped_bytes(&os::read(&self.open), id);
        if room < end.max(MIN_MAP_BYTES) {
            return Ok(None);
        }
        let len = segment.file.len()?;
        // The segment may still be growing.
        let wanted = len.next_power_of_two().max(MIN_MAP_BYTES).min(room);
        let map = (len >= end).then(|| Map::new(&segment.file, wanted)).flatten().map(Arc::new);
        self.keep(Segment { id, file: segment.file.clone(), map: map.clone(), reads: AtomicU32::new(0) });
        Ok(map)
    }

    fn keep(&self, segment: Segment) -> Arc<Segment> {
        let segment = Arc::new(segment);
        let mut open = os::write(&self.open);
        let own_bytes = segment.map.as_ref().map_or(0, |map| map.len());
        if mapped_bytes(&open, segment.id) + own_bytes > MAX_MAPPED_BYTES {
            return segment;
        }
        let same = open.iter().position(|other| other.id == segment.id);
        let replaced = same.or((open.len() == MAX_OPEN).then_some(0)).map(|index| open.remove(index));
        open.push(segment.clone());
        // No reader should wait while a file is closed and unmapped.
        drop(open);
        drop(replaced);
        segment
    }

    fn release(&self, unwanted: impl Fn(SegmentId) -> bool) {
        let released: Vec<_> = os::write(&self.open).extract_if(.., |segment| unwanted(segment.id)).collect();
        drop(released);
    }

    pub(super) fn release_deleted(&self) {
        let open = os::read(&self.open).clone();
        for deleted in open.iter().filter(|segment| !segment.file.is_linked()) {
            self.release(|id| id == deleted.id);
        }
    }

    pub(super) fn release_all(&self) {
        self.release(|_| true);
    }
}

fn mapped_bytes(open: &[Arc<Segment>], except: SegmentId) -> u64 {
    open.iter()
        .filter(|segment| segment.id != except)
        .filter_map(|segment| segment.map.as_ref())
        .map(|map| map.len())
        .sum()
}
