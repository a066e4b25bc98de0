//! Many processes, some of which fork, stop or die.

use crate::support::*;
use shadercache_tests::*;
use std::fs::File;
use std::time::{Duration, SystemTime};
use tempfile::tempdir;

const CAP: u64 = 64 * MIB;

#[test]
fn thirty_two_processes_start_together_and_see_each_other() {
    let dir = tempdir().unwrap();
    let new = dir.path().join("not/there/yet");
    let mut actors: Vec<_> =
        (0..32).map(|me| Running::start(&mut actor(&new, CAP, &format!("meet {me} 32")))).collect();
    actors.iter_mut().for_each(|actor| drop(actor.0.stdin.take()));
    actors.into_iter().for_each(Running::succeeds);
}

#[test]
fn racing_writers_of_one_key_give_whole_versions_and_the_last_wins() {
    let dir = tempdir().unwrap();
    let actors =
        [0, 1, 2].map(|writer| Running::start(&mut actor(dir.path(), 2 * MIB, &format!("race {writer} 1500"))));
    actors.into_iter().for_each(Running::succeeds);
    assert_eq!(version_of(&open(dir.path(), "game", CAP), 0).unwrap() / 8, 1500);
}

#[test]
fn entries_never_miss_while_others_grow_the_index_and_move_them() {
    let dir = tempdir().unwrap();
    let bucket = open(dir.path(), "game", 32 * MIB);
    fill(&bucket, 0..200);
    let mut writer = Running::start(&mut actor(dir.path(), CAP, "fill 1000 9000"));
    std::thread::scope(|scope| {
        let readers = [0; 2].map(|_| {
            scope.spawn(|| {
                while count_hits(&bucket, [8999]) == 0 {
                    assert_eq!(count_hits(&bucket, 0..200), 200)
                }
            })
        });
        assert!(writer.0.wait().unwrap().success());
        readers.into_iter().for_each(|reader| reader.join().unwrap());
    });
    assert_eq!(count_hits(&bucket, 1000..9000), 8000);
}

#[test]
fn threads_of_one_process_drop_no_put() {
    let dir = tempdir().unwrap();
    let bucket = open_with(&options(dir.path(), "game", 2 * MIB));
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let bucket = &bucket;
            scope.spawn(move || fill(bucket, thread * 1000..thread * 1000 + 1000));
        }
    });
    assert_eq!((bucket.store().counters().puts, damaged(&bucket)), (4000, 0));
}

#[test]
fn a_stopped_process_keeps_nobody_from_putting_whichever_locks_it_holds() {
    let dir = tempdir().unwrap();
    let bucket = open_without_upkeep(dir.path(), "game", 4 * MIB);
    fill(&open(dir.path(), "game", 4 * MIB), 0..10);
    let _holder = Running::start(&mut actor(dir.path(), CAP, "hold-locks")).ready();
    fill(&bucket, 10..300);
    #[cfg(target_os = "linux")]
    let before = sleeps();
    fill(&bucket, 300..310);
    #[cfg(target_os = "linux")]
    assert!(sleeps() - before < 25, "a lock is waited for only once");
    (0..5).for_each(|entry| bucket.put(&key(entry), &value(entry, 1)).unwrap());
    assert_eq!(bucket.remove(&key(5)), Ok(true));
    let other = open(dir.path(), "other", CAP);
    assert_eq!([4, 5, 6].map(|entry| version_of(&other, entry)), [Some(1), None, Some(0)]);
    assert_eq!(count_hits(&other, 0..310), 309);

    fill(&bucket, 1000..4000);
    assert!(count_hits(&other, 3500..4000) == 500 && disk_bytes(dir.path()) <= 4 * MIB);
}

