//! Aligned columns of text that is safe for a terminal.

use std::fmt::{self, Display, Write};

/// Prints control characters, and those that reorder or hide text, as escapes.
pub(crate) struct Printable<'a>(pub &'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '"' | '\'' | '\\' => f.write_char(character),
            _ => character.escape_debug().fmt(f),
        })
    }
}

/// A cell wider than this pushes its own row out of line, and pads no other.
const MAX_ALIGNED_WIDTH: usize = 48;

/// Writes a titled table, unless it has no rows. Columns with nothing in them are left out.
pub(super) fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    title: impl Display,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| Printable(&cell).to_string())).collect();
    if rows.is_empty() {
        return Ok(());
    }
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().filter(|&width| width > 0);
    let width = |column: usize| Some((column, widest(column)?.clamp(headings[column].len(), MAX_ALIGNED_WIDTH)));
    let columns: Vec<_> = (0..N).filter_map(width).collect();
    write!(f, "\n{title}\n")?;
    let headings =
        Some(headings.map(String::from)).filter(|headings| headings.iter().any(|heading| !heading.is_empty()));
    for row in headings.iter().chain(&rows) {
        let mut line = String::new();
        columns.iter().try_for_each(|&(column, width)| write!(line, "  {:width$}", row[column]))?;
        writeln!(f, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A row of cells from values of any printable types.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { [$($cell.to_string()),*] };
}

/// A value, or an empty cell.
pub(super) fn blank_or(value: Option<impl Display>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

/// The non-empty `parts`, with `separator` between them.
pub(super) fn joined(separator: &str, parts: impl IntoIterator<Item = impl Display>) -> String {
    let parts = parts.into_iter().map(|part| part.to_string());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The words whose flags are set.
pub(super) fn flags<const N: usize>(words: [(bool, &str); N]) -> String {
    joined(" ", words.into_iter().filter(|(set, _)| *set).map(|(_, word)| word))
}

/// `3`, or `3-5` for several numbers.
pub(super) fn span(first: u32, count: u32) -> String {
    if count > 1 { format!("{first}-{}", u64::from(first) + u64::from(count) - 1) } else { first.to_string() }
}
