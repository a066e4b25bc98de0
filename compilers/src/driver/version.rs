//! The `#version` of a unit.

/// A GLSL version and profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u16,
    pub es: bool,
    /// The unit may use what the core profile removed.
    pub compatibility: bool,
}

impl Version {
    /// Of an expanded unit, in which `#version` comes first.
    pub fn of(text: &str, es_context: bool) -> Self {
        Self::parse(text.strip_prefix("#version"), es_context)
    }

    /// From what follows `#version`. Without that, the version is the context's oldest.
    pub fn parse(rest: Option<&str>, es_context: bool) -> Self {
        let mut words = rest.and_then(|rest| rest.split(['\n', '/']).next()).unwrap_or("").split_whitespace();
        let number = words.next().and_then(|word| word.parse().ok()).unwrap_or(if es_context { 100 } else { 110 });
        let es = matches!(number, 100 | 300 | 310 | 320);
        Self { number, es, compatibility: !es && (number < 150 || words.next() == Some("compatibility")) }
    }
}
