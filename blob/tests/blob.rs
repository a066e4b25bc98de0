//! The writer's bytes, and the reader's answer to each kind of bad input.

mod support;

use shadercache_blob::ErrorKind::*;
use shadercache_blob::{Reader, Writer};

#[test]
fn bytes_are_as_documented() {
    let mut writer = Writer::new();
    writer.u8(1);
    writer.align(4);
    let later = writer.reserve_u32();
    writer.u16(0x0302);
    writer.i32(-2);
    writer.varint(300);
    writer.str("é");
    writer.overwrite_u32(later, 0x0A0B_0C0D).unwrap();
    let expected = [1, 0, 0, 0, 13, 12, 11, 10, 2, 3, 254, 255, 255, 255, 0xAC, 2, 2, 0xC3, 0xA9];
    assert_eq!(writer.into_bytes(), expected);
}

#[test]
fn varints_round_trip_at_every_width() {
    for value in (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit]).chain([u64::MAX]) {
        let mut writer = Writer::new();
        writer.varint(value);
        let mut reader = Reader::new(writer.as_bytes());
        assert_eq!((reader.varint(), reader.finish()), (Ok(value), Ok(())));
    }
}

#[test]
fn reads_borrow() {
    let data = [3, b'a', b'b', b'c'];
    assert_eq!(Reader::new(&data).str().unwrap().as_ptr(), data[1..].as_ptr());
}

#[test]
fn each_fault_has_its_kind_and_offset() {
    fn after_one_byte(data: &[u8]) -> Reader<'_> {
        let mut reader = Reader::new(data);
        reader.u8().unwrap();
        reader
    }
    let too_wide = [0, 255, 255, 255, 255, 255, 255, 255, 255, 255, 2];
    assert_eq!(after_one_byte(&too_wide).varint(), Err(Overflow.at(1)));
    assert_eq!(after_one_byte(&[0, 1, 2]).u32(), Err(Truncated.at(1)));
    assert_eq!(after_one_byte(&[0, 0x80]).varint(), Err(Truncated.at(1)));
    assert_eq!(after_one_byte(&[0, 0x81, 0]).varint(), Err(NotCanonical.at(1)));
    assert_eq!(after_one_byte(&[0, 255, 255, 255, 255, 15]).bytes(), Err(CountTooLarge.at(1)));
    assert_eq!(after_one_byte(&[0, 2, 9, 9, 9]).count(2), Err(CountTooLarge.at(1)));
    assert_eq!(after_one_byte(&[0, 1, 0xFF]).str(), Err(NotUtf8.at(1)));
    assert_eq!(after_one_byte(&[0, 0, 7, 0]).align(4), Err(NotCanonical.at(1)));
    assert_eq!(after_one_byte(&[0, 0]).finish(), Err(TrailingBytes.at(1)));
}

#[test]
fn an_overwrite_past_the_end_changes_nothing() {
    let mut writer = Writer::new();
    writer.reserve(5);
    assert_eq!(writer.overwrite_u32(2, u32::MAX), Err(Truncated.at(2)));
    assert_eq!(writer.overwrite(usize::MAX, &[1]), Err(Truncated.at(usize::MAX)));
    assert_eq!(writer.as_bytes(), [0; 5]);
}

#[test]
fn whatever_is_read_writes_back_the_same() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let script: Vec<u8> = (0..16).map(|_| rng.u8(..)).collect();
        let data: Vec<u8> = (0..rng.usize(..48)).map(|_| rng.u8(..) >> rng.u8(..8)).collect();
        support::check_reads(&script, &data);
    }
}
