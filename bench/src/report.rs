//! The results as a Markdown table.

use crate::subjects::Subject;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub enum Unit {
    Millis,
    Micros,
    Mebibytes,
    Count,
}

/// One measure, on which less is better.
pub struct Row {
    name: String,
    unit: Unit,
    values: BTreeMap<Subject, f64>,
    /// Set for the rows that the chart shows.
    pub chart_label: Option<String>,
}

impl Row {
    pub fn new(name: String, unit: Unit, values: BTreeMap<Subject, f64>) -> Row {
        Row { name, unit, values, chart_label: None }
    }

    pub fn charted(self) -> Row {
        Row { chart_label: Some(self.name.replace('`', "")), ..self }
    }

    /// The best of Mesa's formats over `ours`: above 1, we are ahead.
    pub fn ratio(&self, ours: Subject) -> Option<f64> {
        let mesa =
            self.values.iter().filter(|(subject, _)| subject.is_mesa()).map(|(_, value)| *value).reduce(f64::min)?;
        Some(mesa / self.values.get(&ours)?).filter(|ratio| ratio.is_finite())
    }

    fn cells(&self, subjects: &[Subject]) -> Vec<String> {
        let (suffix, scale) = match self.unit {
            Unit::Millis => (", ms", 1e3),
            Unit::Micros => (", µs", 1e6),
            Unit::Mebibytes => (", MiB", 1.0 / f64::from(1 << 20)),
            Unit::Count => ("", 1.0),
        };
        let values = subjects
            .iter()
            .map(|subject| self.values.get(subject).map_or(String::new(), |value| rounded(value * scale)));
        let ratios: Vec<_> = subjects
            .iter()
            .filter(|subject| subject.is_ours())
            .filter_map(|ours| self.ratio(*ours))
            .map(rounded)
            .collect();
        [format!("{}{suffix}", self.name)].into_iter().chain(values).chain([ratios.join(", ")]).collect()
    }
}

pub fn rounded(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|bound| value < **bound && value != 0.0).count();
    format!("{value:.decimals$}")
}

pub fn table(subjects: &[Subject], rows: &[Row]) -> String {
    let names = subjects.iter().map(|subject| subject.name());
    let heading: Vec<_> =
        ["Measure"].into_iter().chain(names).chain(["Mesa's best ÷ ours"]).map(String::from).collect();
    let rule = (0..heading.len()).map(|column| if column == 0 { "---" } else { "--:" }.to_owned()).collect();
    let lines = [heading, rule].into_iter().chain(rows.iter().map(|row| row.cells(subjects)));
    lines.map(|cells| format!("| {} |", cells.join(" | "))).collect::<Vec<_>>().join("\n")
}
