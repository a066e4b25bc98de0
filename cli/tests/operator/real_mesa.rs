//! Caches that Mesa itself has written: the system's, and the one whose folder `MESA26` names.

use std::path::{Path, PathBuf};
use std::process::Command;

use shadercache_tests::skip;

use crate::machine::{Machine, snapshot};

/// Counts from the files' names and lengths alone.
fn count_entries(cache: &Path) -> usize {
    let entries_in = |(path, bytes): (PathBuf, Vec<u8>)| match path.file_name().unwrap().to_str().unwrap() {
        "mesa_cache.idx" => bytes.len() / 28,
        "foz_cache_idx.foz" => bytes.len() / 64,
        name => usize::from(matches!(name.len(), 38 | 62)),
    };
    snapshot(cache).into_iter().map(entries_in).sum()
}

fn check_every_format(driver: &[(&str, PathBuf)]) {
    let machine = Machine::new();
    let (source, game) = (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run/draw.c"), machine.path("game"));
    let built = Command::new("cc").args([source, "-DLINKED", "-lEGL", "-o"]).arg(&game).status();
    if !built.is_ok_and(|status| status.success()) {
        return skip("a C compiler and libEGL's headers");
    }
    for format in ["MULTI_FILE", "DATABASE", "SINGLE_FILE"] {
        let mut draw = Command::new(&game);
        draw.env_clear().envs(driver.to_vec()).env("LIBGL_ALWAYS_SOFTWARE", "1");
        draw.env("MESA_SHADER_CACHE_DIR", machine.path(format)).env(format!("MESA_DISK_CACHE_{format}"), "1");
        if !draw.output().unwrap().status.success() {
            return skip("a Mesa that draws");
        }
        let entries = count_entries(&machine.path(format));
        assert!(entries > 0, "{format}");
        let (seen, checked) = (machine.json(&["inspect", format]), machine.json(&["verify", format]));
        assert_eq!([&seen["entries"], &seen["drivers"][0]["entries"], &checked["entries"]], [entries; 3], "{format}");
        assert_eq!(seen["formats"][0], format.to_lowercase().replace('_', "-"));
    }
}

#[test]
fn counts_the_caches_of_the_systems_mesa() {
    check_every_format(&[]);
}

#[test]
fn counts_the_caches_of_mesa_26() {
    let Some(mesa) = std::env::var_os("MESA26").map(PathBuf::from) else {
        return skip("Mesa 26, in the folder that MESA26 names");
    };
    check_every_format(&[
        ("__EGL_VENDOR_LIBRARY_FILENAMES", mesa.join("share/glvnd/egl_vendor.d/50_mesa.json")),
        ("LD_LIBRARY_PATH", mesa.join("lib")),
    ]);
}
