//! Whether a program links.

use std::borrow::Cow;

use shadercache_compilers::glslang::{Glslang, Target};
use shadercache_compilers::source::Input;
use shadercache_core::programs::Compiler;
use shadercache_metadata::Stage;

use super::resources::compare;
use crate::live::Driver;
use crate::message::blaming;
use crate::tally::{Kind, Tally};

/// A piece of a log, and the reason that it shows.
type Reasons = &'static [(&'static str, &'static str)];

/// What SPIR-V cannot express, by glslang's log.
const NO_SPIRV: Reasons = &[
    ("GL_ARB_bindless_texture", "no SPIR-V form: bindless textures"),
    ("GL_ARB_shader_subroutine", "no SPIR-V form: subroutines"),
    ("GL_ARB_compute_variable_group_size", "no SPIR-V form: variable group sizes"),
    ("'packed'", "no SPIR-V form: `packed` and `shared` blocks"),
    ("'shared' : not allowed", "no SPIR-V form: `packed` and `shared` blocks"),
    ("needs the core profile", "no SPIR-V form: the compatibility profile"),
    ("GL_ARB_compatibility", "no SPIR-V form: the compatibility profile"),
    ("SPIR-V needs #version", "no SPIR-V form: old GLSL"),
    ("SPIR-V needs a #version", "no SPIR-V form: old GLSL"),
];

/// Why glslang refuses a program that the driver links, by glslang's log.
const REFUSALS: Reasons = &[
    ("array size must be a constant", "glslang does not fold a built-in function in a constant expression"),
    ("array must be declared with a size", "glslang needs a size that GLSL lets the link supply"),
    ("array must be sized by a redeclaration", "glslang needs a size that GLSL lets the link supply"),
    ("Not all array sizes match", "glslang needs a size that GLSL lets the link supply"),
    (
        "gl_FragCoord redeclarations must match",
        "glslang wants `gl_FragCoord` redeclared even in units that do not use it",
    ),
    ("overlapping use of location", "glslang lets nothing share the last location of a `dvec3`"),
    ("extension not supported", "glslang does not know an extension"),
    ("Too few args in Macro", "glslang refuses an empty macro argument"),
];

/// Why glslang links a program that the driver refuses, by the driver's log. None is a link rule of ours.
const OVERSIGHTS: Reasons = &[
    (
        "missing output builtin block gl_PerVertex",
        "glslang does not ask a separable program to redeclare `gl_PerVertex`",
    ),
    ("lacks sample qualifier", "the driver wants `sample` to match between stages, which GLSL 4.30 dropped"),
    ("insufficient contiguous locations", "the driver runs out of attribute locations"),
    ("only last member of a shader storage block", "glslang's type checks let an invalid declaration through"),
];

fn reason(known: Reasons, log: &str) -> Option<&'static str> {
    known.iter().find(|(piece, _)| log.contains(piece)).map(|(_, reason)| *reason)
}

/// `must_fail` is what the test file expects of the link.
pub fn check(driver: &Driver, input: &Input, must_fail: bool, tally: &mut Tally) {
    let (input, texts) = raised(input);
    let theirs = driver.link(&input);
    let ours = blaming("glslang", || Glslang::new(Target::OpenGl, false).compile(&input));
    match (theirs, ours) {
        (Ok(_), Ok(_)) if must_fail => tally.differs(None, || "it must fail, but both link it".into()),
        (Ok((live, _)), Ok((program, ()))) => compare(&live, &program, &texts, tally),
        (Err(error), Ok(_)) => {
            // Only the compiler's errors have a position. An offset's alignment is a link rule here.
            let is_compile_error = error.log.contains("): error: ") && !error.log.contains("xfb_");
            let lax = is_compile_error.then_some("glslang's type checks let an invalid declaration through");
            tally.differs(reason(OVERSIGHTS, &error.log).or(lax), || format!("only we link it: {}", error.log));
        }
        (theirs, Err(error)) => match (reason(NO_SPIRV, &error.log), theirs) {
            (Some(reason), _) => tally.add(Kind::NotCompared, reason, 1, || error.log),
            (None, Ok(_)) => {
                tally.differs(reason(REFUSALS, &error.log), || format!("only the driver links it: {}", error.log))
            }
            (None, Err(_)) if must_fail => tally.agreed("links that the test expects to fail, and that do"),
            (None, Err(_)) => tally.agreed("other programs that both refuse"),
        },
    }
}

/// SPIR-V needs a recent core GLSL, and most tests ask for an old one and name their extensions. So
/// both sides get each desktop shader as 4.50. Also returns the texts.
fn raised(input: &Input) -> (Input, Vec<(Stage, String)>) {
    let whole = |(version, body): (String, Cow<str>)| version + &body;
    let stages = input.stages().iter().enumerate();
    let mut texts: Vec<_> = stages.map(|(unit, &stage)| (stage, whole(input.split_version(unit)))).collect();
    for (_, text) in &mut texts {
        let Some((version, body)) = text.strip_prefix("#version ").and_then(|rest| rest.split_once('\n')) else {
            continue;
        };
        if !version
            .trim_end()
            .trim_end_matches(" core")
            .parse()
            .is_ok_and(|number: u32| (110..=450).contains(&number) && !(300..=320).contains(&number))
        {
            continue;
        }
        // glslang knows this one only as part of 4.30.
        let body = body.lines().filter(|line| !line.starts_with("#extension GL_ARB_arrays_of_arrays"));
        let (extensions, rest): (Vec<_>, Vec<_>) = body.partition(|line| line.starts_with("#extension"));
        let colour = if text.contains("gl_FragColor") { "layout(location = 0) out vec4 frag_colour;" } else { "" };
        *text = ["#version 450", &extensions.join("\n"), colour, &rest.join("\n"), ""]
            .join("\n")
            .replace("gl_FragColor", "frag_colour");
    }
    let units: Vec<_> = texts.iter().map(|(stage, text)| (*stage, text.as_str())).collect();
    let mut raised = Input::from_texts(&units);
    raised.state = input.state.clone();
    (raised, texts)
}
