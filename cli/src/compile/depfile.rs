//! Dependencies in the syntax that Make, Ninja and CMake share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;

/// The files that one program's outputs were made from.
pub struct Rule {
    pub outputs: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
}

pub fn render<'a>(rules: impl Iterator<Item = &'a Rule>) -> anyhow::Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut sources = BTreeSet::new();
    for rule in rules {
        text.extend(list(&rule.outputs, true)?);
        text.extend(b": ");
        text.extend(list(&rule.sources, false)?);
        text.push(b'\n');
        sources.extend(&rule.sources);
    }
    // An empty rule lets Make go on when a file has been deleted.
    for source in sources {
        text.extend(escape(source, true)?);
        text.extend(b":\n");
    }
    Ok(text)
}

fn list(paths: &[PathBuf], are_targets: bool) -> anyhow::Result<Vec<u8>> {
    let escaped: Result<Vec<_>, _> = paths.iter().map(|path| escape(path, are_targets)).collect();
    Ok(escaped?.join(&b' '))
}

fn escape(path: &Path, is_target: bool) -> anyhow::Result<Vec<u8>> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        // Make would take these for a recipe or one of its variables, and they have no escape. But build servers put
        // `=` in folder names, and no variable has a slash in its own.
        let assigns = byte == b'=' && !text.contains(&b'/');
        let special = assigns || byte.is_ascii_control() || b";|\\".contains(&byte);
        ensure!(!special, "a depfile cannot name {path:?}, because of its {:?}", byte as char);
        match byte {
            b' ' | b'#' | b':' => text.push(b'\\'),
            // It would make a pattern rule. Among prerequisites it is plain, and takes no escape.
            b'%' if is_target => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
    Ok(text)
}
