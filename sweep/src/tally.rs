//! What a sweep found.

use std::collections::BTreeMap;

/// The sections of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Agreed,
    NotCompared,
    Explained,
    Unexplained,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Agreed, Self::NotCompared, Self::Explained, Self::Unexplained];
    const HEADINGS: [&str; 4] = ["Agreed", "Not compared", "Explained disagreements", "Unexplained disagreements"];
}

/// Counts by section and label.
#[derive(Default)]
pub struct Tally {
    pub rows: BTreeMap<(Kind, String), Row>,
}

#[derive(Default)]
pub struct Row {
    pub count: u64,
    /// One case for each program.
    pub cases: Vec<String>,
}

impl Tally {
    pub fn agreed(&mut self, label: &str) {
        self.add(Kind::Agreed, label, 1, String::new);
    }

    /// A disagreement, with its reason if one is known.
    pub fn differs(&mut self, reason: Option<&str>, case: impl FnOnce() -> String) {
        match reason {
            Some(reason) => self.add(Kind::Explained, reason, 1, case),
            None => self.add(Kind::Unexplained, &case(), 1, String::new),
        }
    }

    /// Adds to the tally of a single program.
    pub fn add(&mut self, kind: Kind, label: &str, count: u64, case: impl FnOnce() -> String) {
        self.rows.entry((kind, label.into())).or_insert_with(|| Row { count: 0, cases: vec![case()] }).count += count;
    }

    /// Adds the tally of the program called `name`.
    pub fn merge(&mut self, name: &str, program: Self) {
        for (key, Row { count, cases }) in program.rows {
            let row = self.rows.entry(key).or_default();
            row.count += count;
            row.cases.extend(cases.iter().map(|case| format!("{name} {case}")));
        }
    }

    pub fn is_clean(&self) -> bool {
        self.rows.keys().all(|(kind, _)| *kind != Kind::Unexplained)
    }

    pub fn print(&self, verbose: bool) {
        for (kind, heading) in Kind::ALL.into_iter().zip(Kind::HEADINGS) {
            let rows = || self.rows.iter().filter(move |((own, _), _)| *own == kind);
            println!("\n{heading}{}", if rows().count() == 0 { ": none" } else { "\n    times  programs" });
            for ((_, label), row) in rows() {
                println!("{:>9} {:>9}  {}", row.count, row.cases.len(), printable(label));
                if kind == Kind::Unexplained || (verbose && kind != Kind::Agreed) {
                    row.cases.iter().for_each(|case| println!("{:23}{}", "", printable(case)));
                }
            }
        }
    }
}

pub fn printable(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}
