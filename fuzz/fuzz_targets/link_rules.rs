//! Generated declarations give a valid program or a rule's own refusal.

#![no_main]

#[path = "../../metadata/tests/support/mod.rs"]
#[expect(dead_code, reason = "each target checks one of the properties")]
mod support;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    _ = support::check_link(&mut support::Generator(choices));
});
