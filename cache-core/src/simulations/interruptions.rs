//! A process is stopped, or killed, before each of its calls to the disk in turn.

use super::*;
use crate::format::tag::Tag;
use crate::host::lock;
use crate::vfs::simulated::Call;
use crate::vfs::{Open, Vfs};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// So small that the index is one shard, and so every lock is in everybody's way.
const CAP: u64 = MIB / 4;

/// Runs `victim` on a copy of `disk`, again and again. Each time it is stopped one call later, and
/// `meanwhile` runs; or with none, it is killed there. `check` sees what is left.
fn interrupt_everywhere(
    disk: &Simulated,
    victim: impl Fn(&Bucket),
    meanwhile: Option<fn(&Bucket)>,
    check: impl Fn(&Simulated, usize),
) {
    let mut interruptions = 0;
    for nth in 0.. {
        let (copy, calls) = (disk.copy(), Arc::new(AtomicUsize::new(0)));
        let (other, counted) = (copy.clone(), calls.clone());
        let interrupted = copy.with_hook(move |call| {
            // Between two calls that only look, a stop is as good as one at the next change.
            let number = counted.fetch_add(usize::from(call != Call::Look), SeqCst);
            match meanwhile {
                Some(meanwhile) if number == nth && call != Call::Look => meanwhile(&open(&other, CAP)),
                None if number > nth || number == nth && call != Call::Look => return Err(ErrorKind::Other.into()),
                _ => {}
            }
            Ok(())
        });
        victim(&open(&interrupted, CAP));
        if calls.load(SeqCst) <= nth {
            break;
        }
        check(&copy, nth);
        interruptions += 1;
    }
    assert!(interruptions > 5);
}

/// Replaces entry 0, removes entry 1, and adds entry 900.
fn change_some(bucket: &Bucket) {
    put(bucket, 0, 7);
    bucket.remove(&1u32.to_le_bytes()).unwrap();
    put(bucket, 900, 0);
}

fn assert_changes_hold(disk: &Simulated, nth: usize, others: Range<u32>) {
    let bucket = open(disk, CAP);
    for _before_and_after_upkeep in 0..2 {
        assert_eq!(
            [0, 1, 900].map(|entry| version_of(&bucket, entry)),
            [Some(7), None, Some(0)],
            "stopped at call {nth}"
        );
        assert_eq!(count_hits(&bucket, others.clone()), others.len(), "stopped at call {nth}");
        bucket.store().wait_for_idle();
    }
}

/// The first entries wait to be compressed, and with `is_growing` to be drained into a second table.
fn with_work_to_do(is_growing: bool) -> Simulated {
    let disk = Simulated::new();
    let bucket = open(&disk, CAP);
    fill(&bucket, 0..if is_growing { 4 } else { 20 });
    if is_growing {
        bucket.store().handle().disk.index.resize(2).unwrap();
    }
    disk
}

#[test]
fn maintenance_that_is_stopped_anywhere_brings_no_old_value_back() {
    for (is_growing, entries) in [(true, 4), (false, 20)] {
        let check = |disk: &Simulated, nth| assert_changes_hold(disk, nth, 2..entries);
        interrupt_everywhere(
            &with_work_to_do(is_growing),
            |bucket| bucket.store().wait_for_idle(),
            Some(change_some),
            check,
        );
    }
}

#[test]
fn a_drain_copies_nothing_old_from_a_table_that_has_been_deleted() {
    let delete_and_change = |bucket: &Bucket| {
        let folder = &bucket.store().handle().disk.folder;
        folder.remove(&folder.path("index/1-1")).unwrap();
        bucket.store().handle().disk.index.chains.list().unwrap();
        change_some(bucket);
    };
    let check = |disk: &Simulated, nth| assert_changes_hold(disk, nth, 0..0);
    interrupt_everywhere(
        &with_work_to_do(true),
        |bucket| bucket.store().wait_for_idle(),
        Some(delete_and_change),
        check,
    );
}

#[test]
fn maintenance_that_is_killed_anywhere_loses_nothing() {
    for (is_growing, entries) in [(true, 4), (false, 20)] {
        let check = |disk: &Simulated, nth| {
            assert_eq!(count_hits(&open(disk, CAP), 0..entries), entries as usize, "killed at call {nth}");
            change_some(&open(disk, CAP));
            assert_changes_hold(disk, nth, 2..entries);
            assert_eq!(open(disk, CAP).store().verify(&mut |_, _| {}).unwrap().damaged, 0);
        };
        interrupt_everywhere(&with_work_to_do(is_growing), |bucket| bucket.store().wait_for_idle(), None, check);
    }
}

