//! The headline ratios as a bar chart.

use crate::report::Row;
use crate::subjects::Subject;

const WIDTH: f64 = 720.0;
const LABELS: f64 = 250.0;
const TOP: f64 = 44.0;
const PITCH: f64 = 26.0;

pub fn svg(rows: &[Row]) -> String {
    let bars: Vec<_> =
        rows.iter().filter_map(|row| Some((row.chart_label.as_ref()?, row.ratio(Subject::Rust)?))).collect();
    let scale = (WIDTH - LABELS - 60.0) / bars.iter().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
    let (bottom, mesa) = (TOP + PITCH * bars.len() as f64, LABELS + scale);
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{}" font-family="sans-serif" font-size="13">"#, bottom + 28.0),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="16" y="26" font-size="15" font-weight="bold">Times better than the best of Mesa's three formats</text>"#.into(),
    ];
    for (index, (label, ratio)) in bars.into_iter().enumerate() {
        let (top, width) = (TOP + PITCH * index as f64, ratio * scale);
        let (baseline, after) = (top + 14.0, LABELS + width.max(scale) + 6.0);
        lines.push(format!(r#"<text x="{}" y="{baseline}" text-anchor="end">{label}</text>"#, LABELS - 8.0));
        lines.push(format!(r##"<rect x="{LABELS}" y="{top}" width="{width:.1}" height="19" fill="#2f7ed8"/>"##));
        lines.push(format!(r#"<text x="{after:.1}" y="{baseline}">{ratio:.1}×</text>"#));
    }
    lines.push(format!(r#"<path d="M{mesa:.1} {}V{bottom}" stroke="black" stroke-dasharray="3"/>"#, TOP - 4.0));
    lines.push(format!(r#"<text x="{mesa:.1}" y="{}" text-anchor="middle">Mesa</text>"#, bottom + 16.0));
    lines.join("\n") + "\n</svg>\n"
}
