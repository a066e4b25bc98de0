//! Asking about files without opening them. An open is slow where a virus scanner watches, and Wine keeps a
//! descriptor for each one until the file has no locks left.

use super::{check, open_any, wide};
use crate::host;
use crate::vfs::{Capacity, Status};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::mem::offset_of;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::{self, null, null_mut};
use windows_sys::Wdk::Storage::FileSystem::*;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_REPARSE_POINT, FILE_LIST_DIRECTORY, FILE_READ_ATTRIBUTES,
    GetFileAttributesExW, GetFileExInfoStandard, WIN32_FILE_ATTRIBUTE_DATA,
};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

fn check_nt(result: NTSTATUS) -> io::Result<()> {
    // SAFETY: it takes no pointer.
    let error = (result < 0).then(|| unsafe { RtlNtStatusToDosError(result) });
    error.map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(code as i32)))
}

/// `GetFileInformationByHandle` would ask about the volume too.
fn query<T: Default>(file: &File, class: FILE_INFORMATION_CLASS) -> io::Result<T> {
    let (mut answer, mut outcome, size) = (T::default(), IO_STATUS_BLOCK::default(), size_of::<T>() as u32);
    // SAFETY: the call writes at most the size that it is given, and the structures are plain numbers.
    check_nt(unsafe {
        NtQueryInformationFile(file.as_raw_handle(), &mut outcome, (&raw mut answer).cast(), size, class)
    })?;
    Ok(answer)
}

/// `modified` counts 100 ns from 1601.
fn described(attributes: u32, len: u64, modified: u64, identity: u64) -> Status {
    const UNIX_EPOCH: u64 = 116_444_736_000_000_000;
    const USUAL_CLUSTER_BYTES: u64 = 4096;
    // A link has no contents. Other reparse points are files that the system has compressed or moved.
    let is_link = attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 && len == 0;
    Status {
        len,
        disk_bytes: len.next_multiple_of(USUAL_CLUSTER_BYTES),
        identity,
        modified: modified.saturating_sub(UNIX_EPOCH).saturating_mul(100),
        is_linked: true,
        is_file: attributes & FILE_ATTRIBUTE_DIRECTORY == 0 && !is_link,
    }
}

pub(super) fn basic(file: &File) -> io::Result<FILE_BASIC_INFORMATION> {
    query(file, FileBasicInformation)
}

pub(super) fn of(file: &File) -> io::Result<Status> {
    let (basic, identity) = (basic(file)?, query(file, FileInternalInformation)?);
    let standard: FILE_STANDARD_INFORMATION = query(file, FileStandardInformation)?;
    Ok(Status {
        is_linked: standard.DeletePending == 0 && standard.NumberOfLinks > 0,
        ..described(basic.FileAttributes, standard.EndOfFile as u64, basic.LastWriteTime as u64, identity)
    })
}

pub(super) fn attributes_at(path: &Path) -> io::Result<WIN32_FILE_ATTRIBUTE_DATA> {
    let (path, mut found) = (wide(path)?, WIN32_FILE_ATTRIBUTE_DATA::default());
    // SAFETY: the path ends in a zero, and the structure is the one of that level.
    check(unsafe { GetFileAttributesExW(path.as_ptr(), GetFileExInfoStandard, (&raw mut found).cast()) })?;
    Ok(found)
}

pub(super) fn at(path: &Path) -> io::Result<Status> {
    let (found, join) = (attributes_at(path)?, |high, low| u64::from(high) << 32 | u64::from(low));
    let modified = join(found.ftLastWriteTime.dwHighDateTime, found.ftLastWriteTime.dwLowDateTime);
    Ok(described(found.dwFileAttributes, join(found.nFileSizeHigh, found.nFileSizeLow), modified, 0))
}

