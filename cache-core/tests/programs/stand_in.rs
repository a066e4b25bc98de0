use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use shadercache_core::programs::{CompileError, Compiler, Outcome, ProgramCache};
use shadercache_core::{Miss, Options, Store};
use shadercache_metadata::{HashKind, Key, KeyBuilder, Program, ProgramBinary};

pub const STORED: fn(Miss) -> Outcome = |why| Outcome::Compiled { why, stored: Ok(()) };

pub fn open_as(dir: &Path, app: &str) -> Store {
    let (dir, app) = (Some(dir.join("cache")), Some(app.into()));
    Store::open(&Options { dir, app, packs: Some(Vec::new()), disabled: Some(false), ..Options::default() })
}

pub fn open(dir: &Path) -> (Store, ProgramCache) {
    let store = open_as(dir, "game");
    let cache = ProgramCache::new(&store, "stand-in");
    (store, cache)
}

/// A source that contains "error" fails, and one that contains "warning" leaves a log.
#[derive(Default)]
pub struct StandIn {
    pub gpu: &'static str,
    /// Changes the binaries but not the keys, like an update that leaves the identity as it was.
    pub format: u32,
    pub no_binaries: bool,
    pub during_compile: Option<Box<dyn Fn(usize) + Send + Sync>>,
    pub compiles: AtomicUsize,
}

impl StandIn {
    pub fn compiles(&self) -> usize {
        self.compiles.load(Ordering::SeqCst)
    }

    /// Incompressible, so that a test can find it in the store's files.
    pub fn binary(&self, source: &str) -> Vec<u8> {
        let mut binary = vec![0; 2000];
        blake3::Hasher::new().update(&self.key(source)).finalize_xof().fill(&mut binary);
        binary
    }

    /// Asks for `source`, checks the binary byte for byte, and tells where it came from.
    pub fn ask(&self, cache: &ProgramCache, source: &str) -> Outcome {
        let cached = cache.get_or_compile(self, source).unwrap();
        assert_eq!(cached.loaded, self.binary(source));
        cached.outcome
    }
}

impl Compiler for StandIn {
    type Input = str;
    type Loaded = Vec<u8>;

    fn key(&self, source: &str) -> Key {
        KeyBuilder::new(HashKind::Blake3, self.gpu).bytes(source).finish()
    }

    fn compile(&self, source: &str) -> Result<(Program, Vec<u8>), CompileError> {
        let earlier = self.compiles.fetch_add(1, Ordering::SeqCst);
        self.during_compile.iter().for_each(|hook| hook(earlier));
        if source.contains("error") {
            return Err(CompileError::new(format!("0:1: {source}")));
        }
        let binary = Some(ProgramBinary { format: self.format, data: self.binary(source).into() });
        let info_log = if source.contains("warning") { source.into() } else { String::new() };
        Ok((Program { binary, info_log, ..Program::default() }, self.binary(source)))
    }

    fn load(&self, program: &Program) -> Option<Vec<u8>> {
        program.binary.as_ref().filter(|binary| binary.format == self.format).map(|binary| binary.data.to_vec())
    }

    fn can_load(&self) -> bool {
        !self.no_binaries
    }
}
