//! The main ratios as a bar chart: wins to the right of Mesa's line, and losses to the left.

use crate::report::{Row, rounded};
use crate::subjects::Subject;

const WIDTH: f64 = 860.0;
const LABELS: f64 = 310.0;
const MESA: f64 = 580.0;
/// The scale is logarithmic, and ends at this ratio either way.
const WIDEST_RATIO: f64 = 16.0;
const WIDEST_BAR: f64 = 215.0;
const TOP: f64 = 64.0;
const BAR: f64 = 13.0;
const COLOURS: [&str; 3] = ["#2f7ed8", "#e8912d", "#5a9e5a"];

/// Each series is a workload's name and its rows.
pub fn svg(series: &[(String, Vec<Row>)]) -> String {
    let (mut lines, mut top) = (Vec::new(), TOP);
    for (index, ((name, _), colour)) in series.iter().zip(COLOURS).enumerate() {
        let left = 16 + 130 * index;
        lines.push(format!(
            r#"<rect x="{left}" y="37" width="12" height="12" fill="{colour}"/><text x="{}" y="47">{name}</text>"#,
            left + 17
        ));
    }
    let labels = series.iter().take(1).flat_map(|(_, rows)| rows.iter().enumerate());
    for (index, label) in labels.filter_map(|(index, row)| Some((index, row.chart_label.as_ref()?))) {
        let middle = top + BAR * series.len() as f64 / 2.0 + 4.0;
        lines.push(format!(r#"<text x="{LABELS}" y="{middle}" text-anchor="end">{label}</text>"#));
        for ((_, rows), colour) in series.iter().zip(COLOURS) {
            if let Some(ratio) = rows[index].ratio(Subject::Rust) {
                let end = MESA + ratio.log(WIDEST_RATIO).clamp(-1.0, 1.0) * WIDEST_BAR;
                let (left, width, height, baseline) = (end.min(MESA), (end - MESA).abs(), BAR - 1.0, top + 10.0);
                let (text, anchor) = if ratio < 1.0 { (end - 5.0, "end") } else { (end + 5.0, "start") };
                lines.push(format!(
                    r#"<rect x="{left:.1}" y="{top}" width="{width:.1}" height="{height}" fill="{colour}"/>"#
                ));
                lines.push(format!(
                    r#"<text x="{text:.1}" y="{baseline}" text-anchor="{anchor}" font-size="11">{}×</text>"#,
                    rounded(ratio)
                ));
            }
            top += BAR;
        }
        top += 6.0;
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="16" y="26" font-size="15" font-weight="bold">Times better than the best of Mesa's three formats (log scale; left of the line, Mesa wins)</text>
{}
<path d="M{MESA} {}V{top}" stroke="black"/>
<text x="{MESA}" y="{}" text-anchor="middle">Mesa</text>
</svg>
"#,
        top + 26.0,
        lines.join("\n"),
        TOP - 4.0,
        top + 15.0,
    )
}
