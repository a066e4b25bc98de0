//! What a store's files take just now. No account of it is kept, so none can go wrong.

use super::claim::Claim;
use super::folder::{self, CAP, Folder, INDEX, LABELS, LOG, SHARES, SMALL_FILES, TAKEN_LOG};
use super::format_1;
use super::state::{State, read_cap};
use crate::errors::Failure;
use crate::format::slot::{SegmentId, Tier};
use crate::host;
use crate::vfs::is_leftover;
use rustc_hash::FxHashMap;
use std::io;

#[derive(Clone, Copy)]
pub(crate) struct SegmentFile {
    pub id: SegmentId,
    pub len: u64,
    /// In whole blocks.
    pub bytes: u64,
    pub modified: u64,
}

#[derive(Default)]
pub(crate) struct Inventory {
    /// `None` if none has been stored.
    pub cap: Option<u64>,
    pub has_cap_file: bool,
    pub state: State,
    pub segments: Vec<SegmentFile>,
    pub dictionaries: Vec<u16>,
    /// Disk use, as far as the cap goes. It goes by lengths, since a file system may count a file's
    /// blocks late, or as XFS does, count some that it only keeps ready.
    pub used: u64,
    pub tables: usize,
    pub log_bytes: u64,
    /// Of the labels and the shares.
    pub names_bytes: u64,
    /// Changes when labels have been dropped.
    pub labels_identity: u64,
    /// A store of format 1 is there, and none has been migrated before. It then counts as part of this one.
    pub awaits_migration: bool,
    /// The disk's free space, less its last twentieth, or its last GiB if that is less.
    pub spare: u64,
}

impl Inventory {
    /// The cap that is written down, in either format, and whether this format's file has it.
    pub fn cap(folder: &Folder, has_format_1: bool) -> io::Result<(Option<u64>, bool)> {
        match read_cap(folder, &folder.path(CAP))? {
            None if has_format_1 => Ok((read_cap(folder, &folder.format_1.join(format_1::LIMIT))?, false)),
            own => Ok((own, own.is_some())),
        }
    }

    pub fn take(folder: &Folder, has_format_1: bool) -> io::Result<Inventory> {
        host::check_memory()?;
        let (state, capacity) = (State::read(folder)?, folder.vfs.capacity(&folder.top));
        let (cap, has_cap_file) = Inventory::cap(folder, has_format_1)?;
        let mut inventory = Inventory {
            cap,
            has_cap_file,
            awaits_migration: has_format_1 && state.migrations == 0,
            spare: capacity.as_ref().map_or(u64::MAX, |disk| disk.free.saturating_sub((disk.total / 20).min(1 << 30))),
            state,
            ..Inventory::default()
        };
        // Network file systems give the size of a transfer.
        let block = capacity.map_or(4096, |disk| disk.block.clamp(512, 128 << 10));
        for (name, table) in folder.list(&folder.path(INDEX))? {
            inventory.tables += usize::from(!is_leftover(&name));
            inventory.used += table.len;
        }
        let old_files = if inventory.awaits_migration { folder.list(&folder.format_1)? } else { Vec::new() };
        for (is_old, files) in [(false, folder.list(&folder.own)?), (true, old_files)] {
            for (name, file) in files.into_iter().filter(|(_, file)| file.is_file) {
                let bytes = file.len.min(1 << 50).next_multiple_of(block);
                if let Some(id) = SegmentId::from_name(&name, is_old) {
                    inventory.segments.push(SegmentFile { id, len: file.len, bytes, modified: file.modified });
                } else if !is_old && !inventory.note(&name, file.len, file.identity) {
                    continue;
                }
                inventory.used += bytes;
            }
        }
        Ok(inventory)
    }

    /// Returns whether the file is the store's own.
    fn note(&mut self, name: &str, len: u64, identity: u64) -> bool {
        match name {
            LOG | TAKEN_LOG => self.log_bytes += len,
            LABELS | SHARES => self.names_bytes += len,
            _ => {}
        }
        if name == LABELS {
            self.labels_identity = identity;
        }
        let dictionary = folder::dictionary_of(name).inspect(|number| self.dictionaries.push(*number));
        dictionary.is_some() || SMALL_FILES.contains(&name) || is_leftover(name)
    }

    pub fn hot_bytes(&self) -> u64 {
        self.segments.iter().filter(|file| file.id.tier() == Tier::Hot).map(|file| file.bytes).sum()
    }

    /// A segment of `tier` that nobody else has and that is at most `max_len` long, or else a new one.
    pub fn claim_tail(&self, folder: &Folder, tier: Tier, max_len: u64) -> Result<Claim, Failure> {
        let is_tail = |file: &&SegmentFile| {
            file.id.tier() == tier && tier != Tier::Large && !file.id.is_from_format_1() && file.len <= max_len
        };
        let mut tails: Vec<_> = self.segments.iter().filter(is_tail).collect();
        tails.sort_unstable_by_key(|file| u64::MAX - file.modified);
        for tail in tails {
            if let Some(claim) = Claim::take(folder, tail.id)?.filter(|claim| claim.end <= max_len) {
                return Ok(claim);
            }
        }
        Claim::create(folder, tier)
    }

    pub fn presence<'a>(&self, folder: &'a Folder) -> Presence<'a> {
        Presence { folder, known: self.segments.iter().map(|file| (file.id, true)).collect() }
    }
}

/// Tells which slots are *ghosts*: their segment is gone, so all they keep is an evicted entry's last use.
pub(crate) struct Presence<'a> {
    folder: &'a Folder,
    known: FxHashMap<SegmentId, bool>,
}

impl Presence<'_> {
    #[inline]
    pub fn has(&mut self, segment: SegmentId) -> bool {
        // It may have been started since the inventory.
        *self.known.entry(segment).or_insert_with(|| self.folder.has_segment(segment))
    }
}
