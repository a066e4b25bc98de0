//! C programs, built against the installed library with pkg-config, and run under Valgrind.

mod support;

use shadercache_core::{Options, Space, Store};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use support::*;
use tempfile::TempDir;

const C99: &[&str] = &["cc", "-std=c99"];
const CPP: &[&str] = &["c++", "-std=c++11", "-x", "c++"];

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed");
    succeed(Command::new(workspace().join("capi/install.sh")).arg(&prefix).arg(build_libraries()));
    prefix
});

static HAS_VALGRIND: LazyLock<bool> = LazyLock::new(|| Command::new("valgrind").arg("--version").output().is_ok());

struct Host(TempDir);

impl Host {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn compile(&self, compiler: &[&str], source: &Path, libraries: &[&str]) -> PathBuf {
        let program = self.0.path().join(source.file_stem().unwrap());
        let mut command = Command::new(compiler[0]);
        command.args(&compiler[1..]).args([
            "-g",
            "-Wall",
            "-Wextra",
            "-Wconversion",
            "-pedantic",
            "-Werror",
            "-pthread",
        ]);
        command.arg(workspace().join(source)).arg("-o").arg(&program).current_dir(&*PREFIX);
        succeed(command.args(pkg_config(&["--cflags"])).args(libraries));
        program
    }

