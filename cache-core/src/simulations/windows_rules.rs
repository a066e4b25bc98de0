//! Files that resist deletion and renaming, because a reader or another program has them open or mapped.

use super::*;
use crate::vfs::simulated::Holder;
use crate::vfs::{Lock, Open, Vfs, is_leftover};
use crate::{Dropped, Miss, Selector};
use std::path::Path;

fn windows() -> Simulated {
    Simulated::with_rules(true)
}

fn own_folder() -> std::path::PathBuf {
    Path::new(DIR).join("v2")
}

fn leftovers(disk: &Simulated) -> usize {
    disk.list(&own_folder()).unwrap().iter().filter(|(name, _)| is_leftover(name.to_str().unwrap())).count()
}

/// A store that is nearly full of entries from 0 on, all in the hot tier.
fn nearly_full() -> Simulated {
    let disk = windows();
    fill(&open(&disk, MIB), 0..450);
    disk
}

#[test]
fn readers_that_never_close_their_files_keep_no_room() {
    let disk = nearly_full();
    let (writer, mut readers) = (open(&disk, MIB), Vec::new());
    for round in 0..8 {
        let newest = 450 * round..450 * (round + 1);
        let reader = open(&disk, MIB);
        assert!(count_hits(&reader, newest.clone()) > 300, "round {round}");
        readers.push(reader);
        for entry in newest.end..newest.end + 450 {
            put(&writer, entry, 0);
            assert!(disk.contents().named_bytes() <= MIB);
        }
    }
    assert!(leftovers(&disk) > 20);
    assert!((0..450u32).all(|entry| readers[0].get(&entry.to_le_bytes()).err() == Some(Miss::Absent)));
    drop(readers);
    assert_eq!(leftovers(&disk), 0);
}

#[test]
fn the_cap_holds_while_another_program_has_every_file_and_all_is_well_afterwards() {
    for holder in [Holder::Scanner, Holder::Mapper] {
        let disk = nearly_full();
        let held = disk.hold_all(Path::new(DIR), holder);
        let bucket = open(&disk, MIB);
        assert_eq!(count_hits(&bucket, 0..450), 450, "{holder:?}");
        let replaced = bucket.put(&449u32.to_le_bytes(), &value(449, 1));
        assert_eq!(version_of(&bucket, 449), replaced.ok().map(|()| 1), "{holder:?}");
        for entry in 1000..2000u32 {
            let put = bucket.put(&entry.to_le_bytes(), &value(entry, 0));
            assert!(matches!(put, Ok(()) | Err(Dropped::Busy)), "{holder:?}: {put:?}");
            assert!(disk.contents().named_bytes() <= MIB, "{holder:?}");
        }
        bucket.store().upkeep();
        assert!(disk.contents().named_bytes() <= MIB + MIB / 20, "{holder:?}");

        drop(held);
        bucket.store().handle().disk.index.chains.list().unwrap();
        fill(&bucket, 2000..2400);
        bucket.store().wait_for_idle();
        assert_eq!(count_hits(&bucket, 2000..2400), 400, "{holder:?}");
        drop(bucket);
        assert_eq!(leftovers(&disk), 0, "{holder:?}");
    }
}

#[test]
fn puts_and_upkeep_go_round_the_segments_that_a_scanner_has() {
    let disk = nearly_full();
    let mut segments = disk.list(&own_folder()).unwrap();
    segments.retain(|(name, _)| name.to_str().unwrap().starts_with("hot-"));
    segments.sort_by_key(|(_, status)| status.modified);
    let hold = |(name, _): &(std::ffi::OsString, _)| disk.hold_all(&own_folder().join(name), Holder::Scanner);
    let _oldest: Vec<_> = segments[..5].iter().map(hold).collect();
    let bucket = open(&disk, MIB);
    fill(&bucket, 1000..2000);
    bucket.store().wait_for_idle();
    assert!(disk.contents().named_bytes() < MIB * 3 / 4);
    assert_eq!(count_hits(&bucket, 1700..2000), 300);
}

#[test]
fn a_purge_removes_entries_from_files_that_it_cannot_delete() {
    let disk = nearly_full();
    let bucket = open(&disk, MIB);
    let (name, _) = disk.list(&own_folder()).unwrap().into_iter().max_by_key(|(_, status)| status.len).unwrap();
    let _held = disk.hold_all(&own_folder().join(name), Holder::Scanner);
    let purged = bucket.store().purge(&Selector::default(), false, &mut |_, _| {}).unwrap();
    assert_eq!((purged.removed, count_hits(&bucket, 0..450)), (450, 0));
    let left = disk.contents().named_bytes();
    assert!(purged.held_bytes > 0 && left < MIB / 8, "{} bytes held, {left} left", purged.held_bytes);
}

#[test]
fn a_removed_file_gives_up_its_name_at_once_and_its_holder_can_tell() {
    let (disk, path) = (windows(), &Path::new(DIR).join("file"));
    let vfs = disk.mount();
    vfs.make_folder(Path::new(DIR)).unwrap();
    let old = vfs.open(path, Open::CreateNew).unwrap();
    let _mapped = disk.hold_all(path, Holder::Mapper);
    vfs.remove(path).unwrap();
    let new = vfs.open(path, Open::CreateNew).unwrap();
    assert_eq!([old, new].map(|file| file.status().unwrap().is_linked), [false, true]);
}

#[test]
fn a_shared_lock_is_seen_even_if_it_was_taken_while_somebody_asked_about_it() {
    let (disk, path) = (windows(), &Path::new(DIR).join("file"));
    disk.make_folder(Path::new(DIR)).unwrap();
    let [taker, asker] = [(); 2].map(|()| disk.mount().open(path, Open::Create).unwrap());
    let stopped_asker = disk.open(path, Open::Read).unwrap();
    assert!(stopped_asker.try_lock(Lock::Exclusive(7)).unwrap());
    assert!(taker.try_lock(Lock::Shared(7)).unwrap());
    drop(stopped_asker);
    assert!(asker.is_locked_by_another(7).unwrap());
    taker.unlock(7);
    assert!(!asker.is_locked_by_another(7).unwrap());
}
