//! When evicted entries were last used. Two files take turns, each as long as the entry count.
//!
//! A ghost is ten bytes: 36 bits of the tag and 44 of time. It has no checksum, since a wrong
//! one can only let an entry into the main tier that had not earned it.

use super::{Disk, names};
use crate::format::slot::{Slot, Tag, Usage};
use crate::os;
use std::io;

const GHOST_BYTES: usize = 10;
const CHUNK_BYTES: usize = GHOST_BYTES << 14;

pub(crate) fn fingerprint(tag: Tag) -> u64 {
    tag.0 >> 28
}

/// The caller of these holds the upkeep lock.
impl Disk {
    pub fn add_ghosts(&self, evicted: &[Slot], entries: u64) -> io::Result<()> {
        let ghost = |slot: &Slot| {
            (u128::from(fingerprint(slot.tag)) << Usage::STAMP_BITS | u128::from(slot.usage.last_use)).to_le_bytes()
        };
        let bytes: Vec<u8> = evicted.iter().flat_map(|slot| ghost(slot).into_iter().take(GHOST_BYTES)).collect();
        let file = self.folder.open_or_create(names::GHOSTS)?;
        let start = file.len()?.next_multiple_of(GHOST_BYTES as u64);
        file.write_at(start, [&bytes])?;
        if (start + bytes.len() as u64) / GHOST_BYTES as u64 >= entries {
            self.folder.rename(names::GHOSTS, names::OLD_GHOSTS)?;
        }
        Ok(())
    }

    /// Visits each ghost's fingerprint and last use, oldest eviction first.
    pub fn scan_ghosts(&self, mut visit: impl FnMut(u64, u64)) -> io::Result<()> {
        for name in [names::OLD_GHOSTS, names::GHOSTS] {
            let Some(file) = os::if_found(self.folder.open_to_read(name))? else { continue };
            for start in (0..file.len()?).step_by(CHUNK_BYTES) {
                for ghost in file.read_at(start, CHUNK_BYTES)?.as_chunks::<GHOST_BYTES>().0 {
                    let mut wide = [0; 16];
                    wide[..GHOST_BYTES].copy_from_slice(ghost);
                    let ghost = u128::from_le_bytes(wide);
                    visit((ghost >> Usage::STAMP_BITS) as u64, ghost as u64 & Usage::MAX_STAMP);
                }
            }
        }
        Ok(())
    }

    pub fn delete_ghosts(&self) -> io::Result<()> {
        [names::GHOSTS, names::OLD_GHOSTS].into_iter().try_for_each(|name| self.folder.remove(name))
    }
}
