//! Roles that fork, look into `/proc`, or run on a mount of their own.

use super::{confined, say};
use shadercache_core::{Dropped, Options, Selector};
use shadercache_tests::*;
use std::fs;
use std::io::Write;
use std::time::Duration;

pub fn play(role: &str, numbers: &[u64], options: Options) {
    match (role, numbers) {
        ("fork", []) => fork(&options),
        ("orphan", []) => orphan(&options),
        ("footprint", &[count]) => footprint(&options, count),
        ("first-hit", []) => first_hit(&options),
        ("no-thread", []) => confined::no_thread(options),
        ("sandboxed", &[call]) => confined::sandboxed(&options, call),
        ("watch-threads", []) => confined::watch_threads(&options),
        ("short-of-memory", &[spare, value_len]) => confined::short_of_memory(options, spare, value_len),
        ("read-on-a-full-disk", []) => read_on_a_full_disk(&options),
        ("full-disk", []) => full_disk(&options),
        _ => panic!("unknown role {role}"),
    }
}

/// Forks again and again while other threads are inside the library.
fn fork(options: &Options) {
    let bucket = open_with(options).patient();
    fill(&bucket, 0..100);
    let busy = bucket.clone();
    std::thread::spawn(move || {
        for version in 0..u64::MAX {
            let _ = busy.put(&key(5000), &value(5000, version));
            let _ = busy.try_put(&key(5001), &value(5001, version));
            count_hits(&busy, 0..4);
        }
    });
    for child in 0..20 {
        // SAFETY: the child uses only the allocator and this library, which both allow it.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            assert_eq!(count_hits(&bucket, 0..100), 100);
            fill(&bucket, [1000 + child]);
            bucket.try_put(&key(2000 + child), &value(2000 + child, 0)).unwrap();
            while count_hits(&open_with(options), [2000 + child]) == 0 {
                std::thread::sleep(Duration::from_millis(5));
            }
            drop(bucket);
            // SAFETY: it takes no pointer.
            unsafe { libc::_exit(0) };
        }
        fill(&bucket, [3000 + child]);
        let mut status = -1;
        // SAFETY: `status` is valid for writes.
        assert_eq!(unsafe { libc::waitpid(pid, &mut status, 0) }, pid);
        assert_eq!(status, 0);
    }
    assert_eq!(count_hits(&bucket, (1000..1020).chain(2000..2020).chain(3000..3020)), 60);
}

/// Dies holding the locks of the index, and leaves a child that lives until stdin closes.
fn orphan(options: &Options) {
    let bucket = open_with(&Options { no_thread: true, ..options.clone() });
    fill(&bucket, [0]);
    let is_table =
        |(_, path): &(i32, std::path::PathBuf)| path.parent().is_some_and(|folder| folder.ends_with("index"));
    let table = descriptors().into_iter().find(is_table).expect("the index stays open").0;
    // SAFETY: this process has one thread, and these calls take no pointer.
    unsafe {
        if libc::fork() == 0 {
            say("forked");
            let _ = std::io::read_to_string(std::io::stdin());
            libc::_exit(0);
        }
        assert!(try_lock_all(std::os::fd::BorrowedFd::borrow_raw(table)));
        libc::raise(libc::SIGKILL);
    }
}

fn descriptors() -> Vec<(i32, std::path::PathBuf)> {
    let describe =
        |entry: fs::DirEntry| Some((entry.file_name().to_str()?.parse().ok()?, fs::read_link(entry.path()).ok()?));
    fs::read_dir("/proc/self/fd").unwrap().flatten().filter_map(describe).collect()
}

fn heap_bytes() -> u64 {
    // SAFETY: it takes no argument.
    let info = unsafe { libc::mallinfo2() };
    (info.uordblks + info.hblkhd) as u64
}

