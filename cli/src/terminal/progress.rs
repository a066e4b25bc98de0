//! Progress on stderr, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that clears itself when dropped. Print around it with `suspend`.
pub fn progress_bar(doing: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {percent}% {wide_msg}")
        .expect("the template is valid")
        .progress_chars("=> ");
    ProgressBar::new(total).with_style(style).with_prefix(doing).with_finish(ProgressFinish::AndClear)
}

/// A bar in the form that the libraries call: with the work done and the total.
pub fn progress(doing: &'static str) -> impl FnMut(u64, u64) {
    let bar = progress_bar(doing, 1);
    move |done, total| {
        if !bar.is_hidden() {
            if bar.length() != Some(total) {
                bar.set_length(total);
            }
            bar.set_position(done);
        }
    }
}
