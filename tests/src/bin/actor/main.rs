//! A process that uses a store as the tests tell it to: `actor DIR CAP ROLE NUMBER...`.
//! It fails, by a panic, if it sees anything wrong.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod confined;
#[cfg(target_os = "linux")]
mod linux;
mod order;

use shadercache_core::{Bucket, Options, Selector, Space, Store};
use shadercache_tests::*;
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

/// No role outlives this, even if the test that started it dies.
const LIFETIME: Duration = Duration::from_secs(120);

fn main() {
    die_after(LIFETIME);
    let args: Vec<String> = env::args().skip(1).collect();
    let (dir, cap) = (Path::new(&args[0]), args[1].parse().unwrap());
    let numbers: Vec<u64> = args[3..].iter().map(|number| number.parse().unwrap()).collect();
    let options = options(dir, &args[2], cap);
    match (&*args[2], &numbers[..]) {
        ("fill", &[from, to]) => fill(&open_with(&options).patient(), from..to),
        ("count", &[from, to]) => println!("{}", count_hits(&open_with(&options), from..to)),
        ("fill-and-die", &[count]) => fill_and_die(&options, count),
        ("churn", &[seed, keys]) => churn(&options, seed, keys),
        ("race", &[writer, rounds]) => race(&open_with(&options), writer, rounds),
        ("meet", &[me, all]) => meet(&open_with(&options), me, all),
        ("hold-locks", []) => hold_locks(dir),
        ("order", &[me, all, removes]) => order::check_order(&options, me, all, removes == 1),
        ("follow", &[first, all]) => follow(&open_with(&options), first, all),
        ("export", []) => {
            _ = Store::open(&options).export(&Selector::default(), &dir.join("out/pack"), &mut |_, _| kill_self())
        }
        ("defaults", []) => defaults(),
        #[cfg(target_os = "linux")]
        (role, numbers) => linux::play(role, numbers, options),
        #[cfg(not(target_os = "linux"))]
        _ => panic!("unknown role {args:?}"),
    }
}

fn say(line: &str) {
    println!("{line}");
    std::io::stdout().flush().unwrap();
}

fn fill_and_die(options: &Options, count: u64) {
    let bucket = open_with(options);
    fill(&bucket, 0..count);
    kill_self();
}

/// Does a bit of everything until it is killed.
fn churn(options: &Options, seed: u64, keys: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    say("ready");
    loop {
        let bucket = open_with(&Options { no_thread: random.bool(), ..options.clone() });
        for _ in 0..random.u32(1..3000) {
            let entry = random.u64(..keys) >> random.u32(..4);
            match random.u32(..2000) {
                0 => drop(bucket.store().purge(
                    &Selector { key_prefixes: vec![format!("{:02x}", random.u8(..))], ..Selector::default() },
                    false,
                    &mut |_, _| {},
                )),
                1..20 => drop(bucket.remove(&key(entry))),
                20..100 => drop(bucket.try_put(&key(entry), &value(entry, random.u64(..)))),
                _ if version_of(&bucket, entry).is_some() && random.u32(..8) > 0 => {}
                _ => drop(bucket.put(&key(entry), &value(entry, random.u64(..)))),
            }
        }
    }
}

/// Puts one key again and again. Each writer's versions rise, and no reader may see them fall.
fn race(bucket: &Bucket, writer: u64, rounds: u64) {
    let (bucket, mut seen) = (bucket.clone().patient(), [0; 8]);
    for round in 1..=rounds {
        bucket.put(&key(0), &value(0, round * 8 + writer)).unwrap();
        let version = version_of(&bucket, 0).expect("a key that is being replaced still hits");
        assert!(std::mem::replace(&mut seen[version as usize % 8], version) <= version);
        assert!(version % 8 != writer || version / 8 == round);
    }
}

/// Starts when stdin closes, puts its own entry, and waits to see everybody's.
fn meet(bucket: &Bucket, me: u64, all: u64) {
    std::io::read_to_string(std::io::stdin()).unwrap();
    fill(bucket, [me]);
    while count_hits(bucket, 0..all) < all as usize {
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Stands for a process that has been stopped, and holds every lock at once.
fn hold_locks(dir: &Path) {
    fs::write(dir.join("v2/maintenance"), "").unwrap();
    let open = |path| fs::File::options().write(true).open(path).unwrap();
    let files: Vec<_> = all_files(&dir.join("v2")).into_iter().map(open).collect();
    files.iter().for_each(|file| assert!(try_lock_all(file)));
    say("locked");
    std::thread::sleep(LIFETIME);
}

/// Borrows the first entries, and once a line has come on stdin prints how many of all hit.
fn follow(bucket: &Bucket, first: u64, all: u64) {
    assert_eq!(count_hits(bucket, 0..first), first as usize);
    say("ready");
    std::io::stdin().lines().next();
    println!("{}", count_hits(bucket, 0..all));
}

/// Takes every setting from the environment, and prints what happens.
fn defaults() {
    let store = Store::open(&Options::default());
    let bucket = store.bucket(Space::Bytes, "test driver");
    let (get, put) = (bucket.get(&key(0)).map(drop), bucket.put(&key(1), &value(1, 0)));
    let (settings, off) = (store.settings(), store.off().map(ToString::to_string));
    println!("dir={:?} app={} get={get:?} put={put:?} off={off:?}", settings.dir.value, settings.app.value);
}
