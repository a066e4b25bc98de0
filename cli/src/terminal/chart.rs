//! The pieces of `inspect`'s screens.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::HumanCount;

use super::{Bytes, FAINT, GOOD, HEADING};

const BAR_WIDTH: u64 = 16;

/// `Name      value`
pub fn field(out: &mut dyn Write, name: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "{HEADING}{name:10}{HEADING:#}{value}")
}

/// A titled list of bars, each with its text. An empty one prints nothing.
pub fn bar_chart(out: &mut dyn Write, title: &str, rows: &[(u64, String)]) -> io::Result<()> {
    let Some(longest) = rows.iter().map(|row| row.0).max() else { return Ok(()) };
    writeln!(out, "\n{HEADING}{title}{HEADING:#}")?;
    rows.iter().try_for_each(|(amount, text)| writeln!(out, "  {} {text}", bar(*amount, longest, BAR_WIDTH)))
}

/// Entries by band.
pub struct Histogram {
    pub title: &'static str,
    pub bands: Vec<(String, u64)>,
}

impl Histogram {
    /// From each band's upper bound in bytes and its entries.
    pub fn of_sizes(bands: impl IntoIterator<Item = (u64, u64)>) -> Self {
        Self::new("Size", bands, |bytes| Bytes(bytes).to_string())
    }

    /// Leaves out the empty bands. An upper bound of `u64::MAX` means "all the rest".
    pub fn new(title: &'static str, bands: impl IntoIterator<Item = (u64, u64)>, unit: fn(u64) -> String) -> Self {
        let bands = bands.into_iter().filter(|band| band.1 > 0).map(|(up_to, entries)| {
            (if up_to == u64::MAX { "more".into() } else { format!("up to {}", unit(up_to)) }, entries)
        });
        Self { title, bands: bands.collect() }
    }
}

/// Prints histograms side by side.
pub fn histograms(out: &mut dyn Write, columns: &[Histogram]) -> io::Result<()> {
    const WIDTH: usize = 40;
    let Some(height) = columns.iter().map(|column| column.bands.len()).max().filter(|&rows| rows > 0) else {
        return Ok(());
    };
    let titles: String = columns.iter().map(|column| format!("{:WIDTH$}", column.title)).collect();
    writeln!(out, "\n{HEADING}{}{HEADING:#}", titles.trim_end())?;
    for row in 0..height {
        let cells = columns.iter().map(|Histogram { bands, .. }| match bands.get(row) {
            Some((label, entries)) => {
                let longest = bands.iter().map(|band| band.1).max().unwrap_or_default();
                format!("  {label:15}{} {:>9}   ", bar(*entries, longest, 10), HumanCount(*entries).to_string())
            }
            None => " ".repeat(WIDTH),
        });
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

fn bar(amount: u64, longest: u64, width: u64) -> String {
    let filled = amount.saturating_mul(width).div_ceil(longest.max(1)) as usize;
    format!("{GOOD}{}{GOOD:#}{FAINT}{}{FAINT:#}", "█".repeat(filled), "·".repeat(width as usize - filled))
}
