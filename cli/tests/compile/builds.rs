//! `-o` and `--depfile` under real build systems.

use std::fs;

#[cfg(target_os = "linux")]
use crate::project::has_tool;
use crate::project::{Project, VERTEX, files_in, fragment};

/// Runs a build command in a folder, and counts the compiles that it announces.
#[cfg(target_os = "linux")]
fn build(project: &Project, folder: &str, words: &str) -> usize {
    let (program, arguments) = words.split_once(' ').unwrap();
    let mut command = project.command(program);
    let output = command.current_dir(project.path(folder)).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    // The clock of a file system is coarse, and the next edit must be later than this build.
    std::thread::sleep(std::time::Duration::from_millis(20));
    String::from_utf8_lossy(&output.stdout).matches("1 program:").count()
}

#[test]
fn unchanged_outputs_are_left_untouched() {
    let project = Project::example("shaders");
    let stamps = || {
        project.compile("opengl shaders -o out --depfile out/all.d");
        let files = files_in(&project.path("out")).into_iter();
        let statuses = files.map(|file| fs::metadata(file).unwrap());
        statuses.map(|status| (status.created().ok(), status.modified().unwrap())).collect::<Vec<_>>()
    };
    let first = stamps();
    assert_eq!(first.len(), 9 + 4 + 1);
    assert_eq!(stamps(), first);
    project.write("out/sky.frag.spv", "spoiled");
    stamps();
    project.validate("out", "opengl4.5", 9);
}

#[test]
#[cfg(target_os = "linux")]
fn ninja_reruns_only_what_changed() {
    if !has_tool("ninja") {
        return;
    }
    let project = Project::example("vulkan");
    let ninja = || build(&project, "vulkan", "ninja -j2");
    assert_eq!([ninja(), ninja()], [14, 0]);
    let include = "vulkan/shaders/include/meshlet.glsl";
    let text = String::from_utf8(project.read(include)).unwrap();
    project.write(include, text.replace("uint tile;", "uint tile, spare;"));
    assert_eq!([ninja(), ninja()], [2, 0]);
    let source = fs::File::open(project.path("vulkan/shaders/raster/model.vert")).unwrap();
    source.set_modified(std::time::SystemTime::now()).unwrap();
    assert_eq!([ninja(), ninja()], [1, 0]);
}

