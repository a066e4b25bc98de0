//! A program that calls `shadercache/vulkan.h`.

use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::process::Stdio;

use shadercache_core::{Entry, Selector, Space, Store};

use super::*;

impl Machine {
    /// The last line has the statistics, and any other is the validation layer's.
    fn engine(&self, words: &str) -> String {
        text(&succeed(&mut self.alone("engine", words)).stdout).trim_end().into()
    }

    fn store(&self) -> Store {
        Store::open(&shadercache_tests::options(&self.path(".cache/shadercache"), "engine", 1 << 30))
    }

    /// With their values, the smallest first.
    fn entries(&self) -> Vec<(Entry, Vec<u8>)> {
        let (store, mut entries) = (self.store(), Vec::new());
        let mut collect = |entry: &Entry| {
            entries.push((entry.clone(), store.read(entry).unwrap()));
            ControlFlow::Continue(())
        };
        store.for_each(&Selector::default(), &mut collect).unwrap();
        entries.sort_by_key(|(_, value)| value.len());
        entries
    }
}

#[test]
fn every_kind_of_pipeline_hits_with_the_drivers_cache_emptied() {
    for machine in machines() {
        let (kinds, [compiled, repeated]) = machine.every_kind();
        assert_eq!(machine.engine(&format!("0 8 {kinds}")), format!("method 0, hits {repeated}, misses {compiled}"));
        machine.empty_drivers_cache();
        let hits = compiled + repeated;
        assert_eq!(machine.engine(&format!("0 8 control warm {kinds}")), format!("method 0, hits {hits}, misses 0"));
    }
}

#[test]
fn a_shader_that_pipelines_share_is_stored_once() {
    for machine in machines() {
        machine.engine("0 1 graphics");
        let first = machine.entries().len();
        machine.engine("1 1 graphics");
        assert!(machine.entries().len() < 2 * first, "{}", machine.driver);
    }
}

#[test]
fn a_binary_that_is_evicted_or_refused_is_compiled_and_replaced() {
    for machine in machines() {
        let (compiled, hit) = ("method 0, hits 0, misses 1", "method 0, hits 1, misses 0");
        let launch_twice = || [(); 2].map(|()| machine.engine("0 1 compute"));
        assert_eq!(launch_twice(), [compiled, hit]);
        let (entries, bucket) = (machine.entries(), machine.store().bucket(Space::Pipelines, "driver"));
        let ((list, parts), (largest, _)) = (&entries[0], entries.last().unwrap());

        bucket.remove(&largest.key).unwrap();
        assert_eq!(launch_twice(), [compiled, hit], "{}", machine.driver);

        // The blob gets a foreign header. RADV checks nothing of a binary, so there the key is made too long.
        let mut refused = parts.clone();
        match machine.driver {
            "radv" => drop(refused.splice(..4, [33, 0, 0, 0, 0])),
            _ => refused[4 + 16] ^= 1,
        }
        bucket.put(&list.key, &refused).unwrap();
        assert_eq!(launch_twice(), [compiled, hit], "{}", machine.driver);
        assert_eq!(machine.ask("inspect")["misses_by_reason"]["rejected"], 1);
    }
}

#[test]
fn two_instances_without_the_extension_lose_nothing() {
    for machine in machines() {
        // Each waits, once it has compiled, until its input is closed.
        let instances = ["0 2 own-device compute wait", "2 2 1.0 compute wait"].map(|words| {
            let mut instance = machine.alone("engine", words);
            let mut instance =
                instance.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            let line = BufReader::new(instance.stdout.as_mut().unwrap()).lines().next();
            assert_eq!(line.unwrap().unwrap(), "method 1, hits 0, misses 1");
            instance
        });
        let ending = instances.map(|mut instance| (drop(instance.stdin.take()), instance).1);
        assert!(ending.map(|mut instance| instance.wait().unwrap().success()) == [true; 2]);
        machine.empty_drivers_cache();
        assert_eq!(machine.engine("0 4 own-device compute control warm"), "method 1, hits 1, misses 0");
    }
}

#[test]
fn a_driver_that_prefers_its_own_cache_is_left_to_it_while_that_is_on() {
    for machine in machines() {
        let expected =
            if machine.driver == "radv" { "method 0, hits 0, misses 1" } else { "method 2, hits 0, misses 0" };
        assert_eq!(machine.engine("0 1 own-device binaries compute"), expected);
    }
}

#[test]
fn the_cpp_example_hits_on_its_second_run() {
    for machine in machines().take(1) {
        let (mut cxx, mut glslang) =
            (isolated("c++", machine.home.path()), isolated("glslangValidator", machine.home.path()));
        cxx.args(["-Wall", "-Werror", "-o", "example"]).arg(workspace().join("examples/vulkan-cpp/engine.cpp"));
        succeed(with_library(&mut cxx, &BUILT).arg("-lvulkan"));
        succeed(glslang.args(["-V", "-o", "square.spv"]).arg(workspace().join("examples/pipeline/square.comp")));
        let mut example = machine.alone(machine.path("example").to_str().unwrap(), "square.spv");
        assert_eq!([(); 2].map(|()| succeed(&mut example).stdout), [b"hits 0, misses 1\n", b"hits 1, misses 0\n"]);
    }
}

#[test]
fn the_library_does_not_link_vulkan() {
    let output =
        succeed(Command::new("readelf").arg("-dW").arg("--dyn-syms").arg(build_libraries().join("libshadercache.so")));
    let dynamic = text(&output.stdout);
    assert!(
        dynamic.contains("shadercache_vulkan_new") && !dynamic.contains("libvulkan") && !dynamic.contains("UND vk")
    );
}
