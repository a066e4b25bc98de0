//! Mesa's options, which change what it compiles and are no part of its program binaries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha1::{Digest, Sha1};
use shadercache_metadata::{Key, KeyBuilder};

use super::libraries;

/// Adds every option that could apply in this process.
pub fn add_to(key: &mut KeyBuilder) {
    let variables: BTreeSet<_> = env::vars_os().filter(|(name, _)| is_option(&name.to_string_lossy())).collect();
    key.list(variables.iter(), |key, (name, value)| key.bytes(name.as_encoded_bytes()).bytes(value.as_encoded_bytes()));
    let files = paths().into_iter().filter(|path| path.is_file());
    let texts: Vec<_> = files.filter_map(|file| fs::read(file).ok()).collect();
    let own_sha1 = || Key::from_bytes(&Sha1::digest(fs::read("/proc/self/exe").ok()?));
    let known_as = known_as(&String::from_utf8_lossy(&texts.concat()), own_names(), own_sha1);
    key.list(texts.iter(), KeyBuilder::bytes).list(known_as.iter(), KeyBuilder::bytes);
}

/// Mesa also takes each option from a variable of the same name, such as `force_glsl_version`.
fn is_option(variable: &str) -> bool {
    const PARTS: [&str; 8] = ["glsl", "shader", "force_", "allow_", "disable_", "ignore_", "do_dce_", "vs_position_"];
    ["MESA_GLSL", "MESA_PROCESS_NAME", "MESA_DRICONF_EXECUTABLE_OVERRIDE"].contains(&variable)
        || !variable.contains(char::is_uppercase) && PARTS.iter().any(|part| variable.contains(part))
}

/// The files and folders that Mesa may read, whether or not they exist.
pub fn paths() -> Vec<PathBuf> {
    let mut places = vec!["/usr/share/drirc.d".into(), "/etc/drirc".into()];
    // A Mesa outside /usr has its own, under the prefix that it was installed to.
    let is_mesa = |library: &&String| library.contains("/libgallium") || library.ends_with("_dri.so");
    for library in libraries::loaded().unwrap_or_default().iter().filter(is_mesa) {
        let prefix = Path::new(library).ancestors().find(|folder| folder.join("share/drirc.d").is_dir());
        for own in prefix.into_iter().flat_map(|prefix| ["share/drirc.d", "etc/drirc"].map(|own| prefix.join(own))) {
            if !places.contains(&own) {
                places.push(own);
            }
        }
    }
    places.extend(env::var_os("DRIRC_CONFIGDIR").iter().flat_map(env::split_paths));
    places.extend(env::var_os("HOME").map(|home| Path::new(&home).join(".drirc")));
    places.into_iter().flat_map(with_contents).collect()
}

/// A path, and whatever lies directly inside it.
pub fn with_contents(place: PathBuf) -> BTreeSet<PathBuf> {
    fs::read_dir(&place).into_iter().flatten().flatten().map(|entry| entry.path()).chain([place]).collect()
}

/// What Mesa may take this program to be called. Under Wine, that is the end of a Windows path.
pub fn own_names() -> BTreeSet<String> {
    let paths = env::args_os().take(1).chain(env::current_exe().map(Into::into));
    paths.filter_map(|path| Some(path.to_string_lossy().rsplit(['/', '\\']).next()?.to_owned())).collect()
}

/// What the sections of `text` pick this program by: its names, and its executable's hash. Programs
/// that have no section of their own share their entries.
fn known_as(text: &str, mut names: BTreeSet<String>, own_sha1: impl Fn() -> Option<Key>) -> BTreeSet<String> {
    // Hashing a large executable is slow, so like Mesa this first goes by the name.
    let may_apply = |section: &&str| values(section, "executable").all(|name| names.contains(name));
    let sections = text.split("<application").filter(may_apply);
    let hashes: Vec<_> = sections.flat_map(|section| values(section, "sha1")).filter_map(Key::from_hex).collect();
    let hash = if hashes.is_empty() { None } else { own_sha1().filter(|own| hashes.contains(own)) };
    names.retain(|name| has_section(text, name));
    names.extend(hash.map(|hash| hash.to_string()));
    names
}

/// It may err towards yes: of a regular expression, only the plain start is held against the name.
fn has_section(text: &str, name: &str) -> bool {
    let may_match = |pattern: &str| {
        let plain = pattern.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        // The last letter may be optional.
        pattern.contains('|') || name.contains(&plain[..plain.len().saturating_sub(1)])
    };
    values(text, "executable").any(|value| value == name) || values(text, "executable_regexp").any(may_match)
}

fn values<'a>(xml: &'a str, attribute: &'static str) -> impl Iterator<Item = &'a str> {
    xml.split(attribute).skip(1).filter_map(|rest| {
        rest.trim_start().strip_prefix('=')?.trim_start().strip_prefix(['"', '\''])?.split(['"', '\'']).next()
    })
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

    #[test]
    fn programs_of_one_name_are_told_apart_by_hash() {
        let text = r#"<application executable="runner" sha1="ab"/>"#;
        let known = |text, name: &str, hash| {
            Vec::from_iter(known_as(text, [name.to_owned()].into(), || Key::from_hex(hash))).join(" ")
        };
        assert_eq!([known(text, "runner", "ab"), known(text, "runner", "cd")], ["ab runner", "runner"]);
        assert_eq!(known(r#"<application sha1="ab"/>"#, "any", "ab"), "ab");
        assert!(known_as(text, ["other".to_owned()].into(), || panic!("hashed in vain")).is_empty());
    }
}
