use shadercache_blob::{ErrorKind, Writer};

use crate::declare::*;
use crate::sample;

fn key() -> Key {
    Key::from_bytes(&[0xAB, 0xCD]).unwrap()
}

/// An encoded program with these sections.
fn blob(text: &str, records: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new();
    writer.raw(b"SCPM\x01");
    writer.bytes(&key());
    writer.str(text);
    writer.bytes(records);
    writer.into_bytes()
}

#[track_caller]
fn fault(text: &str, records: &[u8]) -> ErrorKind {
    match Program::decode(blob(text, records), &key()) {
        Err(DecodeError::Malformed(error)) => error.kind,
        other => panic!("expected malformed bytes, not {other:?}"),
    }
}

/// The records of a program whose only content is one input with these bytes after its mask.
fn one_input(mask: &[u8], fields: &[u8]) -> Vec<u8> {
    [&[0x80, 2, 1], mask, fields].concat()
}

const TYPE: &[u8] = &[2];
const TYPE_AND_BLOCK: &[u8] = &[0x82, 4];
const VEC4_TAG: u8 = 0x13;

/// A change to these files is a new format, and needs a new `FORMAT_VERSION`.
#[test]
fn golden_bytes_still_decode_and_are_still_written() {
    for (name, program) in [("graphics.program", sample::graphics()), ("vulkan.program", sample::vulkan())] {
        let bytes = program.encode(&key()).unwrap();
        sample::assert_golden(name, &bytes);
        assert_eq!(Program::decode(bytes, &key()).unwrap(), program);
    }
}

#[test]
fn a_small_program_is_the_documented_bytes() {
    let input = Variable { name: "uv".into(), ty: VEC4, location: Some(3), ..Default::default() };
    let program = Program { inputs: vec![input], ..Default::default() };
    assert_eq!(program.encode(&key()).unwrap(), blob("uv", &one_input(&[0b1011], &[2, VEC4_TAG, 3])));
}

#[test]
fn the_header_is_checked_field_by_field() {
    let bytes = sample::graphics().encode(&key()).unwrap();
    let spoiled = |position: usize| {
        let mut bytes = bytes.clone();
        bytes[position] += 1;
        Program::decode(bytes, &key()).unwrap_err()
    };
    assert_eq!(spoiled(0), DecodeError::NotAProgram);
    assert_eq!(spoiled(4), DecodeError::Version(FORMAT_VERSION + 1));
    assert_eq!(spoiled(6), DecodeError::WrongKey(Key::from_hex("accd").unwrap()));
}

#[test]
fn every_truncation_and_any_extra_byte_is_refused() {
    let bytes = sample::graphics().encode(&key()).unwrap();
    for len in 0..bytes.len() {
        assert!(Program::decode(bytes[..len].to_vec(), &key()).is_err(), "{len} bytes decoded");
    }
    let error = Program::decode([&bytes[..], &[0]].concat(), &key()).unwrap_err();
    assert_eq!(error, ErrorKind::TrailingBytes.at(bytes.len()).into());
    assert_eq!(fault("spare", &[0]), ErrorKind::TrailingBytes);
    assert_eq!(fault("", &[0, 0]), ErrorKind::TrailingBytes);
}

#[test]
fn lengths_that_lie_are_refused() {
    assert_eq!(fault("", &[0x20, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F]), ErrorKind::CountTooLarge);
    assert_eq!(fault("ab", &[1, 3]), ErrorKind::CountTooLarge);
    assert_eq!(fault("é", &[1, 1]), ErrorKind::NotUtf8);
    assert_eq!(fault("", &[0x40, 0x80, 0x80, 0x80, 0x80, 0x10]), ErrorKind::Overflow);
}

#[test]
fn unknown_fields_enumerators_and_stage_bits_are_refused() {
    assert_eq!(fault("", &[0x80, 0x80, 0x80, 0x80, 1]), ErrorKind::UnknownTag);
    assert_eq!(fault("", &[2, 3]), ErrorKind::UnknownTag);
    assert_eq!(fault("", &one_input(TYPE, &[11])), ErrorKind::UnknownTag);
    assert_eq!(fault("", &one_input(&[4], &[0x80, 0x80, 1])), ErrorKind::UnknownTag);
    assert_eq!(fault("", &one_input(TYPE_AND_BLOCK, &[VEC4_TAG, 1])), ErrorKind::UnknownTag);
}

#[test]
fn a_second_spelling_of_a_value_is_refused() {
    assert_eq!(fault("", &[0x40, 0]), ErrorKind::NotCanonical, "a default marked present");
    assert_eq!(fault("", &one_input(TYPE, &[1, 0b110, 4, 1])), ErrorKind::NotCanonical, "vec4 in the long form");
    assert_eq!(fault("ba", &[0x80, 0x80, 8, 1, 2, 1, 0, 1, 0]), ErrorKind::NotCanonical, "an unsorted map");
    assert_eq!(fault("", &one_input(&[0x80, 12], &[0, 0, 0, 0])), ErrorKind::NotCanonical, "a struct defined twice");
}

#[test]
fn deep_nesting_is_refused_inline_and_through_references() {
    assert_eq!(fault("", &one_input(TYPE, &[9, 1].repeat(100_000))), ErrorKind::TooDeep);
    // Each input defines a struct that holds the one before.
    let mut records = vec![0x80, 2, 100, 2, 10, 0, 0];
    (1..100).for_each(|earlier| records.extend([2, 10, 0, 2, 1, 2, 10, earlier]));
    assert_eq!(fault("", &records), ErrorKind::TooDeep);
}

#[test]
fn structs_that_double_at_each_level_are_refused() {
    let mut records = vec![0x80, 2, 60, 0x82, 4, VEC4_TAG, 0, 0];
    (1..60).for_each(|earlier| records.extend([0x82, 4, VEC4_TAG, 0, 2, 2, 2, 10, earlier, 2, 10, earlier]));
    let error = Program::decode(blob("", &records), &key()).unwrap_err();
    assert!(error.to_string().contains("too large"), "{error}");
}

#[test]
fn a_long_name_counts_at_each_use_of_its_struct() {
    let named = Type::structure(&"n".repeat(1 << 20), [("x", FLOAT)]);
    let block = Variable { ty: FLOAT, block: named.as_struct().cloned(), ..Default::default() };
    let error = Program { inputs: vec![block; 200], ..Default::default() }.validate().unwrap_err();
    assert!(error.rule.contains("too large"), "{error}");
}

#[test]
fn decoding_validates() {
    let dangling_resource = [0x80, 8, 1, 0, 5];
    let error = Program::decode(blob("", &dangling_resource), &key()).unwrap_err();
    assert_eq!(error.to_string(), "invalid program: resources[0]: a uniform index is out of range");
}

#[test]
fn binaries_are_aligned_and_not_copied() {
    let bytes = sample::graphics().encode(&key()).unwrap();
    let span = bytes.as_ptr_range();
    let program = Program::decode(bytes, &key()).unwrap();
    for binary in [&program.stages[0].binary, &program.binary.as_ref().unwrap().data] {
        assert!(span.contains(&binary.as_ptr()));
        assert_eq!((binary.as_ptr().addr() - span.start.addr()) % 8, 0);
    }
}

#[test]
fn the_log_and_the_key_can_be_read_alone() {
    for program in [sample::graphics(), sample::vulkan()] {
        let bytes = program.encode(&key()).unwrap();
        assert_eq!(Program::encoded_log(&bytes), Ok(program.info_log.as_str()));
        assert_eq!(Program::encoded_key(&bytes), Ok(key()));
    }
}
