//! An input's units as glslang takes them.

use std::ffi::CString;

use super::target::Target;
use crate::source::{Input, Version};

pub(super) struct Units<'a> {
    pub input: &'a Input,
    /// What glslang reads before each unit.
    pub preamble: CString,
    versions: Vec<Option<Version>>,
}

impl<'a> Units<'a> {
    pub fn new(input: &'a Input) -> Self {
        Self {
            input,
            preamble: c_string(&(input.define_lines() + "#extension GL_GOOGLE_include_directive : enable\n")),
            versions: input.versions().map(|rest| Version::parse(rest?)).collect(),
        }
    }

    /// The unit as it is written, unless its `#version` must first be brought to the top.
    pub fn text(&self, unit: usize) -> String {
        let body = self.input.bodies().nth(unit).unwrap_or_default();
        let (version, rest) = self.input.split_version(unit);
        let first_line = self.input.first_line(unit);
        // Not even a comment may precede it in GLSL ES.
        let is_late = self.versions[unit].is_some_and(Version::is_es) && !body.starts_with('#');
        if first_line == 1 && rest.len() < body.len() && !is_late {
            return body.into();
        }
        let number =
            if self.raised_version(unit).is_some() { first_line } else { self.input.line_number(unit, first_line) };
        format!("{version}#line {number}\n{rest}")
    }

    /// Whether any file or define has this word.
    pub fn mention(&self, word: &str) -> bool {
        self.input.bodies().chain(self.preamble.to_str()).any(|text| text.contains(word))
    }

    /// Refuses a unit whose `#version` has no SPIR-V form. glslang would first spend a long time on built-in tables
    /// that it cannot parse, and print them.
    pub fn check_version(&self, target: Target, unit: usize) -> Result<(), String> {
        let version = self.versions[unit].ok_or("SPIR-V needs a #version as the first directive")?;
        let (least, needed) = match target {
            _ if version.compatibility => (u16::MAX, "the core profile"),
            _ if version.is_es() => (310, "#version 310 es or later"),
            Target::OpenGl => (330, "#version 330 or later"),
            _ => (140, "#version 140 or later"),
        };
        let number = self.raised_version(unit).unwrap_or(version.number);
        if number < least { Err(format!("SPIR-V needs {needed}")) } else { Ok(()) }
    }

    /// A program's version is its highest. So in a program of 3.30 or later, the units in core GLSL 1.40 and 1.50
    /// become 3.30. They mean the same there, unless they ask for their version or for a line that `#line` numbered.
    pub fn raised_version(&self, unit: usize) -> Option<u16> {
        let is_old = matches!(self.versions[unit], Some(Version { number: 140 | 150, compatibility: false }));
        let has_later = self.versions.iter().flatten().any(|version| version.number >= 330);
        let could_tell = || {
            let others = 0..self.versions.len();
            let own = self.input.bodies().enumerate().filter(|(file, _)| *file == unit || !others.contains(file));
            let mut texts = own.map(|(_, body)| body).chain(self.preamble.to_str());
            texts.any(|text| text.contains("__VERSION__") || text.contains("__LINE__") && text.contains("#line"))
        };
        (is_old && has_later && !could_tell()).then_some(330)
    }
}

/// What glslang calls a file. Only debug information puts the real names in the key.
pub(super) fn file_name(input: &Input, file: usize, debug_info: bool) -> CString {
    // glslang puts a name in quotes, where nothing can be escaped.
    let quotable = || input.name(file).replace('\\', "/").replace(['"', '\n', '\r'], "_");
    c_string(&if debug_info { quotable() } else { format!("@{}", file + 1) })
}

/// A NUL becomes a character that the compiler refuses, so that it cannot cut the text short.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).expect("no NUL is left")
}
