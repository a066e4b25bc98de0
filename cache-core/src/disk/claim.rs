//! The right to append to a segment or to delete it, which one handle has at a time.

use super::folder::Folder;
use super::lasting::Lasting;
use super::segments::READER_LOCK;
use crate::errors::Failure;
use crate::format::record::ALIGN;
use crate::format::slot::{Place, SegmentId, Tier};
use crate::format::{checksum, words_to_bytes};
use crate::host;
use crate::vfs::{File, Lock, Open};
use std::io::{self, ErrorKind};

const CLAIM_LOCK: u32 = 0;
const BIRTH: [u8; 4] = *b"\xffnew";
static ZEROS: [u8; 16 << 10] = [0; 16 << 10];

pub(crate) struct Claim {
    pub id: SegmentId,
    file: Lasting,
    identity: u64,
    /// Where the records end.
    pub end: u64,
    /// The file's length. Zeros lie between the two.
    pub len: u64,
}

impl Claim {
    /// `None` if another handle or program has the segment, or it has gone.
    pub fn take(folder: &Folder, id: SegmentId) -> io::Result<Option<Claim>> {
        match folder.open_lasting(&folder.segment_path(id), Open::Write) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ResourceBusy) => Ok(None),
            file => Claim::lock(id, file?),
        }
    }

    fn lock(id: SegmentId, file: Lasting) -> io::Result<Option<Claim>> {
        if !file.try_lock(Lock::Exclusive(CLAIM_LOCK))? {
            return Ok(None);
        }
        let status = file.status()?;
        Ok(status.is_linked.then_some(Claim { id, file, identity: status.identity, end: status.len, len: status.len }))
    }

    /// A new segment. Its id is random, since readers take a file that they have open for the one of that id.
    pub fn create(folder: &Folder, tier: Tier) -> Result<Claim, Failure> {
        for attempt in 0..8 {
            let unique = [host::nanos(), folder.vfs.date().into(), std::ptr::from_ref(&attempt).addr() as u64];
            let id = SegmentId::new(checksum(attempt, &words_to_bytes(unique)), tier);
            match folder.open_lasting(&folder.segment_path(id), Open::CreateNew).and_then(|file| Claim::lock(id, file))
            {
                Ok(Some(claim)) => return Ok(claim),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
                // Maintenance found it empty.
                _ => {}
            }
        }
        Err(Failure::Busy)
    }

    /// Begins a new segment with the date, to show that nothing in it was put earlier.
    pub fn write_birth(&mut self, date: u32) -> io::Result<()> {
        if self.len == 0 { self.append(&[&BIRTH, &date.to_le_bytes()]).map(drop) } else { Ok(()) }
    }

    fn birth(&self) -> Option<u32> {
        let start = self.file.read_vec(0, 8).ok().filter(|_| self.id.tier() == Tier::Hot)?;
        Some(u32::from_le_bytes(*start.strip_prefix(&BIRTH)?.first_chunk()?))
    }

    /// For a segment that is about to get older entries.
    pub fn erase_birth(&self) -> io::Result<()> {
        self.birth().map_or(Ok(()), |_| self.file.write(0, &[&[0; 8]]))
    }

    /// Whether all its entries are so new that a power cut could take them anyway. Moving them needs no sync.
    pub fn is_young(&self, today: u32) -> bool {
        const WRITEBACK_SECONDS: u32 = 30;
        self.birth().is_some_and(|birth| today.wrapping_sub(birth) < WRITEBACK_SECONDS)
    }

    /// Where the segment would end after `bytes` more.
    pub fn end_after(&self, bytes: u64) -> u64 {
        self.end.next_multiple_of(ALIGN) + bytes
    }

    /// Lengthens the file with zeros from `from` on. Linux caches a file in pieces as large as the writes
    /// that made it, so one that grows by chunks is nearly twice as quick to fill and to read.
    pub fn pad(&mut self, from: u64, len: u64) -> io::Result<()> {
        let from = from.max(std::mem::replace(&mut self.len, len));
        let piece = |start: u64| &ZEROS[..ZEROS.len().min((len - start) as usize)];
        self.file.write(from, &(from..len).step_by(ZEROS.len()).map(piece).collect::<Vec<_>>())
    }

    #[inline]
    pub fn append(&mut self, parts: &[&[u8]]) -> io::Result<Place> {
        let (start, end) = (self.end_after(0), self.end_after(parts.iter().map(|part| part.len() as u64).sum()));
        self.len = self.len.max(end);
        self.file.write(start, parts)?;
        self.end = end;
        Ok(Place { segment: self.id, offset: start as u32 })
    }

    pub fn file(&self) -> &dyn File {
        &*self.file
    }

    /// Whether the segment's name still leads to this file.
    pub fn is_in_place(&self, folder: &Folder) -> bool {
        folder.vfs.status(&folder.segment_path(self.id)).is_ok_and(|named| match named.identity {
            0 => self.file.glance().is_ok_and(|own| own.is_linked),
            identity => identity == self.identity,
        })
    }

    /// Whether a reader has it open, so that deleting it would free nothing yet.
    pub fn is_being_read(&self) -> bool {
        self.file.is_locked_by_another(READER_LOCK).unwrap_or(false)
    }

    pub fn delete(self, folder: &Folder) -> io::Result<()> {
        folder.remove(&folder.segment_path(self.id))?;
        self.file.give_back_room()
    }
}

impl Drop for Claim {
    /// The next holder appends at the file's end. Zeros that stay are dead space.
    fn drop(&mut self) {
        if self.len > self.end {
            let _ = self.file.shorten(self.end);
        }
    }
}
