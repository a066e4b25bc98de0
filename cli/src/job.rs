//! Windows's job objects, which hold a process and all that it starts.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::process::Child;
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

pub struct Job(OwnedHandle);

fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl Job {
    pub fn new() -> io::Result<Self> {
        // SAFETY: it takes no pointer, and the handle is new.
        unsafe {
            let job = CreateJobObjectW(null(), null());
            check((!job.is_null()).into()).map(|()| Self(OwnedHandle::from_raw_handle(job)))
        }
    }

    /// `flags` are `JOB_OBJECT_LIMIT_` ones. The limit on memory counts only if they ask for it.
    pub fn limit(self, flags: u32, memory_bytes: u64) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        limits.ProcessMemoryLimit = memory_bytes.try_into().unwrap_or(usize::MAX);
        let (job, size) = (self.0.as_raw_handle(), size_of_val(&limits) as u32);
        // SAFETY: the structure is the one of that class, with its size.
        check(unsafe {
            SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size)
        })?;
        Ok(self)
    }

    pub fn add(&self, process: &Child) -> io::Result<()> {
        self.add_handle(process.as_raw_handle())
    }

    pub fn add_this_process(&self) -> io::Result<()> {
        // SAFETY: it takes no argument.
        self.add_handle(unsafe { GetCurrentProcess() })
    }

    fn add_handle(&self, process: RawHandle) -> io::Result<()> {
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }

    /// How many processes have ever been in it.
    pub fn process_count(&self) -> io::Result<u32> {
        let mut totals = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, size, class) =
            (self.0.as_raw_handle(), size_of_val(&totals) as u32, JobObjectBasicAccountingInformation);
        // SAFETY: the structure is the one of that class, with its size.
        check(unsafe { QueryInformationJobObject(job, class, (&raw mut totals).cast(), size, null_mut()) })?;
        Ok(totals.TotalProcesses)
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}