    fn build(&self, compiler: &[&str], source: impl AsRef<Path>) -> PathBuf {
        let libraries = pkg_config(&["--libs"]);
        self.compile(compiler, source.as_ref(), &libraries.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = isolated(program, self.0.path());
        command.env("LD_LIBRARY_PATH", PREFIX.join("lib"));
        command
    }

    /// Returns what it prints. It must succeed, lose no memory, and write nothing to stderr.
    fn run_checked(&self, program: &Path) -> String {
        let mut command = self.command(program);
        if shadercache_tests::have(*HAS_VALGRIND, "Valgrind") {
            command = self.command("valgrind".as_ref());
            command.args(["--quiet", "--error-exitcode=9", "--leak-check=full"]);
            if program.ends_with("egl") {
                // The callbacks keep their store open, and Valgrind takes a live hash table for a possible leak.
                command.args(["--errors-for-leak-kinds=definite", "--show-leak-kinds=definite"]);
            }
            command.arg(program);
        }
        let output = succeed(&mut command);
        assert_eq!(text(&output.stderr), "");
        text(&output.stdout).to_owned()
    }

    fn store(&self, folder: &str) -> Store {
        Store::open(&Options { dir: Some(self.path(folder)), disabled: Some(false), ..Options::default() })
    }
}

/// Its paths are relative to the prefix, so that a space in that does no harm.
fn pkg_config(wanted: &[&str]) -> Vec<String> {
    let mut command = Command::new("pkg-config");
    command.args(wanted).arg("shadercache").env("PKG_CONFIG_PATH", "lib/pkgconfig").current_dir(&*PREFIX);
    text(&succeed(&mut command).stdout).split_whitespace().map(Into::into).collect()
}

fn passes(compiler: &[&str], test: &str) {
    let host = Host::new();
    assert_eq!(host.run_checked(&host.build(compiler, format!("capi/tests/c/{test}.c"))), "");
}

fn the_example_compiles_then_hits(compiler: &[&str]) {
    let host = Host::new();
    let driver = host.build(compiler, "examples/c-driver/driver.c");
    let program = "uniform mat4 transform at 4\nuniform sampler2D layers at 0\n\
                   vertex code with 0 samplers\nfragment code with 2 samplers\n24 registers, wave64\n";
    assert_eq!(host.run_checked(&driver), format!("compiled (absent)\n{program}"));
    assert_eq!(host.run_checked(&driver), format!("hit\n{program}"));
}

#[test]
fn the_example_works_as_c99() {
    the_example_compiles_then_hits(C99);
}

#[test]
fn the_example_works_as_cpp() {
    the_example_compiles_then_hits(CPP);
}

#[test]
fn values_keys_recipes_and_pipelines() {
    passes(C99, "values");
}

#[test]
fn programs() {
    passes(C99, "programs");
}

#[test]
fn blobs() {
    passes(C99, "blob");
}

#[test]
fn egl_callbacks() {
    passes(C99, "egl");
}

#[test]
fn disk_cache_at_both_key_sizes_and_as_cpp() {
    passes(C99, "disk_cache");
    passes(&["cc", "-std=c99", "-DCACHE_KEY_SIZE=20"], "disk_cache");
    let host = Host::new();
    fs::write(host.path("user.cpp"), "#include <shadercache/disk_cache.h>\nint main() { disk_cache_destroy(0); }")
        .unwrap();
    host.build(CPP, host.path("user.cpp"));
}

#[test]
fn disk_cache_honours_mesas_variables_where_ours_are_unset() {
    let host = Host::new();
    let program = host.build(C99, "capi/tests/c/disk_cache.c");
    let run = |mode: &str, variables: &[(&str, &str)]| {
        succeed(host.command(&program).arg(mode).env("MESA_SHADER_CACHE_DIR", "root").envs(variables.iter().copied()));
    };
    run("put", &[("MESA_SHADER_CACHE_DISABLE", "TRUE")]);
    assert!(!host.path("root").exists());
    run("put", &[("MESA_SHADER_CACHE_DISABLE", "on"), ("MESA_SHADER_CACHE_MAX_SIZE", "48MB")]);
    run("hit", &[]);
    run("miss", &[("MESA_GLSL_CACHE_DISABLE", "1")]);
    run("miss", &[("MESA_SHADER_CACHE_DISABLE", "1")]);
    run("hit", &[("MESA_SHADER_CACHE_DISABLE", "1"), ("SHADERCACHE_DISABLE", "0")]);
    run("miss", &[("SHADERCACHE_DIR", "ours")]);

    let in_root: Vec<_> = fs::read_dir(host.path("root")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(in_root, ["shadercache"]);
    assert_eq!(host.store("root/shadercache").summary().unwrap().max_bytes.value, 48 << 20);
}

#[test]
fn mesas_cap_changes_its_own_store_and_only_enlarges_a_shared_one() {
    for test in ["disk_cache", "mesa"] {
        let host = Host::new();
        let program = host.build(C99, format!("capi/tests/c/{test}.c"));
        let cap_after = |folder: &str, variables: &[(&str, &str)]| {
            succeed(host.command(&program).arg("put").envs(variables.iter().copied()));
            host.store(folder).summary().unwrap().max_bytes.value >> 20
        };
        let own =
            |cap| cap_after("root/shadercache", &[("MESA_GLSL_CACHE_DIR", "root"), ("MESA_GLSL_CACHE_MAX_SIZE", cap)]);
        assert_eq!(["", "48M", "2", "8m"].map(own), [1024, 48, 2048, 8]);
        // The last is the shared store under another name.
        for (name, value) in
            [("UNRELATED", ""), ("SHADERCACHE_DIR", ".cache/shadercache"), ("MESA_SHADER_CACHE_DIR", ".cache")]
        {
            let shared = |cap| cap_after(".cache/shadercache", &[(name, value), ("MESA_SHADER_CACHE_MAX_SIZE", cap)]);
            assert_eq!(["48M", "8M", "2"].map(shared), [48, 48, 2048], "{name}");
            fs::remove_dir_all(host.path(".cache")).unwrap();
        }
        assert_eq!(cap_after("relative/shadercache", &[("XDG_CACHE_HOME", "relative")]), 1024);
    }
}

#[test]
fn disk_cache_shows_statistics_when_mesas_variable_asks() {
    let host = Host::new();
    let mut command = host.command(&host.build(C99, "capi/tests/c/disk_cache.c"));
    let output = succeed(command.arg("miss").env("MESA_SHADER_CACHE_SHOW_STATS", "true"));
    assert_eq!(text(&output.stderr), "disk shader cache:  hits = 0, misses = 1\n");
}

#[test]
fn mesas_backend() {
    passes(C99, "mesa");
}

#[test]
fn no_memory_is_a_drop_or_a_miss() {
    let host = Host::new();
    succeed(&mut host.command(&host.build(C99, "capi/tests/c/no_memory.c")));
}

#[test]
fn the_static_library_shares_only_its_own_names_and_links_beside_other_rust_code() {
    let symbols = |which: &str| {
        let listed = succeed(Command::new("nm").args([which, "-g", "-j"]).arg(PREFIX.join("lib/libshadercache.a")));
        text(&listed.stdout).lines().map(String::from).collect::<BTreeSet<_>>()
    };
    assert_eq!(symbols("--defined-only"), declared_calls().into_iter().map(|(_, name, _)| name).collect());
    let is_foreign =
        |name: &&String| ["zstd", "zdict", "blake3", "rust"].iter().any(|part| name.to_lowercase().contains(part));
    assert_eq!(symbols("--undefined-only").iter().find(is_foreign), None);

    let host = Host::new();
    let neighbour = host.path("libneighbour.a");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=staticlib", "-O", "-Clto", "capi/tests/c/neighbour.rs", "-o"]);
    succeed(rustc.arg(&neighbour).current_dir(workspace()));
    let (ours, theirs) = ("lib/libshadercache.a", neighbour.to_str().unwrap());
    for [first, second] in [[ours, theirs], [theirs, ours]] {
        let program = host.compile(C99, "capi/tests/c/crowded.c".as_ref(), &[first, second, "-ldl", "-lm"]);
        succeed(&mut host.command(&program));
    }
}

#[test]
fn exit_finishes_a_store_that_is_left_open() {
    let host = Host::new();
    succeed(&mut host.command(&host.build(C99, "capi/tests/c/unclosed.c")));
    let store = host.store(".cache/shadercache");
    assert_eq!(store.summary().unwrap().counters.hits, 2);
    for key in [b"p", b"c"] {
        assert_eq!(store.bucket(Space::Bytes, "").get_vec(key).unwrap(), b"deferred");
    }
}

#[test]
fn a_host_may_cancel_a_thread_and_exit_from_a_signal_handler() {
    let host = Host::new();
    let program = host.build(C99, "capi/tests/c/interrupted.c");
    for _ in 0..10 {
        let fresh = Host::new();
        succeed(&mut fresh.command(&program));
    }
}

#[test]
fn a_driver_can_be_unloaded_with_either_library_in_it() {
    for library in ["-lshadercache", "-l:libshadercache.a"] {
        let host = Host::new();
        let libraries = ["-shared", "-fPIC", "-Llib", library, "-Wl,--gc-sections,--exclude-libs=ALL"];
        let plugin = host.compile(C99, "capi/tests/c/plugin.c".as_ref(), &libraries);
        succeed(host.command(&host.compile(C99, "capi/tests/c/host.c".as_ref(), &["-ldl"])).arg(plugin));
    }
}

/// disk_cache.h is left out, since it has to have Mesa's names.
fn own_headers() -> impl Iterator<Item = PathBuf> {
    let headers = fs::read_dir(PREFIX.join("include/shadercache")).unwrap().map(|entry| entry.unwrap().path());
    headers.filter(|header| !header.ends_with("disk_cache.h"))
}

/// The calls are held to the prefix by the test of exports.
#[test]
fn each_header_stands_alone_and_defines_nothing_without_our_prefix() {
    let host = Host::new();
    for header in own_headers() {
        fs::write(host.path("user.c"), format!("#include {header:?}\nint main(void) {{ return 0; }}\n")).unwrap();
        for compiler in [C99, CPP] {
            host.compile(compiler, &host.path("user.c"), &["-fsyntax-only"]);
        }
        let text = fs::read_to_string(&header).unwrap();
        let names = text.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["typedef", "struct" | "enum", name, ..] | ["}", name] if !name.starts_with('/') => Some(name),
            ["typedef", _, name, ..] => Some(name.trim_start_matches(['(', '*'])),
            ["#define", name, ..] | ["enum", name] => Some(name),
            [name, "=", value] if value.ends_with(',') => Some(name),
            _ => None,
        });
        let (ours, others): (Vec<_>, Vec<_>) = names.partition(|name| name.to_lowercase().starts_with("shadercache_"));
        assert!(!ours.is_empty() && others.is_empty(), "{header:?} defines {others:?}");
    }
}

