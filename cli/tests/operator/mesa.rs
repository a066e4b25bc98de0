//! Mesa's caches under `inspect`, `verify` and `import`.

#[path = "../../../mesa-formats/tests/writer/mod.rs"]
mod writer;

use std::fs;

use shadercache_core::Space;
use shadercache_mesa_formats::Format;
use writer::{FORMATS, Item, item, put};

use crate::machine::{Machine, assert_has, snapshot};

fn items() -> Vec<Item> {
    (0..10).map(|number| item(number, if number < 4 { 20 } else { 32 })).collect()
}

/// A machine with [`items`] in the folder `mesa`, and the file that holds the last.
fn with_cache(format: Format) -> (Machine, std::path::PathBuf) {
    let machine = Machine::new();
    let mut files: Vec<_> = items().iter().map(|item| put(&machine.path("mesa"), format, item)).collect();
    (machine, files.pop().unwrap())
}

#[test]
fn inspect_and_verify_read_every_format_and_change_nothing() {
    for format in FORMATS {
        let (machine, file) = with_cache(format);
        let report = machine.json(&["inspect", "mesa"]);
        assert_eq!([&report["entries"], &report["damaged"]], [10, 0]);
        assert_eq!([&report["drivers"][0]["entries"], &report["drivers"][1]["entries"]], [6, 4]);
        assert_eq!(report["formats"][0], format.to_string());
        assert_eq!(machine.json(&["verify", "mesa"])["entries"], 10);

        let bytes = fs::read(&file).unwrap();
        fs::write(&file, &bytes[..bytes.len() - 1]).unwrap();
        let before = snapshot(&machine.path("mesa"));
        for command in ["inspect", "verify"] {
            let report = machine.json_with_status(&[command, "mesa"], 1);
            assert_eq!([&report["entries"], &report["damaged"]], [10, 1]);
            assert_has(&machine.run(&[command, "mesa"], 1).stdout, &[file.file_name().unwrap().to_str().unwrap()]);
        }
        assert!(snapshot(&machine.path("mesa")) == before);
        assert!(!machine.path("store").exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn disk_use_agrees_with_du() {
    let (machine, _) = with_cache(Format::MultiFile);
    assert_eq!(
        machine.json(&["inspect", "mesa"])["disk_bytes"],
        crate::machine::du(&machine.path("mesa/mesa_shader_cache"))
    );
}

#[test]
fn import_stores_what_the_callbacks_expect() {
    for format in [Format::MultiFile, Format::Database] {
        let (machine, _) = with_cache(format);
        let report = machine.json(&["import", "mesa"]);
        assert_eq!([&report["entries"], &report["present"]], [10, 0]);
        let again = machine.json(&["import", "mesa"]);
        assert_eq!([&again["entries"], &again["present"]], [0, 10]);
        assert_eq!(machine.json(&["inspect"])["misses"], 0);

        let egl = machine.store("game").bucket(Space::Egl, "");
        for item in items() {
            let framed = [&item.stated_size.to_le_bytes(), &item.compressed[..]].concat();
            assert_eq!(egl.get_vec(&item.key).unwrap(), framed);
            assert_eq!(zstd::decode_all(&framed[4..]).unwrap(), item.payload);
            item.shader_keys.iter().for_each(|key| assert!(egl.is_marked(key)));
        }
    }
}

#[test]
fn import_can_take_one_driver_build() {
    let (machine, _) = with_cache(Format::Database);
    assert_eq!(machine.json(&["import", "mesa", "--driver", "32323232"])["entries"], 6);
    assert_has(&machine.run(&["import", "mesa", "--driver", "radeonsi"], 0).stderr, &["Nothing matches", "llvmpipe"]);
}

#[test]
fn import_stores_what_the_backend_expects_from_every_format() {
    for format in FORMATS {
        let (machine, _) = with_cache(format);
        assert_eq!(machine.json(&["import", "mesa", "--for", "backend"])["entries"], 10);
        assert_eq!(machine.json(&["inspect"])["entries"], 10);

        let backend = machine.store("game").bucket(Space::DiskCache, "");
        for item in items() {
            assert_eq!(backend.get_vec(&item.key[..20]).unwrap(), item.payload);
            item.shader_keys.iter().for_each(|key| assert!(backend.is_marked(&key[..20])));
        }
        let both = machine.json(&["import", "mesa"]);
        assert_eq!([&both["entries"], &machine.json(&["inspect"])["entries"]], [10, 20]);
    }
}

#[test]
fn import_finds_radvs_built_in_shaders_beside_the_main_cache() {
    let (machine, _) = with_cache(Format::MultiFile);
    put(&machine.path("mesa"), Format::Database, &item(10, 32));
    fs::rename(machine.path("mesa/mesa_shader_cache_db"), machine.path("mesa/radv_builtin_shaders")).unwrap();
    assert_eq!(machine.json(&["import", "mesa"])["entries"], 11);
}
