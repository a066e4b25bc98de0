//! Other people's text, made safe for a terminal.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

/// Displays text with its control characters escaped. Honours width and alignment.
pub struct Text<'a> {
    text: Cow<'a, str>,
    keep_lines: bool,
}

impl<'a> Text<'a> {
    /// A name or label, which stays on one line.
    pub fn new(text: &'a str) -> Self {
        Self { text: text.into(), keep_lines: false }
    }

    pub fn path(path: &'a Path) -> Self {
        Self { text: path.to_string_lossy(), keep_lines: false }
    }

    /// A log or message, which keeps its newlines and tabs.
    pub fn lines(text: &'a str) -> Self {
        Self { text: text.into(), keep_lines: true }
    }

    fn must_escape(&self, c: char) -> bool {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        (c.is_control() || reorders) && !(self.keep_lines && matches!(c, '\n' | '\t'))
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.text.contains(|c| self.must_escape(c)) {
            return f.pad(&self.text);
        }
        let mut escaped = String::new();
        for c in self.text.chars() {
            if self.must_escape(c) {
                escaped.extend(c.escape_default());
            } else {
                escaped.push(c);
            }
        }
        f.pad(&escaped)
    }
}
