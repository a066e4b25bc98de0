//! Malformed programs: whatever decodes must encode to the same bytes, print and answer queries.

#![no_main]

#[path = "../../metadata/tests/support/mod.rs"]
#[expect(dead_code, reason = "each target checks one of the properties")]
mod support;

use shadercache_blob::Writer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    support::check_blob(input);
    if let Some(framed) = frame(input) {
        support::check_blob(&framed);
    }
});

/// Takes the input as a length of text and then records, so that inserting a byte does not spoil the framing.
fn frame(input: &[u8]) -> Option<Vec<u8>> {
    let (&text_len, records) = input.split_first()?;
    let mut blob = Writer::new();
    blob.raw(b"SCPM");
    blob.u8(shadercache_metadata::FORMAT_VERSION);
    blob.bytes(b"key");
    blob.bytes(&b"gl_a[0].b".iter().copied().cycle().take(text_len.into()).collect::<Vec<_>>());
    blob.bytes(records);
    Some(blob.into_bytes())
}
