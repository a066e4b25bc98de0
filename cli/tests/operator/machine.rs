//! A home folder with a store, in which to run the binary.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use shadercache_core::{Bucket, Options, Space, Store};
use tempfile::TempDir;

pub const OLD_DRIVER: &str = "Mesa 22.3.6 (gpu1)";
pub const NEW_DRIVER: &str = "Mesa 26.2.3 (gpu10)";

pub struct Machine {
    home: TempDir,
    pub env: Vec<(&'static str, String)>,
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn key(number: u32) -> [u8; 32] {
    blake3::hash(&number.to_le_bytes()).into()
}

pub fn hex_key(number: u32) -> String {
    hex::encode(key(number))
}

/// Half random and half text, and longer with each number.
pub fn value(number: u32) -> Vec<u8> {
    let mut value = vec![0; 2000 + number as usize];
    fastrand::Rng::with_seed(number.into()).fill(&mut value);
    value.extend(b"uniform vec4 colour;".repeat(100));
    value
}

impl Machine {
    pub fn new() -> Self {
        Self { home: tempfile::tempdir().unwrap(), env: Vec::new() }
    }

    /// Racer uses entries 0 to 29. Puzzle shares the last ten, and has 30 to 49 on another driver.
    pub fn with_games() -> Self {
        let machine = Self::new();
        machine.fill("racer", OLD_DRIVER, 0..30);
        machine.fill("puzzle", OLD_DRIVER, 20..30);
        machine.fill("puzzle", NEW_DRIVER, 30..50);
        machine
    }

    pub fn with_env(self, env: Vec<(&'static str, String)>) -> Self {
        Self { env, ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn store(&self, app: &str) -> Store {
        let (dir, app) = (Some(self.path("store")), Some(app.into()));
        Store::open(&Options { dir, app, packs: Some(Vec::new()), disabled: Some(false), ..Options::default() })
    }

    pub fn bucket(&self, app: &str, driver: &str) -> Bucket {
        self.store(app).bucket(Space::Bytes, driver)
    }

    pub fn fill(&self, app: &str, driver: &str, numbers: Range<u32>) {
        let bucket = self.bucket(app, driver);
        numbers.for_each(|number| bucket.put(&key(number), &value(number)).unwrap());
    }

    /// Which of the first 100 entries hit, each with the right bytes.
    pub fn held(&self) -> Vec<u32> {
        let bucket = self.bucket("checker", "");
        (0..100).filter(|&n| bucket.get(&key(n)).inspect(|hit| assert_eq!(**hit, value(n)[..])).is_ok()).collect()
    }

    /// Takes nothing from the developer's environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shadercache"));
        command.args(args).current_dir(&self.home).stdin(Stdio::null()).env_clear();
        command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        command.env("HOME", self.home.path()).env("SHADERCACHE_DIR", self.path("store")).envs(self.env.clone());
        command
    }

    pub fn run(&self, args: &[&str], status: i32) -> Run {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let run = Run { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert_eq!(run.status, Some(status), "{args:?}\n{}{}", run.stdout, run.stderr);
        run
    }

    pub fn json_with_status(&self, args: &[&str], status: i32) -> Value {
        serde_json::from_str(&self.run(&[&["--json"], args].concat(), status).stdout).unwrap()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        self.json_with_status(args, 0)
    }

    /// One field of each row of `list`.
    pub fn listed(&self, args: &[&str], field: &str) -> Vec<Value> {
        let report = self.json(&[&["list"], args].concat());
        report["entries"].as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
    }

    pub fn count(&self, selectors: &[&str]) -> usize {
        self.listed(selectors, "key").len()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

/// Every file under a folder, with its content.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|file| file.file_type().is_file());
    files.map(|file| (file.path().into(), fs::read(file.path()).unwrap())).collect()
}

pub fn flip_middle_byte(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0x10;
    fs::write(path, bytes).unwrap();
}

#[cfg(windows)]
pub use shadercache_tests::disk_bytes as du;

#[cfg(unix)]
pub fn du(folder: &Path) -> u64 {
    let output = Command::new("du").arg("-sB1").arg(folder).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split('\t').next().unwrap().parse().unwrap()
}
