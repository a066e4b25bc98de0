//! Preprocesses a unit as the driver would, with glsl-lang's preprocessor.

use std::sync::atomic::{AtomicBool, Ordering};

use glsl_lang_pp::ext_name;
use glsl_lang_pp::exts::Registry;
use glsl_lang_pp::processor::event::Event;
use glsl_lang_pp::processor::nodes::{Define, DefineObject, ExtensionBehavior};
use glsl_lang_pp::processor::{ProcessorState, str::process};

use crate::driver::features::Features;
use crate::source::Version;

/// glsl-lang's preprocessor recurses on nested macros and conditions, as deep as the limits below let it.
pub const STACK_BYTES: usize = 64 << 20;
/// Bounds the memory that macros can claim.
const MAX_TOKENS: usize = 1 << 22;
/// These bound the preprocessor's recursion.
pub const MAX_MACROS: usize = 8192;
const MAX_NESTING: usize = 256;

/// The tokens that the compiler sees, or `None` after any error.
pub fn preprocess(text: &str, features: &Features, abandoned: &AtomicBool) -> Option<Vec<String>> {
    if nests_deeply(text) || count_macros(text) > MAX_MACROS {
        return None;
    }
    let mut tokens = Vec::new();
    for event in process(text, state(text, features)) {
        match event.ok()? {
            Event::Token { token, masked: false } if !token.kind().is_whitespace() => tokens.push(token.text().into()),
            Event::Error { masked: false, .. } => return None,
            Event::Directive { directive, masked: false } if !directive.errors().is_empty() => return None,
            _ => {}
        }
        if tokens.len() > MAX_TOKENS || abandoned.load(Ordering::Relaxed) {
            return None;
        }
    }
    Some(tokens)
}

/// The macros that a driver with these features defines for a text.
pub fn state(text: &str, features: &Features) -> ProcessorState {
    let version = Version::of(text).unwrap_or(Version::oldest(features.es));
    let precision = (version.is_es() || version.number >= 130).then_some("GL_FRAGMENT_PRECISION_HIGH");
    let macros =
        features.extensions.iter().map(String::as_str).chain(version.is_es().then_some("GL_ES")).chain(precision);
    let has_profile = !version.is_es() && version.number >= 150;
    // The driver's extensions stand in for the preprocessor's own list.
    let no_extensions = Registry::new();
    let state = ProcessorState::builder()
        .registry(&no_extensions)
        .core_profile(has_profile && !version.compatibility)
        .compatibility_profile(has_profile && version.compatibility);
    let state = state.extension(ext_name!("GL_GOOGLE_include_directive"), ExtensionBehavior::Enable);
    let one = DefineObject::one();
    macros.fold(state, |state, name| state.definition(Define::object(name.into(), one.clone(), false))).finish()
}

/// Each level of recursion takes a macro, a parenthesis or a unary operator. Comments count too.
pub fn nests_deeply(text: &str) -> bool {
    let (mut parentheses, mut operators) = (0usize, 0);
    text.bytes().any(|byte| {
        match byte {
            b'(' => parentheses += 1,
            b')' => parentheses = parentheses.saturating_sub(1),
            b'!' | b'~' | b'-' | b'+' => operators += 1,
            _ if byte.is_ascii_alphanumeric() => operators = 0,
            _ => {}
        }
        parentheses > MAX_NESTING || operators > 16 * MAX_NESTING
    })
}

pub fn count_macros(text: &str) -> usize {
    memchr::memmem::find_iter(text.as_bytes(), "define").count()
}
