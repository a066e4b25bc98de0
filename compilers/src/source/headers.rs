//! Finds the file that an `#include` names, reading each once however many programs use it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::file::Text;
use super::text::read_text;

/// A device and an inode.
pub(super) type Inode = (u64, u64);

#[derive(Clone, Debug)]
pub(super) struct Header {
    pub text: Arc<Text>,
    pub inode: Inode,
    /// Its own includes are searched beside the name that it was reached by. So a file that is linked into two
    /// folders is two headers.
    pub folder: Inode,
}

/// Every include file met so far.
#[derive(Debug, Default)]
pub(super) struct Headers {
    search: Vec<PathBuf>,
    texts: HashMap<Inode, Arc<Text>>,
    /// `None` where there is no such file, so that the search goes on.
    by_path: HashMap<OsString, Option<Result<Header, String>>>,
}

impl Headers {
    pub fn new(search: Vec<PathBuf>) -> Self {
        Self { search, ..Self::default() }
    }

    /// Searches `beside`, and then the include folders. A rooted name is searched like any other, as glslc does, and
    /// last of all taken as it stands.
    pub fn find(&mut self, beside: Option<&Path>, name: &str) -> Result<(PathBuf, Header), String> {
        let name = name.replace('\\', "/");
        let below = Path::new(name.trim_start_matches('/'));
        let folders = beside.into_iter().chain(self.search.iter().map(PathBuf::as_path));
        for folder in folders.chain(name.starts_with('/').then_some(Path::new("/"))) {
            let path: PathBuf = folder.join(below).components().filter(|part| *part != Component::CurDir).collect();
            let load = || load(&path, &mut self.texts).map(|loaded| loaded.map_err(|error| error.to_string()));
            if let Some(found) = self.by_path.entry(path.clone().into()).or_insert_with(load) {
                return found.clone().map(|header| (path, header));
            }
        }
        Err("no such file; add its folder with -I".into())
    }
}

#[cfg(unix)]
fn identify(_: &Path, status: &fs::Metadata) -> io::Result<Inode> {
    use std::os::unix::fs::MetadataExt;
    Ok((status.dev(), status.ino()))
}

#[cfg(windows)]
fn identify(path: &Path, _: &fs::Metadata) -> io::Result<Inode> {
    let file = winapi_util::file::information(winapi_util::Handle::from_path_any(path)?)?;
    Ok((file.volume_serial_number(), file.file_index()))
}

fn load(path: &Path, texts: &mut HashMap<Inode, Arc<Text>>) -> Option<io::Result<Header>> {
    let status = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let mut read = || {
        let (inode, folder) = (identify(path, &status)?, path.with_file_name("."));
        let text = match texts.get(&inode) {
            Some(text) => text.clone(),
            None => Text::new(read_text(path).map_err(|error| io::Error::other(error.cause))?),
        };
        texts.insert(inode, text.clone());
        Ok(Header { text, inode, folder: identify(&folder, &fs::metadata(&folder)?)? })
    };
    Some(read())
}
