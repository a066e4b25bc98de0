//! Makes one text of a unit, its defines and its includes.
//!
//! Conditions are left to the compiler, because only it knows its own macros. So an include that
//! cannot be pasted becomes an `#error`, which counts only where the compiler reaches it.

use std::collections::HashMap;

use shadercache_core::programs::CompileError;
use shadercache_metadata::Stage;

use super::directives::{Directive, directives, skip_blank};
use super::input::{Included, Input};
use super::text::lines;
use super::version::Version;

/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 64;

/// The largest text that one unit may expand to.
pub const MAX_EXPANDED_BYTES: usize = 64 << 20;

/// Extensions that only ask for `#include`, and that a driver may lack.
const INCLUDE_EXTENSIONS: [&str; 2] = ["GL_GOOGLE_include_directive", "GL_ARB_shading_language_include"];

/// How `#line` names a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Markers {
    /// By its position in the input, from 1. Every compiler takes these.
    Numbers,
    /// By its name, for debug information.
    Names,
}

impl Input {
    /// One text for each unit, with its defines and includes in place and `#line` markers that
    /// [`Input::locate`] maps back to files.
    pub fn expand(&self) -> Result<Vec<(Stage, String)>, CompileError> {
        self.expand_with(Markers::Numbers)
    }

    /// As [`Input::expand`], but the markers hold the files' [names](Input::names), for glslang's
    /// debug information.
    pub fn expand_named(&self) -> Result<Vec<(Stage, String)>, CompileError> {
        self.expand_with(Markers::Names)
    }

    /// What follows `#version` in each unit. This expands nothing.
    pub fn versions(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.stages.len()).map(|unit| Some(self.version(unit)?.0))
    }

    /// A unit's version, and the file that starts with it: the unit, or the include that the unit starts with.
    fn version(&self, mut file: usize) -> Option<(&str, Option<usize>)> {
        if let Some(implied) = &self.files[file].text.version {
            return Some((implied, None));
        }
        for _ in 0..MAX_INCLUDE_DEPTH {
            let first = directives(&self.files[file].text.body).next()?;
            if first.name == "version" {
                return Some((first.rest, Some(file)));
            }
            first.include()?;
            file = *self.files[file].includes.first()?.file.as_ref().ok()?;
        }
        None
    }

    fn expand_with(&self, markers: Markers) -> Result<Vec<(Stage, String)>, CompileError> {
        let files: Vec<_> = self.files.iter().map(|f| scan(&f.text.body)).collect();
        let guarded = guarded(self, &files);
        let units = self.stages.iter().enumerate().map(|(unit, &stage)| {
            let expansion = Expansion {
                input: self,
                files: &files,
                guarded: &guarded,
                markers,
                hoisted: None,
                line_bias: 0,
                open: Vec::new(),
                pasted: Vec::new(),
                branches: Vec::new(),
                text: String::new(),
            };
            Ok((stage, expansion.unit(unit)?))
        });
        units.collect()
    }
}

struct Scanned<'a> {
    directives: Vec<Directive<'a>>,
    /// Has `#pragma once`, which no GLSL compiler knows.
    once: bool,
}

fn scan(text: &str) -> Scanned<'_> {
    let directives: Vec<_> = directives(text).collect();
    let once = directives.iter().any(is_once);
    Scanned { directives, once }
}

fn is_once(directive: &Directive) -> bool {
    directive.name == "pragma" && directive.word() == "once"
}

/// For each file, whether all of it lies in an include guard that nothing else sets or clears.
fn guarded(input: &Input, files: &[Scanned]) -> Vec<bool> {
    let mut changes: HashMap<&str, usize> = input.defines.keys().map(|n| (&**n, 1)).collect();
    for directive in files.iter().flat_map(|file| &file.directives) {
        if matches!(directive.name, "define" | "undef") {
            *changes.entry(directive.word()).or_default() += 1;
        }
    }
    let guards = files.iter().zip(&input.files);
    guards
        .map(|(scanned, file)| guard(&file.text.body, &scanned.directives))
        .map(|guard| guard.is_some_and(|name| changes[name] == 1))
        .collect()
}

fn guard<'a>(text: &str, directives: &[Directive<'a>]) -> Option<&'a str> {
    let [open, define, inner @ .., close] = directives else {
        return None;
    };
    let mut depth = 0u32;
    for directive in inner {
        match directive.name {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "endif" => depth = depth.checked_sub(1)?,
            "else" | "elif" if depth == 0 => return None,
            _ => {}
        }
    }
    let whole = (open.name, define.name, close.name) == ("ifndef", "define", "endif")
        && open.word() == define.word()
        && skip_blank(&text[..open.span.start]).is_empty()
        && skip_blank(&text[close.span.end..]).is_empty();
    whole.then(|| open.word())
}

