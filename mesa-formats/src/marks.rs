//! The `index` file: a byte total, then 65,536 slots of one key each.

use std::path::Path;

use crate::KEY_WIDTHS;
use crate::file::ReadOnlyFile;

const HEADER_BYTES: u64 = 8;
const SLOTS: u64 = 1 << 16;

fn is_valid_len(len: u64) -> bool {
    KEY_WIDTHS.iter().any(|&width| len == HEADER_BYTES + SLOTS * width as u64)
}

pub fn is_mark_file(path: &Path) -> bool {
    path.ends_with("index") && path.metadata().is_ok_and(|file| is_valid_len(file.len()))
}

/// Marks are only hints, so an unreadable file has none.
pub fn read(path: &Path, visit: &mut dyn FnMut(&[u8])) {
    let mut buffer = Vec::new();
    let Some(file) = ReadOnlyFile::open(path).ok().filter(|file| is_valid_len(file.len)) else {
        return;
    };
    let Ok(slots) = file.read(HEADER_BYTES, file.len - HEADER_BYTES, &mut buffer) else {
        return;
    };
    // The length tells only of the last Mesa to open the file. A key of either width is
    // recognised by lying in the slot that its first two bytes name.
    for width in KEY_WIDTHS {
        for (slot, key) in slots.chunks_exact(width).enumerate() {
            if usize::from(u16::from_le_bytes([key[0], key[1]])) == slot && key.iter().any(|&byte| byte != 0) {
                visit(key);
            }
        }
    }
}
