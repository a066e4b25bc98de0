//! Times each call that a host makes, on a small input and on a large one, and prints a table.
//! The values are this program's own machine code. The operator's calls are timed as commands.

use shadercache_blob::{Reader, Writer};
use shadercache_core::programs::*;
use shadercache_core::{Bucket, Options, Pack, Selector, Space, Store};
use shadercache_metadata::{HashKind, Key, KeyBuilder, Program, ProgramBinary};
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

const RUNS: usize = 101;
/// The bytes in a value, and the other entries in the store.
const SIZES: [(usize, u32); 2] = [(1 << 10, 100), (1 << 20, 100_000)];

/// One size's medians.
struct Column {
    keys: Vec<Key>,
    micros: Vec<(&'static str, f64)>,
}

impl Column {
    /// Makes the call once with each key.
    fn time<T>(&mut self, name: &'static str, mut call: impl FnMut(&Key) -> T) {
        let timed = |key| {
            let start = Instant::now();
            black_box(call(key));
            start.elapsed()
        };
        let mut times: Vec<_> = self.keys.iter().map(timed).collect();
        times.sort();
        self.micros.push((name, times[RUNS / 2].as_secs_f64() * 1e6));
    }
}

/// Takes no time, so that what is measured is the cache.
struct StandIn(Program);

impl Compiler for StandIn {
    type Input = Key;
    type Loaded = ();

    fn key(&self, key: &Key) -> Key {
        *key
    }

    fn compile(&self, _: &Key) -> Result<(Program, ()), CompileError> {
        Ok((self.0.clone(), ()))
    }

    fn load(&self, _: &Program) -> Option<()> {
        Some(())
    }
}

impl ShaderCompiler for StandIn {
    type Source = Key;
    type Object = ();
    type State = ();
    type Loaded = ();

    fn shader_key(&self, source: &Key) -> Key {
        *source
    }

    fn program_key(&self, sources: &[&Key], (): &()) -> Key {
        *sources[0]
    }

    fn compile(&self, _: &Key) -> Result<((), String), CompileError> {
        Ok(Default::default())
    }

    fn link(&self, _: &[&()], (): &()) -> Result<(Program, ()), CompileError> {
        Ok((self.0.clone(), ()))
    }