/// Each declaration's result type, name, and number of parameters.
fn declared_calls() -> Vec<(String, String, usize)> {
    let texts: Vec<_> = own_headers().map(|header| fs::read_to_string(header).unwrap()).collect();
    let calls = texts.iter().filter_map(|text| text.split("extern \"C\" {").nth(1)?.split("// extern \"C\"").next());
    let declarations = calls.flat_map(|calls| calls.split("*/\n")).filter_map(|after_comment| {
        let (head, parameters) = after_comment.split_once(");\n")?.0.split_once('(')?;
        let (result, name) = head.rsplit_once([' ', '*'])?;
        Some((result.into(), name.into(), if parameters == "void" { 0 } else { parameters.split(',').count() }))
    });
    declarations.collect()
}

#[test]
fn the_library_has_a_soname_and_exports_what_the_header_declares() {
    let library = PREFIX.join("lib/libshadercache.so");
    let symbols = succeed(Command::new("nm").args(["-D", "--defined-only", "--format=just-symbols"]).arg(&library));
    let exported: BTreeSet<_> = text(&symbols.stdout).lines().map(String::from).collect();
    assert_eq!(exported, declared_calls().into_iter().map(|(_, name, _)| name).collect());
    assert!(exported.iter().all(|name| name.starts_with("shadercache_")));
    assert!(text(&succeed(Command::new("readelf").arg("-d").arg(&library)).stdout).contains("[libshadercache.so.1]"));
}

#[test]
fn every_call_refuses_null() {
    let calls = declared_calls().into_iter().map(|(result, name, parameters)| {
        let call = format!("{name}({})", vec!["0"; parameters].join(", "));
        if result == "shadercache_result" { format!("GIVES({call}, ERROR_NULL);\n") } else { format!("{call};\n") }
    });
    let (host, check) = (Host::new(), workspace().join("capi/tests/c/check.h"));
    let body: String = calls.collect();
    assert!(body.contains("GIVES(shadercache_put(0, 0, 0, 0, 0), ERROR_NULL)"));
    fs::write(
        host.path("null.c"),
        format!("#include {check:?}\n#include <shadercache/vulkan.h>\nint main(void) {{\n{body}}}\n"),
    )
    .unwrap();
    assert_eq!(host.run_checked(&host.build(C99, host.path("null.c"))), "");
}
