//! The committed header is the one that the source generates.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_is_current() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(package.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    let source = cbindgen::Builder::new().with_config(config).with_src(package.join("src/lib.rs"));
    source.generate().unwrap().write(&mut generated);

    let header = package.join("include/shadercache/shadercache.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read(header).unwrap() == generated, "the header is stale: run this test with UPDATE_HEADER=1");
}
