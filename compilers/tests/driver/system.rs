//! The system's driver: its identity, its contexts, and its absence.

use shadercache_compilers::driver::{Identity, Profile, SystemDriver};
use shadercache_compilers::source::Input;
use shadercache_core::programs::{Compiler, Outcome, ProgramCache};
use shadercache_core::{Dropped, Miss};
use tempfile::tempdir;

use crate::drivers::{Driver, offers, on_both, role, run, store};
use crate::engine::{Engine, FRESH, vertex_and_fragment};

fn empty(header: &str) -> Input {
    vertex_and_fragment(
        &format!("{header}\nvoid main() {{ gl_Position = vec4(0); }}"),
        &format!("{header}\nvoid main() {{}}"),
    )
}

fn precompile(driver: &SystemDriver, input: &Input) -> Outcome {
    ProgramCache::new(&store(), driver.identity().label()).get_or_compile(driver, input).unwrap().outcome
}

#[test]
fn an_engine_hits_what_the_system_driver_compiled() {
    on_both(|| {
        let driver = SystemDriver::open().unwrap();
        let cases = [
            ("", Profile::Compatibility),
            ("#version 330 compatibility", Profile::Compatibility),
            ("#version 330\n#extension GL_EXT_texture_array : require", Profile::Compatibility),
            ("// A licence.\n#version 330 // compatibility is not needed", Profile::Core),
            ("#version 100", Profile::Es),
            ("#version 310 es", Profile::Es),
        ];
        for (header, profile) in cases.into_iter().filter(|(_, profile)| offers(*profile)) {
            let input = empty(header);
            assert_eq!([precompile(&driver, &input), precompile(&driver, &input)], [FRESH, Outcome::Hit], "{header}");
            assert_eq!(Engine::new(profile).get(&input).unwrap().outcome, Outcome::Hit, "{header}");
        }
    });
}

#[test]
fn two_builds_of_mesa_share_a_folder() {
    if let Some(role) = role() {
        let outcome = precompile(&SystemDriver::open().unwrap(), &empty("#version 330"));
        return assert_eq!(outcome, if role == "first" { FRESH } else { Outcome::Hit });
    }
    let folder = tempdir().unwrap();
    for role in ["first", "second"] {
        [Driver::System, Driver::Mesa26]
            .iter()
            .filter_map(|driver| driver.child(role, folder.path()))
            .for_each(|mut child| run(&mut child));
    }
}

#[test]
fn an_option_that_changes_the_compiler_changes_the_key() {
    if role().is_some() {
        return assert_eq!(Engine::new(Profile::Core).get(&empty("#version 330")).unwrap().outcome, FRESH);
    }
    let folder = tempdir().unwrap();
    for option in [
        ("UNRELATED", ""),
        ("glsl_zero_init", "true"),
        ("MESA_EXTENSION_OVERRIDE", "-GL_ARB_shader_clock -GL_ARB_shader_group_vote"),
    ] {
        Driver::System.child("fresh", folder.path()).iter_mut().for_each(|child| run(child.envs([option])));
    }
}

/// Mesa takes back a binary that it compiled under other options.
#[test]
fn an_edit_to_drirc_changes_the_key() {
    if let Some(role) = role() {
        let identity = Identity::of_system(&store()).unwrap();
        let driver = SystemDriver::open().unwrap();
        assert_eq!(&identity, driver.identity());
        return assert_eq!(
            precompile(&driver, &empty("#version 330")),
            if role == "hit" { Outcome::Hit } else { FRESH }
        );
    }
    let home = tempdir().unwrap();
    for (role, value) in [("fresh", "false"), ("hit", "false"), ("fresh", "true")] {
        let option = format!(r#"<option name="glsl_zero_init" value="{value}"/>"#);
        let text = format!(r#"<driconf><device><application name="all">{option}</application></device></driconf>"#);
        std::fs::write(home.path().join(".drirc"), text).unwrap();
        Driver::System.child(role, home.path()).iter_mut().for_each(|child| run(child.env("HOME", home.path())));
    }
}

#[test]
fn the_identity_is_remembered_until_a_file_or_a_variable_changes() {
    // Every variable counts, so the child cannot be told in one what to expect.
    if let Some(expectation) = role() {
        let role = std::fs::read_to_string(expectation).unwrap();
        let identity = Identity::of_system(&store()).unwrap();
        let loaded = std::fs::read_to_string("/proc/self/maps").unwrap().contains("libEGL");
        assert_eq!(loaded, role == "loads");
        let driver = SystemDriver::open().unwrap();
        return assert_eq!((&identity, identity.key(&empty(""))), (driver.identity(), driver.key(&empty(""))));
    }
    let (folder, libraries) = (tempdir().unwrap(), tempdir().unwrap());
    let expectation = folder.path().join("expectation");
    let check = |role, value| {
        std::fs::write(&expectation, role).unwrap();
        if let Some(mut child) = Driver::System.child(expectation.to_str().unwrap(), folder.path()) {
            run(child.env("LD_LIBRARY_PATH", libraries.path()).env("NEW_DRIVERS_DEBUG", value));
        }
    };
    check("loads", "on");
    check("remembers", "on");
    check("loads", "off");
    check("remembers", "on");
    std::fs::write(libraries.path().join("libnew.so"), "").unwrap();
    check("loads", "on");
}

#[test]
fn a_missing_driver_says_what_to_install() {
    if role().is_some() {
        return assert!(
            Identity::of_system(&store()).unwrap_err().to_string().contains("apt install libegl1 libgl1-mesa-dri")
        );
    }
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("libEGL.so.1"), "not a library").unwrap();
    for variable in ["__EGL_VENDOR_LIBRARY_DIRS", "LD_LIBRARY_PATH"] {
        Driver::System
            .child("none", folder.path())
            .iter_mut()
            .for_each(|child| run(child.env(variable, folder.path())));
    }
}

#[test]
fn a_driver_without_binaries_still_links_for_an_engine() {
    if role().is_some() {
        let (engine, input) = (Engine::new(Profile::Core), empty("#version 330"));
        // Newer releases of Mesa keep their binary format.
        let expected = if engine.compiler.can_load() {
            FRESH
        } else {
            Outcome::Compiled { why: Miss::Off, stored: Err(Dropped::Off) }
        };
        return assert_eq!(engine.get(&input).unwrap().outcome, expected);
    }
    let folder = tempdir().unwrap();
    Driver::System
        .child("disabled", folder.path())
        .iter_mut()
        .for_each(|child| run(child.env("MESA_SHADER_CACHE_DISABLE", "true")));
}
