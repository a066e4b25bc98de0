//! The main rows of the benchmark, for any system, beside a folder that has a file for each entry.
//! Each figure is the median of several new processes, and the two take turns. The values are cut from this
//! program's own machine code.

use shadercache_core::{Bucket, Options, Space, Store};
use std::hint::black_box;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

/// An application's entries.
const ENTRIES: u32 = 1200;
/// Other applications' entries, which are short so that filling is quick.
const OTHERS: u32 = 10_000;
const RUNS: u32 = 7;
/// The mean lengths of the values: as a GL driver's, and as a Vulkan driver's.
const MEAN_BYTES: [usize; 2] = [11_000, 1_000];

enum Cache {
    Ours(Bucket),
    /// As most engines have: 256 subfolders, a rename into place, and no checksum, compression or cap.
    Files(PathBuf),
}

fn key(entry: u32) -> [u8; 32] {
    blake3::hash(&entry.to_le_bytes()).into()
}

fn path_of(folder: &Path, key: &[u8; 32]) -> PathBuf {
    let name = blake3::Hash::from(*key).to_hex();
    folder.join(&name[..2]).join(&name[2..])
}

impl Cache {
    fn open(kind: &str, dir: &Path) -> Cache {
        let options =
            Options { dir: Some(dir.join(kind)), packs: Some(Vec::new()), disabled: Some(false), ..Options::default() };
        match kind {
            "ours" => Cache::Ours(Store::open(&options).bucket(Space::Bytes, "driver")),
            _ => Cache::Files(dir.join(kind)),
        }
    }

    fn get(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        match self {
            Cache::Ours(bucket) => bucket.get_vec(key).ok(),
            Cache::Files(folder) => {
                // `fs::read` would ask for the length, which under Wine takes longer than all the rest.
                let (file, mut value) = (fs::File::open(path_of(folder, key)).ok()?, Vec::with_capacity(64 << 10));
                file.take(u64::MAX).read_to_end(&mut value).ok().map(|_| value)
            }
        }
    }

    fn put(&self, key: &[u8; 32], value: &[u8]) {
        match self {
            Cache::Ours(bucket) => bucket.put(key, value).unwrap(),
            Cache::Files(folder) => {
                let path = path_of(folder, key);
                let (draft, make_folder) = (path.with_extension("new"), || fs::create_dir_all(path.with_file_name("")));
                fs::write(&draft, value).or_else(|_| make_folder().and_then(|()| fs::write(&draft, value))).unwrap();
                fs::rename(&draft, &path).unwrap();
            }
        }
    }
}

/// Does one measure in this process, and returns its milliseconds.
fn measure(what: &str, kind: &str, dir: &Path, first: u32, mean_bytes: usize) -> f64 {
    let code = fs::read(env::current_exe().unwrap()).unwrap();
    let count = match what {
        "fill" => OTHERS,
        "first" => 1,
        _ => ENTRIES,
    };
    let entry = |number: u32| {
        let mut random = fastrand::Rng::with_seed(number.into());
        // Most are short, and a few are long.
        let len = (-(1.0 - random.f64()).ln() * mean_bytes as f64) as usize + 1;
        (key(number), &code[random.usize(..code.len() - len)..][..len])
    };
    let entries: Vec<_> = (first..first + count).map(entry).collect();
    let start = Instant::now();
    let cache = Cache::open(kind, dir);
    for (key, value) in &entries {
        match what {
            "fill" | "put" => cache.put(key, value),
            "miss" => assert!(cache.get(key).is_none()),
            _ => assert_eq!(black_box(cache.get(key)).unwrap().len(), value.len()),
        }
    }
    start.elapsed().as_secs_f64() * 1e3
}

/// The slowest of `processes` that start together.
fn in_new_processes(what: &str, kind: &str, dir: &Path, first: u32, mean_bytes: usize, processes: u32) -> f64 {
    let start = |process: u32| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([what, kind]).arg(dir).arg((first + process * ENTRIES).to_string()).arg(mean_bytes.to_string());
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    let running: Vec<_> = (0..processes).map(start).collect();
    let printed = running.into_iter().map(|child| String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap());
    printed.map(|millis| millis.trim().parse().unwrap()).fold(0.0, f64::max)
}

fn main() {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [what, kind, dir, first, mean_bytes] = &args[..] {
        return println!("{}", measure(what, kind, dir.as_ref(), first.parse().unwrap(), mean_bytes.parse().unwrap()));
    }
    println!("| Measure, in ms | Mean bytes | shadercache | A file each | Ratio |\n|---|--:|--:|--:|--:|");
    for mean_bytes in args.first().map_or(MEAN_BYTES.to_vec(), |bytes| vec![bytes.parse().unwrap()]) {
        let (dir, kinds) = (tempfile::tempdir().unwrap(), ["ours", "files"]);
        for kind in kinds {
            in_new_processes("fill", kind, dir.path(), 1 << 30, 200, 1);
            in_new_processes("put", kind, dir.path(), 0, mean_bytes, 1);
        }
        let mut unused = ENTRIES;
        for (name, what, processes, runs) in [
            ("Warm start: open, and 1,200 hits", "get", 1, RUNS),
            ("Open, and the first hit", "first", 1, RUNS),
            ("Open, and 1,200 misses", "miss", 1, RUNS),
            ("Open, and 1,200 puts", "put", 1, 3),
            ("Four processes, 1,200 puts each", "put", 4, 3),
        ] {
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..runs {
                let first = if matches!(what, "get" | "first") { 0 } else { unused };
                for (kind, times) in kinds.iter().zip(&mut times) {
                    times.push(in_new_processes(what, kind, dir.path(), first, mean_bytes, processes));
                }
                unused += processes * ENTRIES;
            }
            let [ours, files] = times.map(|mut times| (times.sort_by(f64::total_cmp), times[times.len() / 2]).1);
            println!("| {name} | {mean_bytes} | {ours:.2} | {files:.2} | {:.2} |", files / ours);
        }
    }
}
