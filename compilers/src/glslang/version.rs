//! Which versions of GLSL have a SPIR-V form.

use shadercache_metadata::Stage;

use super::Target;
use crate::source::Version;

/// Refuses a unit whose `#version` has no SPIR-V form. glslang would first spend a long time on built-in tables
/// that it cannot parse, and print them.
pub(super) fn check(target: Target, text: &str) -> Result<(), String> {
    let version = Version::of(text).ok_or("SPIR-V needs a #version as the first directive")?;
    let (least, needed) = match target {
        _ if version.compatibility => (u16::MAX, "the core profile"),
        _ if version.is_es() => (310, "#version 310 es or later"),
        Target::OpenGl => (330, "#version 330 or later"),
        _ => (140, "#version 140 or later"),
    };
    if version.number < least { Err(format!("SPIR-V needs {needed}")) } else { Ok(()) }
}

/// A program's version is its highest. So in a program of 3.30 or later, this makes 3.30 of the units in core GLSL
/// 1.40 and 1.50, which mean the same there unless they ask for their version.
pub(super) fn raise(units: &mut [(Stage, String)]) {
    if !units.iter().any(|(_, text)| Version::of(text).is_some_and(|version| version.number >= 330)) {
        return;
    }
    for (_, text) in units {
        let old = matches!(Version::of(text), Some(Version { number: 140 | 150, compatibility: false }));
        if old && !text.contains("__VERSION__") {
            // From 3.30 on, `#line` numbers the next line and not its own.
            let (_, rest) = text.split_at("#version 150".len());
            *text = format!("#version 330{}", rest.replace("\n#line ", "\n#line 1 + "));
        }
    }
}
