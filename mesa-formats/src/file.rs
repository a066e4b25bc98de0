//! Reading Mesa's files without leaving a trace.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

use crate::Fault;

pub use system::disk_bytes;

/// The largest entry that is read, stored or decompressed. A larger one counts as damaged.
pub const MAX_ENTRY_BYTES: u64 = 256 << 20;

pub struct ReadOnlyFile {
    pub file: File,
    pub len: u64,
}

impl ReadOnlyFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = system::open(path)?;
        Ok(Self { len: file.metadata()?.len(), file })
    }

    /// Reads a span whose bounds came from a file, and so may be lies.
    pub fn read<'b>(&self, offset: u64, len: u64, buffer: &'b mut Vec<u8>) -> Result<&'b [u8], Fault> {
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            return Err(Fault::CutOff);
        }
        if len > MAX_ENTRY_BYTES {
            return Err(Fault::TooLarge);
        }
        let len = len as usize;
        if buffer.len() < len {
            buffer.resize(len, 0);
        }
        system::read_exact_at(&self.file, &mut buffer[..len], offset)?;
        Ok(&buffer[..len])
    }
}

#[cfg(target_os = "linux")]
mod system {
    use super::*;
    use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};

    pub fn open(path: &Path) -> io::Result<File> {
        // O_NONBLOCK, so that a named pipe in a file's place cannot hang the reader.
        let open = |flags| File::options().read(true).custom_flags(flags | libc::O_NONBLOCK).open(path);
        // Mesa evicts by access time. Only a file's owner may ask to leave it alone.
        match open(libc::O_NOATIME) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => open(0),
            result => result,
        }
    }

    pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(buffer, offset)
    }

    pub fn disk_bytes(file: &Metadata) -> u64 {
        file.blocks() * 512
    }
}

/// Mesa has no disk cache there, so this reads a copy.
#[cfg(windows)]
mod system {
    use super::*;
    use std::os::windows::fs::FileExt;

    pub fn open(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        (file.seek_read(buffer, offset)? == buffer.len()).then_some(()).ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    pub fn disk_bytes(file: &Metadata) -> u64 {
        file.len()
    }
}

/// Checks Mesa's CRC, which is CRC-32 without the final inversion.
pub fn check_crc(bytes: &[u8], expected: u32) -> Result<(), Fault> {
    if !crc32fast::hash(bytes) == expected { Ok(()) } else { Err(Fault::Checksum) }
}
