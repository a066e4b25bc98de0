//! Puts a unit's includes in place, for a driver that knows no `#include`.
//!
//! glsl-lang's preprocessor runs with the driver's macros, and decides which directives count. The driver still gets
//! the text as it was written, and expands the macros itself. Each directive that was passed over becomes an `#error`,
//! so a driver that decides a condition otherwise fails the compile, and never makes another program.

use std::borrow::Cow;
use std::cell::Cell;
use std::convert::Infallible;
use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use glsl_lang_pp::last::LocatedIterator;
use glsl_lang_pp::processor::event::{DirectiveKind, Event};
use glsl_lang_pp::processor::fs::{FileSystem, Processor};
use glsl_lang_pp::processor::nodes::ParsedLine;
use shadercache_core::programs::CompileError;
use shadercache_metadata::Stage;

use super::tokens::{self, STACK_BYTES};
use crate::driver::features::Features;
use crate::source::scan::{self, Mention};
use crate::source::{Ask, Input, Walk};

/// These only ask for what is done here, and a driver may lack them.
const EXTENSIONS: [&str; 3] =
    ["GL_GOOGLE_include_directive", "GL_ARB_shading_language_include", "GL_GOOGLE_cpp_style_line_directive"];

const DISAGREES: &str = "#error cannot include this file: the condition depends on a macro that only the driver knows";

/// One text for each unit, with `#line` markers that [`Input::locate`] maps back to files.
pub fn texts(input: &Input, features: &Features) -> Result<Vec<(Stage, String)>, CompileError> {
    let text = |unit: usize| {
        text(Walk::new(input, unit), unit, features).ok_or_else(|| {
            let line = input.first_line(unit);
            CompileError::new(format!("ERROR: {}:{line}: the macros nest too deeply to follow the includes", unit + 1))
        })
    };
    input.stages().iter().enumerate().map(|(unit, &stage)| Ok((stage, text(unit)?))).collect()
}

/// Adds each include that the preprocessor reaches to `input`.
pub fn request_includes(input: &mut Input, features: &Features, ask: Ask) {
    for unit in 0..input.stages().len() {
        // A pass gives up where the headers hold more macros than its stack was made for. The next has a larger one.
        let mut room = 0;
        while room < macro_room(input) {
            room = macro_room(input);
            text(Walk::growing(input, ask, unit), unit, features);
        }
    }
}

/// How many macros the preprocessor's stack must have room for.
fn macro_room(input: &Input) -> usize {
    input.bodies().map(tokens::count_macros).sum::<usize>().max(tokens::MAX_MACROS).next_power_of_two()
}

fn text(walk: Walk, unit: usize, features: &Features) -> Option<String> {
    let input = walk.input();
    let (version, body) = input.split_version(unit);
    let number = input.line_number(unit, input.first_line(unit));
    let text = format!("{version}{}#line {number} {}\n{body}", input.define_lines(), unit + 1);
    if !scan::may_include(&body) && !EXTENSIONS.iter().any(|name| body.contains(name)) {
        return Some(text);
    }
    // The preprocessor recurses, and a panic in it must not reach an engine.
    let room = macro_room(input);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES.saturating_mul(room / tokens::MAX_MACROS));
    std::thread::scope(|scope| {
        thread.spawn_scoped(scope, || resolve(walk, unit, &text, features, room)).ok()?.join().ok()?
    })
}

/// A file that the preprocessor is reading.
struct Open {
    text: String,
    /// What each `#include "N/"` of the text stands for: a name, and whether it was in quotes.
    requests: Vec<(String, bool)>,
    file: usize,
    /// The preprocessor's number for this reading of it.
    id: u32,
    /// How much of the text has been passed on.
    copied: usize,
    /// The numbers that `#line` would need for the line at `copied`.
    line: u32,
    source: u32,
}

impl Open {
    /// The preprocessor reads a path only once. So each include is given a folder of its own, which makes every visit
    /// to a file another path.
    fn new(text: &str, file: usize, line: u32) -> Option<Self> {
        let joined = scan::join_continued_lines(text);
        let (mut text, mut requests, mut copied) = (String::new(), Vec::new(), 0);
        for Mention { span, name, local } in scan::mentions(&joined).filter(|mention| !mention.name.contains("*/")) {
            if let Some(before) = joined.get(copied..span.start) {
                write!(text, "{before}\"{}/f\"", requests.len()).ok()?;
                requests.push((name.into(), local));
                copied = span.end;
            }
        }
        text += &joined[copied..];
        // A compiler ignores a pragma that it does not know.
        let names =
            scan::after_directive(&text, "extension").filter(|rest| EXTENSIONS.iter().any(|e| rest.starts_with(e)));
        let words: Vec<_> = names.filter_map(|rest| text[..text.len() - rest.len()].rfind("extension")).collect();
        words.into_iter().for_each(|at| text.replace_range(at..at + "extension".len(), "pragma   "));
        let source = file as u32 + 1;
        (!tokens::nests_deeply(&text)).then_some(Self { text, requests, file, id: 0, copied: 0, line, source })
    }