    fn load(&self, _: &Program) -> Option<()> {
        Some(())
    }
}

fn options(dir: &Path) -> Options {
    Options { dir: Some(dir.into()), packs: Some(Vec::new()), disabled: Some(false), ..Options::default() }
}

fn bytes(column: &mut Column, bucket: &Bucket, value: &[u8]) {
    let (cache, reversed) = (ByteCache::new(bucket.clone()), Vec::from_iter(value.iter().rev().copied()));
    let get_or_compile = |key: &Key| cache.get_or_compile(key, |_| true, || Ok::<_, ()>(value.to_vec())).unwrap();
    column.time("`Bucket::get`, a miss", |key| bucket.get(key).unwrap_err());
    column.time("`put`", |key| bucket.put(key, &reversed).unwrap());
    column.time("`put`, of another value", |key| bucket.put(key, value).unwrap());
    column.time("`put`, of the same value", |key| bucket.put(key, value).unwrap());
    column.time("`get`", |key| bucket.get(key).unwrap());
    column.time("`get_vec`", |key| bucket.get_vec(key).unwrap());
    column.time("`mark`", |key| bucket.mark(key));
    column.time("`is_marked`", |key| assert!(bucket.is_marked(key)));
    column.time("`keys`", |_| bucket.keys());
    column.time("`remove`, `reject`", |key| assert_eq!(bucket.remove(key), Ok(true)));
    column.time("`ByteCache::get_or_compile`, a miss", get_or_compile);
    column.time("`get_or_compile`, a hit", get_or_compile);
    column.time("`poll`", |key| assert!(matches!(cache.poll(key), Poll::Hit(_))));
    column.time("`Bucket::try_put`, then `Store::upkeep`", |key| {
        bucket.try_put(&key[..20], value).unwrap();
        bucket.store().upkeep()
    });
}

fn programs(column: &mut Column, store: &Store, value: &[u8]) {
    let binary = Some(ProgramBinary { format: 1, data: value.to_vec().into() });
    let (cache, compiler) = (ProgramCache::new(store, "driver"), StandIn(Program { binary, ..Program::default() }));
    let variant = |key: &Key| cache.variant(key, b"state", |_| true, || Ok::<_, ()>(value.to_vec())).unwrap();
    let link = |key: &Key| cache.link(&compiler, &[&cache.compile_shader(&compiler, *key)], &()).unwrap();
    column.time("`ProgramCache::put`", |key| cache.put(key, &compiler.0, Duration::ZERO).unwrap());
    column.time("`get`", |key| cache.get(key).unwrap());
    column.time("`poll`", |key| assert!(matches!(cache.poll(key), Poll::Hit(_))));
    column.time("`get_or_compile`, a hit", |key| cache.get_or_compile(&compiler, key).unwrap());
    column.keys.iter().for_each(|key| cache.reject(key));
    column.time("`compile_shader` and `link`, a miss", link);
    column.time("`compile_shader` and `link`, a hit", link);
    column.time("`variant`, a miss", variant);
    column.time("`variant`, a hit", variant);
}

fn engines(column: &mut Column, store: &Store, value: &[u8]) {
    let (recipes, pipelines) = (Recipes::new(store), |key: &Key| PipelineCache::new(store, "driver", key));
    column.time("`Recipes::add`, 32 bytes", |key| recipes.add(key).unwrap());
    column.time("`iter`, over 101", |_| assert_eq!(recipes.iter().count(), RUNS));
    column.time("`PipelineCache::save`", |key| pipelines(key).save(value).unwrap());
    column.time("`load`", |key| pipelines(key).load().unwrap());
    column.time("`code_identity`", |_| code_identity(main as *const _).unwrap());
}

fn compressed(column: &mut Column, folder: &Path, value: &[u8]) {
    let (dir, pack) = (folder.join("compressed"), folder.join("pack"));
    let bucket = Store::open(&Options { no_thread: true, ..options(&dir) }).bucket(Space::Bytes, "driver");
    column.keys.iter().for_each(|key| bucket.put(key, value).unwrap());
    bucket.store().compact(&mut |_, _| {}).unwrap();
    bucket.store().export(&Selector::default(), &pack, &mut |_, _| {}).unwrap();
    column.time("`Bucket::get`, compressed", |key| bucket.get(key).unwrap());
    column.time("`Pack::open`", |_| Pack::open(&pack).unwrap());
    let shipped = Store::open(&Options { packs: Some(vec![pack]), ..options(&folder.join("empty")) });
    let shipped = shipped.bucket(Space::Bytes, "driver");
    column.time("`Bucket::get`, from a pack", |key| shipped.get(key).unwrap());
}

fn blobs(column: &mut Column, value: &[u8]) {
    column.time("`Writer::u32`, until full", |_| {
        let mut writer = Writer::new();
        (0..value.len() as u32 / 4).for_each(|word| writer.u32(word));
        writer
    });
    column.time("`Reader::u32`, to the end", |_| {
        let mut reader = Reader::new(black_box(value));
        std::iter::from_fn(|| reader.u32().ok()).fold(0, u32::wrapping_add)
    });
}

fn measure(value: &[u8], others: u32) -> Vec<(&'static str, f64)> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let options = Options { initial_max_bytes: Some(16 << 30), ..options(&folder.path().join("store")) };
    let store = Store::open(&options);
    let other = store.bucket(Space::Egl, "other driver");
    (0..others).for_each(|entry| other.put(&entry.to_le_bytes(), &value[..256]).unwrap());
    let key = |run| KeyBuilder::new(HashKind::Blake3, "run").number(run as u64).finish();
    let column = &mut Column { keys: (0..RUNS).map(key).collect(), micros: Vec::new() };
    column.time("`Store::open`, and dropping it", |_| drop(Store::open(&options)));
    column.time("`counters`", |_| store.counters());
    column.time("`wait_for_idle`, with nothing to do", |_| store.wait_for_idle());
    bytes(column, &store.bucket(Space::Bytes, "driver"), value);
    programs(column, &store, value);
    engines(column, &store, value);
    compressed(column, folder.path(), value);
    blobs(column, value);
    std::mem::take(&mut column.micros)
}

fn main() {
    let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let code: Vec<_> = program.iter().cycle().skip(program.len() / 3).take(SIZES[1].0).copied().collect();
    let [small, large] = SIZES.map(|(len, others)| measure(&code[..len], others));
    println!("| Call | Small, µs | Large, µs |\n|---|--:|--:|");
    let figure = |micros: f64| format!("{micros:.*}", usize::from(micros < 10.0));
    for ((name, small), (_, large)) in small.into_iter().zip(large) {
        println!("| {name} | {} | {} |", figure(small), figure(large));
    }
}
