//! One of several processes that are held to a model.

use shadercache_core::Options;
use shadercache_tests::*;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::UNIX_EPOCH;

/// For each key, the least version that a get may give. It lies in a file that all the processes map.
fn floors(options: &Options) -> &'static [AtomicU64] {
    let file =
        std::fs::File::options().read(true).write(true).open(options.dir.as_ref().unwrap().join("model")).unwrap();
    let map = Box::leak(Box::new(memmap2::MmapRaw::map_raw(&file).unwrap()));
    // SAFETY: the file has a word for each key, and stays mapped for good.
    unsafe { std::slice::from_raw_parts(map.as_ptr().cast(), MODEL_KEYS as usize) }
}

/// Changes its own keys and reads everybody's, until stdin closes.
pub fn check_order(options: &Options, me: u64, all: u64, removes: bool) {
    let (floors, mut random, mut hits) = (floors(options), fastrand::Rng::with_seed(me), 0);
    let until = std::thread::spawn(|| std::io::read_to_string(std::io::stdin()));
    let (mut bucket, mut was_quiet) = (open_with(options), false);
    super::say("ready");
    for version in (1..).take_while(|_| !until.is_finished()) {
        let entry = random.u64(..MODEL_KEYS) >> random.u32(..4);
        let own = (entry / all * all + me) % (MODEL_KEYS / all * all);
        // By turns all write, none does and one does: then readers copy the index, and the writer takes no lock.
        let turn = UNIX_EPOCH.elapsed().unwrap().as_millis() / 40 % 4;
        let is_quiet = turn == 2 || turn == 3 && me > 0;
        let has_just_stopped = !std::mem::replace(&mut was_quiet, is_quiet) && is_quiet;
        let has_changed = match if is_quiet { 999 * u32::from(!has_just_stopped) } else { random.u32(..1000) } {
            0 => {
                bucket = open_with(options);
                bucket.store().upkeep();
                false
            }
            1..50 if removes => bucket.remove(&key(own)).is_ok(),
            50..100 => bucket
                .try_put(&key(own), &value(own, 2 * version - 1))
                .and(bucket.put(&key(own), &value(own, 2 * version)))
                .is_ok(),
            100..300 => bucket.put(&key(own), &value(own, 2 * version)).is_ok(),
            // New keys make the index grow.
            300..400 => {
                let _ = bucket.put(&key((me + 1) << 40 | version), b"");
                false
            }
            _ => {
                let floor = floors[entry as usize].load(SeqCst);
                if let Ok(found) = bucket.get_vec(&key(entry)) {
                    let found = checked_version(entry, &found);
                    assert!(found >= floor, "entry {entry} has version {found}, after {floor} had returned");
                    hits += 1;
                }
                false
            }
        };
        if has_changed {
            floors[own as usize].store(2 * version, SeqCst);
        }
    }
    assert!(hits > 100);
}
