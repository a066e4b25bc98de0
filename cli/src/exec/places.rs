//! Paths in a form that is the same in every checkout.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::system;

/// A folder that may lie elsewhere in another run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Root {
    Checkout,
    /// The folder above the compiler's own.
    Sdk,
}

/// A path below a root, or else as it was written.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub root: Option<Root>,
    path: OsString,
}

/// Where the roots are in this run.
pub struct Places {
    pub working: PathBuf,
    /// The first that holds a path is its root.
    roots: Vec<(Root, PathBuf)>,
}

impl Places {
    /// The checkout is the closest folder that holds the working folder and `sources`, or the repository around that.
    pub fn new<'a>(working: PathBuf, sources: impl Iterator<Item = &'a Path>, compiler: &Path) -> Self {
        let mut common = working.clone();
        for source in sources.map(|source| without_dots(&working.join(source))) {
            while !source.starts_with(&common) && common.pop() {}
        }
        let checkout = common.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&common);
        let sdk = compiler.ancestors().nth(2).filter(|sdk| !sdk.starts_with(checkout));
        let roots = [(Root::Checkout, Some(checkout)), (Root::Sdk, sdk)].into_iter();
        let roots = roots.filter_map(|(root, path)| Some((root, path.filter(|path| path.parent().is_some())?.into())));
        Self { roots: roots.collect(), working }
    }

    pub fn root(&self, root: Root) -> &Path {
        self.roots.iter().find(|(known, _)| *known == root).map_or(Path::new(""), |(_, path)| path)
    }

    /// It keeps the spelling of the rest, which a compiler may repeat in its outputs.
    pub fn place(&self, path: &Path) -> Place {
        let below = self.roots.iter().find_map(|(root, folder)| {
            Some(Place { root: Some(*root), path: system::rest_after(path, folder)?.into() })
        });
        below.unwrap_or_else(|| Place { root: None, path: path.into() })
    }

    pub fn path(&self, place: &Place) -> PathBuf {
        let mut path = place.root.map(|root| self.root(root).as_os_str().to_owned()).unwrap_or_default();
        path.push(&place.path);
        path.into()
    }

    pub fn leads_to_a_root(&self, path: &Path) -> bool {
        self.roots.iter().any(|(_, root)| root.starts_with(path))
    }

    /// The roots whose paths occur in `bytes`.
    pub fn mentioned_in(&self, bytes: &[u8]) -> impl Iterator<Item = Root> {
        let text = system::searchable(bytes);
        let occurs =
            move |path: &Path| memmem::find(&text, &system::searchable(path.as_os_str().as_encoded_bytes())).is_some();
        self.roots.iter().filter(move |(_, path)| occurs(path)).map(|&(root, _)| root)
    }

    /// Cuts a text at each path that starts with the checkout's, leaving that part out.
    pub fn split(&self, text: &[u8]) -> Vec<Vec<u8>> {
        let checkout = self.root(Root::Checkout).as_os_str().as_encoded_bytes();
        let (mut pieces, mut start) = (Vec::new(), 0);
        for at in memmem::find_iter(text, checkout).take_while(|_| system::HAS_ONE_SPELLING && !checkout.is_empty()) {
            if text.get(at + checkout.len()) == Some(&b'/') && !text[..at].last().is_some_and(is_plain) {
                pieces.push(text[start..at].to_vec());
                start = at + checkout.len();
            }
        }
        pieces.push(text[start..].to_vec());
        pieces
    }

    pub fn join(&self, pieces: &[Vec<u8>]) -> Vec<u8> {
        pieces.join(self.root(Root::Checkout).as_os_str().as_encoded_bytes())
    }
}

/// Whether every compiler writes this byte of a path as it is, with no escape.
pub fn is_plain(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/._-+@~".contains(byte)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
