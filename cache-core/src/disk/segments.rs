//! The few segments that a process keeps open for reading.

use super::SegmentId;
use crate::os::{self, File, Folder, Map};
use std::io;
use std::sync::{Arc, RwLock};

const MAX_OPEN: usize = 14;
/// Besides the maps that borrowed hits keep alive.
const MAX_MAPPED_BYTES: u64 = 64 << 20;

pub(super) struct Segment {
    id: SegmentId,
    pub file: File,
    map: Option<Arc<Map>>,
}

pub(crate) struct Segments {
    may_map: bool,
    /// Oldest first.
    open: RwLock<Vec<Arc<Segment>>>,
}

impl Segments {
    pub(super) fn new(may_map: bool) -> Segments {
        Segments { may_map, open: RwLock::default() }
    }

    pub(super) fn get(&self, folder: &Folder, id: SegmentId) -> io::Result<Arc<Segment>> {
        if let Some(segment) = os::read(&self.open).iter().find(|segment| segment.id == id) {
            return Ok(segment.clone());
        }
        Ok(self.keep(Segment { id, file: open(folder, id)?, map: None }))
    }

    /// A map of the segment's first `end` bytes, which the file is known to have. `None` where
    /// a copy must do: when address space is used up, mapping in turn would be slower than reading.
    pub(super) fn map(&self, folder: &Folder, id: SegmentId, end: u64) -> io::Result<Option<Arc<Map>>> {
        if !self.may_map {
            return Ok(None);
        }
        let segment = self.get(folder, id)?;
        let len = segment.file.len()?;
        if len < end {
            return Ok(None);
        }
        if let Some(map) = segment.map.as_ref().filter(|map| map.len() >= end) {
            return Ok(Some(map.clone()));
        }
        // The segment may still be growing.
        let wanted = len.next_power_of_two().max(1 << 20);
        if wanted > MAX_MAPPED_BYTES / 2 {
            return Ok(Map::new(&segment.file, end).map(Arc::new));
        }
        if mapped_bytes(&os::read(&self.open), id) + wanted > MAX_MAPPED_BYTES {
            return Ok(None);
        }
        let file = open(folder, id)?;
        let map = (file.len()? >= end).then(|| Map::new(&file, wanted)).flatten().map(Arc::new);
        self.keep(Segment { id, file, map: map.clone() });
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

fn open(folder: &Folder, id: SegmentId) -> io::Result<File> {
    let file = folder.open_to_read(&id.name())?;
    file.announce();
    Ok(file)
}

fn mapped_bytes(open: &[Arc<Segment>], except: SegmentId) -> u64 {
    open.iter()
        .filter(|segment| segment.id != except)
        .filter_map(|segment| segment.map.as_ref())
        .map(|map| map.len())
        .sum()
}
