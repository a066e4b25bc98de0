use shadercache_core::{Bucket, Purged, Selector};
use shadercache_tests::all_files;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub const ACTOR: &str = env!("CARGO_BIN_EXE_actor");

/// `role` is the role's name and its numbers, with spaces between.
pub fn with_role<'a>(command: &'a mut Command, dir: &Path, cap: u64, role: &str) -> &'a mut Command {
    command
        .arg(dir)
        .arg(cap.to_string())
        .args(role.split(' '))
        .env_clear()
        .envs(["PATH", "SystemRoot"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
}

pub fn actor(dir: &Path, cap: u64, role: &str) -> Command {
    let mut command = Command::new(ACTOR);
    with_role(&mut command, dir, cap, role);
    command
}

/// What a command printed. It must succeed, and leave stderr alone.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[cfg(target_os = "linux")]
pub fn numbers<const N: usize>(command: &mut Command) -> [u64; N] {
    output(command).split(' ').map(|number| number.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
}

/// A child that is killed when this is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Running {
        Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    /// Returns once the child has printed a line.
    pub fn ready(mut self) -> Running {
        assert!(BufReader::new(self.0.stdout.take().unwrap()).lines().next().is_some());
        self
    }

    pub fn succeeds(mut self) {
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The store's files whose paths within its subfolder begin with `prefix`.
pub fn files(dir: &Path, prefix: &str) -> Vec<PathBuf> {
    let within = |file: &Path| Some(file.strip_prefix(dir.join("v2")).ok()?.to_str()?.replace('\\', "/"));
    all_files(dir).into_iter().filter(|file| within(file).is_some_and(|name| name.starts_with(prefix))).collect()
}

/// Each file's path and bytes.
pub fn contents(dir: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    all_files(dir).into_iter().map(|file| (file.clone(), std::fs::read(file).unwrap())).collect()
}

pub fn flip(path: &Path, offset: u64, bit: u32) {
    let (mut file, mut byte) = (std::fs::File::options().read(true).write(true).open(path).unwrap(), [0]);
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut byte)).unwrap();
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(&[byte[0] ^ 1 << bit])).unwrap();
}

pub fn purge(bucket: &Bucket, selector: &Selector) -> Purged {
    bucket.store().purge(selector, false, &mut |_, _| {}).unwrap()
}

pub fn compact(bucket: &Bucket) -> u64 {
    bucket.store().compact(&mut |_, _| {}).unwrap()
}

pub fn damaged(bucket: &Bucket) -> u64 {
    bucket.store().verify(&mut |_, _| {}).unwrap().damaged
}

pub fn of_app(app: &str) -> Selector {
    Selector { apps: vec![app.into()], ..Selector::default() }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
