//! The short way to add a key that has no slot, as nearly every put does. In any doubt, [`Index::put`] follows.

use super::layout::offset;
use super::table::Table;
use super::{Chain, Index};
use crate::errors::Failure;
use crate::format::slot::Slot;
use crate::format::tag::Tag;
use crate::host;
use crate::vfs::Lock;
use std::sync::Arc;

/// An empty slot that nobody else will take.
pub(crate) struct Vacancy {
    right: Right,
    at: usize,
}

/// What keeps others from adding to a shard.
struct Right {
    chain: Arc<Chain>,
    shard: u32,
    /// `None` if it is the shard's lock.
    alone_until: Option<u64>,
}

impl Right {
    fn table(&self) -> &Table {
        &self.chain.tables[0]
    }
}

impl Drop for Right {
    fn drop(&mut self) {
        if self.alone_until.is_none() {
            self.table().file.unlock(self.shard);
        }
    }
}

impl Index {
    /// Where `tag` can be added, if it certainly has no slot and its home bucket has room. Beside other writers that
    /// takes the shard's lock, so the caller must be ready to fill it [at once](Index::fill).
    #[inline]
    pub fn vacancy(&self, tag: Tag, is_ready: bool) -> Result<Option<Vacancy>, Failure> {
        let now = host::nanos();
        let chain = self.chains.at(now)?;
        let Some(table) = chain.only_table().filter(|table| chain.is_writable_at(now) && table.writers.has_joined())
        else {
            return Ok(None);
        };
        let ((shard, home), alone_until) = (table.home(tag), table.writers.alone_until(&*table.file, now)?);
        if alone_until.is_none() && !(is_ready && table.file.try_lock(Lock::Exclusive(shard))?) {
            return Ok(None);
        }
        let right = Right { chain, shard, alone_until };
        let table = right.table();
        let at = match alone_until {
            Some(_) => table
                .writers
                .outlines()
                .get_or_read(&*table.file, shard)
                .and_then(|outline| outline.rules_out(tag).then(|| outline.first_empty(home))?),
            None => table.vacancy_at_home(tag)?,
        };
        Ok(at.map(|at| Vacancy { right, at }))
    }

    /// Returns false if somebody may have come between, so that [`Index::put`] has to follow.
    #[inline]
    pub fn fill(&self, Vacancy { right, at }: Vacancy, slot: &Slot) -> Result<bool, Failure> {
        let (table, chain) = (right.table(), &right.chain);
        let written = table.file.write(offset(right.shard, at), &[&slot.to_bytes()]);
        written.inspect_err(|_| table.writers.outlines().forget(right.shard))?;
        if let Some(outline) = table.writers.outlines().get(right.shard) {
            outline.fill(at, slot.tag);
        }
        let now = host::nanos();
        Ok(right.alone_until.is_none_or(|until| now < until) && chain.is_valid_at(now)
            || Arc::ptr_eq(chain, &self.chains.at(now)?) && chain.find(slot.tag, true)?[..] == [Some(*slot)])
    }
}
