//! The little that must be known of a text before any preprocessor runs. Nothing here evaluates a condition.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use shadercache_metadata::Stage;

/// What looks like an `#include`.
pub(crate) struct Mention<'a> {
    /// Where its name stands, with the delimiters.
    #[cfg_attr(not(feature = "driver"), allow(dead_code))]
    pub span: Range<usize>,
    pub name: &'a str,
    /// The name is in quotes.
    pub local: bool,
}

/// False only if no preprocessor could find an `#include` in the text.
pub(crate) fn may_include(text: &str) -> bool {
    after_directive(&join_continued_lines(text), "include").next().is_some()
}

/// Each mention in a text with no continued lines, whatever conditions, comments or strings are around it.
pub(crate) fn mentions(text: &str) -> impl Iterator<Item = Mention<'_>> {
    /// glslang's longest token. It also keeps the search linear.
    const MAX_NAME_BYTES: usize = 1024;
    after_directive(text, "include").filter_map(move |rest| {
        let local = rest.starts_with('"');
        let inside = rest.strip_prefix(['"', '<'])?;
        let close = if local { b'"' } else { b'>' };
        let length = inside.bytes().take(MAX_NAME_BYTES + 1).take_while(|&b| b != b'\n').position(|b| b == close)?;
        let start = text.len() - rest.len();
        Some(Mention { span: start..start + length + 2, name: &inside[..length], local })
    })
}

/// The rest of the text after each `word` that could be a directive's name.
pub(crate) fn after_directive<'a>(text: &'a str, word: &'static str) -> impl Iterator<Item = &'a str> {
    /// Keeps the search linear where comments never end.
    const MAX_BLANK_BYTES: usize = 4096;
    let could_be_directive = |&at: &usize| {
        let before = text[..at].trim_ascii_end();
        before.ends_with('#') || before.ends_with("*/")
    };
    memmem::find_iter(text.as_bytes(), word).filter(could_be_directive).map(|at| {
        let rest = &text[at + word.len()..];
        let near = &rest[..rest.floor_char_boundary(MAX_BLANK_BYTES)];
        &rest[near.len() - skip_blank(near).len()..]
    })
}

/// Joins each line that ends in a backslash to the next. Empty lines follow it, so that later ones keep their numbers.
pub(crate) fn join_continued_lines(text: &str) -> Cow<'_, str> {
    if memmem::find(text.as_bytes(), b"\\\n").is_none() {
        return text.into();
    }
    let (mut joined, mut owed) = (String::with_capacity(text.len()), 0);
    for line in text.split_inclusive('\n') {
        match line.strip_suffix("\\\n") {
            Some(start) => (joined, owed) = (joined + start, owed + 1),
            None => (joined, owed) = (joined + line + &"\n".repeat(owed), 0),
        }
    }
    (joined + &"\n".repeat(owed)).into()
}

/// A directive that only spaces and comments precede.
pub(super) struct Leading<'a> {
    /// From the `#` up to the line break, or to a comment that lasts as long.
    pub span: Range<usize>,
    pub name: &'a str,
    /// What the span holds after the name.
    pub rest: &'a str,
}

pub(super) fn leading_directive(text: &str) -> Option<Leading<'_>> {
    let directive = skip_blank(text);
    let words = skip_blank(directive.strip_prefix('#')?);
    let (name, rest) = words.split_at(words.find(|c: char| !c.is_ascii_alphabetic())?);
    let rest = skip_blank(rest);
    let line = rest.split('\n').next()?;
    let unclosed = line.rfind("/*").filter(|&at| !line[at..].contains("*/"));
    let length = line.find("//").into_iter().chain(unclosed).min().unwrap_or(line.len());
    let span = text.len() - directive.len()..text.len() - rest.len() + length;
    Some(Leading { span, name, rest: line[..length].trim_end() })
}

/// The stages that the text's `#pragma shader_stage` lines name, in glslc's words.
pub(super) fn pragma_stages(text: &str) -> Vec<Stage> {
    const NAMES: [&str; 14] = [
        "vertex",
        "tesscontrol",
        "tesseval",
        "geometry",
        "fragment",
        "compute",
        "task",
        "mesh",
        "raygen",
        "intersect",
        "anyhit",
        "closest",
        "miss",
        "callable",
    ];
    let mut stages = Vec::new();
    let mut rest = if memmem::find(text.as_bytes(), b"shader_stage").is_some() { text } else { "" };
    while !rest.is_empty() {
        let line;
        rest = skip_blank(rest);
        (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        let line: String = line.split_ascii_whitespace().collect();
        let name = line.strip_prefix("#pragmashader_stage(").and_then(|rest| Some(rest.split_once(')')?.0));
        stages.extend(NAMES.iter().zip(Stage::ALL).find(|(known, _)| Some(**known) == name).map(|(_, &stage)| stage));
    }
    stages.sort_unstable();
    stages.dedup();
    stages
}

/// The text from its first character that is neither a space nor in a comment.
fn skip_blank(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        let end = match text.get(..2) {
            Some("\\\n") => "",
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => return text,
        };
        text = text[2..].split_once(end).map_or(&text[text.len()..], |(_, rest)| rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_hides_an_include() {
        let text = "#include \"a\"\n  #  include <b> // note\nprint(\"/*\");\n#include \"c//d\"\n\
            # /* why */ inc\\\nlude /* this */ \"e\\\nf\"\n#include \"a\"\nif (include < 3 && x > 2) {}\n";
        let joined = join_continued_lines(text);
        assert_eq!(Vec::from_iter(mentions(&joined).map(|mention| mention.name)), ["a", "b", "c//d", "ef", "a"]);
        assert!(may_include("#inc\\\nlude <a>") && !may_include("#extension GL_GOOGLE_include_directive : enable"));
    }

    #[test]
    fn any_text_is_scanned_and_keeps_its_lines() {
        let words =
            ["#", "include", "version", "\"", "<", ">", "/*", "*/", "//", "\\", "\n", " ", "é", "shader_stage("];
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..16)).map(|_| words[random.usize(..words.len())]).collect();
            let joined = join_continued_lines(&text);
            assert_eq!(joined.matches('\n').count(), text.matches('\n').count(), "{text:?}");
            for Mention { span, name, .. } in mentions(&joined) {
                assert_eq!(joined[span.start + 1..span.end - 1], *name, "{text:?}");
            }
            assert!(leading_directive(&text).is_none_or(|first| text[first.span].starts_with('#')), "{text:?}");
            assert_eq!(pragma_stages(&text), []);
        }
    }

    #[test]
    fn a_stage_in_a_comment_is_not_taken() {
        let text = "// #pragma shader_stage(vertex)\n/*\n#pragma shader_stage(mesh)\n*/\n# pragma shader_stage( miss )";
        assert_eq!(pragma_stages(text), [Stage::Miss]);
    }
}
