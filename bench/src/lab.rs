//! The scratch folder, and the child processes that work in it.

use crate::probe::{Action, ORDER_VARIABLE, Order};
use crate::subjects::{GalliumOffsets, Libraries, Subject, build_shim};
use crate::workload::Workload;
use anyhow::ensure;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Lab {
    pub subjects: Vec<Subject>,
    pub workload: Workload,
    scratch: TempDir,
    libraries: Libraries,
}

/// One subject's cache, which is deleted with this.
pub struct Site<'a> {
    lab: &'a Lab,
    pub subject: Subject,
    folder: TempDir,
    cap_mib: u64,
    pub max_value_len: usize,
}

impl Lab {
    pub fn new(workload: &Path, gallium: &Path, scratch: &Path, subjects: Vec<Subject>) -> anyhow::Result<Lab> {
        fs::create_dir_all(scratch)?;
        let scratch = TempDir::with_prefix_in("bench-", scratch.canonicalize()?)?;
        let workload = Workload::from_mesa_cache(workload)?;
        workload.save(&scratch.path().join("workload"))?;
        let shim = scratch.path().join("shim.so");
        if subjects.contains(&Subject::DiskCacheH) {
            build_shim(&shim)?;
            // Both libraries are to come from disk, as installed ones do. A linker leaves its output
            // in small pages, which take longer to map.
            File::open(&shim)?.sync_all()?;
            [&*shim, gallium].into_iter().try_for_each(|library| drop_pages(File::open(library)?))?;
        }
        let libraries = Libraries { gallium: gallium.canonicalize()?, offsets: GalliumOffsets::find(gallium)?, shim };
        Ok(Lab { subjects, workload, scratch, libraries })
    }

    /// A new, empty cache for each subject that `wanted` accepts, but for the one that differs only in its puts.
    pub fn sites(&self, cap_mib: u64, wanted: impl Fn(Subject) -> bool) -> anyhow::Result<Vec<Site<'_>>> {
        self.sites_for_puts(cap_mib, |subject| subject != Subject::Deferring && wanted(subject))
    }

    pub fn sites_for_puts(&self, cap_mib: u64, wanted: impl Fn(Subject) -> bool) -> anyhow::Result<Vec<Site<'_>>> {
        let site = |&subject| {
            Ok(Site { lab: self, subject, folder: TempDir::new_in(&self.scratch)?, cap_mib, max_value_len: usize::MAX })
        };
        self.subjects.iter().filter(|subject| wanted(**subject)).map(site).collect()
    }
}

impl Site<'_> {
    pub fn path(&self) -> PathBuf {
        self.folder.path().to_owned()
    }

    pub fn spawn(&self, action: Action) -> anyhow::Result<Running> {
        let Site { lab, subject, cap_mib, max_value_len, .. } = *self;
        let workload = lab.scratch.path().join("workload");
        let order = Order {
            subject,
            libraries: lab.libraries.clone(),
            workload,
            max_value_len,
            folder: self.path(),
            cap_mib,
            action,
        };
        let mut command = Command::new(std::env::current_exe()?);
        let is_setting = |name: &str| name.starts_with("SHADERCACHE_") || name.starts_with("MESA_");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)) {
            command.env_remove(name);
        }
        Ok(Running(command.env(ORDER_VARIABLE, serde_json::to_string(&order)?).stdout(Stdio::piped()).spawn()?))
    }

    pub fn run(&self, action: Action) -> anyhow::Result<Vec<f64>> {
        self.spawn(action)?.figures()
    }

    /// Writes everything out, so that one measure does not pay for another's writes.
    pub fn settle(&self) -> anyhow::Result<()> {
        Ok(rustix::fs::syncfs(File::open(self.folder.path())?)?)
    }

    /// Drops the cache's pages. Its folders and inodes stay in memory.
    pub fn drop_page_cache(&self) -> anyhow::Result<()> {
        self.settle()?;
        self.for_each_file(drop_pages)
    }

    /// Runs `action` with all the cache's pages in memory. Some machines drop those that have been idle
    /// for a minute, however much memory is free.
    pub fn run_warm(&self, action: Action) -> anyhow::Result<Vec<f64>> {
        self.for_each_file(|mut file| io::copy(&mut file, &mut io::sink()).map(drop))?;
        self.run(action)
    }

    fn for_each_file(&self, visit: impl Fn(File) -> io::Result<()>) -> anyhow::Result<()> {
        for entry in WalkDir::new(self.folder.path()) {
            let entry = entry?;
            if entry.file_type().is_file() {
                visit(File::open(entry.path())?)?;
            }
        }
        Ok(())
    }
}

/// A child, which is killed if it is dropped before it has finished.
pub struct Running(Child);

impl Running {
    pub fn figures(mut self) -> anyhow::Result<Vec<f64>> {
        let output = self.0.stdout.take().map(io::read_to_string).transpose()?.unwrap_or_default();
        ensure!(self.0.wait()?.success(), "a measurement failed");
        Ok(serde_json::from_str(&output)?)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn drop_pages(file: File) -> io::Result<()> {
    Ok(rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed)?)
}
