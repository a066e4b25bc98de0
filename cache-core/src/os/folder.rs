//! An open folder. Names inside it are never followed as links.

use super::file::{ALWAYS, File};
use super::if_found;
use rustix::fs::{self, Access, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use rustix::process;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::OnceLock;

/// `statfs` types whose maps fault when the server changes a file or goes away:
/// NFS, SMB, CIFS, SMB2, FUSE, 9P, Ceph, AFS, kAFS, Coda, Lustre, GPFS and VirtualBox.
const REMOTE: [u32; 13] = [
    0x6969,
    0x517b,
    0xff53_4d42,
    0xfe53_4d42,
    0x6573_5546,
    0x0102_1997,
    0x00c3_6400,
    0x5346_414f,
    0x6b41_4653,
    0x7375_7245,
    0x0bd0_0bd0,
    0x4750_4653,
    0x786f_4256,
];

pub(crate) struct Folder {
    fd: OwnedFd,
    status: fs::Stat,
    safe_to_map: OnceLock<bool>,
}

/// A name in a folder, and the room that it takes.
pub(crate) struct Listed {
    pub name: String,
    pub len: u64,
    pub disk_bytes: u64,
}

/// The size of a file system, and how much of it is free.
pub(crate) struct Room {
    pub total: u64,
    pub free: u64,
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Folder> {
        Folder::new(fs::open(path, OFlags::DIRECTORY | ALWAYS, Mode::empty())?)
    }

    /// Refuses a link at the end of `path`.
    pub fn open_directly(path: &Path) -> io::Result<Folder> {
        Folder::new(fs::open(path, OFlags::DIRECTORY | OFlags::NOFOLLOW | ALWAYS, Mode::empty())?)
    }

    /// Opens a folder, first making it and its missing parents, for this user alone.
    pub fn create(path: &Path) -> io::Result<Folder> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        Folder::open(path)
    }

    fn new(fd: OwnedFd) -> io::Result<Folder> {
        Ok(Folder { status: fs::fstat(&fd)?, fd, safe_to_map: OnceLock::new() })
    }

    pub fn make_subfolder(&self, name: &str) -> io::Result<()> {
        match fs::mkdirat(&self.fd, name, Mode::RWXU) {
            Ok(()) | Err(Errno::EXIST) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Why `path` could not be written or created, if so.
    pub fn why_unwritable(path: &Path) -> Option<io::Error> {
        let nearest = path.ancestors().find(|ancestor| ancestor.exists())?;
        fs::access(nearest, Access::WRITE_OK).err().map(io::Error::from)
    }

    pub fn is_trusted(&self) -> bool {
        is_trusted(&self.status)
    }

    /// Quicker than opening the folder to ask.
    pub fn is_trusted_at(path: &Path) -> io::Result<bool> {
        let status = fs::stat(path)?;
        if FileType::from_raw_mode(status.st_mode).is_dir() {
            Ok(is_trusted(&status))
        } else {
            Err(Errno::NOTDIR.into())
        }
    }

    pub fn is_safe_to_map(&self) -> bool {
        #[cfg(test)]
        if super::journal::REMOTE.get() {
            return false;
        }
        let is_local = |system: fs::StatFs| !REMOTE.contains(&(system.f_type as u32));
        *self.safe_to_map.get_or_init(|| fs::fstatfs(&self.fd).is_ok_and(is_local))
    }

    /// Whether `path` still leads here.
    pub fn is_at(&self, path: &Path) -> bool {
        let here = (self.status.st_dev, self.status.st_ino);
        fs::stat(path).is_ok_and(|there| (there.st_dev, there.st_ino) == here)
    }

    pub fn room(&self) -> io::Result<Room> {
        let system = fs::fstatvfs(&self.fd)?;
        let bytes = |blocks: u64| blocks.saturating_mul(system.f_frsize);
        Ok(Room { total: bytes(system.f_blocks), free: bytes(system.f_bavail) })
    }

    fn open_with(&self, name: &str, flags: OFlags) -> io::Result<File> {
        let flags = flags | ALWAYS | OFlags::NOFOLLOW;
        let file = File::new(fs::openat(&self.fd, name, flags, Mode::from_raw_mode(0o644))?);
        #[cfg(test)]
        super::journal::open(name, &file);
        Ok(file)
    }

    pub fn open_to_read(&self, name: &str) -> io::Result<File> {
        self.open_with(name, OFlags::RDONLY)
    }

    pub fn open_to_write(&self, name: &str) -> io::Result<File> {
        self.open_with(name, OFlags::RDWR)
    }

    pub fn open_or_create(&self, name: &str) -> io::Result<File> {
        // Asking to create locks the folder, even when the file is there.
        match if_found(self.open_to_write(name))? {
            Some(file) => Ok(file),
            None => self.open_with(name, OFlags::RDWR | OFlags::CREATE),
        }
    }

    pub fn create_new(&self, name: &str) -> io::Result<File> {
        self.open_with(name, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL)
    }

    /// The first `limit` bytes of a file; none if it is missing.
    pub fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        match if_found(self.open_to_read(name))? {
            Some(file) => file.read_at(0, file.len()?.min(limit) as usize),
            None => Ok(Vec::new()),
        }
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::renameat(&self.fd, from, &self.fd, to)?;
        #[cfg(test)]
        super::journal::rename(from, to);
        Ok(())
    }

    /// Removes a file, if it is there.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        if_found(fs::unlinkat(&self.fd, name, AtFlags::empty()).map_err(io::Error::from))?;
        #[cfg(test)]
        super::journal::remove(name);
        Ok(())
    }

    /// Makes the names in the folder last through a power cut.
    pub fn sync(&self) -> io::Result<()> {
        #[cfg(test)]
        super::journal::sync_names();
        Ok(fs::fsync(&self.fd)?)
    }

    /// Describes a file or folder; links and devices count as missing.
    pub fn describe(&self, name: &str) -> io::Result<Option<Listed>> {
        let status = fs::statat(&self.fd, name, AtFlags::SYMLINK_NOFOLLOW);
        let plain = |status: &fs::Stat| {
            let kind = FileType::from_raw_mode(status.st_mode);
            kind.is_file() || kind.is_dir()
        };
        Ok(if_found(status.map_err(io::Error::from))?.filter(plain).map(|status| Listed {
            name: name.to_owned(),
            len: status.st_size as u64,
            disk_bytes: status.st_blocks as u64 * 512,
        }))
    }

    /// Describes each name that `wanted` accepts. The folder itself is `.`.
    pub fn list(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for entry in fs::Dir::read_from(&self.fd)? {
            if let Some(name) = entry?.file_name().to_str().ok().filter(|name| wanted(name)) {
                listed.extend(self.describe(name)?);
            }
        }
        Ok(listed)
    }
}

/// Whether nobody but this user and root can write to a folder.
fn is_trusted(status: &fs::Stat) -> bool {
    let (user, mode) = (process::geteuid().as_raw(), Mode::from_raw_mode(status.st_mode));
    // Many systems give each user a group of the same number, and a umask of 002.
    let private_group = status.st_gid == status.st_uid;
    (status.st_uid == user || status.st_uid == 0)
        && !mode.contains(Mode::WOTH)
        && (private_group || !mode.contains(Mode::WGRP))
}
