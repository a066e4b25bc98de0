//! Times the operator's commands on stores of several sizes, and `inspect` against `du`.
//!
//! `cargo bench -p shadercache --bench commands -- MESA_CACHE [ENTRIES...]`
//!
//! Values are 1 KiB pieces of a multi-file Mesa cache's entries. GNU `time` measures memory.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../mesa-formats/tests/writer/mod.rs"]
mod writer;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, ensure};
use shadercache_core::{Options, Space, Store};
use shadercache_mesa_formats::{Format, oldest_first};

const VALUE_BYTES: usize = 1024;
const APPS: u32 = 20;

/// In order, since some need what an earlier one left. Those marked `true` change nothing, and
/// give their best of five runs.
const COMMANDS: [(&str, bool); 22] = [
    ("inspect", true),
    ("inspect KEY", true),
    ("limit", true),
    ("list", false),
    ("list --app game3", false),
    ("verify", false),
    ("export all.pack", false),
    ("inspect all.pack", false),
    ("verify all.pack", false),
    ("--dir imported import all.pack", false),
    ("push remote", false),
    ("push remote", false),
    ("--dir pulled pull remote", false),
    ("--dir pulled pull remote", false),
    ("purge --app game3 --dry-run", true),
    ("purge --app game3", false),
    ("purge --to-size HALF", false),
    ("compact", false),
    ("purge --all", false),
    ("inspect mesa", true),
    ("verify mesa", false),
    ("--dir from-mesa import mesa", false),
];

fn main() -> anyhow::Result<()> {
    let mut args = env::args().skip(1).filter(|arg| arg != "--bench");
    let source = PathBuf::from(args.next().context("name a multi-file Mesa cache, by its absolute path")?);
    let mut sizes: Vec<u32> = args.map(|size| size.parse()).collect::<Result<_, _>>()?;
    if sizes.is_empty() {
        sizes = vec![1000, 100_000, 1_000_000];
    }
    let material: Vec<u8> = oldest_first(&source)?.flat_map(|(_, value)| value).collect();
    ensure!(material.len() >= VALUE_BYTES, "the Mesa cache is empty");

    for entries in sizes {
        let folder = tempfile::tempdir()?;
        fill(folder.path(), entries, &material)?;
        println!("{entries} entries, and a tenth as many in the Mesa cache");
        report(folder.path(), "du", "-s mesa", true)?;
        for (args, repeat) in COMMANDS {
            let args = args.replace("KEY", &hex::encode(&key(7)[..8]));
            let half = format!("{}B", du(&folder.path().join("store")) / 2);
            report(folder.path(), env!("CARGO_BIN_EXE_shadercache"), &args.replace("HALF", &half), repeat)?;
        }
    }
    Ok(())
}

fn key(number: u32) -> [u8; 32] {
    blake3::hash(&number.to_le_bytes()).into()
}

fn du(folder: &Path) -> u64 {
    walkdir::WalkDir::new(folder).into_iter().filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum()
}

fn fill(folder: &Path, entries: u32, material: &[u8]) -> anyhow::Result<()> {
    let mut values = material.as_chunks::<VALUE_BYTES>().0.iter().cycle();
    for app in 0..APPS {
        let (dir, name) = (Some(folder.join("store")), Some(format!("game{app}")));
        let store = Store::open(&Options { dir, app: name, ..Options::default() });
        let bucket = store.bucket(Space::Bytes, &format!("driver {}", app % 3)).patient();
        for (number, value) in (app..entries).step_by(APPS as usize).zip(&mut values) {
            bucket.put(&key(number), value)?;
        }
        store.wait_for_idle();
    }
    for number in 0..entries / 10 {
        writer::put(&folder.join("mesa"), Format::MultiFile, &writer::item(number, 32));
    }
    Ok(())
}

fn report(folder: &Path, program: &str, args: &str, repeat: bool) -> anyhow::Result<()> {
    let memory = folder.join("memory");
    let mut command = Command::new("time");
    command.args(["-f", "%M", "-o"]).arg(&memory).arg(program).args(args.split(' '));
    command.current_dir(folder).env("SHADERCACHE_DIR", "store").stdout(Stdio::null());
    let mut best = f64::MAX;
    for _ in 0..if repeat { 5 } else { 1 } {
        let started = Instant::now();
        ensure!(command.status().context("cannot run GNU time")?.success(), "`{args}` failed");
        best = best.min(started.elapsed().as_secs_f64());
    }
    let mebibytes = fs::read_to_string(memory)?.trim().parse::<u64>()? / 1024;
    let name = if program == "du" { "du " } else { "" };
    println!("{:>10.1} ms {mebibytes:>5} MiB  {name}{args}", best * 1e3);
    Ok(())
}
