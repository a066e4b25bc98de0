use std::cell::{Cell, RefCell};

use shadercache_core::programs::{CompileError, Compiler, Outcome, ProgramCache, Shader, ShaderCompiler, Status};
use shadercache_core::{Miss, Selector, Space};
use shadercache_metadata::{Key, Program};
use tempfile::tempdir;

use crate::stand_in::{STORED, StandIn, open};

/// A driver with separate compiles, whose linker is the stand-in.
#[derive(Default)]
struct Driver {
    linker: StandIn,
    compiled: RefCell<Vec<String>>,
    out_of_memory: Cell<bool>,
}

impl ShaderCompiler for Driver {
    type Source = String;
    type Object = String;
    type State = str;
    type Loaded = Vec<u8>;

    fn shader_key(&self, source: &String) -> Key {
        self.linker.key(source)
    }

    fn program_key(&self, sources: &[&String], state: &str) -> Key {
        self.linker.key(&format!("{sources:?} {state}"))
    }

    fn compile(&self, source: &String) -> Result<(String, String), CompileError> {
        self.compiled.borrow_mut().push(source.clone());
        if self.out_of_memory.get() {
            return Err(CompileError::new("out of memory"));
        }
        StandIn::default().compile(source).map(|(program, _)| (source.clone(), program.info_log))
    }

    fn link(&self, objects: &[&String], state: &str) -> Result<(Program, Vec<u8>), CompileError> {
        self.linker.compile(&format!("{objects:?} {state}"))
    }

    fn load(&self, program: &Program) -> Option<Vec<u8>> {
        self.linker.load(program)
    }
}

impl Driver {
    fn shaders<const N: usize>(&self, cache: &ProgramCache, sources: [&str; N]) -> [Shader<Self>; N] {
        sources.map(|source| cache.compile_shader(self, source.into()))
    }

    /// The status of the link, and the shaders that were really compiled since the last call.
    fn link_status(&self, cache: &ProgramCache, shaders: &[Shader<Self>], state: &str) -> (Status, Vec<String>) {
        let result = cache.link(self, &shaders.iter().collect::<Vec<_>>(), state);
        (Status::of_link(&result), self.compiled.take())
    }
}

/// A cache in which an earlier run has compiled and linked "vs" and "fs warning".
fn after_first_run(dir: &std::path::Path) -> ProgramCache {
    let (driver, (_, cache)) = (Driver::default(), open(dir));
    let shaders = driver.shaders(&cache, ["vs", "fs warning"]);
    assert_eq!(shaders.each_ref().map(Shader::status), [Status::Success; 2]);
    assert_eq!(driver.link_status(&cache, &shaders, ""), (Status::Success, vec!["vs".into(), "fs warning".into()]));
    drop(cache);
    open(dir).1
}

#[test]
fn the_second_run_skips_compiles_and_link_but_keeps_the_warnings() {
    let (dir, driver) = (tempdir().unwrap(), Driver::default());
    let cache = after_first_run(dir.path());
    let shaders = driver.shaders(&cache, ["vs", "fs warning"]);
    assert_eq!(driver.link_status(&cache, &shaders, ""), (Status::Skipped, vec![]));
    assert_eq!(
        shaders.each_ref().map(|shader| (shader.status(), shader.log())),
        [(Status::Skipped, ""), (Status::Skipped, "fs warning")]
    );
}

#[test]
fn a_link_that_misses_compiles_once_from_the_source_at_compile_time() {
    let (dir, driver) = (tempdir().unwrap(), Driver::default());
    let cache = after_first_run(dir.path());
    let mut application_source = String::from("vs");
    let shaders = driver.shaders(&cache, [&application_source]);
    application_source.replace_range(.., "an error");
    assert_eq!(driver.link_status(&cache, &shaders, "new state"), (Status::Success, vec!["vs".into()]));
    assert_eq!(shaders[0].status(), Status::Success);
    assert_eq!(driver.link_status(&cache, &shaders, "other state"), (Status::Success, vec![]));
}

#[test]
fn a_rejected_binary_runs_the_deferred_compiles() {
    let dir = tempdir().unwrap();
    let cache = after_first_run(dir.path());
    let driver = Driver { linker: StandIn { format: 1, ..StandIn::default() }, ..Driver::default() };
    let run = || driver.link_status(&cache, &driver.shaders(&cache, ["vs", "fs warning"]), "");
    assert_eq!(run(), (Status::Success, vec!["vs".into(), "fs warning".into()]));
    assert_eq!(run(), (Status::Skipped, vec![]));
}

#[test]
fn a_failed_shader_is_never_skipped_and_fails_the_link_without_a_look_up() {
    let (dir, driver) = (tempdir().unwrap(), Driver::default());
    let (store, cache) = open(dir.path());
    let [first, second] = driver.shaders(&cache, ["an error"; 2]);
    assert_eq!((first.status(), second.status(), second.log()), (Status::Failure, Status::Failure, "0:1: an error"));
    let misses = store.counters().misses();
    assert_eq!(driver.link_status(&cache, &[first], "").0, Status::Failure);
    assert_eq!(store.counters().misses(), misses);
}

#[test]
fn a_deferred_compile_that_fails_becomes_a_link_error_with_its_log() {
    let (dir, driver) = (tempdir().unwrap(), Driver::default());
    let cache = after_first_run(dir.path());
    let [shader] = driver.shaders(&cache, ["vs"]);
    driver.out_of_memory.set(true);
    assert_eq!(cache.link(&driver, &[&shader], "").unwrap_err().log, "out of memory");
    assert_eq!((shader.status(), driver.linker.compiles()), (Status::Failure, 0));
}

#[test]
fn a_lost_variant_is_rebuilt_alone() {
    let (dir, compiler) = (tempdir().unwrap(), StandIn::default());
    let (store, cache) = open(dir.path());
    compiler.ask(&cache, "sky");
    let held = cache.get_or_compile(&compiler, "sky").unwrap().program;
    let variant = |source, state: &str| {
        let code = format!("{source} {state}").into_bytes();
        let bytes =
            cache.variant(&compiler.key(source), state.as_bytes(), |_| true, || Ok::<_, ()>(code.clone())).unwrap();
        assert_eq!(*bytes, code);
        bytes.outcome()
    };
    let all = || [variant("sky", "fog"), variant("sky", "clear"), variant("sea", "fog")];
    assert_eq!([all(), all()], [[STORED(Miss::Absent); 3], [Outcome::Hit; 3]]);

    let of_sky = Selector {
        spaces: vec![Space::Variants],
        key_prefixes: vec![compiler.key("sky").to_string()],
        ..Selector::default()
    };
    store.purge(&of_sky, false, &mut |_, _| {}).unwrap();
    assert_eq!(all(), [STORED(Miss::Absent), STORED(Miss::Absent), Outcome::Hit]);
    assert_eq!((&*held, compiler.compiles()), (&cache.get(&compiler.key("sky")).unwrap(), 1));
}
