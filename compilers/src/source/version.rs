//! The `#version` of a unit.

/// A GLSL version and profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub number: u16,
    /// It names the compatibility profile.
    pub compatibility: bool,
}

impl Version {
    /// Of a text in which `#version` comes first.
    #[cfg(feature = "driver")]
    pub fn of(text: &str) -> Option<Self> {
        Self::parse(text.strip_prefix("#version")?)
    }

    /// From what follows `#version`.
    pub fn parse(rest: &str) -> Option<Self> {
        let mut words = rest.split(['\n', '/']).next()?.split_whitespace();
        Some(Self { number: words.next()?.parse().ok()?, compatibility: words.next() == Some("compatibility") })
    }

    /// What a unit with no `#version` has.
    pub fn oldest(es_context: bool) -> Self {
        Self { number: if es_context { 100 } else { 110 }, compatibility: false }
    }

    pub fn is_es(self) -> bool {
        matches!(self.number, 100 | 300 | 310 | 320)
    }

    /// Whether it is desktop GLSL from before `number`.
    pub fn is_desktop_before(self, number: u16) -> bool {
        !self.is_es() && self.number < number
    }
}