#[test]
fn a_put_that_is_stopped_anywhere_keeps_nobody_from_writing() {
    for is_growing in [false, true] {
        let check = |disk: &Simulated, nth| {
            assert_changes_hold(disk, nth, 2..4);
            assert_eq!(
                [2, 800].map(|entry| version_of(&open(disk, CAP), entry)),
                [Some(5); 2],
                "stopped at call {nth}"
            );
        };
        let victim = |bucket: &Bucket| [2, 800].into_iter().for_each(|entry| put(bucket, entry, 5));
        interrupt_everywhere(&with_work_to_do(is_growing), victim, Some(change_some), check);
    }
}

/// One who passed the lock could take the very slot that its holder had chosen.
#[test]
fn a_put_that_is_stopped_anywhere_overwrites_none_that_passed_it() {
    let check =
        |disk: &Simulated, nth| assert_eq!(count_hits(&open(disk, CAP), 1000..1061), 61, "stopped at call {nth}");
    let put_many = |bucket: &Bucket| fill(bucket, 1001..1061);
    interrupt_everywhere(&with_work_to_do(false), |bucket| put(bucket, 1000, 0), Some(put_many), check);
}

/// From its second put on, the victim takes no lock.
#[test]
fn a_lone_writer_that_is_stopped_anywhere_overwrites_nothing() {
    let check =
        |disk: &Simulated, nth| assert_eq!(count_hits(&open(disk, CAP), 1000..1061), 61, "stopped at call {nth}");
    let put_many = |bucket: &Bucket| fill(bucket, 1004..1061);
    interrupt_everywhere(&with_work_to_do(false), |bucket| fill(bucket, 1000..1004), Some(put_many), check);
}

/// Small records, so that several share a write, or are written while the shard is locked.
#[test]
fn a_writer_of_marks_that_is_stopped_anywhere_overwrites_nothing() {
    fn mark_all(bucket: &Bucket, marks: Range<u32>) {
        marks.for_each(|mark| bucket.mark(&mark.to_le_bytes()));
        bucket.store().flush();
    }
    let check = |disk: &Simulated, nth| {
        let bucket = open(disk, CAP);
        assert_eq!((0..50u32).find(|mark| !bucket.is_marked(&mark.to_le_bytes())), None, "stopped at call {nth}");
    };
    for (is_beside_another, defers) in [(false, true), (true, false), (true, true)] {
        let victim = |bucket: &Bucket| {
            let vfs = bucket.store().handle().disk.folder.vfs.clone();
            let other = Store::open_on(&Options { no_thread: true, ..options(CAP) }, vfs).bucket(Space::Bytes, "");
            mark_all(&other, 0..is_beside_another.into());
            mark_all(&if defers { bucket.clone().deferring() } else { bucket.clone() }, 0..10);
        };
        interrupt_everywhere(&with_work_to_do(false), victim, Some(|bucket| mark_all(bucket, 10..50)), check);
    }
}

#[test]
fn a_key_that_a_stopped_lone_writer_and_another_both_put_has_one_slot() {
    // A writer is never lone there.
    if Simulated::new().contents().is_windows {
        return;
    }
    let check = |disk: &Simulated, nth| {
        let (bucket, key) = (open(disk, CAP), 1002u32.to_le_bytes());
        let chain = bucket.store().handle().disk.index.chains.current().unwrap();
        let slots = chain.find(Tag::new(Space::Bytes, false, &key), true).unwrap();
        assert_eq!(slots.len(), 1, "stopped at call {nth}");
    };
    let victim = |bucket: &Bucket| fill(bucket, 1000..1003);
    interrupt_everywhere(&with_work_to_do(false), victim, Some(|bucket| put(bucket, 1002, 1)), check);
}

#[test]
fn a_put_that_is_stopped_while_the_index_is_replaced_still_counts() {
    let replace_index = |bucket: &Bucket| {
        let index = &bucket.store().handle().disk.index;
        index.resize(3).unwrap();
        index.drain(&|| Ok(())).unwrap();
    };
    let victim = |bucket: &Bucket| {
        put(bucket, 2, 5);
        bucket.remove(&3u32.to_le_bytes()).unwrap();
    };
    let check = |disk: &Simulated, nth| {
        assert_eq!([2, 3].map(|entry| version_of(&open(disk, CAP), entry)), [Some(5), None], "stopped at call {nth}");
    };
    interrupt_everywhere(&with_work_to_do(false), victim, Some(replace_index), check);
}

#[test]
fn an_import_that_is_stopped_anywhere_replaces_no_newer_value() {
    let victim = |bucket: &Bucket| _ = bucket.add(&500u32.to_le_bytes(), &value(500, 1)).unwrap();
    let check = |disk: &Simulated, nth| assert_eq!(version_of(&open(disk, CAP), 500), Some(2), "stopped at call {nth}");
    interrupt_everywhere(&with_work_to_do(false), victim, Some(|bucket| put(bucket, 500, 2)), check);
}

