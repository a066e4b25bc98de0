//! Finds the preprocessor directives of a text, without evaluating them.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem, memrchr};

/// One directive, such as `#include "sky.glsl"`.
pub(super) struct Directive<'a> {
    /// From the `#` to just past the line break that ends it.
    pub span: Range<usize>,
    pub name: &'a str,
    /// What follows the name, comments included.
    pub rest: &'a str,
}

/// The file that an `#include` asks for.
#[derive(Clone, Copy)]
pub(super) struct Include<'a> {
    pub name: &'a str,
    /// Written in quotes, so the including file's folder is searched first.
    pub local: bool,
}

impl<'a> Directive<'a> {
    /// The identifier or number after the name.
    pub fn word(&self) -> &'a str {
        split_word(self.rest).0
    }

    pub fn include(&self) -> Option<Include<'a>> {
        let close = match (self.name, self.rest.as_bytes().first()?) {
            ("include", b'"') => '"',
            ("include", b'<') => '>',
            _ => return None,
        };
        let (name, _) = self.rest[1..].split_once(close)?;
        let local = close == '"';
        (!name.contains('\n')).then_some(Include { name, local })
    }
}

/// Every `#include` of a text in order, whatever the conditions around it.
pub(super) fn includes(text: &str) -> impl Iterator<Item = Include<'_>> {
    // Includes come early, so most of a text need not be scanned for comments.
    let last = memmem::find_iter(text.as_bytes(), "include").last();
    let end = last.map_or(0, |at| line_end(text.as_bytes(), at));
    directives(&text[..end]).filter_map(|directive| directive.include())
}

/// The directives of a text, leaving out those in comments.
pub(super) fn directives(text: &str) -> impl Iterator<Item = Directive<'_>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    // Whether only spaces and comments lie between the last line break and `at`.
    let mut blank = true;
    std::iter::from_fn(move || {
        loop {
            let found = at + memchr2(b'#', b'/', &bytes[at..])?;
            let line = memrchr(b'\n', &bytes[at..found]).map(|offset| at + offset);
            blank = (blank || line.is_some()) && bytes[line.unwrap_or(at)..found].trim_ascii().is_empty();
            if let Some(end) = comment_end(bytes, found) {
                at = end;
            } else if bytes[found] == b'#' && blank {
                at = directive_end(bytes, found);
                let (name, rest) = split_word(skip_blank(&text[found + 1..at]));
                return Some(Directive { span: found..at, name, rest: skip_blank(rest) });
            } else {
                (at, blank) = (found + 1, false);
            }
        }
    })
}

/// The text from its first character that is neither a space nor in a comment.
pub(super) fn skip_blank(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        let continuation = text.starts_with("\\\n").then_some(2);
        match continuation.or_else(|| comment_end(text.as_bytes(), 0)) {
            Some(end) => text = &text[end..],
            None => return text,
        }
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    text.split_at(end.unwrap_or(text.len()))
}

/// The end of the comment that starts at `at`. A line comment leaves its line break.
fn comment_end(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes.get(at..at + 2)? {
        b"//" => Some(line_end(bytes, at)),
        b"/*" => Some(memmem::find(&bytes[at + 2..], b"*/").map_or(bytes.len(), |n| at + n + 4)),
        _ => None,
    }
}

/// The next line break that no backslash continues.
fn line_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(offset) = memchr(b'\n', &bytes[at..]) {
        at += offset + 1;
        if !bytes[..at].ends_with(b"\\\n") {
            return at - 1;
        }
    }
    bytes.len()
}

fn directive_end(bytes: &[u8], mut at: usize) -> usize {
    let mut quoted = false;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' if bytes[at - 1] != b'\\' => return at + 1,
            b'"' => quoted = !quoted,
            _ => {}
        }
        let comment = (!quoted).then(|| comment_end(bytes, at)).flatten();
        at = comment.unwrap_or(at + 1);
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_found_where_a_preprocessor_finds_them() {
        let text = r#"#include "a"
  #  include <b> // note
// #include "comment"
/*
#include "block"
*/ #include "c//d"
float x; #include "code"
// continued \
#include "continued"
#define INCLUDE \
#include "macro"
# /* why */ include \
  "e"
#define LONG /*
#include "inside"
*/ 1
"#;
        let names: Vec<_> = includes(text).map(|include| include.name).collect();
        assert_eq!(names, ["a", "b", "c//d", "e"]);
    }
}
