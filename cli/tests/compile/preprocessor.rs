//! Includes, held against glslc.

#[cfg(target_os = "linux")]
use {crate::project::has_tool, fastrand::Rng, std::os::unix::fs::symlink};

use crate::project::{Project, fragment};

#[cfg(target_os = "linux")]
const FOLDERS: [&str; 4] = ["src", "src/near", "first", "second"];
#[cfg(target_os = "linux")]
const HEADERS: usize = 6;

/// A file of terms. Each has a number of its own, so their sum shows which were reached, how often, and on what line.
/// A header includes only later ones.
#[cfg(target_os = "linux")]
fn generate(random: &mut Rng, first_header: usize, strings: bool) -> String {
    let mut text = String::new();
    for _ in 0..random.usize(2..7) {
        let flag = format!("FLAG{}", random.u8(..3));
        let header = (first_header < HEADERS).then(|| format!("h{}.glsl", random.usize(first_header..HEADERS)));
        let include = header.map_or(String::new(), |name| match random.u8(..8) {
            0 => format!("#include <{name}>\n"),
            1 => format!("#include </{name}>\n"),
            2 => format!("#include \"near/{name}\"\n"),
            3 => format!("  # /* why */ include \"linked/{name}\" // a note\n"),
            4 => format!("#inc\\\nlude \\\n \"{name}\"\n"),
            _ => format!("#include \"{name}\"\n"),
        });
        let number = random.u32(1..1000);
        text += &match random.u8(..12) {
            0 => format!("#define {flag}\n"),
            1 => format!("#undef {flag}\n"),
            2 => format!("#ifdef {flag}\n{include}#else\n+ {number}\n#endif\n"),
            3 => format!("#if !defined({flag})\n#define {flag}\n{include}#endif\n"),
            4 => format!("#line {}\n", random.u32(1..900)),
            5 => "#if 0\n#pragma once\n#include \"absent.glsl\"\n#endif\n".into(),
            6 => "// continued \\\n#include \"absent.glsl\"\n/*\n#include \"absent.glsl\"\n*/\n".into(),
            7 if strings => format!("#ifdef NEVER\nprint(\"/*\");\n#endif\n{include}"),
            _ => include,
        };
        text += &format!("+ {number} * __LINE__ % 1009\n");
    }
    text
}

/// OpenGL's own GLSL has no `strings`.
#[cfg(target_os = "linux")]
fn tree(seed: u64, strings: bool) -> Project {
    let (project, random) = (Project::new(), &mut Rng::with_seed(seed));
    for header in 0..HEADERS {
        // The last folders have every header, and the others shadow some.
        for folder in FOLDERS.into_iter().chain(["second/near", "elsewhere"]) {
            if !FOLDERS[..3].contains(&folder) || random.bool() {
                project.write(format!("{folder}/h{header}.glsl"), generate(random, header + 1, strings));
            }
        }
    }
    symlink("../elsewhere", project.path("second/linked")).unwrap();
    for shader in 0..4 {
        let main = format!(
            "const int SUM = 0\n{};\nlayout(binding = 0) uniform B {{ vec4 sized[SUM % 997 + 1]; }};",
            generate(random, 0, strings)
        );
        project.write(format!("src/{shader}.frag"), fragment(&main, "sized[int(gl_FragCoord.x)] * SUM"));
    }
    project
}

/// The value of each `OpConstant`.
#[cfg(target_os = "linux")]
fn constants(spirv: &[u8]) -> Vec<u32> {
    let words: Vec<_> = spirv.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let starts =
        std::iter::successors(Some(5), |&at| Some(at + (words[at] >> 16) as usize).filter(|&at| at < words.len()));
    starts.filter(|&at| words[at] & 0xffff == 43).map(|at| words[at + 3]).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn generated_trees_compile_as_with_glslc() {
    if !has_tool("glslc") {
        return;
    }
    for seed in 0..8 {
        let project = tree(seed, true);
        project.compile("vulkan1.0 src -I first -I second -o out").expect(0, 4, 0);
        let mut glslc = project.command("glslc");
        let output =
            glslc.args("-c -Ifirst -Isecond src/0.frag src/1.frag src/2.frag src/3.frag".split(' ')).output().unwrap();
        assert!(output.status.success(), "seed {seed}: {output:?}");
        for name in (0..4).map(|shader| format!("{shader}.frag.spv")) {
            let [ours, theirs] = [format!("out/{name}"), name.clone()].map(|path| constants(&project.read(path)));
            assert_eq!(ours, theirs, "seed {seed}, {name}");
        }
    }
}

/// The driver's binary cannot be read, so it is asked for the length of an array.
#[test]
#[cfg(target_os = "linux")]
fn generated_trees_mean_the_same_to_the_driver() {
    if crate::driver::with_driver().is_none() {
        return;
    }
    for seed in 0..4 {
        let project = tree(seed, false);
        for (target, folder) in [("opengl", "out/spirv"), ("driver", "out/driver")] {
            project.compile(&format!("{target} src --separable -I first -I second -o {folder}")).expect(0, 4, 0);
        }
        for shader in 0..4 {
            let length =
                |folder| project.metadata(&format!("{folder}/{shader}"))["uniforms"][0]["array_elements"].as_u64();
            assert_eq!(length("driver").unwrap(), length("spirv").unwrap(), "seed {seed}, {shader}.frag");
        }
    }
}

/// Each target that can be tested here.
pub fn targets() -> impl Iterator<Item = &'static str> {
    #[cfg(target_os = "linux")]
    return ["opengl"].into_iter().chain(crate::driver::with_driver().map(|_| "driver"));
    #[cfg(windows)]
    return ["opengl"].into_iter();
}

