//! The committed headers are those that the source generates.

use std::path::Path;
use std::{env, fs};

/// A header's name, its subject, the headers that it needs, and its files in `src`.
const TOPICS: &[(&str, &str, &[&str], &[&str])] = &[
    ("result", "The result of every call.", &[], &["result"]),
    ("store", "Opening and closing a store.", &["result"], &["store"]),
    ("keys", "Making keys.", &["result"], &["keys"]),
    ("blob", "Writing and reading a driver's own bytes.", &["keys"], &["writer", "reader"]),
    ("values", "Plain values by key, and compiling on a miss.", &["store", "blob"], &["value", "bytes", "compile"]),
    ("program", "Linked programs and their metadata.", &["values"], &["program/mod"]),
    ("recipes", "Pipeline caches, and what to rebuild after a driver update.", &["values"], &["pipelines", "recipes"]),
    ("egl", "EGL's blob-cache callbacks.", &["store"], &["egl"]),
    ("mesa", "The backend of Mesa's disk cache.", &["values"], &["mesa"]),
];

#[test]
fn the_headers_are_current() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(package.join("cbindgen.toml")).unwrap();
    let check = |name: &str, generated: &[u8]| {
        let header = package.join(format!("include/shadercache/{name}.h"));
        if env::var_os("UPDATE_HEADER").is_some() {
            fs::write(&header, generated).unwrap();
        }
        assert!(fs::read(header).unwrap() == generated, "{name}.h is stale: run this test with UPDATE_HEADER=1");
    };

    let mut whole = format!("{}\n\n", config.header.as_ref().unwrap());
    whole += "#ifndef SHADERCACHE_SHADERCACHE_H\n#define SHADERCACHE_SHADERCACHE_H\n\n";
    for (name, subject, needs, files) in TOPICS {
        whole += &format!("{:21}/* {subject} */\n", format!("#include \"{name}.h\""));
        let mut config = config.clone();
        config.header = Some(format!("/* {subject} Generated; shadercache.h gives the conventions. */"));
        config.include_guard = Some(format!("SHADERCACHE_{}_H", name.to_uppercase()));
        config.includes = needs.iter().map(|other| format!("{other}.h")).collect();
        config.trailer.take_if(|_| *name != "values");
        let mut source = cbindgen::Builder::new().with_config(config);
        for file in *files {
            source = source.with_src(package.join(format!("src/{file}.rs")));
        }
        let mut generated = Vec::new();
        source.generate().unwrap().write(&mut generated);
        check(name, &generated);
    }
    check("shadercache", (whole + "\n#endif\n").as_bytes());
}
