//! glslang inside a host's own process.
#![cfg(feature = "glslang")]

use std::{fs, thread};

use shadercache_compilers::glslang::{Glslang, Target};
use shadercache_compilers::source::{Grouping, Input, Reader, find};
use shadercache_core::programs::{Compiler, Outcome, ProgramCache};
use shadercache_core::{Options, Store};
use shadercache_metadata::Stage;

fn input() -> Input {
    Input::from_texts(&[(Stage::Vertex, "#version 450\nvoid main() { gl_Position = vec4(1.0); }")])
}

#[test]
fn a_hit_is_the_program_that_was_compiled() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options { dir: Some(folder.path().into()), disabled: Some(false), ..Options::default() };
    let glslang = Glslang::new(Target::OpenGl, false);
    let cache = ProgramCache::new(&Store::open(&options), &glslang.label());
    let [cold, warm] = [(); 2].map(|()| cache.get_or_compile(&glslang, &input()).unwrap());
    assert!(matches!((cold.outcome, warm.outcome), (Outcome::Compiled { .. }, Outcome::Hit)));
    assert_eq!(cold.program, warm.program);
}

#[test]
fn a_reader_adds_the_headers_that_the_compiler_reaches() {
    let folder = tempfile::tempdir().unwrap();
    let glslang = Glslang::new(Target::OpenGl, false);
    let main = "#version 450\n#if 0\n#include \"no.glsl\"\n#endif\n#include \"main.glsl\"";
    for (name, text) in [("a.vert", main), ("no.glsl", ""), ("main.glsl", "void main() { gl_Position = vec4(1.0); }")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let found = find(&[folder.path().into()], Grouping::Linked).unwrap();
    let input = Reader::default().read(&found[0], &glslang).unwrap();
    assert_eq!(Vec::from_iter(input.names()), ["a.vert", "main.glsl"]);
    assert_eq!(glslang.compile(&input).unwrap().0.stages.len(), 1);
}

#[test]
fn threads_can_compile_for_different_targets_at_once() {
    thread::scope(|scope| {
        for (target, minor_version) in [(Target::Vulkan1_0, 0), (Target::Vulkan1_1, 3), (Target::Vulkan1_3, 6)] {
            scope.spawn(move || {
                let [first, second] = [(); 2].map(|()| Glslang::new(target, false).compile(&input()).unwrap().0);
                assert_eq!(first.stages[0].binary[4..8], [0, minor_version, 1, 0]);
                assert_eq!(first, second);
            });
        }
    });
}

#[test]
fn api_state_that_spirv_cannot_hold_is_refused() {
    let mut input = input();
    input.state.xfb_varyings.push("gl_Position".into());
    let error = Glslang::new(Target::OpenGl, false).compile(&input).unwrap_err();
    assert!(error.log.contains("layout qualifiers"), "{error}");
}
