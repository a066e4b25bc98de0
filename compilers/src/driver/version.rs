//! The `#version` of an expanded unit.

/// A GLSL version and profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u16,
    pub es: bool,
    /// The unit may use what the core profile removed.
    pub compatibility: bool,
}

impl Version {
    /// Expansion puts `#version` first. Without one, the version is the context's oldest.
    pub fn of(text: &str, es_context: bool) -> Self {
        let line = text.strip_prefix("#version").and_then(|rest| rest.lines().next());
        let mut words = line.unwrap_or("").split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let number = words.next().and_then(|word| word.parse().ok()).unwrap_or(if es_context { 100 } else { 110 });
        let es = matches!(number, 100 | 300 | 310 | 320);
        Self { number, es, compatibility: !es && (number < 150 || words.next() == Some("compatibility")) }
    }
}
