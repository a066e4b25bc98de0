//! Making a store smaller now.

use super::despite_holders;
use crate::Progress;
use crate::disk::folder::CAP;
use crate::disk::state::write_cap;
use crate::errors::Failure;
use crate::handle::Session;
use crate::maintenance;
use crate::vfs::Open;

pub(crate) fn set_limit(session: &Session, cap: u64) -> Result<(), Failure> {
    let folder = &session.disk.folder;
    session.prepare_folder()?;
    despite_holders(|| Ok(write_cap(folder, cap).and_then(|()| folder.open(CAP, Open::Write)?.sync())?))?;
    folder.vfs.sync_folder(&folder.own)?;
    session.disk.index.chains.list()?;
    if let Some(work) = session.begin_maintenance()? {
        let is_over = || work.disk.inventory().map(|inventory| inventory.used > work.budget(&inventory).high_water);
        while is_over()? && despite_holders(|| maintenance::step(&work, 0, &mut Vec::new()))? {}
    }
    Ok(())
}

pub(crate) fn compact(session: &Session, progress: Progress<'_>) -> Result<u64, Failure> {
    let Some(work) = session.begin_maintenance()? else { return Ok(0) };
    despite_holders(|| {
        maintenance::consolidate(&work)?;
        maintenance::compress_all(&work, progress)?;
        maintenance::reclaim(&work, |_| true, progress)
    })?;
    // Closes the old index, whose room comes back only then.
    session.disk.index.chains.list()?;
    Ok(work.disk.folder.footprint()?)
}
