//! What is particular to Windows: its folders, its access lists, and files that other programs hold.
#![allow(unsafe_code)]

use crate::support::*;
use shadercache_core::programs::code_identity;
use shadercache_core::{Dropped, Off, Pack, Selector};
use shadercache_tests::*;
use std::fs::File;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::ptr::null_mut;
use std::time::Duration;
use tempfile::tempdir;
use windows_sys::Win32::Security::Authorization::*;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

const CAP: u64 = 64 * MIB;

fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// In the notation of the security descriptor language.
fn access_list(path: &Path) -> String {
    let (mut descriptor, mut text, mut len) = ([0u64; 512], null_mut(), 0);
    // SAFETY: each call is told its buffer's size, or gives its own buffer and length.
    unsafe {
        let (descriptor, which) = (descriptor.as_mut_ptr().cast(), DACL_SECURITY_INFORMATION);
        assert_ne!(GetFileSecurityW(wide(path).as_ptr(), which, descriptor, 4096, &mut 0), 0);
        assert_ne!(ConvertSecurityDescriptorToStringSecurityDescriptorW(descriptor, 1, which, &mut text, &mut len), 0);
        String::from_utf16_lossy(std::slice::from_raw_parts(text, len as usize))
    }
}

fn open_to_everyone(path: &Path) {
    let (rules, mut descriptor) = (wide("D:P(A;OICI;FA;;;WD)"), null_mut());
    // SAFETY: the strings end in a zero, and the descriptor comes from the system.
    unsafe {
        assert_ne!(
            ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.as_ptr(), 1, &mut descriptor, null_mut()),
            0
        );
        assert_ne!(SetFileSecurityW(wide(path).as_ptr(), DACL_SECURITY_INFORMATION, descriptor), 0);
    }
}

/// Opens each file as a virus scanner might, so that nobody can write, rename or delete it.
fn scan(files: &[std::path::PathBuf]) -> Vec<File> {
    files.iter().map(|path| File::options().read(true).share_mode(FILE_SHARE_READ).open(path).unwrap()).collect()
}

#[test]
fn the_default_folder_is_a_private_one_under_local_app_data() {
    let local = tempdir().unwrap();
    let dir = local.path().join("shadercache");
    let report = output(actor(Path::new(""), 0, "defaults").env("LOCALAPPDATA", local.path()));
    assert!(
        report.starts_with(&format!("dir={dir:?} app=actor")) && report.ends_with("put=Ok(()) off=None"),
        "{report}"
    );
    for folder in [&dir, &dir.join("v2")] {
        let list = access_list(folder);
        assert!(list.contains("S-1-5-21-") && [";WD)", ";AU)", ";BU)"].iter().all(|all| !list.contains(all)), "{list}");
    }
}

#[test]
fn a_folder_or_a_pack_that_everyone_can_write_is_not_trusted() {
    let top = tempdir().unwrap();
    let (dir, pack) = (top.path().join("cache"), top.path().join("game.pack"));
    let bucket = open(&dir, "game", CAP);
    fill(&bucket, [0]);
    bucket.store().export(&Selector::default(), &pack, &mut |_, _| {}).unwrap();
    let with_pack =
        shadercache_core::Options { packs: Some(vec![pack.clone()]), ..options(&top.path().join("new"), "game", CAP) };
    assert_eq!(count_hits(&open_with(&with_pack), [0]), 1);
    [&dir, &pack].into_iter().for_each(|path| open_to_everyone(path));
    assert_eq!(count_hits(&open_with(&with_pack), [0]), 0);
    assert_eq!(open(&dir, "game", CAP).store().off(), Some(&Off::Untrusted(dir)));
}

#[test]
fn paths_may_be_long_and_in_any_script() {
    let top = tempdir().unwrap();
    let dir = (0..12).fold(top.path().to_owned(), |dir, _| dir.join("Игры и ゲーム, and a space 🎮"));
    assert!(wide(&dir).len() > 300);
    let bucket = open(&dir, "game", MIB);
    fill(&bucket, 0..2000);
    assert!(compact(&bucket) <= MIB);
    let pack = dir.join("é.pack");
    assert_eq!(
        bucket.store().export(&Selector::default(), &pack, &mut |_, _| {}).unwrap(),
        Pack::open(&pack).unwrap().len()
    );
    assert_eq!(output(&mut actor(&dir, MIB, "count 1900 2000")), "100");
}

#[test]
fn the_cap_holds_while_readers_keep_evicted_segments_open() {
    let dir = tempdir().unwrap();
    let (writer, mut readers) = (open_without_upkeep(dir.path(), "writer", 2 * MIB), Vec::new());
    for start in (0..2400).step_by(400) {
        fill(&writer, start..start + 400);
        readers.push(open_without_upkeep(dir.path(), "reader", 2 * MIB));
        assert_eq!(count_hits(readers.last().unwrap(), start + 100..start + 400), 300);
        assert!(disk_bytes(dir.path()) <= 2 * MIB);
    }
}

#[test]
fn the_cap_holds_while_another_program_holds_or_maps_the_segments() {
    for is_mapped in [false, true] {
        let dir = tempdir().unwrap();
        fill(&open_without_upkeep(dir.path(), "game", 2 * MIB), 0..450);
        let segments = files(dir.path(), "hot");
        let map = |path| memmap2::MmapOptions::new().map_raw_read_only(&File::open(path).unwrap()).unwrap();
        let held =
            if is_mapped { (Vec::new(), segments.iter().map(map).collect()) } else { (scan(&segments), Vec::new()) };
        let bucket = open_without_upkeep(dir.path(), "game", 2 * MIB);
        for entry in 1000..1300 {
            assert!(matches!(bucket.put(&key(entry), &value(entry, 0)), Ok(()) | Err(Dropped::Busy)));
        }
        assert!(disk_bytes(dir.path()) <= 2 * MIB, "mapped: {is_mapped}");
        drop(held);
        fill(&bucket, 2000..2400);
        assert_eq!(count_hits(&bucket, 2000..2400), 400, "mapped: {is_mapped}");
        drop(bucket);
        assert!(files(dir.path(), ".").is_empty(), "mapped: {is_mapped}");
    }
}

#[test]
fn a_compaction_waits_for_a_scanner_that_soon_lets_go() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", CAP);
    fill(&bucket, 0..100);
    let held = scan(&files(dir.path(), "labels"));
    std::thread::scope(|scope| {
        scope.spawn(|| (std::thread::sleep(Duration::from_millis(700)), drop(held)));
        compact(&bucket);
    });
    assert_eq!(count_hits(&bucket, 0..100), 100);
}

#[test]
fn each_module_has_an_identity_and_the_heap_has_none() {
    use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
    // SAFETY: the name ends in a zero.
    let system = code_identity(unsafe { GetModuleHandleW(wide("ntdll.dll").as_ptr()) });
    let [own, same] = [scan as *const _, access_list as *const _].map(code_identity);
    assert!(own.is_some() && own == same && system.is_some() && system != own);
    assert_eq!(code_identity(String::from("heap").as_ptr().cast()), None);
}
