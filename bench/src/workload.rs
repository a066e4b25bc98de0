//! The entries of a Mesa cache, repeated without end under new keys.

use anyhow::ensure;
use std::fmt;
use std::path::Path;

pub type Key = [u8; 32];

pub struct Workload {
    values: Vec<Vec<u8>>,
}

impl Workload {
    pub fn from_mesa_cache(folder: &Path) -> anyhow::Result<Workload> {
        let values: Vec<_> = shadercache_mesa_formats::oldest_first(folder)?.map(|(_, value)| value).collect();
        ensure!(!values.is_empty(), "{} has no entries", folder.display());
        Ok(Workload { values })
    }

    /// A form that each of the many child processes can load quickly.
    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        let framed = self.values.iter().map(|value| [&(value.len() as u32).to_le_bytes()[..], value].concat());
        Ok(std::fs::write(path, framed.collect::<Vec<_>>().concat())?)
    }

    /// With each value cut to at most `max_len` bytes.
    pub fn load(path: &Path, max_len: usize) -> anyhow::Result<Workload> {
        let (file, mut values) = (std::fs::read(path)?, Vec::new());
        let mut rest = &file[..];
        while let Some((len, after)) = rest.split_first_chunk() {
            let (value, after) = after.split_at(u32::from_le_bytes(*len) as usize);
            values.push(value[..value.len().min(max_len)].to_vec());
            rest = after;
        }
        Ok(Workload { values })
    }

    pub fn value(&self, entry: u64) -> &[u8] {
        &self.values[(entry % self.values.len() as u64) as usize]
    }
}

pub fn key(entry: u64) -> Key {
    let mut key = [0; 32];
    fastrand::Rng::with_seed(entry).fill(&mut key);
    key
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sizes: Vec<_> = self.values.iter().map(Vec::len).collect();
        sizes.sort_unstable();
        let (total, median, largest) = (sizes.iter().sum::<usize>(), sizes[sizes.len() / 2], sizes[sizes.len() - 1]);
        write!(f, "{} entries, {:.1} MB; median {median} bytes, largest {largest}.", sizes.len(), total as f64 / 1e6)
    }
}
