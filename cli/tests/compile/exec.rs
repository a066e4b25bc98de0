//! `exec`, held against the bare compilers.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::project::{Project, files_in, has_tool};

const GLSL: &str = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#extension GL_NOT_real : warn
#include \"tint.h\"\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(TINT); }\n";
const HLSL: &str = "#include \"tint.h\"\nfloat4 main() : SV_Target { return TINT; }\n";
const SLANG: &str = "#include \"tint.h\"\nimport my_scale;\nRWStructuredBuffer<float> values;
[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { int lossy = 1.5; values[lossy] = scale(TINT); }\n";

/// Two checkouts that share a store.
fn checkouts() -> Project {
    let project = Project::new();
    for checkout in ["one", "two"] {
        let write = |name: &str, text: &str| _ = project.write(format!("{checkout}/{name}"), text);
        [("src/a.frag", GLSL), ("src/a.hlsl", HLSL), ("src/a.slang", SLANG)].into_iter().for_each(|(n, t)| write(n, t));
        write("lib/tint.h", "#define TINT 0.25\n");
        write("lib/my-scale.slang", "float scale(float x) { return x * 2; }\n");
        fs::create_dir(project.path(checkout).join("build")).unwrap();
    }
    project
}

/// `words` run in a checkout's `build`, with `$ROOT` as the checkout's path.
fn command(project: &Project, checkout: &str, words: &str) -> Command {
    let root = project.path(checkout);
    let mut words = words.split(' ').map(|word| word.replace("$ROOT", root.to_str().unwrap()));
    let mut command = project.command(&words.next().unwrap());
    command.args(words).current_dir(root.join("build"));
    command
}

/// Runs a command bare and then through `exec`, and expects the same of both. Tells whether it hit.
#[track_caller]
fn hits(project: &Project, checkout: &str, words: &str) -> bool {
    let build = project.path(checkout).join("build");
    let run = |words: &str| {
        files_in(&build).into_iter().for_each(|file| fs::remove_file(file).unwrap());
        let output = command(project, checkout, words).output().unwrap();
        (output, Vec::from_iter(files_in(&build).into_iter().map(|file| (fs::read(&file).unwrap(), file))))
    };
    let saved = || project.json("inspect")["saved_seconds"].as_f64().unwrap();
    let (bare, before) = (run(words), saved());
    assert_eq!(run(&format!("shadercache exec -- {words}")), bare);
    saved() > before
}

fn explain(project: &Project, words: &str) -> String {
    let Output { stderr, .. } =
        command(project, "one", &format!("shadercache exec --explain -- {words}")).output().unwrap();
    String::from_utf8(stderr).unwrap()
}

/// A miss, hits in both checkouts, and a miss for each change to what the compiler reads.
#[track_caller]
fn check_caching(words: &str) -> Project {
    let project = checkouts();
    assert!(command(&project, "one", words).output().unwrap().status.success(), "{words}");
    assert_eq!(["one", "one", "two"].map(|checkout| hits(&project, checkout, words)), [false, true, true], "{words}");
    for (header, value) in [("lib", "0.5"), ("first", "0.75"), ("src", "1.0")] {
        project.write(format!("two/{header}/tint.h"), format!("#define TINT {value}\n"));
        assert_eq!([hits(&project, "two", words), hits(&project, "two", words)], [false, true], "{header}: {words}");
    }
    assert!(hits(&project, "one", words));
    project
}

#[test]
fn glslc_is_cached() {
    if has_tool("glslc") {
        check_caching("glslc -O -MD -I $ROOT/first -I$ROOT/lib $ROOT/src/a.frag -o $ROOT/build/a.spv");
        check_caching("glslc -fshader-stage=frag -c -MD -I../first -I../lib ../src/a.hlsl");
    }
}

#[test]
fn glslang_validator_is_cached() {
    if has_tool("glslangValidator") {
        check_caching(
            "glslangValidator -V --vn code -I$ROOT/first -I$ROOT/lib $ROOT/src/a.frag -o a.h --depfile a.dep",
        );
    }
}

#[test]
fn slangc_is_cached() {
    if shadercache_tests::have(Command::new("slangc").arg("-v").output().is_ok(), "slangc") {
        let words = "slangc ../src/a.slang -I ../first -I ../lib -target spirv -O0 -o a.spv -depfile a.d";
        let project = check_caching(words);
        project.write("one/src/my_scale.slang", "float scale(float x) { return x * 3; }\n");
        assert!(!hits(&project, "one", words));
        let debugging = format!("{words} -g");
        assert_eq!(["one", "one", "two"].map(|checkout| hits(&project, checkout, &debugging)), [false, true, false]);
    }
}

#[test]
fn a_result_that_holds_its_checkouts_path_stays_with_that_checkout() {
    if !has_tool("glslc") {
        return;
    }
    let project = checkouts();
    let pattern = |words| ["one", "one", "two"].map(|checkout| hits(&project, checkout, words));
    assert_eq!(pattern("glslc -g -mfmt=c -I$ROOT/lib $ROOT/src/a.frag -o a.inc"), [false, true, false]);
    assert_eq!(pattern("glslc -g -I../lib ../src/a.frag -o a.spv"), [false, true, true]);
    // A depfile may spell a path with such a character in a way of its own.
    fs::rename(project.path("two"), project.path("t#o")).unwrap();
    let words = "glslc -MD -I$ROOT/lib $ROOT/src/a.frag -o a.spv";
    assert_eq!(["one", "t#o", "t#o"].map(|checkout| hits(&project, checkout, words)), [false, false, true]);
}

#[test]
fn failures_and_commands_that_are_not_understood_run_each_time() {
    if !has_tool("glslc") {
        return;
    }
    let project = checkouts();
    for words in ["glslc ../src/a.frag", "glslc --version", "glslc @options", "cat ../lib/tint.h"] {
        assert_eq!([hits(&project, "one", words), hits(&project, "one", words)], [false; 2], "{words}");
    }
    let counts = serde_json::json!({
        "glslc's option --version is not understood": 2,
        "the arguments are in a response file": 2,
        "cat is not a compiler that is understood": 2,
    });
    assert_eq!(project.json("inspect")["uncached"], counts);
    assert_eq!(command(&project, "one", "shadercache exec -- absent").output().unwrap().status.code(), Some(127));
    assert!(!hits(&project, "one", "glslc -I../lib ../src/a.frag -o absent/a.spv"));
}

#[test]
fn a_miss_is_explained_and_a_hit_from_a_pack_starts_no_compiler() {
    if !(has_tool("glslc") && has_tool("strace")) {
        return;
    }
    let (project, words) = (checkouts(), "glslc -w -I../lib ../src/a.frag -o a.spv");
    assert!(explain(&project, words).contains("a.frag: missed: it has not been compiled here before"));
    project.write("one/lib/tint.h", "#define TINT 0.5\n");
    assert!(explain(&project, words).contains("lib/tint.h changed"));
    assert!(explain(&project, &format!("{words} -O")).contains("the command changed"));
    assert_eq!(explain(&project, words), "");

    project.json("export all.pack");
    let listed = project.json("list all.pack");
    assert!(listed["entries"].as_array().unwrap().iter().any(|entry| entry["name"] == "../src/a.frag"), "{listed}");
    let mut traced = command(&project, "two", &format!("strace -f -e execve shadercache exec -- {words}"));
    traced.env("SHADERCACHE_DIR", project.path("other store")).env("SHADERCACHE_PACKS", project.path("all.pack"));
    assert_eq!(String::from_utf8(traced.output().unwrap().stderr).unwrap().matches("execve(").count(), 1);
    assert!(project.path("two/build/a.spv").exists());
}

/// Builds the stand-in for dxc, with its library, in `sdk`.
fn install_dxc(project: &Project, sdk: &str, version: u32) {
    project.write(format!("{sdk}/lib/version.c"), format!("int version(void) {{ return {version}; }}"));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compile/dxc.c");
    let script = "mkdir -p bin && cc -shared -fPIC lib/version.c -o lib/libdxcompiler.so && \
        cc \"$0\" -Llib -ldxcompiler '-Wl,-rpath,$ORIGIN/../lib' -o bin/dxc";
    assert!(
        Command::new("sh").args(["-c", script]).arg(source).current_dir(project.path(sdk)).status().unwrap().success()
    );
}

#[test]
fn the_compilers_own_library_is_in_the_key_and_its_place_is_not() {
    let project = checkouts();
    let words =
        |sdk| format!("$ROOT/../{sdk}/bin/dxc /T ps_6_0 -E main -spirv -fvk-b-shift 0 0 /Fo a.spv $ROOT/src/a.hlsl");
    ["sdk", "copy"].into_iter().for_each(|sdk| install_dxc(&project, sdk, 1));
    assert_eq!([hits(&project, "one", &words("sdk")), hits(&project, "two", &words("copy"))], [false, true]);
    install_dxc(&project, "sdk", 2);
    assert!(!hits(&project, "one", &words("sdk")));
}

#[test]
fn what_cannot_be_repeated_is_not_stored() {
    let project = checkouts();
    install_dxc(&project, "sdk", 1);
    let words = |entry| format!("../../sdk/bin/dxc -T ps_6_0 -E {entry} -Fo a.dxil ../src/a.hlsl");
    assert!(explain(&project, &words("spawns")).contains("not cached: dxc starts another program"));
    assert!(explain(&project, &words("renames")).contains("not cached: dxc moves, removes or links files"));
    let exec = |entry| command(&project, "one", &format!("shadercache exec --explain -- {}", words(entry)));
    assert_eq!(exec("crashes").output().unwrap().status.signal(), Some(libc::SIGTERM));

    project.write("one/build/include/common.hlsli", "before");
    let racing = exec("races").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !project.path("one/build/started.spv").exists() {
        std::thread::yield_now();
    }
    project.write("one/build/include/common.hlsli", "after");
    assert!(
        String::from_utf8(racing.wait_with_output().unwrap().stderr)
            .unwrap()
            .contains("changed while the compiler ran")
    );

    project.write("sdk/bin/glslc", "#!/bin/sh\n");
    fs::set_permissions(project.path("sdk/bin/glslc"), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(explain(&project, "../../sdk/bin/glslc ../src/a.frag").contains("is a script"));
    assert_eq!(project.json("inspect")["entries"], 0);
}

#[test]
fn a_header_with_a_long_path_is_in_the_key() {
    if !has_tool("glslc") {
        return;
    }
    let (project, folder) = (checkouts(), ["long"; 100].join("/"));
    let words = format!("glslc -I../{folder} ../src/a.frag -o a.spv");
    for tint in ["0.5", "0.75"] {
        project.write(format!("one/{folder}/tint.h"), format!("#define TINT {tint}\n"));
        assert_eq!([(); 2].map(|()| hits(&project, "one", &words)), [false, true]);
    }
}
