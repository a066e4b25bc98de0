//! Finds shader files and groups them into programs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use shadercache_metadata::Stage;

use super::scan::pragma_stages;
use super::text::read_text;

/// How files make programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Files of one folder that share a stem are one program, and so is a `.shader_test`.
    Linked,
    /// Each file stands alone.
    Separate,
}

/// Why the paths given cannot be searched.
#[derive(Debug, thiserror::Error)]
pub enum FindError {
    /// A file or folder cannot be read.
    #[error("{path}: {1}", path = .0.display())]
    Unreadable(PathBuf, io::Error),
    /// A file was named whose extension gives no stage.
    #[error("{}: the name gives no shader stage; end it in one of .{}, or in .glsl with a #pragma shader_stage",
        .0.display(), Stage::ALL.iter().map(|stage| stage.name()).collect::<Vec<_>>().join(" ."))]
    UnknownStage(PathBuf),
    /// A `.shader_test` was named where files stand alone.
    #[error("{}: a .shader_test is a linked OpenGL program, which this target does not take",
        .0.display())]
    NotSeparate(PathBuf),
}

/// What the paths given hold.
#[derive(Debug, Default)]
pub struct Search {
    /// In the order of their names.
    pub programs: Vec<Found>,
    /// The files in the folders that belong to none of those.
    pub skipped: Vec<PathBuf>,
}

/// The files of one program.
#[derive(Debug)]
pub struct Found {
    name: PathBuf,
    pub(super) files: Vec<ShaderFile>,
}

#[derive(Debug)]
pub(super) struct ShaderFile {
    pub path: PathBuf,
    /// The path below the searched folder, less the extensions.
    stem: PathBuf,
    /// The extension that gives the kind, as it is spelled.
    extension: String,
    /// `None` for a `.shader_test`.
    pub stage: Option<Stage>,
}

impl Found {
    /// The program's path below the searched folder: `water/sky` for linked files, and
    /// `water/sky.vert` for one that stands alone.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The path below the searched folder that stands for the whole program in outputs: its name,
    /// less any `.shader_test`.
    pub fn output_name(&self) -> &Path {
        match self.files[0].stage {
            Some(_) => &self.name,
            None => &self.files[0].stem,
        }
    }

    /// Where the program's first file lies.
    pub fn path(&self) -> &Path {
        &self.files[0].path
    }

    /// The path below the searched folder that stands for one stage, such as `water/sky.vert`.
    pub fn stage_name(&self, stage: Stage) -> PathBuf {
        match self.files.iter().find(|file| file.stage == Some(stage)) {
            Some(file) => file.name(),
            None => self.files[0].stem.with_added_extension(stage.name()),
        }
    }
}

impl ShaderFile {
    fn new(path: &Path, name: &Path) -> Option<Self> {
        let is_glsl = name.extension()?.eq_ignore_ascii_case("glsl");
        let split = |name: &Path, stage| {
            let extension = name.extension()?.to_str()?.to_owned();
            Some(Self { path: path.into(), stem: name.with_extension(""), extension, stage })
        };
        let inner = if is_glsl { name.with_extension("") } else { name.into() };
        let kind = inner.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        match Stage::from_name(&kind) {
            None if kind == "shader_test" => split(&inner, None),
            None if is_glsl => split(name, Some(*pragma_stages(&read_text(path).ok()?).first()?)),
            stage => split(&inner, Some(stage?)),
        }
    }

    pub fn staged_by_pragma(&self) -> bool {
        self.extension.eq_ignore_ascii_case("glsl")
    }

    pub fn name(&self) -> PathBuf {
        self.stem.with_added_extension(&self.extension)
    }

    /// The name as debug information, and so a key, has it on every system.
    pub fn portable_name(&self) -> String {
        Vec::from_iter(self.name().iter().map(|part| part.to_string_lossy())).join("/")
    }
}

/// Finds the programs in files and folders, in the order of their names.
///
/// A program is named from the folder that was given. If two would then share a name, all are
/// named from the closest folder that holds every path.
pub fn find(paths: &[PathBuf], grouping: Grouping) -> Result<Vec<Found>, FindError> {
    Ok(search(paths, grouping)?.programs)
}

/// As [`find`], and also tells what it passed over.
pub fn search(paths: &[PathBuf], grouping: Grouping) -> Result<Search, FindError> {
    let (mut roots, mut skipped) = (Vec::new(), Vec::new());
    for path in paths {
        roots.push(search_one(path, grouping, &mut skipped)?);
    }
    if roots.len() > 1 {
        disambiguate(&mut roots);
    }
    let mut files: Vec<_> = roots.into_iter().flat_map(|root| root.files).collect();
    files.sort_by_cached_key(|file| {
        let stem = file.stem.as_os_str();
        (stem.to_ascii_lowercase(), stem.to_owned(), file.stage)
    });
    Ok(Search { programs: group(files, grouping), skipped })
}

