//! The example on the system's Vulkan driver, such as lavapipe.

use std::process::Command;

use shadercache_compilers::glslang::{Glslang, Target};
use shadercache_compilers::source::Input;
use shadercache_core::programs::Compiler;
use shadercache_metadata::Stage;

/// What the example prints for this shader on each of two runs. `None` if there is no driver.
fn run_twice(shader: &str) -> Option<[(bool, String); 2]> {
    let folder = tempfile::tempdir().unwrap();
    let input = Input::from_texts(&[(Stage::Compute, shader)]);
    let (program, ()) = Glslang::new(Target::Vulkan1_0, false).compile(&input).unwrap();
    let spirv = folder.path().join("square.comp.spv");
    std::fs::write(&spirv, &program.stages[0].binary).unwrap();

    let mut example = Command::new(env!("CARGO_BIN_EXE_shadercache-example-pipeline"));
    example.arg(spirv).env("SHADERCACHE_DIR", folder.path().join("cache")).env_remove("SHADERCACHE_DISABLE");
    let runs = [(); 2].map(|()| {
        let output = example.output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    });
    shadercache_tests::have(!runs[0].1.contains("no Vulkan driver"), "a Vulkan driver").then_some(runs)
}

const SQUARE: &str = include_str!("../square.comp");

#[test]
fn the_second_run_hits() {
    let Some([first, second]) = run_twice(SQUARE) else { return };
    assert!(first.0 && first.1.contains("hits 0, misses 1"), "{first:?}");
    assert!(second.0 && second.1.contains("hits 1, misses 0"), "{second:?}");
}

#[test]
fn a_wrong_result_is_noticed() {
    let Some([first, _]) = run_twice(&SQUARE.replace("*=", "+=")) else { return };
    assert!(!first.0 && first.1.contains("wrong squares"), "{first:?}");
}
