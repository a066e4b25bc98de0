//! Edits the released sample files, then mends their checksums so that the edits reach the code
//! behind them. It follows `docs/format.md` and shares no code with the store.

use std::ops::Range;
use std::path::{Path, PathBuf};

pub const SAMPLE_ENTRIES: u32 = 75;

pub fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released/format-1")
}

pub fn sample_key(entry: u32) -> Vec<u8> {
    format!("key {entry}").into_bytes()
}

/// Whether a value can be the one that the samples hold for this entry.
pub fn is_sample_value(entry: u32, value: &[u8]) -> bool {
    value == format!("sample {entry}; ").repeat(if entry < 70 { 1600 } else { 3 }).as_bytes()
}

fn xxh3(seed: u64, bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot_with_seed(seed, bytes)
}

fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*bytes[at..].first_chunk().unwrap())
}

/// Where a slot's check is, and what it should be. Format 1's slots have 32 bytes, and format 2's have 36.
fn slot_check(slot: &[u8]) -> (Range<usize>, [u8; 2]) {
    let mix = |sum: u64, word: u64| (sum.rotate_left(32) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let start = mix(word(slot, 0), word(slot, 8));
    let (at, sum) = match slot.len() {
        32 => (22, mix(start, word(slot, 16) & u64::MAX >> 16)),
        _ => (26, mix(mix(start, word(slot, 16)), word(slot, 24) & 0xffff)),
    };
    (at..at + 2, ((mix(sum, 0) >> 48) as u16).to_le_bytes())
}

fn read_files(top: &Path, path: &Path) -> Vec<File> {
    match path.read_dir() {
        Ok(inside) => inside.flat_map(|entry| read_files(top, &entry.unwrap().path())).collect(),
        Err(_) => {
            let name = path.strip_prefix(top).unwrap().to_str().unwrap().into();
            vec![File { name, bytes: std::fs::read(path).unwrap() }]
        }
    }
}

#[derive(Clone)]
pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// A checksummed structure, or for `Plain` any stretch of a file.
#[derive(Clone)]
enum Kind {
    Plain,
    Frame,
    Slot,
    Record { tag: u64 },
}

#[derive(Clone)]
pub struct Sample {
    pub files: Vec<File>,
    parts: Vec<(usize, Range<usize>, Kind)>,
}

impl Sample {
    /// The file or folder `name` in `top`.
    pub fn read(top: &Path, name: &str) -> Sample {
        let (mut files, slot_len) = (read_files(top, &top.join(name)), if name == "v2" { 36 } else { 32 });
        files.retain(|file| !file.bytes.is_empty());
        files.sort_by(|a, b| a.name.cmp(&b.name));
        let mut parts = Vec::new();
        for (number, File { bytes, .. }) in files.iter().enumerate() {
            parts.push((number, 0..bytes.len(), Kind::Plain));
            for (at, window) in bytes.windows(slot_len).enumerate() {
                let len = word(window, 0) as u32;
                if len == !(word(window, 0) >> 32) as u32 && at + 16 + len as usize <= bytes.len() {
                    parts.push((number, at..at + 16 + len as usize, Kind::Frame));
                }
                let (tag, place, len) = (word(window, 0), word(window, 8), word(window, 16) as u32 as usize);
                let (segment, offset) = if slot_len == 32 {
                    (place >> 32, place as u32)
                } else {
                    (place >> 24, (place as u32 & 0xff_ffff) * 8)
                };
                let holds_record =
                    |file: &File| file.name.ends_with(&format!("{segment:08x}")) || files.len() == 1 && segment == 0;
                let (record, (check_at, check)) = (offset as usize..offset as usize + len, slot_check(window));
                if len >= 24
                    && window[check_at] == check
                    && let Some(segment) =
                        files.iter().position(|file| holds_record(file) && record.end <= file.bytes.len())
                {
                    parts.extend([(number, at..at + slot_len, Kind::Slot), (segment, record, Kind::Record { tag })]);
                }
            }
        }
        Sample { files, parts }
    }

    pub fn write(&self, top: &Path) {
        for file in &self.files {
            std::fs::create_dir_all(top.join(&file.name).parent().unwrap()).unwrap();
            std::fs::write(top.join(&file.name), &file.bytes).unwrap();
        }
    }

    /// Each five bytes choose a part, a place counted from its start or its end, and a new byte.
    /// Returns whether checksums were mended; if not, no wrong value may come back.
    pub fn edit(&mut self, input: &[u8]) -> bool {
        let Some((&mode, edits)) = input.split_first() else { return false };
        let mend = mode % 4 != 0;
        for &[part, far, near, how, byte] in edits.as_chunks().0.iter().take(24) {
            let (file, range, kind) = &self.parts[(usize::from(how >> 1) << 8 | usize::from(part)) % self.parts.len()];
            let Some(part) = self.files[*file].bytes.get_mut(range.clone()) else { continue };
            let distance = (usize::from(far) << 8 | usize::from(near)) % part.len();
            let at = if how & 1 == 0 { distance } else { part.len() - 1 - distance };
            part[at] = byte;
            if mend {
                reseal(part, kind);
            }
            if how >= 250 {
                self.files[*file].bytes.truncate(range.start + at);
            }
        }
        mend
    }
}

fn reseal(part: &mut [u8], kind: &Kind) {
    match *kind {
        Kind::Plain => {}
        Kind::Frame => {
            let len = (word(part, 0) as u32).min(part.len() as u32 - 16);
            let head = [u64::from(len) | u64::from(!len) << 32, xxh3(0, &part[16..16 + len as usize])];
            part[..16].copy_from_slice(head.map(u64::to_le_bytes).as_flattened());
        }
        Kind::Slot => {
            let (at, check) = slot_check(part);
            part[at].copy_from_slice(&check);
        }
        Kind::Record { tag } => {
            let end = part.len();
            let Some(payload_len) = (end - 24).checked_sub(word(part, end - 8) as usize & 0xff_ffff) else { return };
            let check = xxh3(tag ^ payload_len as u64, &part[payload_len..end - 4]) as u32;
            part[end - 4..].copy_from_slice(&check.to_le_bytes());
        }
    }
}