/// What one of the given paths holds.
struct Root {
    /// The real path of the folder that the names start from.
    folder: PathBuf,
    files: Vec<ShaderFile>,
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> FindError {
    move |error| FindError::Unreadable(path.into(), error)
}

/// Windows cannot tell on every kind of drive.
fn real_path(folder: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(folder).or_else(|error| if cfg!(windows) { std::path::absolute(folder) } else { Err(error) })
}

fn search_one(path: &Path, grouping: Grouping, skipped: &mut Vec<PathBuf>) -> Result<Root, FindError> {
    let takes = |file: &ShaderFile| file.stage.is_some() || grouping == Grouping::Linked;
    if fs::metadata(path).map_err(unreadable(path))?.is_dir() {
        let mut files = Vec::new();
        let folder = real_path(path).map_err(unreadable(path))?;
        walk(path, Path::new(""), &mut vec![folder.clone()], &mut |path, below| match ShaderFile::new(&path, below)
            .filter(takes)
        {
            Some(file) => files.push(file),
            None => skipped.push(path),
        })?;
        return Ok(Root { folder, files });
    }
    let name = path.file_name().unwrap_or_default();
    let file = ShaderFile::new(path, name.as_ref()).ok_or_else(|| FindError::UnknownStage(path.into()))?;
    if !takes(&file) {
        return Err(FindError::NotSeparate(path.into()));
    }
    Ok(Root { folder: real_path(&path.with_file_name(".")).map_err(unreadable(path))?, files: vec![file] })
}

/// `inside` holds the real paths of the folders being searched, so that a link cannot loop.
fn walk(
    folder: &Path,
    below: &Path,
    inside: &mut Vec<PathBuf>,
    visit: &mut dyn FnMut(PathBuf, &Path),
) -> Result<(), FindError> {
    for entry in fs::read_dir(folder).map_err(unreadable(folder))? {
        let entry = entry.map_err(unreadable(folder))?;
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let (path, below) = (entry.path(), below.join(&name));
        let mut kind = entry.file_type().map_err(unreadable(&path))?;
        let mut link = None;
        if kind.is_symlink() {
            link = fs::canonicalize(&path).ok();
            kind = fs::metadata(&path).map_or(kind, |target| target.file_type());
        }
        if kind.is_dir() {
            let real = link.unwrap_or_else(|| inside[inside.len() - 1].join(&name));
            if !inside.iter().any(|open| open.starts_with(&real)) {
                inside.push(real);
                walk(&path, &below, inside, visit)?;
                inside.pop();
            }
        } else if kind.is_file() || kind.is_symlink() {
            // A link to nothing is kept, and reported when it is read.
            visit(path, &below);
        }
    }
    Ok(())
}

/// Drops the files that were reached twice, and keeps apart those of different folders.
fn disambiguate(roots: &mut [Root]) {
    let mut seen = HashSet::new();
    let (mut stems, mut real_stems) = (HashSet::new(), HashSet::new());
    let mut common = roots[0].folder.clone();
    for Root { folder, files } in roots.iter_mut() {
        files.retain(|file| {
            let name = file.path.file_name().unwrap_or_default();
            seen.insert(folder.join(file.stem.with_file_name(name)))
        });
        for file in files {
            stems.insert(file.stem.as_os_str().to_ascii_lowercase());
            real_stems.insert(folder.join(&file.stem).as_os_str().to_ascii_lowercase());
        }
        while !folder.starts_with(&common) && common.pop() {}
    }
    if stems.len() == real_stems.len() {
        return;
    }
    for Root { folder, files } in roots {
        let prefix = folder.strip_prefix(&common).unwrap_or(folder);
        for file in files {
            file.stem = prefix.join(&file.stem);
        }
    }
}

fn group(files: Vec<ShaderFile>, grouping: Grouping) -> Vec<Found> {
    let mut programs: Vec<Found> = Vec::new();
    for file in files {
        let links = grouping == Grouping::Linked && file.stage.is_some();
        match programs.last_mut() {
            Some(last) if links && belongs(&file, &last.files) => last.files.push(file),
            _ => programs.push(Found { name: if links { file.stem.clone() } else { file.name() }, files: vec![file] }),
        }
    }
    for program in &mut programs {
        // The order of a folder's entries must not reach the key.
        let files = &mut program.files;
        files.sort_by(|a, b| (a.stage, &a.path).cmp(&(b.stage, &b.path)));
    }
    programs
}

/// `SKY.VERT` joins `sky.frag`, but `Sky.vert` and `sky.vert` are different programs.
fn belongs(file: &ShaderFile, program: &[ShaderFile]) -> bool {
    program.iter().all(|other| {
        let alike =
            other.stem.parent() == file.stem.parent() && other.stem.as_os_str().eq_ignore_ascii_case(&file.stem);
        other.stage.is_some() && (other.stem == file.stem || alike && other.stage != file.stage)
    })
}
