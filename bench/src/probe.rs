//! What a child process does to one cache. Every hit is compared with the bytes that were put,
//! outside the time that is counted.

use crate::subjects::{Cache, Libraries, Library, Opener, Subject, heap_bytes};
use crate::workload::{Workload, key};
use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

pub const ORDER_VARIABLE: &str = "SHADERCACHE_BENCH_ORDER";
/// The entries of one application.
pub const APP: u64 = 1200;
/// Entries from here on are never put by [`Action::Fill`].
const UNUSED: u64 = 1 << 40;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub subject: Subject,
    pub libraries: Libraries,
    pub workload: PathBuf,
    pub max_value_len: usize,
    pub folder: PathBuf,
    pub cap_mib: u64,
    pub action: Action,
}

/// Each gives a list of figures. Times are in seconds.
#[derive(Clone, Serialize, Deserialize)]
pub enum Action {
    /// Puts so many entries, one application after another. Gives the peak disk use.
    Fill(u64),
    /// Gets these entries. Gives the time to open and get, the time to close, and how many were lost.
    Start(Range<u64>),
    /// Gives the time for one miss.
    Miss,
    /// Gets a share of these entries, in random order. Gives the time for one, and the heap growth.
    RandomHits { among: Range<u64>, share: u64, shares: u64 },
    /// Puts an application's entries, beginning at that time if one is given, and waits until they are
    /// stored. Gives the time for that, the caller's own time in a put, and how many were lost.
    Burst { app: u64, start: Option<SystemTime> },
    /// Gives the caller's own time in each of a render thread's puts, of which it makes as many as the
    /// smaller of the queues holds.
    Defer,
    /// Puts an application's entries and closes at once. Gives the slowest put, and the time to close.
    PutAndClose(u64),
    /// Launches games for one seed. Gives the recompiles, the chances of one, peak disk use, and
    /// the bytes dirtied and the bytes put.
    /// With `has_upkeep`, each launch lasts until upkeep is done, and the mean wait comes last.
    Play { seed: u64, has_upkeep: bool },
    /// Lets upkeep finish.
    Upkeep,
    /// Gets the first application's entries on so many threads. Gives every latency.
    Read { threads: u64 },
    /// Puts new entries until it is killed, or for a minute.
    Write,
    /// Mixes hits, misses and puts with pauses between. Gives every latency.
    Frames,
}

pub fn serve(order: &str) -> anyhow::Result<()> {
    let order: Order = serde_json::from_str(order)?;
    let workload = Workload::load(&order.workload, order.max_value_len)?;
    let probe = Probe { library: order.subject.load(&order.libraries)?, workload, order };
    // The first reading of the clock takes a page fault.
    timed(|| ());
    let figures = probe.run().with_context(|| probe.order.subject.name())?;
    println!("{}", serde_json::to_string(&figures)?);
    Ok(())
}

struct Probe {
    order: Order,
    library: Box<dyn Library>,
    workload: Workload,
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// As `du` counts.
pub fn disk_bytes(folder: &Path) -> u64 {
    WalkDir::new(folder)
        .into_iter()
        .filter_map(|entry| entry.ok()?.metadata().ok())
        .map(|file| file.blocks() * 512)
        .sum()
}

/// The bytes of the page cache that this process has dirtied.
fn dirtied_bytes() -> anyhow::Result<f64> {
    let counts = std::fs::read_to_string("/proc/self/io")?;
    counts.lines().find_map(|line| line.strip_prefix("write_bytes: ")?.parse().ok()).context("no write_bytes")
}

/// Gets entries, and checks them. Threads can share it.
#[derive(Clone, Copy)]
struct Reader<'a> {
    cache: &'a dyn Cache,
    workload: &'a Workload,
    /// Mesa's database loses some entries well under its cap. That is reported; for us it is an error.
    may_lose: bool,
}

impl Reader<'_> {
    /// Whether it hit, and the time that it took.
    fn get(self, entry: u64) -> anyhow::Result<(bool, f64)> {
        let key = key(entry);
        let (value, time) = timed(|| self.cache.get(&key));
        ensure!(
            value.as_ref().is_none_or(|value| value == self.workload.value(entry)),
            "entry {entry} has the wrong bytes"
        );
        Ok((value.is_some(), time))
    }

    /// Gets entries that should be there. Gives the time for all, and how many were lost.
    fn get_all(self, entries: impl IntoIterator<Item = u64>) -> anyhow::Result<(f64, f64)> {
        entries.into_iter().try_fold((0.0, 0.0), |(total, lost), entry| {
            let (hit, time) = self.get(entry)?;
            ensure!(hit || self.may_lose, "entry {entry} missed");
            Ok((total + time, lost + f64::from(!hit)))
        })
    }
}

