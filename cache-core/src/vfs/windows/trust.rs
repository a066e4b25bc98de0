//! Which folders and files to rely on, by their owners and access lists. An entry is code that a driver will run.

use super::check;
use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::OnceLock;
use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_WRITE, LocalFree};
use windows_sys::Win32::Security::Authorization::*;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::SystemServices::{ACCESS_ALLOWED_ACE_TYPE, FILE_PERSISTENT_ACLS};

const EVERYONE: &str = "S-1-1-0";
/// The system, the administrators, and two names for whoever owns a file.
const TRUSTED: [&str; 4] = ["S-1-5-18", "S-1-5-32-544", "S-1-3-0", "S-1-3-4"];
/// Services, which only an administrator can install; and sandboxes, whose user must have access as well.
const TRUSTED_FAMILIES: [&str; 2] = ["S-1-5-80-", "S-1-15-"];
const CHANGE: u32 =
    GENERIC_ALL | GENERIC_WRITE | FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | WRITE_DAC | WRITE_OWNER;

/// Memory that the system has handed over.
struct Local<T>(*mut T);

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        // SAFETY: it is null or came from `LocalAlloc`.
        unsafe { LocalFree(self.0.cast()) };
    }
}

/// # Safety
/// `account` points to a security identifier.
unsafe fn text(account: PSID) -> io::Result<String> {
    let mut text = Local(null_mut());
    // SAFETY: the caller's promise; and the call gives a string that ends in a zero.
    unsafe {
        check(ConvertSidToStringSidW(account, &mut text.0))?;
        Ok((0..).map(|index| *text.0.add(index)).take_while(|unit| *unit != 0).map(|unit| unit as u8 as char).collect())
    }
}

fn user() -> io::Result<&'static str> {
    /// What `GetCurrentProcessToken` gives.
    const OWN_TOKEN: usize = -4isize as usize;
    static USER: OnceLock<String> = OnceLock::new();
    if let Some(user) = USER.get() {
        return Ok(user);
    }
    let mut answer = [0u64; 32];
    // SAFETY: the call fills `answer`, which is large enough, with a `TOKEN_USER` that points into the same.
    let user = unsafe {
        let (token, size) = (without_provenance_mut(OWN_TOKEN), size_of_val(&answer) as u32);
        check(GetTokenInformation(token, TokenUser, answer.as_mut_ptr().cast(), size, &mut 0))?;
        text((*answer.as_ptr().cast::<TOKEN_USER>()).User.Sid)?
    };
    Ok(USER.get_or_init(|| user))
}

/// It inherits nothing. What is made inside is for this user, the system and the administrators, as a profile is.
pub(super) fn make_private_folder(path: &[u16]) -> io::Result<()> {
    let rules = format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)\0", user()?);
    let (rules, mut descriptor): (Vec<_>, _) = (rules.encode_utf16().collect(), Local(null_mut()));
    // SAFETY: both strings end in a zero, and the descriptor outlives its use.
    unsafe {
        let convert = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        check(convert(rules.as_ptr(), SDDL_REVISION_1, &mut descriptor.0, null_mut()))?;
        let size = size_of::<SECURITY_ATTRIBUTES>() as u32;
        let attributes = SECURITY_ATTRIBUTES { nLength: size, lpSecurityDescriptor: descriptor.0, bInheritHandle: 0 };
        check(CreateDirectoryW(path.as_ptr(), &attributes))
    }
}

/// The owner, and all who are allowed to change a file, or a folder and what is made in it.
fn writers(file: &File) -> io::Result<Vec<String>> {
    let (mut owner, mut list, mut descriptor) = (null_mut(), null_mut(), Local(null_mut()));
    // SAFETY: the owner, the list and its entries lie in the descriptor, which lives to the end.
    unsafe {
        let (handle, wanted) = (file.as_raw_handle(), OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
        match GetSecurityInfo(
            handle,
            SE_FILE_OBJECT,
            wanted,
            &mut owner,
            null_mut(),
            &mut list,
            null_mut(),
            &mut descriptor.0,
        ) {
            0 if owner.is_null() || list.is_null() => return Ok(vec![EVERYONE.into()]),
            0 => {}
            error => return Err(io::Error::from_raw_os_error(error as i32)),
        }
        let mut writers = vec![text(owner)?];
        for index in 0..(*list).AceCount {
            let mut entry = null_mut();
            check(GetAce(list, index.into(), &mut entry))?;
            let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
            if u32::from((*entry).Header.AceType) == ACCESS_ALLOWED_ACE_TYPE && (*entry).Mask & CHANGE != 0 {
                writers.push(text((&raw mut (*entry).SidStart).cast())?);
            }
        }
        Ok(writers)
    }
}

/// FAT and exFAT have none. There, who has access was settled by whoever attached the drive.
fn has_access_lists(file: &File) -> bool {
    let (mut flags, none) = (0, null_mut());
    // SAFETY: it writes only the flags.
    let result = unsafe {
        GetVolumeInformationByHandleW(file.as_raw_handle(), null_mut(), 0, none, none, &mut flags, null_mut(), 0)
    };
    result == 0 || flags & FILE_PERSISTENT_ACLS != 0
}

/// Whether nobody but this user and those who run the machine can write to a folder.
pub(super) fn is_private(folder: &File) -> io::Result<bool> {
    let user = user()?;
    let is_trusted = |writer: &String| {
        writer == user || TRUSTED.contains(&&**writer) || TRUSTED_FAMILIES.iter().any(|start| writer.starts_with(start))
    };
    match writers(folder).map(|writers| writers.iter().all(is_trusted)) {
        Ok(true) => Ok(true),
        _ if !has_access_lists(folder) => Ok(true),
        doubtful => doubtful,
    }
}

/// Games are often installed where all signed-in users may write, and their packs are then as safe as their code.
pub(super) fn is_open_to_all(file: &File) -> io::Result<bool> {
    match writers(file).map(|writers| writers.iter().any(|writer| writer == EVERYONE)) {
        Ok(false) => Ok(false),
        _ if !has_access_lists(file) => Ok(false),
        doubtful => doubtful,
    }
}
