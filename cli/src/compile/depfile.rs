//! Dependencies in the syntax that Make, Ninja and CMake share.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf, is_separator};

use anyhow::ensure;

/// The files that one program's outputs were made from.
pub struct Rule {
    pub outputs: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
}

/// With `only_target`, the rules are joined into one for that.
pub fn render<'a>(
    rules: impl Iterator<Item = &'a Rule> + Clone,
    only_target: Option<&Path>,
) -> anyhow::Result<Vec<u8>> {
    let sources: BTreeSet<_> = rules.clone().flat_map(|rule| &rule.sources).collect();
    let joined = only_target
        .map(|target| Rule { outputs: vec![target.into()], sources: sources.iter().copied().cloned().collect() });
    let mut text = Vec::new();
    for rule in joined.as_ref().map_or_else(|| rules.collect(), |joined| vec![joined]) {
        text.extend(list(&rule.outputs, true)?);
        text.extend(b": ");
        text.extend(list(&rule.sources, false)?);
        text.push(b'\n');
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
    // On Windows, every reader takes slashes, and a drive's colon as it is.
    let has_drive = matches!(path.components().next(), Some(Component::Prefix(_)));
    for &byte in path.as_os_str().as_encoded_bytes() {
        let byte = if is_separator(byte.into()) { b'/' } else { byte };
        // Make would take these for a recipe or one of its variables, and they have no escape. But build servers put
        // `=` in folder names, and no variable has a slash in its own.
        let assigns = byte == b'=' && !text.contains(&b'/');
        let special = assigns || byte.is_ascii_control() || b";|\\".contains(&byte);
        ensure!(!special, "a depfile cannot name {path:?}, because of its {:?}", byte as char);
        match byte {
            b':' if has_drive && text.len() == 1 => {}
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
