//! Puts file paths into a compiler's log.

use super::file::File;
use super::input::Input;

impl Input {
    /// Rewrites the places in a log as `path:line:`, the form that editors follow.
    ///
    /// A stored log names files only by number, or as debug information does, so it is right in every checkout.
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
            Some((place, message)) => {
                // A failed include reaches a driver as an `#error`, which the user did not write.
                let message = message.replace("#error cannot include", "cannot include");
                format!("{place}: {severity}{message}")
            }
            None => format!("{severity}{rest}"),
        }
    }

    /// Splits off a leading `@2:14:` (glslang), `2:14(3):` (Mesa) or `2(14) :` (NVIDIA).
    fn place<'a>(&self, text: &'a str) -> Option<(String, &'a str)> {
        let (place, message) = text.split_once(": ")?;
        let place = place.trim_end();
        let named = self.files.iter().find_map(|file| {
            let numbers = place.strip_prefix(&*file.name)?.strip_prefix(':')?;
            Some((file, numbers))
        });
        let (file, numbers) = named.or_else(|| {
            let (source, numbers) = place.split_once([':', '('])?;
            let file = match source.trim_start_matches('@').parse::<usize>().ok()? {
                0 => self.only_file_with(numbers.split(['(', ')']).next()?.parse().ok()?, message),
                marker => self.files.get(marker - 1),
            };
            Some((file?, numbers))
        })?;
        let numbers = numbers.trim_end_matches(')').replace('(', ":");
        let numeric = numbers.split(':').all(|n| n.parse::<u32>().is_ok());
        numeric.then(|| (format!("{}:{numbers}", file.path().display()), message))
    }

    /// Mesa reports some errors in source 0, whatever the markers say. This finds the file if only one has such a
    /// line, with the name on it that the message quotes.
    fn only_file_with(&self, line: u32, message: &str) -> Option<&File> {
        let quoted = message.split(['`', '\'']).nth(1).unwrap_or("");
        let mut candidates = self.files.iter().filter(|File { text, .. }| {
            let position = line.checked_sub(text.first_line);
            position.and_then(|position| text.body.lines().nth(position as usize)).is_some_and(|l| l.contains(quoted))
        });
        candidates.next().filter(|_| candidates.next().is_none())
    }
}
