//! Exporting, looking up in place, and importing.

use crate::support::*;
use shadercache_core::{Bucket, Error, Imported, Options, Pack, Selector, Space};
use shadercache_tests::*;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

const CAP: u64 = 64 * MIB;

fn export(bucket: &Bucket, selector: &Selector, path: PathBuf) -> PathBuf {
    bucket.store().export(selector, &path, &mut |_, _| {}).unwrap();
    path
}

fn import(bucket: &Bucket, pack: &Path) -> Imported {
    bucket.store().import(&Pack::open(pack).unwrap(), &Selector::default(), &mut |_, _| {}).unwrap()
}

fn with_packs(dir: &Path, packs: &Path) -> Bucket {
    open_with(&Options { packs: Some(vec![packs.to_owned()]), ..options(&dir.join("empty"), "player", CAP) })
}

fn pack_of(dir: &Path, name: &str, entries: std::ops::Range<u64>) -> PathBuf {
    let store = tempdir().unwrap();
    let bucket = open(store.path(), "game", CAP);
    fill(&bucket, entries);
    export(&bucket, &Selector::default(), dir.join(name))
}

#[test]
fn a_pack_depends_on_its_entries_alone() {
    let dir = tempdir().unwrap();
    let plain = pack_of(dir.path(), "plain", 0..400);
    // This one exports on several threads, and the first did on one.
    let worn = open_with(&options(&dir.path().join("worn"), "game", 8 * MIB));
    fill(&open(&dir.path().join("worn"), "secret project", 8 * MIB), 300..900);
    fill(&worn, (0..400).rev());
    worn.store().bucket(Space::Notes, "").put(b"note", b"a path on this machine").unwrap();
    compact(&worn);
    assert!(fs::read(export(&worn, &of_app("game"), dir.path().join("again"))).unwrap() == fs::read(&plain).unwrap());
    assert!(plain.metadata().unwrap().len() < 400 * 4096 / 2);
}

#[test]
fn packs_are_looked_up_in_place_behind_the_store() {
    let (dir, packs) = (tempdir().unwrap(), tempdir().unwrap());
    (0..6).for_each(|pack| _ = pack_of(packs.path(), &format!("{pack}.pack"), pack * 10..pack * 10 + 10));
    fs::write(packs.path().join("README"), "no pack").unwrap();
    let bucket = with_packs(dir.path(), packs.path());
    assert_eq!(count_hits(&bucket, 0..70), 60);
    assert!(!dir.path().join("empty").exists());
    bucket.put(&key(3), &value(3, 1)).unwrap();
    assert_eq!(version_of(&bucket, 3), Some(1));
    assert!(matches!(Pack::open(&packs.path().join("README")), Err(Error::NotAPack)));
}

#[test]
fn an_import_brings_labels_and_marks_and_keeps_local_values() {
    let dir = tempdir().unwrap();
    let (source, target) = (open(&dir.path().join("a"), "game", CAP), open(&dir.path().join("b"), "local", CAP));
    fill(&source, 0..50);
    source.mark(b"compiles");
    target.put(&key(7), &value(7, 1)).unwrap();
    let imported = import(&target, &export(&source, &Selector::default(), dir.path().join("pack")));
    assert_eq!(imported, Imported { entries: 49, present: 1, damaged: 0, refused: 0 });
    let summary = target.store().summary().unwrap();
    assert_eq!((&*summary.apps[0].label, summary.apps[0].entries), ("game", 50));
    assert_eq!(
        (count_hits(&target, 0..50), version_of(&target, 7), target.is_marked(b"compiles")),
        (50, Some(1), true)
    );
}

#[test]
fn a_bad_bit_costs_a_pack_at_most_one_entry() {
    let dir = tempdir().unwrap();
    let (pack, mut random) = (pack_of(dir.path(), "pack", 0..300), fastrand::Rng::with_seed(4));
    let len = pack.metadata().unwrap().len();
    for offset in [0, 20, 60, 300, 600, 5000].into_iter().chain(std::iter::repeat_with(|| random.u64(..len)).take(30)) {
        flip(&pack, offset, 2);
        let lost = 300 - count_hits(&with_packs(dir.path(), &pack), 0..300) as u64;
        assert!(lost <= 1, "{offset} cost {lost}");
        assert_eq!(Pack::open(&pack).unwrap().verify(&mut |_, _| {}).unwrap().damaged, lost);
        flip(&pack, offset, 2);
    }
}

#[test]
fn a_pack_that_is_cut_off_in_use_keeps_what_lies_before_the_cut() {
    let dir = tempdir().unwrap();
    let pack = pack_of(dir.path(), "pack", 0..200);
    let (bucket, len) = (with_packs(dir.path(), &pack), pack.metadata().unwrap().len());
    assert_eq!(count_hits(&bucket, 0..200), 200);
    fs::File::options().write(true).open(&pack).unwrap().set_len(len / 2).unwrap();
    let kept = count_hits(&bucket, 0..200) as u64;
    assert!((80..120).contains(&kept), "{kept}");
    assert_eq!(
        import(&open(&dir.path().join("new"), "game", CAP), &pack),
        Imported { entries: kept, present: 0, damaged: 200 - kept, refused: 0 }
    );
}

#[test]
fn an_empty_selection_gives_an_empty_pack_and_a_folder_is_not_replaced() {
    let dir = tempdir().unwrap();
    let bucket = open(&dir.path().join("store"), "game", CAP);
    assert!(Pack::open(&export(&bucket, &Selector::default(), dir.path().join("nothing"))).unwrap().is_empty());
    assert!(bucket.store().export(&Selector::default(), dir.path(), &mut |_, _| {}).is_err());
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
}

#[test]
fn an_export_that_is_killed_leaves_no_file() {
    let dir = tempdir().unwrap();
    fill(&open(dir.path(), "game", CAP), 0..100);
    fs::create_dir(dir.path().join("out")).unwrap();
    let status = actor(dir.path(), CAP, "export").current_dir(&dir).status().unwrap();
    assert!(was_killed(status) && fs::read_dir(dir.path().join("out")).unwrap().count() == 0);
}