/// Reads everything, then prints the descriptors held, the bytes mapped and the heap in use.
fn footprint(options: &Options, count: u64) {
    let (bucket, dir) = (open_with(&Options { no_thread: true, ..options.clone() }), options.dir.as_deref().unwrap());
    assert!((0..count).all(|entry| bucket.get(&key(entry)).is_ok()));
    fill(&bucket, [count]);
    let held: Vec<_> = descriptors().into_iter().filter(|(_, path)| path.starts_with(dir)).collect();
    for (fd, path) in &held {
        // SAFETY: it takes no pointer.
        assert_eq!(unsafe { libc::fcntl(*fd, libc::F_GETFD) }, libc::FD_CLOEXEC, "{path:?} would be inherited");
    }
    let length = |line: &str| {
        let (start, end) = line.split_once(' ').unwrap().0.split_once('-').unwrap();
        u64::from_str_radix(end, 16).unwrap() - u64::from_str_radix(start, 16).unwrap()
    };
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mapped: u64 = maps.lines().filter(|line| line.contains(dir.to_str().unwrap())).map(length).sum();
    println!("{} {mapped} {}", held.len(), heap_bytes());
}

/// Prints the bytes that opening and one hit read, and the heap that they take.
fn first_hit(options: &Options) {
    let bytes_read =
        || -> u64 { fs::read_to_string("/proc/self/io").unwrap().split_whitespace().nth(1).unwrap().parse().unwrap() };
    let before = (bytes_read(), heap_bytes());
    let bucket = open_with(options);
    assert!(bucket.get_vec(&key(0)).is_ok());
    println!("{} {}", bytes_read() - before.0, heap_bytes().saturating_sub(before.1));
}

/// Runs on a file system of 32 MiB, whose reserve is a twentieth. It only gets, and does upkeep.
fn read_on_a_full_disk(options: &Options) {
    let (dir, free) = (options.dir.as_deref().unwrap(), || 32 * MIB - disk_bytes(options.dir.as_deref().unwrap()));
    let bucket = open(&dir.join("cache"), "game", 1 << 30);
    fill(&bucket, 0..2000);
    bucket.store().compact(&mut |_, _| {}).unwrap();
    fs::write(dir.join("hog"), vec![1; (free() - 3 * MIB) as usize]).unwrap();
    for _launch in 0..3 {
        assert_eq!(count_hits(&bucket, 0..2000), 2000);
        bucket.store().wait_for_idle();
    }
    assert!((32 * MIB / 22..2 * MIB).contains(&free()), "{} bytes are free", free());
}

/// Runs in a folder on a small file system of its own.
fn full_disk(options: &Options) {
    let mount = options.dir.as_deref().unwrap();
    let (dir, hog) = (mount.join("cache"), mount.join("hog"));
    let fill_disk = || {
        let mut hog = fs::File::options().create(true).append(true).open(&hog).unwrap();
        std::iter::repeat_with(|| hog.write_all(&[1; 4096])).take_while(Result::is_ok).count() as u64 * 4096
    };
    let (first, second) = (open(&dir, "first", 1 << 30), open(&dir, "second", 1 << 30));
    let bucket_of = |entry: u64| if entry.is_multiple_of(2) { &first } else { &second };
    let stored =
        (0..).take_while(|entry| bucket_of(*entry).put(&key(*entry), &value(*entry, 0)).is_ok()).count() as u64;
    assert_eq!(first.put(&key(stored), &[0; 600_000]), Err(Dropped::DiskFull));
    assert!(disk_bytes(&dir) > 24 * MIB && fill_disk() > MIB, "it stops short of the disk's last twentieth");

    assert_eq!(
        count_hits(&first, (0..stored).step_by(2)) + count_hits(&second, (1..stored).step_by(2)),
        stored as usize
    );
    assert_eq!(second.put(&key(stored), &[0; 600_000]), Err(Dropped::DiskFull));
    drop(second);
    let purged = first
        .store()
        .purge(&Selector { apps: vec!["second".into()], ..Selector::default() }, false, &mut |_, _| {})
        .unwrap();
    assert_eq!(purged.removed, stored / 2);
    assert_eq!(count_hits(&first, (0..stored).step_by(2)) as u64, stored.div_ceil(2));
    fill(&first, [stored]);

    assert!(fill_disk() > 10 * MIB, "the space came back");
    first.store().purge(&Selector::default(), false, &mut |_, _| {}).unwrap();
    assert!(disk_bytes(&dir) < MIB);
    fill(&first, [0]);
}
