//! Mesa's options, which change what it compiles and are no part of its program binaries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use shadercache_metadata::KeyBuilder;

use super::libraries;

/// Adds every option that could apply in this process.
pub fn add_to(key: &mut KeyBuilder) {
    let variables: BTreeSet<_> = env::vars_os().filter(|(name, _)| is_option(&name.to_string_lossy())).collect();
    key.list(variables.iter(), |key, (name, value)| key.bytes(name.as_encoded_bytes()).bytes(value.as_encoded_bytes()));
    let texts: Vec<_> = files().iter().filter_map(|file| fs::read(file).ok()).collect();
    // Programs that have no section of their own share their entries.
    let mut names = own_names();
    names.retain(|name| texts.iter().any(|text| has_section(&String::from_utf8_lossy(text), name)));
    key.list(texts.iter(), KeyBuilder::bytes).list(names.iter(), KeyBuilder::bytes);
}

/// Mesa also takes each option from a variable of the same name, such as `force_glsl_version`.
pub fn is_option(variable: &str) -> bool {
    const PARTS: [&str; 8] = ["glsl", "shader", "force_", "allow_", "disable_", "ignore_", "do_dce_", "vs_position_"];
    ["MESA_GLSL", "MESA_PROCESS_NAME", "MESA_DRICONF_EXECUTABLE_OVERRIDE"].contains(&variable)
        || !variable.contains(char::is_uppercase) && PARTS.iter().any(|part| variable.contains(part))
}

/// The files and folders that Mesa may read, whether or not they exist.
pub fn places() -> Vec<PathBuf> {
    let mut places = vec!["/usr/share/drirc.d".into(), "/etc/drirc".into()];
    // A Mesa outside /usr has its own, under the prefix that it was installed to.
    let is_mesa = |library: &&String| library.contains("/libgallium") || library.ends_with("_dri.so");
    for library in libraries::loaded().unwrap_or_default().iter().filter(is_mesa) {
        let prefix = Path::new(library).ancestors().find(|folder| folder.join("share/drirc.d").is_dir());
        places.extend(prefix.into_iter().flat_map(|prefix| ["share/drirc.d", "etc/drirc"].map(|own| prefix.join(own))));
    }
    places.extend(env::var_os("DRIRC_CONFIGDIR").iter().flat_map(env::split_paths));
    places.extend(env::var_os("HOME").map(|home| Path::new(&home).join(".drirc")));
    places
}

fn files() -> Vec<PathBuf> {
    let files_at = |place: PathBuf| match fs::read_dir(&place) {
        Ok(folder) => folder.flatten().map(|entry| entry.path()).collect(),
        Err(_) => BTreeSet::from([place]),
    };
    places().into_iter().flat_map(files_at).filter(|file| file.is_file()).collect()
}

/// What Mesa may take this program to be called. Under Wine, that is the end of a Windows path.
pub fn own_names() -> BTreeSet<String> {
    let paths = env::args_os().take(1).chain(env::current_exe().map(Into::into));
    paths.filter_map(|path| Some(path.to_string_lossy().rsplit(['/', '\\']).next()?.to_owned())).collect()
}

/// It may err towards yes: of a regular expression, only the plain start is held against the name.
fn has_section(text: &str, name: &str) -> bool {
    let values = |attribute: &'static str| {
        text.split(attribute).skip(1).filter_map(|rest| {
            rest.trim_start().strip_prefix('=')?.trim_start().strip_prefix(['"', '\''])?.split(['"', '\'']).next()
        })
    };
    let may_match = |pattern: &str| {
        let plain = pattern.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        // The last letter may be optional.
        pattern.contains('|') || name.contains(&plain[..plain.len().saturating_sub(1)])
    };
    values("executable").any(|value| value == name) || values("executable_regexp").any(may_match)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_is_found_by_name_or_by_pattern() {
        let text = r#"<!ATTLIST application executable CDATA #IMPLIED>
            <application executable = 'racer'/> <application executable_regexp="Paints?[0-9]+"/>"#;
        let names = ["racer", "Paint12", "racer2", "CDATA"];
        assert_eq!(names.map(|name| has_section(text, name)), [true, true, false, false]);
    }
}