struct Expansion<'a> {
    input: &'a Input,
    files: &'a [Scanned<'a>],
    guarded: &'a [bool],
    markers: Markers,
    /// The file whose first directive, `#version`, went to the top.
    hoisted: Option<usize>,
    /// Before GLSL 3.30, `#line` numbers its own line and not the next.
    line_bias: u32,
    /// The files being pasted, outermost first.
    open: Vec<usize>,
    /// The guarded files that the compiler has surely seen here. Pasting them again would make
    /// the text grow exponentially.
    pasted: Vec<usize>,
    /// The length of `pasted` where each open condition began.
    branches: Vec<usize>,
    text: String,
}

impl Expansion<'_> {
    fn unit(mut self, unit: usize) -> Result<String, CompileError> {
        let (version, hoisted) = self.input.version(unit).unzip();
        self.hoisted = hoisted.flatten();
        if let Some(version) = version {
            self.text += &format!("#version {}\n", version.trim_end());
        }
        self.line_bias =
            version.and_then(Version::parse).unwrap_or(Version::oldest(false)).is_desktop_before(330).into();
        if self.markers == Markers::Names {
            self.text += "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";
        }
        for (name, value) in self.input.defines.iter() {
            self.text += &format!("#define {name} {value}\n");
        }
        self.paste(unit)?;
        Ok(self.text)
    }

    fn paste(&mut self, index: usize) -> Result<(), CompileError> {
        let (file, scanned) = (&self.input.files[index], &self.files[index]);
        let body = &file.text.body;
        if scanned.once {
            let guard = format!("SHADERCACHE_ONCE_{index}");
            self.text += &format!("#ifndef {guard}\n#define {guard}\n");
        }
        if scanned.once || self.guarded[index] {
            self.pasted.push(index);
        }
        self.open.push(index);
        let mut includes = file.includes.iter();
        let (mut at, mut line) = (0, file.text.first_line);
        // Whether a marker that the compiler may skip stands since the top of the file.
        let mut shifted = false;
        self.mark(index, line);
        for (position, directive) in scanned.directives.iter().enumerate() {
            let before = &body[at..directive.span.start];
            let own = &body[directive.span.clone()];
            self.text += before;
            at = directive.span.end;
            let own_line = line + lines(before);
            line = own_line + lines(own);
            if let Some(included) = directive.include().and_then(|_| includes.next()) {
                self.include(index, own_line, included)?;
                self.mark(index, line);
                shifted = true;
            } else if self.is_spent(index, position, directive) {
                self.text.extend(own.matches('\n'));
            } else {
                self.text += own;
                let guard = self.guarded[index] && (position == 0 || position + 1 == scanned.directives.len());
                if !guard && self.track_condition(directive.name) && shifted {
                    self.mark(index, line);
                }
            }
        }
        self.text += &body[at..];
        if scanned.once {
            self.text += "#endif\n";
        }
        self.open.pop();
        Ok(())
    }

    /// Whether a directive has done its job, and must not reach the compiler.
    fn is_spent(&self, file: usize, position: usize, directive: &Directive) -> bool {
        is_once(directive)
            || (position == 0 && self.hoisted == Some(file))
            || (directive.name == "extension" && INCLUDE_EXTENSIONS.contains(&directive.word()))
    }

    /// Follows the nesting of conditions, and tells whether a branch ended.
    fn track_condition(&mut self, name: &str) -> bool {
        let start = match name {
            "if" | "ifdef" | "ifndef" => {
                self.branches.push(self.pasted.len());
                None
            }
            "elif" | "else" => self.branches.last().copied(),
            "endif" => self.branches.pop(),
            _ => None,
        };
        start.inspect(|&start| self.pasted.truncate(start)).is_some()
    }

    fn include(&mut self, from: usize, line: u32, included: &Included) -> Result<(), CompileError> {
        if self.text.len() > MAX_EXPANDED_BYTES {
            return Err(CompileError::new(format!(
                "ERROR: {}:{line}: the includes expand past the limit of {} MiB",
                from + 1,
                MAX_EXPANDED_BYTES >> 20
            )));
        }
        let problem = match included.file {
            Err(ref reason) => reason.clone(),
            Ok(file) if self.pasted.contains(&file) => return Ok(()),
            // One re-entry is pasted, which is enough for a guard of any other form to stop it.
            Ok(file) if self.open.iter().filter(|&&open| open == file).count() > 1 => {
                "the includes form a cycle; add an include guard".into()
            }
            Ok(_) if self.open.len() > MAX_INCLUDE_DEPTH => {
                format!("the includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
            }
            Ok(file) => return self.paste(file),
        };
        self.mark(from, line);
        let message = format!("cannot include {}: {problem}", included.name);
        self.text += &format!("#error {}\n", quoted(&message));
        Ok(())
    }

    fn mark(&mut self, file: usize, line: u32) {
        let source = match self.markers {
            Markers::Numbers => (file + 1).to_string(),
            Markers::Names => quoted(&self.input.files[file].name),
        };
        self.text += &format!("#line {} {source}\n", line - self.line_bias);
    }
}

/// A string literal. GLSL has no way to escape a character in one.
fn quoted(text: &str) -> String {
    let text = text.replace('\\', "/").replace(['"', '\n', '\r'], "_");
    format!("\"{text}\"")
}
