//! What is particular to Windows: its paths, and an `exec` that cannot watch the compiler.

use std::{env, fs};

use crate::project::{Project, VERTEX, fragment};

#[test]
fn slashes_patterns_and_line_endings_leave_a_key_alone() {
    let project = Project::new();
    let source = fragment("#include \"lib/tint.glsl\"", "TINT");
    project.write("one/a/b.frag", &source).write("one/a/lib/tint.glsl", "#define TINT 0.5\n");
    project.write("two/a/b.frag", source.replace('\n', "\r\n")).write("two/a/LIB/tint.glsl", "#define TINT 0.5\r\n");
    project.compile("vulkan1.0 -g one/a/b.frag").expect(0, 1, 0);
    project.compile("vulkan1.0 -g two\\a\\b.frag").expect(1, 0, 0);
    project.compile("vulkan1.0 -g two\\a\\*.frag").expect(1, 0, 0);
}

#[test]
fn a_depfile_has_slashes_and_plain_drives() {
    let project = Project::new();
    project.write("my lib/tint.glsl", "#define TINT 0.5").write("src/a.frag", fragment("#include <tint.glsl>", "TINT"));
    let folder = project.path("my lib");
    project
        .compile_with("vulkan1.0 src\\a.frag -o out\\ --depfile a.d -I", |command| command.arg(&folder))
        .expect(0, 1, 0);
    let header = folder.join("tint.glsl").to_str().unwrap().replace('\\', "/").replace(' ', "\\ ");
    let rules = String::from_utf8(project.read("a.d")).unwrap();
    assert_eq!(rules.lines().next().unwrap(), format!("out/a.frag.spv: src/a.frag {header}"));
}

#[test]
fn sources_and_outputs_may_have_long_paths_in_any_script() {
    let (project, folder) = (Project::new(), ["шейдеры-シェーダー"; 24].join("\\"));
    project
        .write(format!("{folder}/a.frag"), fragment("#include \"é.glsl\"", "1.0"))
        .write(format!("{folder}/é.glsl"), "");
    project.compile(&format!("vulkan1.0 {folder} -o {folder}")).expect(0, 1, 0);
    project.validate(&folder, "vulkan1.0", 1);
}

#[test]
fn the_driver_target_says_that_it_needs_linux() {
    Project::new().write("a.vert", VERTEX).compile("driver a.vert").misused("needs Linux");
}

/// Two checkouts, and `.ci/wine/dxc.c` as their compiler.
fn checkouts() -> Option<Project> {
    let stand_in = env::var_os("STAND_IN_DXC");
    let stand_in = stand_in.or_else(|| (shadercache_tests::skip("STAND_IN_DXC, from .ci/windows"), None).1)?;
    let project = Project::new();
    project.write("sdk/bin/dxc.exe", fs::read(stand_in).unwrap()).write("sdk/bin/dxcompiler.dll", "1");
    for checkout in ["one", "two"] {
        project.write(format!("{checkout}/src/a.hlsl"), "#include \"tint.h\"\r\n");
        project.write(format!("{checkout}/lib/tint.h"), "red");
    }
    Some(project)
}

/// What `--explain` says, which for a hit is nothing, and the output.
fn exec(project: &Project, checkout: &str, entry: &str) -> (String, String) {
    let (mut command, output) = (project.command("shadercache"), project.path(checkout).join("a.dxil"));
    command.args(["exec", "--explain", "--"]).arg(project.path("sdk\\bin\\dxc")).current_dir(project.path(checkout));
    let _ = fs::remove_file(&output);
    let ran = command.args(["/E", entry, "-I", "lib", "-Fo", "a.dxil"]).arg(project.path(checkout).join("src/a.hlsl"));
    let ran = ran.output().unwrap();
    assert_eq!(
        (ran.status.code(), &*ran.stdout),
        (Some(if entry == "fails" { 3 } else { 0 }), &b"ran\r\n"[..]),
        "{ran:?}"
    );
    (String::from_utf8(ran.stderr).unwrap(), fs::read_to_string(output).unwrap())
}

#[test]
fn exec_hits_in_any_checkout_until_something_that_could_be_read_changes() {
    let Some(project) = checkouts() else { return };
    let misses_once = |ending: &str| {
        let [(first, compiled), (second, repeated)] = [(); 2].map(|()| exec(&project, "one", "main"));
        assert!(first.contains("missed") && !first.contains("not cached") && second.is_empty(), "{first}{second}");
        assert!(compiled == repeated && repeated.ends_with(ending), "{repeated}");
    };
    misses_once("red");
    assert_eq!(exec(&project, "two", "main").0, "");
    project.write("one/lib/tint.h", "tan");
    misses_once("tan");
    project.write("one/src/tint.h", "shadow");
    misses_once("shadow");
    for library in ["dxcompiler.dll", "new.dll"] {
        project.write(format!("sdk/bin/{library}"), "2");
        misses_once("shadow");
    }
}

#[test]
fn a_result_of_exec_that_spells_its_checkouts_path_stays_there() {
    let Some(project) = checkouts() else { return };
    for (checkout, hits) in [("one", false), ("two", false), ("one", true)] {
        let (said, output) = exec(&project, checkout, "tells_folder");
        assert!(said.is_empty() == hits && output.ends_with(&checkout.to_uppercase()), "{said}{output}");
    }
}

#[test]
fn exec_stores_nothing_that_it_cannot_be_sure_of() {
    let Some(project) = checkouts() else { return };
    assert!(exec(&project, "one", "spawns").0.contains("not cached: dxc starts another program"));
    assert!((0..2).all(|_| exec(&project, "one", "fails").0.contains("missed")));
    project.write("one/lib/tint.h", "#include NAME");
    assert!(exec(&project, "one", "main").0.contains("not cached: dxc has a source that names an include by a macro"));
}