#[test]
fn maintenance_passes_from_a_stopped_process_to_the_next() {
    let dir = tempdir().unwrap();
    let bucket = open_without_upkeep(dir.path(), "game", 4 * MIB);
    fill(&bucket, 0..500);
    let stopped = File::create(dir.path().join("v2/maintenance")).unwrap();
    assert!(try_lock_all(&stopped));
    bucket.store().wait_for_idle();
    assert!(files(dir.path(), "probation").is_empty(), "one that may be alive is left to it");
    stopped.set_modified(SystemTime::now() - Duration::from_secs(10)).unwrap();
    bucket.store().wait_for_idle();
    assert!(!files(dir.path(), "probation").is_empty());
    assert_eq!(count_hits(&bucket, 0..500), 500);
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_does_not_keep_its_dead_parents_lock_alive() {
    let dir = tempdir().unwrap();
    let mut parent = Running::start(&mut actor(dir.path(), CAP, "orphan")).ready();
    let _keeps_the_child_alive = parent.0.stdin.take();
    assert!(was_killed(parent.0.wait().unwrap()));
    assert!(try_lock_all(File::options().write(true).open(&files(dir.path(), "index")[0]).unwrap()));
}

#[test]
#[cfg(target_os = "linux")]
fn parent_and_child_both_go_on_after_a_fork() {
    let dir = tempdir().unwrap();
    output(&mut actor(dir.path(), 1024 * MIB, "fork"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_lock_holds_across_pid_namespaces_and_when_another_handle_closes() {
    let dir = tempdir().unwrap();
    let alone = |program: &str, role: &str| {
        let mut command = std::process::Command::new("unshare");
        with_role(command.args(["--map-root-user", "--pid", "--fork", "--kill-child", program]), dir.path(), CAP, role);
        command
    };
    if !have(alone("true", "").output().is_ok_and(|output| output.status.success()), "a PID namespace") {
        return;
    }
    let actors = ["fill 0 2000", "fill 2000 4000"].map(|role| Running::start(&mut alone(ACTOR, role)));
    std::thread::scope(|scope| {
        scope.spawn(|| fill(&open(dir.path(), "long", CAP).patient(), 4000..6000));
        (6000..6200).for_each(|entry| fill(&open(dir.path(), "short", CAP).patient(), [entry]));
    });
    actors.into_iter().for_each(Running::succeeds);
    assert_eq!(count_hits(&open(dir.path(), "game", CAP), 0..6200), 6200);
}

#[test]
#[cfg_attr(windows, ignore = "Wine 8 cannot delete a folder whose files are open")]
fn writers_meet_again_after_the_folder_is_deleted() {
    let dir = tempdir().unwrap();
    let cache = dir.path().join("cache");
    let [first, second, reader] = ["first", "second", "reader"].map(|app| open(&cache, app, CAP));
    fill(&first, 0..50);
    fill(&second, 50..100);
    assert_eq!(count_hits(&reader, 0..100), 100);
    std::fs::remove_dir_all(&cache).unwrap();
    fill(&first, [0, 100]);
    fill(&second, [101]);
    std::thread::sleep(Duration::from_millis(110));
    for bucket in [first, second, reader, open(&cache, "new", CAP)] {
        assert_eq!(count_hits(&bucket, 0..102), 3);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_game_lets_go_of_purged_space() {
    let dir = tempdir().unwrap();
    let game = open_with(&options(dir.path(), "game", CAP));
    fill(&game, 0..500);
    assert_eq!(count_hits(&game, 0..500), 500);
    purge(&open(dir.path(), "cleaner", CAP).patient(), &Default::default());
    let holds_segments = || {
        let links =
            std::fs::read_dir("/proc/self/fd").unwrap().flatten().filter_map(|fd| std::fs::read_link(fd.path()).ok());
        links.into_iter().any(|path| path.starts_with(dir.path()) && path.to_str().unwrap().contains("hot-"))
    };
    assert!((0..600).any(|_| !holds_segments() || {
        std::thread::sleep(Duration::from_millis(100));
        false
    }));
}

/// `SOAK_KILLS=1000` makes it long.
#[test]
fn writers_past_the_cap_are_killed_at_random() {
    const CAP: u64 = 2 * MIB;
    const KEYS: u64 = 4000;
    let kills = std::env::var("SOAK_KILLS").map_or(40, |kills| kills.parse().unwrap());
    let (dir, mut random) = (tempdir().unwrap(), fastrand::Rng::with_seed(3));
    let start = |seed: u64| Running::start(&mut actor(dir.path(), CAP, &format!("churn {seed} {KEYS}"))).ready();
    let (mut actors, reader) = ([0, 1, 2, 3].map(start), open(dir.path(), "reader", CAP));
    let mut hits = 0;
    // On a slow machine, it takes more kills than that to pass the cap.
    let has_evicted = || reader.store().summary().unwrap().counters.evictions > 0;
    for kill in (0..kills + 500).take_while(|kill| *kill < kills || !has_evicted()) {
        std::thread::sleep(Duration::from_millis(random.u64(..120)));
        let victim = &mut actors[random.usize(..4)];
        victim.0.kill().unwrap();
        assert!(was_killed(victim.0.wait().unwrap()), "it ended by itself");
        *victim = start(kill + 4);
        hits += count_hits(&reader, (0..50).map(|_| random.u64(..KEYS / 4)));
        // A listing that overlaps a move can count the same bytes twice.
        let used = (0..3).map(|_| disk_bytes(dir.path())).min().unwrap();
        assert!(used * 100 <= CAP * 105, "{used} bytes after {kill} kills");
    }
    drop(actors);
    assert!(hits > 0 && has_evicted());
    assert_eq!(damaged(&reader), 0);
    fill(&reader, 0..100);
    assert_eq!(count_hits(&reader, 0..100), 100);
}
