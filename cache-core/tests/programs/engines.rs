use shadercache_core::programs::{Outcome, PipelineCache, ProgramCache, Recipes};
use shadercache_core::{Miss, Space, Store};
use tempfile::tempdir;

use crate::stand_in::{StandIn, open, open_as};

fn sorted(recipes: &Recipes) -> Vec<String> {
    let mut all: Vec<_> = recipes.iter().map(|recipe| String::from_utf8(recipe.to_vec()).unwrap()).collect();
    all.sort();
    all
}

fn play(store: &Store, driver: &StandIn) -> Vec<Outcome> {
    let (cache, recipes) = (ProgramCache::new(store, driver.gpu), Recipes::new(store));
    let draw = |material: String| {
        recipes.add(material.as_bytes()).unwrap();
        driver.ask(&cache, &material)
    };
    (0..50).map(|number| format!("material {number}")).map(draw).collect()
}

#[test]
fn after_a_driver_update_replaying_the_recipes_leaves_no_miss() {
    let dir = tempdir().unwrap();
    play(&open(dir.path()).0, &StandIn { gpu: "old driver", ..StandIn::default() });

    let updated = StandIn { gpu: "new driver", ..StandIn::default() };
    let (store, cache) = open(dir.path());
    let recipes = Recipes::new(&store).iter();
    let replay = || recipes.for_each(|recipe| _ = updated.ask(&cache, str::from_utf8(&recipe).unwrap()));
    std::thread::scope(|scope| _ = scope.spawn(replay));
    assert_eq!(updated.compiles(), 50);

    let before = store.counters().misses();
    assert_eq!(play(&store, &updated), [Outcome::Hit; 50]);
    assert_eq!(store.counters().misses(), before);
}

#[test]
fn each_application_has_its_own_recipes() {
    let dir = tempdir().unwrap();
    let [racer, puzzle] = ["racer", "puzzle"].map(|app| Recipes::new(&open_as(dir.path(), app)));
    for recipe in ["blit", "road", "road"] {
        racer.add(recipe.as_bytes()).unwrap();
    }
    puzzle.try_add(b"blit").unwrap();
    assert_eq!(sorted(&puzzle), ["blit"]);
    assert_eq!([puzzle.remove(b"blit"), puzzle.remove(b"road")], [Ok(true), Ok(false)]);
    assert_eq!([sorted(&racer), sorted(&puzzle)], [vec!["blit", "road"], vec![]]);
}

#[test]
fn a_pipeline_cache_belongs_to_one_application_and_device() {
    let dir = tempdir().unwrap();
    let cache = |app, device| PipelineCache::new(&open_as(dir.path(), app), "driver", device);
    cache("racer", b"gpu 0").save(b"small").unwrap();
    cache("racer", b"gpu 0").save(b"small, then grown").unwrap();
    assert_eq!(*cache("racer", b"gpu 0").load().unwrap(), *b"small, then grown");
    assert_eq!(
        [cache("racer", b"gpu 1").load().err(), cache("puzzle", b"gpu 0").load().err()],
        [Some(Miss::Absent); 2]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn saving_an_unchanged_pipeline_cache_writes_nothing() {
    let written = || {
        let io = std::fs::read_to_string("/proc/thread-self/io").ok()?;
        io.lines().find_map(|line| line.strip_prefix("wchar: ")?.parse::<u64>().ok())
    };
    let dir = tempdir().unwrap();
    let mut blob = vec![0; 1 << 20];
    fastrand::Rng::with_seed(1).fill(&mut blob);
    let (store, _) = open(dir.path());
    let cache = PipelineCache::new(&store, "driver", b"gpu 0");
    cache.save(&blob).unwrap();
    let before = written();
    cache.save(&blob).unwrap();
    assert_eq!((written(), store.counters().puts), (before, 1));
}

#[test]
fn instances_that_merge_at_once_lose_nothing() {
    let dir = tempdir().unwrap();
    let cache = || PipelineCache::new(&open(dir.path()).0, "driver", b"gpu 0");
    std::thread::scope(|scope| {
        for instance in 0..4 {
            scope.spawn(move || {
                let cache = cache();
                for round in 0..10 {
                    let slowly_add = |stored: &[u8]| {
                        std::thread::sleep(std::time::Duration::from_millis(1));
                        Some([stored, &[instance * 10 + round]].concat())
                    };
                    cache.merge(slowly_add).unwrap();
                }
            });
        }
    });
    let mut merged = cache().load().unwrap().to_vec();
    merged.sort();
    assert_eq!(merged, Vec::from_iter(0..40));
}

#[test]
fn a_merge_that_never_ended_does_not_stop_the_next() {
    let dir = tempdir().unwrap();
    let cache = PipelineCache::new(&open(dir.path()).0, "driver", b"gpu 0");
    let killed = std::panic::AssertUnwindSafe(|| cache.merge(|_| std::panic::resume_unwind(Box::new(()))));
    assert!(std::panic::catch_unwind(killed).is_err());
    cache.merge(|_| Some(b"next".into())).unwrap();
    assert_eq!(*cache.load().unwrap(), *b"next");
}

#[test]
fn what_a_driver_has_compressed_is_not_compressed_again() {
    let compacted_size = |space| {
        let dir = tempdir().unwrap();
        let (store, _) = open(dir.path());
        store.bucket(space, "driver").put(b"key", &[7; 1 << 20]).unwrap();
        let size = store.compact(&mut |_, _| {}).unwrap();
        assert_eq!(store.bucket(space, "driver").get_vec(b"key").unwrap(), [7; 1 << 20]);
        size
    };
    assert!(compacted_size(Space::Compressed) > 1 << 20 && compacted_size(Space::Pipelines) < 1 << 19);
}