/// Builds `a.frag` through an include with an awkward path, then breaks, mends and deletes that.
#[cfg(target_os = "linux")]
fn follows_includes(project: &Project, words: &str, include: &str) {
    project.write("a.frag", fragment(&format!("#include \"{include}\""), "TINT"));
    project.write(include, "#define TINT 0.5");
    let run = || build(project, "", words);
    assert_eq!([run(), run()], [1, 0]);
    project.write(include, "#error unfinished");
    for _ in 0..2 {
        assert!(!project.command("sh").args(["-c", words]).output().unwrap().status.success());
    }
    project.write(include, "#define TINT 0.75");
    assert_eq!([run(), run()], [1, 0]);
    fs::remove_file(project.path(include)).unwrap();
    project.write("a.frag", fragment("", "1.0"));
    assert_eq!(run(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn make_follows_includes() {
    if has_tool("make") {
        let project = Project::new();
        let makefile = "out/a.frag.spv: a.frag\n\
            \tshadercache compile --target vulkan1.0 $< -o out --depfile out/a.d\n\
            -include out/a.d\n";
        follows_includes(project.write("Makefile", makefile), "make -s", "my #1 $lib 50%/tint.glsl");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn cmake_follows_includes() {
    if has_tool("cmake") && has_tool("ninja") {
        let project = Project::new();
        let lists = "cmake_minimum_required(VERSION 3.20)
            project(shaders NONE)
            add_custom_command(OUTPUT a.frag.spv DEPFILE a.d COMMAND shadercache compile
                --target vulkan1.0 ${CMAKE_SOURCE_DIR}/a.frag -o . --depfile a.d)
            add_custom_target(shaders ALL DEPENDS a.frag.spv)\n";
        build(project.write("CMakeLists.txt", lists), "", "cmake -G Ninja -B out");
        follows_includes(&project, "cmake --build out", "my lib/os=linux/tint.glsl");
    }
}

#[test]
fn a_name_that_make_would_obey_stays_out_of_a_depfile() {
    for name in ["a;b.vert", "SHELL=a.vert"] {
        let project = Project::new();
        let run = project.write(name, VERTEX).compile(&format!("vulkan1.0 {name} -o . --depfile a.d"));
        assert_eq!(run.says("a depfile cannot name").code, 1);
        assert!(!project.path("a.d").exists());
    }
}

#[test]
fn files_of_one_name_never_share_an_output() {
    let project = Project::new();
    project.write("x/a.vert", VERTEX).write("y/a.vert", VERTEX.replace("1.0", "2.0"));
    let run = project.compile("vulkan1.0 x/a.vert y x -o out").expect(0, 2, 0);
    assert_eq!(run.each("name"), ["x/a.vert", "y/a.vert"]);
    assert_ne!(project.read("out/x/a.vert.spv"), project.read("out/y/a.vert.spv"));
    project.write("x/a.vert.glsl", VERTEX);
    project.compile("vulkan1.0 x -o out").misused("the same outputs");
}

#[test]
#[cfg(target_os = "linux")]
fn a_depfile_keeps_each_link_as_it_was_named() {
    let project = Project::new();
    project.write("low/level.glsl", "#include \"value.glsl\"").write("low/value.glsl", "#define LEVEL 1.0");
    project.write("a.frag", fragment("#include \"low/level.glsl\"", "LEVEL"));
    project.write("b.frag", fragment("#include \"quality/level.glsl\"", "LEVEL"));
    std::os::unix::fs::symlink("low", project.path("quality")).unwrap();
    project.compile("vulkan1.0 a.frag b.frag -o out --depfile all.d").expect(0, 2, 0);
    let rules = String::from_utf8(project.read("all.d")).unwrap();
    assert!(rules.contains("out/b.frag.spv: b.frag quality/level.glsl quality/value.glsl\n"), "{rules}");
}

#[test]
fn one_binary_can_be_named_and_its_metadata_left_out() {
    let project = Project::new();
    project.write("a.vert", VERTEX).write("a.frag", fragment("", "1.0"));
    project.compile("vulkan1.1 a.vert -o out/v.spv --target-spv 1.4").expect(0, 1, 0);
    project.compile("vulkan1.1 a.vert -o out/w.spv --no-metadata --explain").expect(0, 1, 0).says("--target-spv is no");
    assert_eq!(
        files_in(&project.path("out")),
        ["v.meta.json", "v.spv", "w.spv"].map(|name| project.path("out").join(name))
    );
    assert_eq!([project.read("out/v.spv")[5], project.read("out/w.spv")[5]], [4, 3]);
    project.compile("vulkan1.1 . -o both.spv").misused("can hold one program, and there are 2");
    project.compile("opengl . -o both.spv").expect(0, 0, 1).says("can hold one stage");
    project.compile("opengl . -o both.spv/").expect(1, 0, 0);
}

#[test]
fn a_list_of_files_can_have_one_rule() {
    let project = Project::new();
    project.write("a.vert", VERTEX).write("b c.frag", fragment("#include \"d.glsl\"", "1.0")).write("d.glsl", "");
    project.write("list.txt", "\u{feff}a.vert\r\n\r\nb c.frag\r\n");
    project.compile("vulkan1.0 --list list.txt -o out --depfile all.d --depfile-target stamp").expect(0, 2, 0);
    assert!(project.read("all.d").starts_with(b"stamp: a.vert b\\ c.frag d.glsl\na.vert:\n"));
    project.compile("vulkan1.0 --list absent.txt").misused("absent.txt");
}
