//! Mesa's three formats. The checksums are computed over the fuzzer's bytes, so it reaches the decompressors.

#![no_main]

#[path = "../../mesa-formats/tests/writer/mod.rs"]
#[allow(dead_code, reason = "the tests use more of it")]
mod writer;

use std::fs;
use std::path::Path;

use shadercache_mesa_formats::{Cache, Entry, Fault};

const MAX_PATCHES: usize = 4;

// The input is a mode, a stated size, up to four patches to the files, then an item's compressed bytes.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [mode, size_low, size_high, rest @ ..] = input else { return };
    let mode = usize::from(*mode);
    let (format, key_width, well_formed) = (writer::FORMATS[mode % 3], [20, 32][mode / 3 % 2], mode / 6 % 2 == 0);
    let Some((patches, body)) = rest.split_at_checked(mode / 12 % (MAX_PATCHES + 1) * 3) else { return };

    if let Ok(entry) = Entry::parse(&[0; 32][..key_width], key_width, body) {
        _ = check(&entry);
    }

    let mut item = writer::item(u32::from(*size_low), key_width);
    if !well_formed {
        (item.compressed, item.stated_size) = (body.to_vec(), u16::from_le_bytes([*size_low, *size_high]).into());
    }
    let root = tempfile::tempdir().unwrap();
    let data_file = writer::put(root.path(), format, &item);
    writer::put(root.path(), format, &writer::item(1000, key_width));
    patches.as_chunks().0.iter().for_each(|patch| apply(patch, data_file.parent().unwrap()));

    let Ok(cache) = Cache::open(root.path()) else { return assert!(!patches.is_empty()) };
    let survey = cache.survey_with(&mut check, &mut |done, total| assert!(done <= total));
    if patches.is_empty() {
        assert_eq!(survey.entries + survey.damaged, 2);
        assert!(survey.damaged <= u64::from(!well_formed));
    }
});

fn check(entry: &Entry<'_>) -> Result<(), Fault> {
    assert!(entry.shader_keys().all(|key| matches!(key.len(), 20 | 32)));
    let payload = entry.decompress();
    assert_eq!(payload.is_ok(), entry.verify().is_ok());
    payload.map(|payload| assert_eq!(payload.len(), entry.size as usize))
}

/// Changes a byte of one of the files in `folder`, or cuts the file there.
fn apply(&[action, position, value]: &[u8; 3], folder: &Path) {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let path = &files[usize::from(action) % files.len()];
    let mut bytes = fs::read(path).unwrap();
    match bytes.get_mut(usize::from(position)) {
        Some(byte) if action < 0xE0 => *byte = value,
        _ => bytes.truncate(position.into()),
    }
    fs::write(path, bytes).unwrap();
}
