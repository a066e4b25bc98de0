//! Generated programs must come back equal.

#![no_main]

#[path = "../../metadata/tests/support/mod.rs"]
#[expect(dead_code, reason = "each target checks one of the properties")]
mod support;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    support::check_round_trip(&mut support::Generator(choices));
});
