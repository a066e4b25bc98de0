//! Any reads of any bytes: the first sixteen pick the calls.

#![no_main]

#[path = "../../blob/tests/support/mod.rs"]
mod support;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (script, data) = input.split_at(input.len().min(16));
    support::check_reads(script, data);
});
