//! Reads the programs that were found.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use shadercache_metadata::ApiState;

use super::file::{File, Text};
use super::find::Found;
use super::headers::Headers;
use super::input::Input;
use super::reading::{Preprocessor, Reading};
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

    /// Reads a program, and the includes that `compiler`'s preprocessor reaches. The input is for that compiler.
    ///
    /// A missing include is no error yet. The compile reports it, with its place.
    pub fn read(&self, found: &Found, compiler: &impl Preprocessor) -> Result<Input, ReadError> {
        let mut reading = self.start(found)?;
        if reading.may_include() {
            compiler.request_includes(reading.input().clone(), &mut |request| reading.answer(request));
        }
        Ok(reading.into_input())
    }

    /// Reads a program's units, for a caller that runs the preprocessor elsewhere or remembers what it asked for.
    pub fn start(&self, found: &Found) -> Result<Reading<'_>, ReadError> {
        let mut input = Input { state: self.state.clone(), defines: self.defines.clone(), ..Input::default() };
        for file in &found.files {
            let body = read_text(&file.path)?;
            let name: Arc<str> = file.portable_name().into();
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
        Ok(Reading::new(input, &self.headers))
    }
}