impl Probe {
    fn open(&self, app: u64) -> anyhow::Result<Box<dyn Cache + '_>> {
        self.opener(app)()
    }

    fn opener(&self, app: u64) -> Opener<'_> {
        self.library.configure(&self.order.folder, &format!("app-{app}"), self.order.cap_mib)
    }

    fn reader<'a>(&'a self, cache: &'a dyn Cache) -> Reader<'a> {
        Reader { cache, workload: &self.workload, may_lose: self.order.subject.is_mesa() }
    }

    fn run(&self) -> anyhow::Result<Vec<f64>> {
        match self.order.action.clone() {
            Action::Fill(count) => self.fill(count),
            Action::Start(entries) => self.start(entries),
            Action::Miss => self.miss(),
            Action::RandomHits { among, share, shares } => self.random_hits(among, share, shares),
            Action::Burst { app, start } => self.burst(app, start),
            Action::Defer => self.defer(),
            Action::PutAndClose(app) => self.put_and_close(app),
            Action::Play { seed, has_upkeep } => self.play(seed, has_upkeep),
            Action::Upkeep => self.open(0).map(|cache| vec![timed(|| cache.wait_for_upkeep()).1]),
            Action::Read { threads } => self.read(threads),
            Action::Write => self.write(),
            Action::Frames => self.frames(),
        }
    }

    fn fill(&self, count: u64) -> anyhow::Result<Vec<f64>> {
        let mut peak = 0;
        for app in 0..count.div_ceil(APP) {
            let cache = self.open(app)?;
            (app * APP..count.min((app + 1) * APP))
                .for_each(|entry| cache.put(&key(entry), self.workload.value(entry)));
            peak = peak.max(if self.order.subject.is_ours() { disk_bytes(&self.order.folder) } else { 0 });
            cache.wait_for_upkeep();
        }
        Ok(vec![peak as f64])
    }

    fn start(&self, entries: Range<u64>) -> anyhow::Result<Vec<f64>> {
        let (cache, opening) = timed(self.opener(entries.start / APP));
        let cache = cache?;
        let (getting, lost) = self.reader(&*cache).get_all(entries)?;
        Ok(vec![opening + getting, timed(|| drop(cache)).1, lost])
    }

    fn miss(&self) -> anyhow::Result<Vec<f64>> {
        let cache = self.open(0)?;
        let keys: Vec<_> = (UNUSED..UNUSED + 100_000).map(key).collect();
        let (mut total, mut count) = (0.0, 0);
        for keys in keys.chunks(500) {
            let (hits, time) = timed(|| keys.iter().filter_map(|key| cache.get(key)).count());
            ensure!(hits == 0, "a key that was never put hit");
            (total, count) = (total + time, count + keys.len());
            if total > 0.3 {
                break;
            }
        }
        Ok(vec![total / count as f64])
    }

    /// The shares do not overlap, so that no run meets entries which another has made hot.
    fn random_hits(&self, among: Range<u64>, share: u64, shares: u64) -> anyhow::Result<Vec<f64>> {
        let mut entries: Vec<_> = among.collect();
        fastrand::Rng::with_seed(1).shuffle(&mut entries);
        let entries = entries.chunks(entries.len() / shares as usize).nth(share as usize).context("no such share")?;
        let heap_before = heap_bytes();
        let cache = self.open(0)?;
        let (total, _) = self.reader(&*cache).get_all(entries.iter().copied())?;
        Ok(vec![total / entries.len() as f64, heap_bytes().saturating_sub(heap_before) as f64])
    }

    fn burst(&self, app: u64, start: Option<SystemTime>) -> anyhow::Result<Vec<f64>> {
        let (cache, entries) = (self.open(app)?, app * APP..(app + 1) * APP);
        let keys: Vec<_> = entries.clone().map(key).collect();
        if let Some(start) = start {
            std::thread::sleep(start.duration_since(SystemTime::now()).context("a process started late")?);
        }
        let put_all =
            || keys.iter().zip(entries.clone()).for_each(|(key, entry)| cache.put(key, self.workload.value(entry)));
        let (putting, waiting) = (timed(put_all).1, timed(|| cache.wait_for_puts()).1);
        if start.is_some() {
            // The others' puts are not to compete with these gets.
            std::thread::sleep(Duration::from_secs_f64(2.0 * (putting + waiting) + 0.02));
        }
        Ok(vec![putting + waiting, putting / APP as f64, self.reader(&*cache).get_all(entries)?.1])
    }

    fn defer(&self) -> anyhow::Result<Vec<f64>> {
        let (cache, keys): (_, Vec<_>) = (self.open(0)?, (0..APP / 4).map(key).collect());
        let put_all =
            || keys.iter().zip(0..).for_each(|(key, entry)| cache.put_without_waiting(key, self.workload.value(entry)));
        let time = timed(put_all).1;
        cache.wait_for_puts();
        self.reader(&*cache).get_all(0..APP / 4)?;
        Ok(vec![time / keys.len() as f64])
    }

    fn put_and_close(&self, app: u64) -> anyhow::Result<Vec<f64>> {
        let cache = self.open(app)?;
        let put = |entry| {
            let key = key(entry);
            timed(|| cache.put(&key, self.workload.value(entry))).1
        };
        Ok(vec![(app * APP..(app + 1) * APP).map(put).fold(0.0, f64::max), timed(|| drop(cache)).1])
    }

    fn play(&self, seed: u64, has_upkeep: bool) -> anyhow::Result<Vec<f64>> {
        const LAUNCHES: u64 = 400;
        const GAMES: u64 = 100;
        const ENTRIES: u64 = 300;
        let mut random = fastrand::Rng::with_seed(seed);
        let weights: f64 = (1..=GAMES).map(|rank| 1.0 / rank as f64).sum();
        let (mut played, mut recompiles, mut chances, mut peak, mut put) = (HashSet::new(), 0, 0, 0, 0);
        let mut upkeep = 0.0;
        for launch in 0..LAUNCHES {
            let mut left = random.f64() * weights;
            let by_zipf = (0..GAMES).find(|game| {
                left -= 1.0 / (game + 1) as f64;
                left <= 0.0
            });
            let game = if launch % 5 == 4 { GAMES + launch } else { by_zipf.unwrap_or(0) };
            let (cache, is_replay) = (self.open(game)?, !played.insert(game));
            for entry in game * ENTRIES..(game + 1) * ENTRIES {
                chances += u64::from(is_replay);
                if !self.reader(&*cache).get(entry)?.0 {
                    put += self.workload.value(entry).len();
                    recompiles += u64::from(is_replay);
                    cache.put(&key(entry), self.workload.value(entry));
                }
            }
            if self.order.subject.is_ours() || launch % 20 == 0 {
                peak = peak.max(disk_bytes(&self.order.folder));
            }
            if has_upkeep {
                upkeep += timed(|| cache.wait_for_upkeep()).1;
            }
        }
        Ok(vec![recompiles as f64, chances as f64, peak as f64, dirtied_bytes()?, put as f64, upkeep / LAUNCHES as f64])
    }

    fn read(&self, threads: u64) -> anyhow::Result<Vec<f64>> {
        let cache = self.open(0)?;
        let reader = self.reader(&*cache);
        let read = |seed| {
            let (mut random, start) = (fastrand::Rng::with_seed(seed), Instant::now());
            let entries = std::iter::repeat_with(|| random.u64(..APP)).take_while(|_| start.elapsed().as_secs() < 1);
            entries.map(|entry| Ok(reader.get_all([entry])?.0)).collect::<anyhow::Result<Vec<_>>>()
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..threads).map(|seed| scope.spawn(move || read(seed))).collect();
            let latencies = threads.into_iter().map(|thread| thread.join().expect("readers do not panic"));
            Ok(latencies.collect::<anyhow::Result<Vec<_>>>()?.concat())
        })
    }

    fn write(&self) -> anyhow::Result<Vec<f64>> {
        let (cache, start) = (self.open(1)?, Instant::now());
        let first = UNUSED + (fastrand::u64(..1 << 10) << 24);
        for entry in (first..).take_while(|_| start.elapsed().as_secs() < 60) {
            cache.put(&key(entry), self.workload.value(entry));
            // A steady 4,000 or so a second, which is far more than any compiler makes.
            std::thread::sleep(Duration::from_micros(180));
        }
        Ok(Vec::new())
    }

    fn frames(&self) -> anyhow::Result<Vec<f64>> {
        let (cache, mut random, mut latencies) = (self.open(0)?, fastrand::Rng::with_seed(2), Vec::new());
        for frame in 0..2000 {
            let (known, new) = (std::iter::repeat_with(|| random.u64(..APP / 4)), 2 * UNUSED + frame);
            for entry in known.take(8).chain([new]) {
                let (key, value) = (key(entry), self.workload.value(entry));
                let (found, time) = timed(|| cache.get_without_waiting(&key));
                latencies.push(time);
                match found {
                    Some(found) => ensure!(found == value, "entry {entry} has the wrong bytes"),
                    None => latencies.push(timed(|| cache.put_without_waiting(&key, value)).1),
                }
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(latencies)
    }
}