#[test]
#[cfg(target_os = "linux")]
fn pragma_once_counts_where_it_is_reached_and_through_links() {
    let project = Project::new();
    let includes = "#include \"lib/once.glsl\"\n#include \"link.glsl\"\n#include \"late.glsl\"\n#define STOP\n\
        #include \"late.glsl\"\n#include \"late.glsl\"";
    project
        .write("a.frag", fragment(&format!("uniform float sized[0\n{includes}\n];"), "sized[int(gl_FragCoord.x)]"))
        .write("lib/once.glsl", "#include \"../empty.glsl\"\n#line 7\n#pragma once\n+ 1")
        .write("empty.glsl", "")
        .write("late.glsl", "#ifdef STOP\n#pragma once // at last\n#endif\n+ 10");
    symlink("lib/once.glsl", project.path("link.glsl")).unwrap();
    for target in targets() {
        assert_eq!(project.compile(&format!("{target} a.frag --separable -o out")).expect(0, 1, 0).stderr, "");
        assert_eq!(project.metadata("a")["uniforms"][0]["array_elements"], 21, "{target}");
    }
}

#[test]
fn every_target_takes_the_include_extensions_and_reports_a_missing_file() {
    let project = Project::new();
    let lines = "#extension GL_ARB_shading_language_include : require\n#extension GL_GOOGLE_include_directive : require\n\
        #line 4 \"a.frag\"\n#include \"/lib/tint.glsl\"";
    project.write("pack/world/a.frag", fragment(lines, "TINT")).write("pack/lib/tint.glsl", "#define TINT 0.5");
    for target in targets() {
        project.compile(&format!("{target} pack/world --separable -I pack")).expect(0, 1, 0);
        project
            .compile(&format!("{target} pack/world --separable"))
            .expect(0, 0, 1)
            .says("cannot include /lib/tint.glsl: no such");
    }
}

#[test]
fn headers_with_more_macros_than_a_first_stack_takes_are_followed() {
    let project = Project::new();
    let chain: String = (0..9000).map(|n| format!("#define M{n} {n}\n")).collect();
    project.write("many.glsl", chain + "#include \"tint.glsl\"").write("tint.glsl", "#define TINT 0.5");
    project.write("a.frag", fragment("#include \"many.glsl\"", "TINT"));
    for target in targets() {
        project.compile(&format!("{target} a.frag --separable")).expect(0, 1, 0);
    }
}

#[test]
fn a_source_number_of_the_shaders_own_is_not_taken_for_a_file() {
    let project = Project::new();
    project.write("a.frag", fragment("#include \"b.glsl\"\n#line 9 2", "oops")).write("b.glsl", "");
    project.compile("vulkan1.0 a.frag").expect(0, 0, 1).says("source string 2:10: 'oops'");
}

#[test]
fn a_pragma_gives_the_stage_and_the_rest_are_counted() {
    let project = Project::new();
    project
        .write(
            "src/blur.glsl",
            "#version 450\n#pragma shader_stage(compute)\nlayout(local_size_x = 8) in;\nvoid main() {}",
        )
        .write("src/common.glsl", "// #pragma shader_stage(vertex)")
        .write("src/water.hlsl", "");
    assert_eq!(project.compile("vulkan1.0 src -o out").expect(0, 1, 0).json["skipped"], 2);
    assert_eq!(project.metadata("blur.glsl")["stages"][0]["stage"], "comp");
    let said =
        project.command("shadercache").args(["compile", "--target", "vulkan1.0", "src"]).output().unwrap().stdout;
    assert!(
        String::from_utf8(said).unwrap().contains("skipped 2 files with no stage for this target: 1 .glsl, 1 .hlsl")
    );
    project.write("a.vert", fragment("#pragma shader_stage(fragment)", "1.0"));
    project.compile("vulkan1.0 a.vert").expect(0, 0, 1).says("more than one stage");
}
