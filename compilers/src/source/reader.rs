//! Reads the programs that were found.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use shadercache_metadata::ApiState;

use super::find::Found;
use super::headers::Headers;
use super::input::{File, Input, Text};
use super::scan::pragma_stages;
use super::shader_test::ShaderTest;
use super::text::{Cause, ReadError, read_text};

/// Reads programs with one set of include folders, defines and API state.
///
/// It keeps each include as it first saw it: make a new reader to see later edits.
#[derive(Debug, Default)]
pub struct Reader {
    headers: Mutex<Headers>,
    defines: Arc<BTreeMap<String, String>>,
    state: ApiState,
}

impl Reader {
    /// A reader that searches `include_dirs` in order, after the including file's own folder.
    pub fn new(include_dirs: Vec<PathBuf>, defines: BTreeMap<String, String>, state: ApiState) -> Self {
        Self { headers: Mutex::new(Headers::new(include_dirs)), defines: Arc::new(defines), state }
    }

    /// Reads a program and all that it could include.
    ///
    /// A missing include is no error yet, because a condition may leave it out.
    pub fn read(&self, found: &Found) -> Result<Input, ReadError> {
        let mut input = Input { state: self.state.clone(), defines: self.defines.clone(), ..Input::default() };
        for file in &found.files {
            let body = read_text(&file.path)?;
            let name: Arc<str> = file.name().to_string_lossy().into();
            let mut add = |stage, text| {
                input.stages.push(stage);
                input.files.push(File::new(name.clone(), Some(&file.path), text));
            };
            if let Some(stage) = file.stage {
                let named = pragma_stages(&body);
                if !named.is_empty() && (!named.contains(&stage) || named.len() > 1 && file.staged_by_pragma()) {
                    return Err(ReadError { path: file.path.clone(), cause: Cause::SeveralStages });
                }
                add(stage, Text::new(body));
                continue;
            }
            let test = ShaderTest::parse(&body);
            test.shaders().for_each(|(stage, text)| add(stage, text));
            input.state.separable |= test.is_separable();
        }
        if input.stages.is_empty() {
            return Err(ReadError { path: found.path().into(), cause: Cause::NoShaders });
        }
        if input.files.iter().any(|file| !file.text.requests.is_empty()) {
            let mut headers = self.headers.lock().unwrap_or_else(PoisonError::into_inner);
            headers.complete(&mut input);
        }
        Ok(input)
    }
}
