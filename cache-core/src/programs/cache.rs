//! The cache of linked programs.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shadercache_metadata::{Key, Program};

use super::single_flight::{Built, Flights, Request};
use super::{ByteCache, Bytes, CompileError, Compiler, Outcome, Poll};
use crate::{Bucket, Dropped, Hit, Miss, Space, Store};

/// Linked programs, each with its binary, metadata and log.
///
/// Clones share their compiles in progress.
#[derive(Clone)]
pub struct ProgramCache {
    pub(super) programs: Bucket,
    pub(super) variants: ByteCache,
    flights: Arc<Flights>,
}

/// A program that is ready to run.
#[derive(Debug)]
pub struct Cached<L> {
    /// Its metadata, binary and log.
    pub program: Arc<Program>,
    /// What the compiler or the driver made of it.
    pub loaded: L,
    /// Where it came from.
    pub outcome: Outcome,
}

impl ProgramCache {
    /// The programs in `store`. `driver` labels new entries for people; it is no part of a key.
    pub fn new(store: &Store, driver: &str) -> Self {
        Self {
            programs: store.bucket(Space::Programs, driver),
            variants: ByteCache::new(store.bucket(Space::Variants, driver)),
            flights: Arc::new(Flights::new()),
        }
    }

    /// A cache whose programs wait for room, for batch work: see [`Bucket::patient`].
    #[must_use]
    pub fn patient(self) -> Self {
        Self { programs: self.programs.patient(), ..self }
    }

    /// Returns the cached program, or else compiles it and keeps the result.
    ///
    /// An entry that is damaged, or that the driver rejects, is compiled again and replaced.
    /// The only error is the compiler's: trouble in the cache shows in the [`Outcome`] alone.
    pub fn get_or_compile<C: Compiler>(
        &self,
        compiler: &C,
        input: &C::Input,
    ) -> Result<Cached<C::Loaded>, CompileError> {
        let key = compiler.key(input);
        let request = ProgramRequest { cache: self, compiler, input, key, unusable: None };
        let ((program, loaded), outcome) = if compiler.can_load() {
            self.flights.run(&key, request)?
        } else {
            (request.build()?, Outcome::Compiled { why: Miss::Off, stored: Err(Dropped::Off) })
        };
        Ok(Cached { program, loaded, outcome })
    }

    /// Asks for a program without waiting for a compile, a writer or upkeep.
    pub fn poll(&self, key: &Key) -> Poll<Program> {
        self.flights.poll(key, || decode(self.programs.get_vec(key)?, key))
    }

    /// The program under `key`, decoded and validated. One that does not decode is removed.
    pub fn get(&self, key: &Key) -> Result<Program, Miss> {
        decode(self.get_encoded(key)?, key).inspect_err(|&why| self.programs.discard(key, why))
    }

    /// The bytes of the program under `key`: checksummed, but not decoded.
    pub fn get_encoded(&self, key: &Key) -> Result<Hit, Miss> {
        self.programs.get_copy(key)
    }

    /// Stores `program`. Each later hit counts `took` as compile time saved.
    ///
    /// A program that is not [valid](Program::validate) is dropped as [`ErrorKind::InvalidData`].
    pub fn put(&self, key: &Key, program: &Program, took: Duration) -> Result<(), Dropped> {
        self.put_encoded(key, &encode(program, key)?, took)
    }

    /// As [`put`](Self::put), but waits for no lock and no upkeep: see [`Bucket::try_put`].
    pub fn try_put(&self, key: &Key, program: &Program) -> Result<(), Dropped> {
        self.programs.try_put(key, &encode(program, key)?)
    }

    /// Stores a program that is already encoded, such as one from a worker process.
    pub fn put_encoded(&self, key: &Key, encoded: &[u8], took: Duration) -> Result<(), Dropped> {
        self.programs.put_compiled(key, encoded, took)
    }

    /// Removes a program whose binary the driver refused, and counts its hit as rejected.
    pub fn reject(&self, key: &Key) {
        self.programs.reject(key);
    }

    /// Returns the variant of `program` for the driver's draw-time `state`, or else builds it.
    ///
    /// Each variant is an entry of its own. When one has been evicted, only `build` runs: nothing
    /// is linked again, so the metadata that the application holds stays valid. `accept` and the
    /// error are as in [`ByteCache::get_or_compile`].
    pub fn variant<E: Clone + Send + Sync + 'static>(
        &self,
        program: &Key,
        state: &[u8],
        accept: impl FnMut(&[u8]) -> bool,
        build: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Bytes, E> {
        // The program's key comes first, so that a key prefix selects a program with its variants.
        let key = [program.as_bytes(), blake3::hash(state).as_bytes()].concat();
        self.variants.get_or_compile(&key, accept, build)
    }
}

fn encode(program: &Program, key: &Key) -> Result<Vec<u8>, Dropped> {
    program.encode(key).map_err(|_| Dropped::Io(ErrorKind::InvalidData))
}

fn decode(bytes: impl AsRef<[u8]> + Send + 'static, key: &Key) -> Result<Program, Miss> {
    Program::decode(bytes, key).map_err(|_| Miss::Damaged)
}

struct ProgramRequest<'a, C: Compiler> {
    cache: &'a ProgramCache,
    compiler: &'a C,
    input: &'a C::Input,
    key: Key,
    /// What was wrong with the entry that the last look-up found.
    unusable: Option<Miss>,
}

impl<C: Compiler> ProgramRequest<'_, C> {
    fn build(&self) -> Result<(Arc<Program>, C::Loaded), CompileError> {
        self.compiler.compile(self.input).map(|(program, loaded)| (Arc::new(program), loaded))
    }
}

impl<C: Compiler> Request for ProgramRequest<'_, C> {
    type Value = (Arc<Program>, C::Loaded);
    type Shared = Arc<Program>;
    type Error = CompileError;

    fn look_up(&mut self) -> Result<Self::Value, Miss> {
        self.unusable = None;
        let bytes = self.cache.programs.get_vec(&self.key)?;
        decode(bytes, &self.key)
            .and_then(|program| self.adopt(&Arc::new(program)).ok_or(Miss::Rejected))
            .inspect_err(|&why| self.unusable = Some(why))
    }

    fn adopt(&mut self, program: &Arc<Program>) -> Option<Self::Value> {
        self.compiler.load(program).map(|loaded| (program.clone(), loaded))
    }

    fn compile(self) -> Result<Built<Self::Value, Self::Shared>, CompileError> {
        if let Some(why) = self.unusable {
            self.cache.programs.discard(&self.key, why);
        }
        let start = Instant::now();
        let value = self.build()?;
        let stored = self.cache.put(&self.key, &value.0, start.elapsed());
        Ok(Built { shared: value.0.clone(), value, stored })
    }
}
