//! Numbers as people read them. All honour width and alignment.

use std::fmt;
use std::time::{Duration, SystemTime};

use indicatif::HumanCount;

/// `1.5 MiB`
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let power = self.0.max(1).ilog2() / 10;
        let unit = 1 << (power * 10);
        let decimals = usize::from(!self.0.is_multiple_of(unit) && self.0 / unit < 100);
        f.pad(&format!("{:.decimals$} {}", self.0 as f64 / unit as f64, UNITS[power as usize]))
    }
}

/// `1 entry`, `1,200 entries`
pub struct Entries(pub u64);

impl fmt::Display for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {}", HumanCount(self.0), if self.0 == 1 { "entry" } else { "entries" }))
    }
}

/// `3 days`, in the largest unit that fits.
pub struct Span(pub Duration);

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs();
        f.pad(&match seconds {
            0..60 => format!("{:.1} s", self.0.as_secs_f64()),
            60..3600 => format!("{} min", seconds / 60),
            3600..86_400 => format!("{} h", seconds / 3600),
            86_400..172_800 => "1 day".into(),
            _ => format!("{} days", seconds / 86_400),
        })
    }
}

/// `3 days ago`
pub struct Ago(pub SystemTime);

impl fmt::Display for Ago {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.elapsed() {
            Ok(age) if age.as_secs() >= 60 => f.pad(&format!("{} ago", Span(age))),
            _ => f.pad("just now"),
        }
    }
}

/// A time as JSON has it: seconds since 1970.
pub fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}
