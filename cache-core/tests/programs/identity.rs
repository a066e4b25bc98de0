#![allow(unsafe_code)]

use std::ffi::CString;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use shadercache_core::programs::code_identity;

/// Builds a library with a flattened file time, as Nix and Flatpak have, and loads it.
fn identity_of(dir: &Path, name: &str, build_id: &str, code: &str) -> [u8; 32] {
    let (source, library) = (dir.join("driver.c"), dir.join(name));
    std::fs::write(&source, code).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", &format!("-Wl,--build-id={build_id}"), "-o"]).args([&library, &source]);
    assert!(cc.status().unwrap().success());
    std::fs::File::open(&library).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let path = CString::new(library.into_os_string().into_encoded_bytes()).unwrap();
    // SAFETY: the library has no constructor, and both names are C strings.
    code_identity(unsafe { libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), c"driver".as_ptr()) }).unwrap()
}

#[test]
fn builds_with_equal_sizes_and_times_differ_and_copies_agree() {
    let dir = tempfile::tempdir().unwrap();
    let builds = [
        "int tuning = 1; int driver(void) { return tuning + 1; }",
        "int tuning = 1; int driver(void) { return tuning + 2; }",
        "int tuning = 2; int driver(void) { return tuning + 1; }",
    ];
    for build_id in ["sha1", "none"] {
        let mut copies = 0..;
        let mut load =
            |code| identity_of(dir.path(), &format!("{build_id}-{}.so", copies.next().unwrap()), build_id, code);
        let [first, new_code, new_data] = builds.map(&mut load);
        assert!(first != new_code && first != new_data, "{build_id}");
        assert_eq!(first, load(builds[0]), "{build_id}");
    }
}

#[test]
fn a_build_id_is_preferred_to_the_contents() {
    let dir = tempfile::tempdir().unwrap();
    let load = |name, code| identity_of(dir.path(), name, "0x0123456789abcdef", code);
    assert_eq!(load("a.so", "int driver = 1;"), load("b.so", "int driver = 2;"));
}

#[test]
fn the_heap_has_no_identity() {
    assert_eq!(code_identity(String::from("heap").as_ptr().cast()), None);
}
