//! A failing device, wrong dates, keys with one hash, and forged checksums.

use super::*;
use crate::Selector;
use crate::disk::Access;
use crate::format::record::Trailer;
use crate::format::tag::{Tag, TaggedKey};
use crate::handle::{Item, Patience};
use crate::host::lock;
use crate::vfs::{Open, Vfs};
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

#[test]
fn whichever_calls_fail_a_get_is_never_older_than_a_change_that_has_returned() {
    for seed in 0..6 {
        let (failures, mut random) = (Mutex::new(Rng::with_seed(seed)), Rng::with_seed(!seed));
        let disk = Simulated::new().with_hook(move |_| match lock(&failures).u32(..200) {
            0 => Err(ErrorKind::InvalidData.into()),
            1 => Err(ErrorKind::StorageFull.into()),
            2 => Err(ErrorKind::OutOfMemory.into()),
            _ => Ok(()),
        });
        let bucket =
            std::iter::repeat_with(|| open(&disk, MIB / 2)).find(|bucket| bucket.store().off().is_none()).unwrap();
        let (mut latest, mut hits) = (HashMap::new(), 0);
        for _ in 0..6000 {
            let entry = random.u32(..200);
            let (key, version) = (entry.to_le_bytes(), random.u8(..));
            match random.u32(..20) {
                0..5 => _ = (bucket.put(&key, &value(entry, version)), latest.insert(entry, version)),
                5..7 => _ = (bucket.try_put(&key, &value(entry, version)), latest.insert(entry, version)),
                7 => _ = (bucket.remove(&key), latest.remove(&entry)),
                8 => _ = (bucket.reject(&key), latest.remove(&entry)),
                9 => _ = bucket.store().upkeep(),
                _ => {
                    hits += version_of(&bucket, entry)
                        .inspect(|found| assert_eq!(Some(found), latest.get(&entry), "seed {seed}"))
                        .iter()
                        .count()
                }
            }
        }
        assert!(hits > 1000 && bucket.store().counters().dropped > 0);
    }
}

fn older_than_a_month(bucket: &Bucket, dry_run: bool) -> u64 {
    let selector = Selector { older_than: Some(Duration::from_secs(30 * u64::from(DAY))), ..Selector::default() };
    bucket.store().purge(&selector, dry_run, &mut |_, _| {}).unwrap().removed
}

#[test]
fn a_dead_drivers_favourites_go_before_what_is_new() {
    let disk = Simulated::new();
    for _launch in 0..3 {
        fill(&open(&disk, MIB).patient(), 0..1200);
    }
    open(&disk, MIB).store().wait_for_idle();
    disk.contents().date += 40 * DAY;
    let bucket = open(&disk, MIB).patient();
    fill(&bucket, 5000..6400);
    let hits = count_hits(&bucket, 5000..6400) as u64;
    assert!(hits > 1350, "only those go that share a segment with old ones, not {hits}");
    assert!((1..1000).contains(&older_than_a_month(&bucket, false)));
    assert_eq!(bucket.store().summary().unwrap().entries, hits);
}

#[test]
fn one_run_with_a_wrong_date_harms_nothing_afterwards() {
    for wrong_date in [0, u32::MAX / 2] {
        let disk = Simulated::new();
        let launch = |entries: Range<u32>| {
            let bucket = open(&disk, MIB).patient();
            let hits = count_hits(&bucket, entries.clone());
            fill(&bucket, entries);
            bucket.store().wait_for_idle();
            hits
        };
        _ = [0..100, 100..200].map(launch);
        let today = std::mem::replace(&mut disk.contents().date, wrong_date);
        _ = [0..100, 200..300].map(launch);
        disk.contents().date = today;
        launch(300..400);
        assert_eq!(older_than_a_month(&open(&disk, MIB), true), 0);

        // The game that was played again is a favourite, and the others go in the order of their use.
        let first_to_go = (1..).map(|game| launch(game * 1000..game * 1000 + 50)).find_map(|_| {
            let left = open(&disk.copy(), MIB);
            Some([100..200, 300..400].map(|game| count_hits(&left, game))).filter(|left| *left != [100; 2])
        });
        assert!(matches!(first_to_go, Some([..100, 100])), "{first_to_go:?}");
        launch(100_000..103_000);
        assert_eq!(launch(0..100), 100);
        disk.contents().date += 400 * DAY;
        assert_eq!(older_than_a_month(&open(&disk, MIB), true), open(&disk, MIB).store().summary().unwrap().entries);
    }
}

