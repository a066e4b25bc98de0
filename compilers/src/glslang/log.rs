//! Reads and amends what glslang says.

use super::Target;

/// What is said of GLSL that a driver takes and that has no form in SPIR-V.
const NEEDS_DRIVER: [&str; 8] = [
    "compute shaders require",
    "SPIR-V needs",
    "not allowed when generating SPIR-V",
    "when using generating SPIR-V",
    "extension not supported",
    "SPIR-V generation",
    "subroutine",
    "bindless",
];

/// The end of glslang's warning about a `#pragma once`, which the includer obeys in its stead.
pub(super) const ONCE_WARNING: &str = "'#pragma once' : not implemented";

/// A unit's log as it is stored.
pub(super) fn of_unit(log: &str) -> String {
    let mut kept = String::new();
    for line in log.lines().filter(|line| !line.contains(ONCE_WARNING)) {
        let line = match line.split_once("'#include' : cannot include") {
            Some((place, rest)) => {
                &format!("{place}cannot include{}", rest.split(" for header name").next().unwrap_or(rest))
            }
            None => line,
        };
        // A bare number comes from the shader's own `#line`, and must not be taken for one of the input's files.
        let numbered = |(_, rest): &(&str, &str)| rest.split(':').next().is_some_and(|n| n.parse::<u32>().is_ok());
        kept += &match line.split_once(": ").filter(numbered) {
            Some((severity, rest)) => format!("{severity}: source string {rest}\n"),
            None => format!("{line}\n"),
        };
    }
    kept
}

/// glslang logs some errors without counting them, so the log decides.
pub(super) fn has_errors(log: &str) -> bool {
    log.lines().any(|line| line.starts_with("ERROR:") || line.starts_with("INTERNAL ERROR:"))
}

/// A link log without the error that glslang gives for every `patch` array, whose two sides it
/// then prints the same.
pub(super) fn without_false_mismatches(log: &str) -> String {
    let mut lines = &log.split_inclusive('\n').collect::<Vec<_>>()[..];
    let mut kept = String::new();
    while let [line, rest @ ..] = lines {
        lines = match rest {
            [output, input, after @ ..]
                if line.contains("evaluation stages: Array sizes must be compatible")
                    && output.split('"').nth(1) == input.split('"').nth(1) =>
            {
                after
            }
            _ => {
                kept += line;
                rest
            }
        };
    }
    kept
}

/// A failed compile's log without glslang's closing remarks, and with the target to try.
pub(super) fn explain_failure(target: Target, log: &str) -> String {
    let remarks = ["No code generated.", "compilation terminated"];
    let lines = log.lines().filter(|line| !remarks.iter().any(|r| line.contains(r)));
    let mut log: String = lines.flat_map(|line| [line, "\n"]).collect();
    if target == Target::OpenGl && NEEDS_DRIVER.iter().any(|sign| log.contains(sign)) {
        log += "note: old GLSL, subroutines, bindless textures and some extensions have no \
                SPIR-V form; compile them with --target driver\n";
    } else if target != Target::OpenGl && log.contains("SPIR-V version") {
        log += "note: this needs a later Vulkan target, such as --target vulkan1.2, or --target-spv 1.4\n";
    }
    log
}
