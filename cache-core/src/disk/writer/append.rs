//! Appending records to segments.

use super::Writer;
use crate::disk::budget::MAX_CHUNK_BYTES;
use crate::disk::{SegmentId, Tier};
use crate::format::record::ALIGN;
use crate::os::{self, File};
use crate::outcome::Trouble;
use std::io::ErrorKind;

const ZEROS_BYTES: usize = 16 << 10;
static ZEROS: [u8; ZEROS_BYTES] = [0; ZEROS_BYTES];
const MAX_CHUNK_PARTS: usize = (MAX_CHUNK_BYTES as usize) / ZEROS_BYTES;

/// How far past its records the hot tail is lengthened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Padding {
    /// Linux caches a file in pieces as large as the writes that made it. So a file that grows
    /// by chunks of zeros is quicker both to fill and to read: by a third, on ext4.
    Chunk,
    /// For when the aim is to free space.
    None,
}

impl Writer<'_> {
    pub(super) fn open_hot_tail(&mut self) -> Result<(), Trouble> {
        let tail = self.ledger.tail(Tier::Hot);
        self.memory.hot_tail.take_if(|(kept, _)| Some(*kept) != tail);
        match self.memory.hot_tail.as_ref().map(|(_, file)| file.status()).transpose()? {
            Some(status) if status.linked => self.hot_tail_len = status.len,
            _ => self.memory.hot_tail = None,
        }
        Ok(())
    }

    /// Opens the hot tail, unless it is missing or the ledger is wrong about its end. After a
    /// power cut, records may lie past that; writing over them would change a borrowed hit.
    fn adopt_hot_tail(&mut self) -> Result<Option<(SegmentId, File)>, Trouble> {
        let Some(id) = self.ledger.tail(Tier::Hot) else { return Ok(None) };
        let Some(file) = os::if_found(self.disk.folder.open_to_write(&id.name()))? else { return Ok(None) };
        file.announce();
        self.hot_tail_len = file.len()?;
        let Some(rest) = self.hot_tail_len.checked_sub(self.ledger.hot_end).filter(|rest| *rest <= MAX_CHUNK_BYTES)
        else {
            return Ok(None);
        };
        for start in (0..rest).step_by(ZEROS_BYTES) {
            if !ZEROS.starts_with(&file.read_at(self.ledger.hot_end + start, ZEROS_BYTES.min((rest - start) as usize))?)
            {
                return Ok(None);
            }
        }
        Ok(Some((id, file)))
    }

    fn append_hot<const N: usize>(&mut self, parts: [&[u8]; N], len: u64, padding: Padding) -> Result<u64, Trouble> {
        let budget = self.ledger.budget();
        let chunk = if padding == Padding::Chunk { budget.chunk() } else { ALIGN };
        let fits = self.ledger.hot_end.next_multiple_of(ALIGN) + len <= budget.segment();
        let kept = self.memory.hot_tail.take().filter(|_| fits);
        let (id, file) = match if fits && kept.is_none() { self.adopt_hot_tail()? } else { kept } {
            Some(tail) => tail,
            None => self.start_segment(Tier::Hot)?,
        };
        let start = self.ledger.hot_end.next_multiple_of(ALIGN);
        let end = start + len;
        self.ledger.hot_end = end;
        let file_len = end.next_multiple_of(chunk).min(budget.segment()).max(self.hot_tail_len);
        self.ledger.hot_bytes += file_len - self.hot_tail_len;
        self.charge(file_len - self.hot_tail_len)?;

        if file_len > self.hot_tail_len {
            let from = self.hot_tail_len.max(end - end % chunk);
            let part = |index: usize| {
                &ZEROS[..((file_len - from) as usize).saturating_sub(index * ZEROS_BYTES).min(ZEROS_BYTES)]
            };
            file.write_at(from, std::array::from_fn::<_, MAX_CHUNK_PARTS, _>(part))?;
            self.hot_tail_len = file_len;
        }
        file.write_at(start, parts)?;
        self.memory.hot_tail = Some((id, file));
        Ok(id.place(start))
    }

    /// Appends `parts` in one piece, and returns its place. What is longer than a segment gets
    /// one of its own, whatever `tier` is.
    pub fn append<const N: usize>(&mut self, tier: Tier, parts: [&[u8]; N], padding: Padding) -> Result<u64, Trouble> {
        let len: u64 = parts.iter().map(|part| part.len() as u64).sum();
        match tier {
            _ if len > self.ledger.budget().segment() => self.append_cold(Tier::Large, parts, len),
            Tier::Hot => self.append_hot(parts, len, padding),
            tier => self.append_cold(tier, parts, len),
        }
    }

    fn append_cold<const N: usize>(&mut self, tier: Tier, parts: [&[u8]; N], len: u64) -> Result<u64, Trouble> {
        let mut tail = None;
        if let Some(id) = self.ledger.tail(tier)
            && let Some(file) = os::if_found(self.disk.folder.open_to_write(&id.name()))?
        {
            // A torn write may have left the end unaligned.
            let offset = file.len()?.next_multiple_of(ALIGN);
            tail = (offset + len <= self.ledger.budget().segment()).then_some((offset, (id, file)));
        }
        let (offset, (id, file)) = match tail {
            Some(tail) => tail,
            None => (0, self.start_segment(tier)?),
        };
        self.charge(len + ALIGN)?;
        if let Err(error) = file.write_at(offset, parts) {
            if offset == 0 {
                self.disk.folder.remove(&id.name())?;
            }
            self.recount()?;
            return Err(error.into());
        }
        Ok(id.place(offset))
    }

    fn start_segment(&mut self, tier: Tier) -> Result<(SegmentId, File), Trouble> {
        let (id, file) = loop {
            let id = SegmentId::new(self.ledger.next_sequence, tier);
            self.ledger.next_sequence = self.ledger.next_sequence.wrapping_add(1);
            match self.disk.folder.create_new(&id.name()) {
                // A crash lost the ledger's last change.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => break (id, created?),
            }
        };
        file.announce();
        if let Some(tail) = self.ledger.tails.get_mut(tier as usize) {
            *tail = Some(id);
        }
        if tier == Tier::Hot {
            (self.hot_tail_len, self.ledger.hot_end) = (0, 0);
        }
        self.recount()?;
        Ok((id, file))
    }

    /// Makes sure that nothing more is appended to the segments that `which` accepts.
    pub fn seal(&mut self, which: impl Fn(SegmentId) -> bool) -> Result<(), Trouble> {
        let sealed = self.ledger.tails.iter_mut().filter_map(|tail| tail.take_if(|id| which(*id))).count();
        if sealed > 0 {
            self.open_hot_tail()?;
            self.recount()?;
        }
        Ok(())
    }

    /// Refuses to take the last twentieth of a disk, or its last GiB if that is less.
    pub fn check_free_space(&mut self, bytes: u64) -> Result<(), Trouble> {
        const BETWEEN_CHECKS: u64 = 1 << 20;
        if self.memory.free_space_credit < bytes {
            let room = self.disk.folder.room()?;
            // Some file systems give no size at all.
            let spare =
                if room.total == 0 { u64::MAX } else { room.free.saturating_sub((room.total / 20).min(1 << 30)) };
            self.memory.free_space_credit = spare.min(bytes + BETWEEN_CHECKS);
        }
        let left = self.memory.free_space_credit.checked_sub(bytes).ok_or(ErrorKind::StorageFull)?;
        self.memory.free_space_credit = left;
        Ok(())
    }
}