/// What a folder has on record of its files, or of the one named `only`.
fn entries(folder: &Path, only: Option<&OsStr>) -> io::Result<Vec<(OsString, Status)>> {
    type Entry = FILE_ID_BOTH_DIR_INFORMATION;
    let (folder, mut listed) = (open_any(folder, FILE_LIST_DIRECTORY, true)?, Vec::new());
    let mut name: Vec<u16> = only.unwrap_or_default().encode_wide().collect();
    let len = size_of_val(&*name) as u16;
    let pattern = UNICODE_STRING { Length: len, MaximumLength: len, Buffer: name.as_mut_ptr() };
    let (mut buffer, mut outcome) = ([0u64; 1024], IO_STATUS_BLOCK::default());
    while only.is_none() || listed.is_empty() {
        // SAFETY: the call fills `buffer` with entries, each of which has its name and the distance to the next.
        unsafe {
            let (size, mut entry) = (size_of_val(&buffer) as u32, buffer.as_mut_ptr().cast::<Entry>());
            let (handle, pattern) = (folder.as_raw_handle(), only.map_or(null(), |_| ptr::from_ref(&pattern)));
            let class = FileIdBothDirectoryInformation;
            match NtQueryDirectoryFile(
                handle,
                null_mut(),
                None,
                null(),
                &mut outcome,
                entry.cast(),
                size,
                class,
                0,
                pattern,
                0,
            ) {
                STATUS_NO_MORE_FILES | STATUS_NO_SUCH_FILE => break,
                result => check_nt(result)?,
            }
            loop {
                // Its last field, and the padding after that, may lie past the buffer's end.
                let mut seen = Entry::default();
                ptr::copy_nonoverlapping(entry.cast::<u8>(), (&raw mut seen).cast(), offset_of!(Entry, FileName));
                let name = entry.byte_add(offset_of!(Entry, FileName)).cast();
                let name = OsString::from_wide(std::slice::from_raw_parts(name, seen.FileNameLength as usize / 2));
                let [len, modified, identity] = [seen.EndOfFile, seen.LastWriteTime, seen.FileId].map(|n| n as u64);
                if name != "." && name != ".." {
                    host::push(&mut listed, (name, described(seen.FileAttributes, len, modified, identity)))?;
                }
                if seen.NextEntryOffset == 0 {
                    break;
                }
                entry = entry.byte_add(seen.NextEntryOffset as usize);
            }
        }
    }
    Ok(listed)
}

pub(super) fn identity_at(path: &Path) -> io::Result<u64> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::NotFound)?;
    Ok(entries(folder, Some(name))?.first().ok_or(ErrorKind::NotFound)?.1.identity)
}

/// NTFS's record is out of date while a file is being written, so each is asked as well.
pub(super) fn of_all_in(folder: &Path) -> io::Result<Vec<(OsString, Status)>> {
    /// Most files of a large store are segments of about 16 MiB, which cannot grow by much.
    const NEARLY_FULL: u64 = 15 << 20;
    let mut listed = entries(folder, None)?;
    listed.retain_mut(|(name, seen)| match (seen.len < NEARLY_FULL).then(|| at(&folder.join(name))) {
        Some(Ok(now)) => {
            *seen = Status { identity: seen.identity, ..now };
            true
        }
        // One that waits to be deleted refuses to be asked.
        Some(Err(error)) => error.kind() != ErrorKind::NotFound,
        None => true,
    });
    Ok(listed)
}

pub(super) fn capacity(folder: &Path) -> io::Result<Capacity> {
    /// `FILE_FS_SIZE_INFORMATION`.
    #[derive(Default)]
    #[repr(C)]
    struct Sizes {
        clusters: u64,
        free_clusters: u64,
        cluster_sectors: u32,
        sector_bytes: u32,
    }
    let folder = open_any(folder, FILE_READ_ATTRIBUTES, true)?;
    let (mut sizes, mut outcome, size) = (Sizes::default(), IO_STATUS_BLOCK::default(), size_of::<Sizes>() as u32);
    // SAFETY: the call writes at most the size that it is given.
    check_nt(unsafe {
        NtQueryVolumeInformationFile(
            folder.as_raw_handle(),
            &mut outcome,
            (&raw mut sizes).cast(),
            size,
            FileFsSizeInformation,
        )
    })?;
    let block = u64::from(sizes.cluster_sectors) * u64::from(sizes.sector_bytes);
    let [total, free] = [sizes.clusters, sizes.free_clusters].map(|clusters| clusters.saturating_mul(block));
    Ok(Capacity { total, free, block })
}
