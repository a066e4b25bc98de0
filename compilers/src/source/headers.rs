//! Resolves `#include`, reading each file once however many programs use it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use super::directives::{Include, includes};
use super::input::{File, Included, Text};
use super::text::read_text;

/// A file, by its folder's device and inode and its own name. The file's inode would not do,
/// because its own includes are searched beside the name that it was reached by.
type Identity = (u64, u64, OsString);

/// Every include file met so far. Their `includes` index this same table.
#[derive(Debug, Default)]
pub(super) struct Headers {
    search: Vec<PathBuf>,
    files: Vec<File>,
    by_identity: HashMap<Identity, usize>,
    by_candidate: HashMap<OsString, Option<Result<usize, String>>>,
    /// How many of `files` have had their own includes resolved.
    resolved: usize,
}

impl Headers {
    pub fn new(search: Vec<PathBuf>) -> Self {
        Self { search, ..Self::default() }
    }

    /// Resolves the includes of `files`, and appends every file that they can reach.
    pub fn complete(&mut self, files: &mut Vec<File>) {
        for file in files.iter_mut() {
            file.includes = self.resolve_all(file);
        }
        while let Some(header) = self.files.get(self.resolved).cloned() {
            self.files[self.resolved].includes = self.resolve_all(&header);
            self.resolved += 1;
        }
        let mut renumbered = HashMap::new();
        let mut next = 0;
        while let Some(file) = files.get_mut(next) {
            let mut includes = std::mem::take(&mut file.includes);
            for Included { name, file } in &mut includes {
                let Ok(index) = file else { continue };
                *index = *renumbered.entry(*index).or_insert_with(|| {
                    files.push(File { name: name.clone(), ..self.files[*index].clone() });
                    files.len() - 1
                });
            }
            files[next].includes = includes;
            next += 1;
        }
    }

    fn resolve_all(&mut self, file: &File) -> Vec<Included> {
        includes(&file.text.body)
            .map(|include| Included { name: include.name.into(), file: self.resolve(file.path(), include) })
            .collect()
    }

    fn resolve(&mut self, from: &Path, include: Include) -> Result<usize, String> {
        let name = include.name.replace('\\', "/");
        if include.local
            && let Some(found) = self.open(from.with_file_name(&name))
        {
            return found;
        }
        (0..self.search.len())
            .find_map(|folder| self.open(self.search[folder].join(&name)))
            .unwrap_or_else(|| Err("no such file; add its folder with -I".into()))
    }

    /// `None` if there is no such file, so that the search goes on.
    fn open(&mut self, candidate: PathBuf) -> Option<Result<usize, String>> {
        if let Some(known) = self.by_candidate.get(candidate.as_os_str()) {
            return known.clone();
        }
        let found = candidate.is_file().then(|| self.load(&candidate).map_err(|error| error.to_string()));
        self.by_candidate.insert(candidate.into(), found.clone());
        found
    }

    fn load(&mut self, path: &Path) -> io::Result<usize> {
        let (folder, name) = (path.with_file_name("."), path.file_name().unwrap_or_default());
        let status = fs::metadata(&folder)?;
        let identity = (status.dev(), status.ino(), name.to_owned());
        if let Some(&index) = self.by_identity.get(&identity) {
            return Ok(index);
        }
        let body = read_text(path).map_err(|error| io::Error::other(error.cause))?;
        // One spelling, whichever program reached the file first.
        let real = fs::canonicalize(folder)?.join(name);
        let path = real.strip_prefix(env::current_dir()?).unwrap_or(&real);
        let file = File::new(Arc::from(""), Some(path), Text::new(body));
        self.by_identity.insert(identity, self.files.len());
        self.files.push(file);
        Ok(self.files.len() - 1)
    }
}
