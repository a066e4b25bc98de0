//! A table's slots in memory: all of a small table's, or some applications' out of a large one.

use super::layout::{BUCKET_BYTES, SHARD_SLOTS, TableName, in_bucket};
use crate::format::slot::{Label, Slot};
use crate::format::tag::Tag;
use crate::format::word;
use crate::host;
use crate::vfs::File;

/// A megabyte.
pub(super) const MAX_COPIED_SHARDS: u32 = 256;
/// A copy is filled by half, so that few slots find their bucket full.
const SLOTS_PER_SHARD: usize = SHARD_SLOTS / 2;
pub(super) const MAX_LABELS: usize = 4;
const SCAN_BYTES: usize = 64 << 10;
const STAGES: u64 = 8;

/// It may lack a slot, so only the file can say that a tag has none.
pub(crate) struct TableCopy {
    name: TableName,
    bytes: Vec<u8>,
}

/// Where in a bucket the slot lies that counts for `tag`.
#[inline]
fn position(bucket: &[u8], tag: u64) -> Option<usize> {
    in_bucket(0).find(|at| word(&bucket[*at..]) == tag)
}

/// The intact slots of a bucket that have one of `labels`, and are not hidden by another.
#[inline]
fn labelled(bucket: &[u8], labels: [Label; MAX_LABELS]) -> impl Iterator<Item = Slot> {
    let has_label = move |at: &usize| labels.contains(&Slot::label_in(&bucket[*at..]));
    let counts = |at: &usize| position(bucket, word(&bucket[*at..])) == Some(*at);
    in_bucket(0).filter(has_label).filter(counts).filter_map(|at| Slot::parse(&bucket[at..]))
}

impl TableCopy {
    pub(super) fn whole(file: &dyn File, name: TableName) -> Option<TableCopy> {
        let len = name.bytes() as usize;
        Some(TableCopy { name, bytes: file.read_vec(0, len).ok().filter(|bytes| bytes.len() == len)? })
    }

    /// Searches a table for the slots with one of `labels`. Since the host is waiting, `found` gets what there is so
    /// far several times. It stops if there will be far too many.
    pub(super) fn search(
        file: &dyn File,
        name: TableName,
        labels: &[Label],
        must_stop: &dyn Fn() -> bool,
        mut found: impl FnMut(TableCopy) -> Option<()>,
    ) -> Option<()> {
        let (mut slots, mut bytes) = (Vec::new(), zeros(SCAN_BYTES)?);
        // Of a fixed length, to be compared all at once.
        let labels = std::array::from_fn(|index| labels[index % labels.len()]);
        let reads = name.bytes().div_ceil(SCAN_BYTES as u64);
        for stage in 0..STAGES {
            for start in (reads * stage / STAGES..reads * (stage + 1) / STAGES).map(|read| read * SCAN_BYTES as u64) {
                let len = (!must_stop()).then(|| file.read(start, &mut bytes).ok())??;
                let buckets = bytes[..len].chunks_exact(BUCKET_BYTES).zip((start..).step_by(BUCKET_BYTES));
                for (bucket, offset) in buckets {
                    labelled(bucket, labels)
                        .filter(|slot| name.bucket_offset(slot.tag) == offset)
                        .try_for_each(|slot| host::push(&mut slots, slot))
                        .ok()?;
                }
            }
            found(TableCopy::of(&slots, stage + 1)?)?;
        }
        Some(())
    }

    /// `slots` lie in the first `stages` of a table, and so crowd into the same part of the copy.
    fn of(slots: &[Slot], stages: u64) -> Option<TableCopy> {
        let shards = (slots.len() as u64 * STAGES / stages).div_ceil(SLOTS_PER_SHARD as u64).max(1);
        (shards <= 2 * u64::from(MAX_COPIED_SHARDS)).then_some(())?;
        let name = TableName { generation: 0, shards: MAX_COPIED_SHARDS.min(shards as u32) };
        let mut bytes = zeros(name.bytes() as usize)?;
        for slot in slots {
            let bucket = &mut bytes[name.bucket_offset(slot.tag) as usize..];
            if let Some(at) = position(bucket, 0) {
                bucket[at..at + Slot::BYTES].copy_from_slice(&slot.to_bytes());
            }
        }
        Some(TableCopy { name, bytes })
    }

    /// The intact slot that carries `tag` in its home bucket.
    #[inline]
    pub fn find(&self, tag: Tag) -> Option<Slot> {
        let bucket = &self.bytes[self.name.bucket_offset(tag) as usize..];
        Slot::parse(&bucket[position(bucket, tag.0)?..])
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.bytes.len() / BUCKET_BYTES).flat_map(in_bucket).filter_map(|at| Slot::parse(&self.bytes[at..]))
    }
}

fn zeros(len: usize) -> Option<Vec<u8>> {
    let mut bytes = host::with_capacity(len).ok()?;
    bytes.resize(len, 0);
    Some(bytes)
}