fn released_store() -> Simulated {
    let (disk, folder) = (Simulated::new(), Path::new(DIR).join("v1"));
    disk.make_folder(&folder).unwrap();
    for file in
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released/format-1/v1").read_dir().unwrap().flatten()
    {
        let copy = disk.open(&folder.join(file.file_name()), Open::CreateNew).unwrap();
        copy.write(0, &[&std::fs::read(file.path()).unwrap()]).unwrap();
    }
    disk.write_back();
    disk
}

fn assert_released_store_is_whole(disk: &Simulated, from: u32, when: usize) {
    let bucket = open(disk, CAP);
    for is_migrated in [false, true] {
        let summary = bucket.store().summary().unwrap();
        let app = |name| summary.apps.iter().find(|app| app.label == name).map(|app| app.entries);
        assert_eq!((app("second"), summary.max_bytes.value), (Some(1), MIB), "at {when}");
        assert!(app("first") >= Some(76 - u64::from(from)), "at {when}");
        assert!(
            (from..75).all(|entry| bucket.get(format!("key {entry}").as_bytes()).is_ok()),
            "at {when}, migrated: {is_migrated}"
        );
        bucket.store().wait_for_idle();
    }
}

/// The first step of maintenance is the migration.
fn migrate(bucket: &Bucket) {
    bucket.store().upkeep();
}

#[test]
fn a_migration_survives_a_kill_anywhere() {
    interrupt_everywhere(&released_store(), migrate, None, |disk, nth| assert_released_store_is_whole(disk, 0, nth));
}

#[test]
fn a_migration_survives_a_power_cut() {
    let (disk, mut random) = (released_store(), Rng::with_seed(1));
    let start = disk.contents().events.len();
    migrate(&open(&disk, CAP));
    let end = disk.contents().events.len();
    for count in (start..end).step_by(5).chain(end - 45..=end).chain([end; 20]) {
        assert_released_store_is_whole(&disk.after_power_cut(count, false, &mut random), 0, count);
    }
}

#[test]
fn a_migration_that_is_stopped_anywhere_brings_no_old_value_back() {
    let change = |bucket: &Bucket| {
        bucket.put(b"key 0", b"new").unwrap();
        assert_eq!(bucket.remove(b"key 1"), Ok(true));
    };
    let check = |disk: &Simulated, nth| {
        assert_released_store_is_whole(disk, 2, nth);
        let found = [b"key 0", b"key 1"].map(|key| open(disk, CAP).get_vec(key).ok());
        assert_eq!(found, [Some(b"new".to_vec()), None], "stopped at call {nth}");
    };
    interrupt_everywhere(&released_store(), migrate, Some(change), check);
}

/// The disk never finishes a sync, and the store is full, and then has its cap lowered.
#[test]
fn the_hosts_thread_never_syncs_and_never_waits_for_one() {
    let (disk, host) = (Simulated::new(), std::thread::current().id());
    fill(&open(&disk, 4 * MIB), 0..3000);
    disk.contents().date += DAY;
    let (slow_disk, is_syncing) = (Arc::new(Mutex::new(())), Arc::new(AtomicBool::new(false)));
    let (_never_finishes, slow_disk, has_begun) = (lock(&slow_disk), slow_disk.clone(), is_syncing.clone());
    let hung = disk.with_hook(move |call| {
        if matches!(call, Call::Sync | Call::Rename) {
            assert_ne!(std::thread::current().id(), host);
            has_begun.store(true, SeqCst);
            drop(lock(&slow_disk));
        }
        Ok(())
    });
    let bucket = open_with(&hung, &options(4 * MIB));
    let mut next = 3000;
    while next < 6000 || !is_syncing.load(SeqCst) {
        put(&bucket, next, 0);
        bucket.try_put(b"deferred", b"value").unwrap();
        assert_eq!((version_of(&bucket, next), bucket.remove(&(next - 9).to_le_bytes()).is_ok()), (Some(0), true));
        next += 1;
        // The thread that syncs runs only when a processor is free.
        std::thread::sleep(std::time::Duration::from_millis(if next < 6000 { 0 } else { 20 }));
    }
    drop(bucket);
    // The index cannot shrink while no sync ends, so the cap must leave room for it.
    let lowered = open_with(&hung, &Options { max_bytes: Some(2 * MIB), ..options(MIB) });
    fill(&lowered, 100_000..102_000);
    assert!(lowered.store().summary().unwrap().disk_bytes <= 2 * MIB / 100 * 105);
}
