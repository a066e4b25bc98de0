//! Writes caches as Mesa lays them out.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use shadercache_mesa_formats::Format;

pub const FORMATS: [Format; 3] = [Format::MultiFile, Format::Database, Format::SingleFile];

#[derive(Clone)]
pub struct Item {
    pub key: Vec<u8>,
    pub shader_keys: Vec<Vec<u8>>,
    pub payload: Vec<u8>,
    pub compressed: Vec<u8>,
    pub stated_size: u32,
}

/// Odd numbers are GLSL programs of two shaders. Each key width is its own driver build.
pub fn item(number: u32, key_width: usize) -> Item {
    let mut rng = fastrand::Rng::with_seed(u64::from(number) * 64 + key_width as u64);
    let mut key = || std::iter::repeat_with(|| rng.u8(..)).take(key_width).collect::<Vec<_>>();
    let payload = format!("payload {number} ").repeat(10 + number as usize % 200).into_bytes();
    Item {
        key: key(),
        shader_keys: (0..number % 2 * 2).map(|_| key()).collect(),
        compressed: zstd::bulk::compress(&payload, 3).unwrap(),
        stated_size: payload.len() as u32,
        payload,
    }
}

fn crc(bytes: &[u8]) -> [u8; 4] {
    (!crc32fast::hash(bytes)).to_le_bytes()
}

impl Item {
    fn bytes(&self) -> Vec<u8> {
        let id = self.key.len().to_string().repeat(self.key.len());
        let mut bytes = format!("\x01{id}\0llvmpipe\0\x08\0\0\0\0\0\0\0\0").into_bytes();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes.extend(u32::from(!self.shader_keys.is_empty()).to_le_bytes());
        if !self.shader_keys.is_empty() {
            bytes.extend((self.shader_keys.len() as u32).to_le_bytes());
            bytes.extend(self.shader_keys.concat());
        }
        [&bytes[..], &crc(&self.compressed), &self.stated_size.to_le_bytes(), &self.compressed].concat()
    }
}

/// Appends to a file that starts with `header`, and returns where `bytes` went.
fn append(path: &Path, header: &[u8], bytes: &[&[u8]]) -> u64 {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = OpenOptions::new().create(true).append(true).open(path).unwrap();
    if file.metadata().unwrap().len() == 0 {
        file.write_all(header).unwrap();
    }
    let offset = file.metadata().unwrap().len();
    file.write_all(&bytes.concat()).unwrap();
    offset
}

/// Adds an item under `root`, as `MESA_SHADER_CACHE_DIR`, and returns the file that holds it.
pub fn put(root: &Path, format: Format, item: &Item) -> PathBuf {
    let (bytes, name) = (item.bytes(), hex::encode(&item.key));
    let len = (bytes.len() as u32).to_le_bytes();
    match format {
        Format::MultiFile => {
            let path = root.join("mesa_shader_cache").join(&name[..2]).join(&name[2..]);
            append(&path, &[], &[&bytes]);
            path
        }
        Format::Database => {
            let header = b"MESA_DB\0\x01\0\0\0\x07\0\0\0\0\0\0\0";
            let path = root.join("mesa_shader_cache_db/part0/mesa_cache.db");
            let offset = append(&path, header, &[&item.key, &crc(&bytes), &len, &bytes]);
            append(&path.with_extension("idx"), header, &[&item.key[..8], &len, &[9; 8], &offset.to_le_bytes()]);
            path
        }
        Format::SingleFile => {
            let (header, name) = (b"\x81FOSSILIZEDB\0\0\0\x06", &name.as_bytes()[..40]);
            let (one, eight) = (1u32.to_le_bytes(), 8u32.to_le_bytes());
            let path = root.join("mesa_shader_cache_sf/id/llvmpipe/foz_cache.foz");
            let offset = append(&path, header, &[name, &len, &one, &crc(&bytes), &len, &bytes]) + 40;
            let record = [name, &eight, &one, &[0; 4], &eight, &offset.to_le_bytes()];
            append(&path.with_file_name("foz_cache_idx.foz"), header, &record);
            path
        }
    }
}