#[test]
fn keys_with_the_same_hash_all_stay() {
    let bucket = open(&Simulated::new(), 64 * MIB);
    let (handle, keys) = (bucket.store().handle(), [b"a", b"b", b"c", b"d"]);
    let tagged = |key: &'static [u8; 1]| TaggedKey { tag: Tag::new(Space::Bytes, false, b"any"), key };
    for key in keys.into_iter().chain(keys) {
        let item =
            Item { key: tagged(key), value: key, trailer: Trailer::plain(key, 0), driver: "", app: "", replaces: true };
        handle.put(&item, Patience::Host).unwrap();
    }
    assert!(handle.remove(tagged(b"b")).unwrap());
    handle.disk.index.resize(3).unwrap();
    bucket.store().compact(&mut |_, _| {}).unwrap();
    let found = keys.map(|key| handle.get(tagged(key), Access::Borrow).ok().map(|hit| hit[0]));
    assert_eq!(found, [Some(b'a'), None, Some(b'c'), Some(b'd')]);
}

/// zstd refused it only when asked to compress, so every step of upkeep failed and the store filled up.
#[test]
fn a_dictionary_that_is_intact_but_unusable_is_replaced() {
    let (disk, folder) = (Simulated::new(), Path::new(DIR).join("v2"));
    fill(&open(&disk, 8 * MIB).patient(), 0..900);
    let mut names = disk.list(&folder).unwrap().into_iter().map(|(name, _)| name);
    let name = names.find(|name| name.to_str().unwrap().starts_with("dictionary")).unwrap();
    let magic_then_nonsense = [&0xec30_a437_u32.to_le_bytes()[..], &[0xff; 200]].concat();
    let file = disk.open(&folder.join(name), Open::Write).unwrap();
    file.shorten(0).and_then(|()| file.write(0, &[&crate::format::frame::twice(&magic_then_nonsense)])).unwrap();
    let bucket = open(&disk, 8 * MIB).patient();
    fill(&bucket, 1000..7000);
    assert_eq!(count_hits(&bucket, 1000..7000), 6000);
}

#[test]
fn tiny_entries_with_no_upkeep_leave_half_the_cap_to_records() {
    let disk = Simulated::new();
    let bucket = open(&disk, MIB / 4);
    (0..30_000u32).for_each(|entry| bucket.put(&entry.to_le_bytes(), b"tiny").unwrap());
    let shards = bucket.store().handle().disk.index.chains.current().unwrap().total_shards();
    assert!(u64::from(shards) * 4096 <= MIB / 8, "{shards} shards");
    assert!((29_900..30_000u32).filter(|entry| bucket.get(&entry.to_le_bytes()).is_ok()).count() > 80);
}

/// A device that is told of freed blocks can take a tenth of a second over them.
#[test]
fn the_hosts_thread_frees_no_deleted_file() {
    let disk = Simulated::with_rules(false);
    fill(&open(&disk, MIB), 0..450);
    let bucket = open_with(&disk, &options(MIB));
    // It keeps the turn at upkeep, so the puts have to give up segments, which the gets have opened.
    let operator = open(&disk, MIB);
    let turn = operator.store().handle().begin_maintenance().unwrap();
    assert_eq!(count_hits(&bucket, 0..450), 450);
    fill(&bucket, 450..1500);
    assert_eq!(count_hits(&bucket, 0..100), 0);
    drop(bucket);
    assert!(!disk.contents().freeing_threads.contains(&std::thread::current().id()));
    drop(turn);
}
