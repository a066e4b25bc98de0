//! Entries by application or by driver.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::time::SystemTime;

use serde::Serialize;

use crate::terminal::chart::bar_chart;
use crate::terminal::{Ago, Bytes, Entries, Text, unix_seconds};

const ROWS_SHOWN: usize = 6;

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub entries: u64,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_seconds")]
    pub last_used: Option<SystemTime>,
}

fn as_seconds<S: serde::Serializer>(time: &Option<SystemTime>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(unix_seconds).serialize(serializer)
}

/// Largest first.
#[derive(Serialize)]
pub struct Groups(Vec<Row>);

impl FromIterator<Row> for Groups {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|row| Reverse(row.bytes));
        Self(rows)
    }
}

impl Groups {
    /// Draws the largest, and the rest as one bar, so as to fit a screen.
    pub fn draw(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        let (shown, rest) = self.0.split_at(if self.0.len() > ROWS_SHOWN + 1 { ROWS_SHOWN } else { self.0.len() });
        let others = (!rest.is_empty()).then(|| Row {
            name: format!("({} others, which --json lists)", rest.len()),
            entries: rest.iter().map(|row| row.entries).sum(),
            bytes: rest.iter().map(|row| row.bytes).sum(),
            last_used: rest.iter().filter_map(|row| row.last_used).max(),
        });
        let width = shown.iter().chain(&others).map(|row| Entries(row.entries).to_string().len()).max().unwrap_or(0);
        let bars = shown.iter().chain(&others).map(|row| {
            let used = row.last_used.map(|time| format!("{:13}", Ago(time))).unwrap_or_default();
            let (bytes, entries) = (Bytes(row.bytes), Entries(row.entries));
            let name = Text::new(if row.name.is_empty() { "(unknown)" } else { &row.name });
            (row.bytes, format!("{bytes:>9}  {entries:>width$}  {used}{name}"))
        });
        bar_chart(out, title, &bars.collect::<Vec<_>>())
    }
}
