//! A file that may be deleted while it is open.

use crate::host::Thread;
use crate::vfs::File;
use std::ops::Deref;

/// Closing a deleted file frees its blocks, and can wait a tenth of a second for the device. So a host
/// that allows threads leaves that to one, which nobody waits for.
pub(crate) struct Lasting {
    /// `None` only while it is being dropped.
    file: Option<Box<dyn File>>,
    closes_aside: bool,
}

impl Lasting {
    pub fn new(file: Box<dyn File>, closes_aside: bool) -> Lasting {
        Lasting { file: Some(file), closes_aside }
    }
}

impl Deref for Lasting {
    type Target = dyn File;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.file.as_deref().expect("only drop takes the file")
    }
}

impl Drop for Lasting {
    fn drop(&mut self) {
        if self.closes_aside && self.glance().is_ok_and(|file| !file.is_linked && file.disk_bytes > 0) {
            let file = self.file.take();
            Thread::spawn(c"shadercache", move |_| drop(file));
        }
    }
}
