//! Having Vulkan's loader find the layer, which is in the preloaded library.
//!
//! It is an implicit layer. So it lies above every layer that a program or a user names, and no such list displaces it.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

const MANIFEST: &str = include_str!("../../../vulkan/layer/shadercache.json");

pub fn turn_on(command: &mut Command, library: &Path, scratch: &Path) -> Result<()> {
    let mut manifest: serde_json::Value = serde_json::from_str(MANIFEST)?;
    // JSON cannot hold a path that is not Unicode. A bare name finds the preloaded library just as well.
    let name = || library.file_name()?.to_str();
    manifest["layer"]["library_path"] = library.to_str().or_else(name).into();
    let manifest = format!("{manifest:#}\n");

    let can_be_listed = |folder: &Path| env::join_paths([folder]).is_ok();
    let kept = super::hook::own_folder().filter(|folder| can_be_listed(folder) && write(folder, &manifest).is_ok());
    if kept.is_none() {
        write(scratch, &manifest).context("cannot write the Vulkan layer's manifest")?;
    }
    // It goes first, since the loader takes the first of two layers with one name.
    let mut folders = kept.as_deref().unwrap_or(scratch).as_os_str().to_owned();
    folders.push(":");
    folders.push(
        env::var_os("XDG_DATA_DIRS").filter(|list| !list.is_empty()).unwrap_or("/usr/local/share:/usr/share".into()),
    );
    command.env("XDG_DATA_DIRS", folders).env("SHADERCACHE_VULKAN", "1");
    Ok(())
}

/// The file is replaced, never rewritten: another program may be reading it.
fn write(data_folder: &Path, manifest: &str) -> io::Result<()> {
    let folder = data_folder.join("vulkan/implicit_layer.d");
    let path = folder.join("shadercache.json");
    if !fs::read(&path).is_ok_and(|written| written == manifest.as_bytes()) {
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(manifest.as_bytes())?;
        file.persist(path)?;
    }
    Ok(())
}
