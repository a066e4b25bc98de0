//! Puts file paths into a compiler's log.

use super::input::Input;

impl Input {
    /// Rewrites the places in a log as `path:line:`, the form that editors follow.
    ///
    /// A stored log names files only by their `#line` markers, so it is right in every checkout.
    pub fn locate(&self, log: &str) -> String {
        let lines = log.lines().map(str::trim_end).filter(|l| !l.is_empty());
        lines.map(|line| self.locate_line(line) + "\n").collect()
    }

    fn locate_line(&self, line: &str) -> String {
        let (severity, rest) = [("ERROR: ", "error: "), ("WARNING: ", "warning: ")]
            .into_iter()
            .find_map(|(prefix, severity)| Some((severity, line.strip_prefix(prefix)?)))
            .unwrap_or(("", line));
        match self.place(rest) {
            Some((place, message)) => format!("{place}: {severity}{message}"),
            None => format!("{severity}{rest}"),
        }
    }

    /// Splits off a leading `2:14:` (glslang), `2:14(3):` (Mesa) or `2(14) :` (NVIDIA).
    fn place<'a>(&self, text: &'a str) -> Option<(String, &'a str)> {
        let (place, message) = text.split_once(": ")?;
        let place = place.trim_end();
        let named = self.files.iter().find_map(|file| {
            let numbers = place.strip_prefix(&*file.name)?.strip_prefix(':')?;
            Some((file, numbers))
        });
        let (file, numbers) = named.or_else(|| {
            let (source, numbers) = place.split_once([':', '('])?;
            let index = source.parse::<usize>().ok()?.checked_sub(1)?;
            Some((self.files.get(index)?, numbers))
        })?;
        let numbers = numbers.trim_end_matches(')').replace('(', ":");
        let numeric = numbers.split(':').all(|n| n.parse::<u32>().is_ok());
        numeric.then(|| (format!("{}:{numbers}", file.path().display()), message))
    }
}
