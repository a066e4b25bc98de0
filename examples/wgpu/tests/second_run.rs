//! The example on the system's Vulkan driver, such as lavapipe.

use std::process::Command;

#[test]
fn the_second_run_hits() {
    let folder = tempfile::tempdir().unwrap();
    let mut example = Command::new(env!("CARGO_BIN_EXE_shadercache-example-wgpu"));
    example.env("SHADERCACHE_DIR", folder.path().join("cache")).env_remove("SHADERCACHE_DISABLE");
    let [first, second] = [(); 2].map(|()| {
        let output = example.output().unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    });
    if shadercache_tests::have(!first.contains("no Vulkan driver"), "a Vulkan driver") {
        assert!(first.contains("hits 0, misses 1"), "{first}");
        assert!(second.contains("hits 1, misses 0"), "{second}");
    }
}
