//! Appending records to segments.

use super::Writer;
use crate::disk::{SegmentId, Tier};
use crate::format::record::ALIGN;
use crate::os::{self, File};
use crate::outcome::Trouble;
use std::io::ErrorKind;

impl Writer<'_> {
    pub(super) fn open_hot_tail(&mut self) -> Result<(), Trouble> {
        let tail = self.ledger.tail(Tier::Hot);
        self.hot_tail_len = 0;
        self.memory.hot_tail.take_if(|(kept, _)| Some(*kept) != tail);
        let Some(id) = tail else { return Ok(()) };
        if self.memory.hot_tail.is_none() {
            let file = os::if_found(self.disk.folder.open_to_write(&id.name()))?;
            self.memory.hot_tail = file.inspect(File::announce).map(|file| (id, file));
        }
        match self.memory.hot_tail.as_ref().map(|(_, file)| file.status()).transpose()? {
            Some(status) if status.linked => self.hot_tail_len = status.len,
            _ => self.memory.hot_tail = None,
        }
        Ok(())
    }

    /// Appends `parts` in one piece, and returns its place. What is longer than a segment gets
    /// one of its own, whatever `tier` is.
    pub fn append<const N: usize>(&mut self, tier: Tier, parts: [&[u8]; N]) -> Result<u64, Trouble> {
        let len: u64 = parts.iter().map(|part| part.len() as u64).sum();
        let segment_bytes = self.ledger.budget().segment();
        let tier = if len > segment_bytes { Tier::Large } else { tier };
        // A torn write may have left the end unaligned.
        let fit = |end: u64| Some(end.next_multiple_of(ALIGN)).filter(|offset| offset + len <= segment_bytes);

        if tier == Tier::Hot {
            let (offset, (id, file)) = match fit(self.hot_tail_len).zip(self.memory.hot_tail.take()) {
                Some(tail) => tail,
                None => (0, self.start_segment(tier)?),
            };
            file.write_at(offset, parts)?;
            self.memory.hot_tail = Some((id, file));
            self.hot_tail_len = offset + len;
            return Ok(id.place(offset));
        }

        let mut tail = None;
        if let Some(id) = self.ledger.tail(tier)
            && let Some(file) = os::if_found(self.disk.folder.open_to_write(&id.name()))?
        {
            tail = fit(file.len()?).map(|offset| (offset, (id, file)));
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
            self.hot_tail_len = 0;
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
