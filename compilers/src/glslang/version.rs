//! Which versions of GLSL have a SPIR-V form.

use shadercache_metadata::Stage;

use super::Target;

/// The number and the profile of an expanded unit.
fn version(text: &str) -> Option<(u32, &str)> {
    let mut words = text.lines().next()?.strip_prefix("#version ")?.split(|c: char| !c.is_ascii_alphanumeric());
    Some((words.next()?.parse().ok()?, words.find(|word| !word.is_empty()).unwrap_or("")))
}

/// Refuses a unit whose `#version` has no SPIR-V form. glslang would first spend a long time on built-in tables
/// that it cannot parse, and print them.
pub(super) fn check(target: Target, text: &str) -> Result<(), String> {
    let (number, profile) = version(text).ok_or("SPIR-V needs a #version as the first directive")?;
    let (least, needed) = match (number, profile, target) {
        (_, "compatibility", _) => (u32::MAX, "the core profile"),
        (100, ..) | (_, "es", _) => (310, "#version 310 es or later"),
        (.., Target::OpenGl) => (330, "#version 330 or later"),
        _ => (140, "#version 140 or later"),
    };
    if number < least { Err(format!("SPIR-V needs {needed}")) } else { Ok(()) }
}

/// A program's version is its highest. So in a program of 3.30 or later, this makes 3.30 of the units in core GLSL
/// 1.40 and 1.50, which mean the same there unless they ask for their version.
pub(super) fn raise(units: &mut [(Stage, String)]) {
    if !units.iter().any(|(_, text)| version(text).is_some_and(|(number, _)| number >= 330)) {
        return;
    }
    for (_, text) in units {
        let old = matches!(version(text), Some((140 | 150, profile)) if profile != "compatibility");
        if old && !text.contains("__VERSION__") {
            // From 3.30 on, `#line` numbers the next line and not its own.
            let (_, rest) = text.split_at("#version 150".len());
            *text = format!("#version 330{}", rest.replace("\n#line ", "\n#line 1 + "));
        }
    }
}