    /// Passes the text on up to a directive, and steps over that. Returns the directive's line breaks.
    fn skip(&mut self, directive: Range<usize>, out: &mut String) -> String {
        *out += &self.text[self.copied..directive.start];
        self.line = self.line.wrapping_add(self.text[self.copied..directive.end].matches('\n').count() as u32);
        self.copied = directive.end;
        self.text[directive].matches('\n').collect()
    }

    fn marker(&self) -> String {
        format!("#line {} {}\n", self.line, self.source)
    }
}

/// Gives the preprocessor the text that was chosen for its next include.
struct Next<'a>(&'a Cell<String>);

impl FileSystem for Next<'_> {
    type Error = Infallible;

    fn canonicalize(&self, path: &Path) -> Result<PathBuf, Infallible> {
        Ok(path.into())
    }

    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn read(&self, _: &Path) -> Result<Cow<'_, str>, Infallible> {
        Ok(self.0.take().into())
    }
}

fn resolve(mut walk: Walk, unit: usize, text: &str, features: &Features, macro_room: usize) -> Option<String> {
    let (mut out, next) = (String::new(), Cell::default());
    let (mut macros, mut files_counted) = (0, 0);
    let (mut open, mut entering) = (Vec::<Open>::new(), Some(Open::new(text, unit, 0)?));
    let mut processor = Processor::new_with_fs(Next(&next));
    let mut events =
        processor.parse_source(&entering.as_ref()?.text, Path::new("/")).process(tokens::state(text, features));
    let close = |open: &mut Vec<Open>, walk: &mut Walk, out: &mut String| {
        let done = open.pop()?;
        *out += &done.text[done.copied..];
        out.extend(open.last().map(Open::marker));
        walk.leave();
        Some(())
    };
    while let Some(Ok(event)) = events.next() {
        let (directive, masked) = match event {
            Event::EnterFile { file_id, .. } => {
                open.extend(entering.take().map(|file| Open { id: file_id.number(), ..file }));
                continue;
            }
            Event::Directive { directive, masked } => (directive, masked),
            // The driver reports what is wrong with the rest.
            _ => continue,
        };
        let span = directive.text_range();
        while open.last()?.id != span.source_id().number() {
            close(&mut open, &mut walk, &mut out)?;
        }
        let (current, span): (_, Range<usize>) = (open.last_mut()?, span.range().into());
        let written = directive.to_string();
        match directive.kind() {
            DirectiveKind::Include(_) if masked => {
                let breaks = current.skip(span, &mut out);
                out += &(DISAGREES.to_owned() + &breaks);
            }
            DirectiveKind::Include(_) => {
                let breaks = current.skip(span, &mut out);
                let number =
                    written.rsplit_once("/f\"").and_then(|(before, _)| before.rsplit('"').next()?.parse().ok());
                let request = number.and_then(|number: usize| current.requests.get(number));
                let Some(&(ref name, local)) = request else {
                    write!(out, "#error cannot include this file: write its name as plain text{breaks}").ok()?;
                    continue;
                };
                match walk.enter(name, local) {
                    Ok(Some((file, text))) => {
                        let input = walk.input();
                        macros += input.bodies_from(files_counted).map(tokens::count_macros).sum::<usize>();
                        files_counted = input.names().len();
                        if macros > macro_room {
                            return None;
                        }
                        let header = entering.insert(Open::new(&text.body, file, input.line_number(unit, 1))?);
                        out += &header.marker();
                        next.set(header.text.clone());
                    }
                    Ok(None) => {
                        let file = walk.resolve(name, local).ok().map(|file| walk.input().original(file))?;
                        write!(out, "#ifndef SHADERCACHE_ONCE_{file}\n{DISAGREES}\n#endif\n{}", current.marker())
                            .ok()?;
                    }
                    Err(reason) => write!(out, "#error {}{breaks}", reason.replace("/*", "/ *")).ok()?,
                }
            }
            DirectiveKind::Pragma(pragma) if !masked && pragma.raw().split(['/', ' ', '\t']).next() == Some("once") => {
                let breaks = current.skip(span, &mut out);
                write!(out, "#define SHADERCACHE_ONCE_{}{breaks}", walk.input().original(current.file)).ok()?;
                walk.mark_once();
            }
            DirectiveKind::Line(_) if !masked => {
                let (_, parsed) = events.location().line_override()?;
                current.skip(span, &mut out);
                current.line = parsed.line_number();
                // A driver takes no name here, so such lines stay with the file that holds them.
                if let ParsedLine::LineAndFileNumber(_, source) = parsed {
                    current.source = *source;
                }
                out += &current.marker();
            }
            _ => {}
        }
    }
    while close(&mut open, &mut walk, &mut out).is_some() {}
    Some(out)
}
