//! A folder of shaders with a store of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub const VERTEX: &str = "#version 450\nvoid main() { gl_Position = vec4(1.0); }\n";

/// A fragment shader that writes `value`, after `declarations` from its second line on.
pub fn fragment(declarations: &str, value: &str) -> String {
    format!(
        "#version 450\n{declarations}\nlayout(location = 0) out vec4 color;\n\
         void main() {{ color = vec4({value}); }}\n"
    )
}

pub struct Project(TempDir);

pub struct Run {
    pub code: i32,
    pub json: Value,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a copy of one of the repository's examples.
    pub fn example(name: &str) -> Self {
        let project = Self::new();
        let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name);
        for file in files_in(&example) {
            let below = file.strip_prefix(&example).unwrap();
            if !below.starts_with("build") {
                project.write(Path::new(name).join(below), fs::read(&file).unwrap());
            }
        }
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The metadata that `-o out` wrote for a program.
    pub fn metadata(&self, program: &str) -> Value {
        serde_json::from_slice(&self.read(format!("out/{program}.meta.json"))).unwrap()
    }

    /// A program that runs in the project, and finds this build of `shadercache` and its store.
    pub fn command(&self, program: &str) -> Command {
        let built = Path::new(env!("CARGO_BIN_EXE_shadercache")).parent().unwrap();
        let path =
            env::join_paths([built.into()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("PATH", path);
        for (name, _) in env::vars().filter(|(name, _)| name.starts_with("SHADERCACHE_")) {
            command.env_remove(name);
        }
        command.env("SHADERCACHE_DIR", self.path(".store")).env("SHADERCACHE_PACKS", "");
        command
    }

    /// Runs `compile --target` with these words after it.
    pub fn compile(&self, words: &str) -> Run {
        self.compile_with(words, |command| command)
    }

    pub fn compile_with(&self, words: &str, adjust: impl Fn(&mut Command) -> &mut Command) -> Run {
        let mut command = self.command("shadercache");
        command.args(["--json", "compile", "--target"]).args(words.split(' '));
        let output = adjust(&mut command).output().unwrap();
        Run {
            code: output.status.code().expect("the command itself must not crash"),
            json: serde_json::from_slice(&output.stdout).unwrap_or_default(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The report of a command that must succeed.
    pub fn json(&self, words: &str) -> Value {
        let output = self.command("shadercache").arg("--json").args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "{words}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Holds every SPIR-V file under `folder` against spirv-val, and expects `count` of them. On Windows they are
    /// only counted: `.ci/windows` compares them with those of Linux.
    pub fn validate(&self, folder: &str, environment: &str, count: usize) {
        let mut modules = files_in(&self.path(folder));
        modules.retain(|file| file.extension().unwrap() == "spv");
        assert_eq!(modules.len(), count);
        if cfg!(windows) || !has_tool("spirv-val") {
            return;
        }
        for module in modules {
            let mut validator = Command::new("spirv-val");
            let output = validator.args(["--target-env", environment]).arg(&module).output().unwrap();
            assert!(output.status.success(), "{module:?}: {output:?}");
        }
    }
}

impl Run {
    /// Checks the counts of hits, compiles and failures, and the exit status that follows.
    #[track_caller]
    pub fn expect(self, hits: u64, compiled: u64, failed: u64) -> Self {
        let counts = ["hits", "compiled", "failed", "programs"].map(|name| self.json[name].as_u64());
        let expected = [hits, compiled, failed, hits + compiled + failed].map(Some);
        assert_eq!(counts, expected, "{}", self.stderr);
        assert_eq!(self.code, i32::from(failed > 0));
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.replace(std::path::MAIN_SEPARATOR, "/").contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn misused(self, text: &str) {
        assert_eq!(self.says(text).code, 2);
    }

    /// One field of every result.
    pub fn each(&self, field: &str) -> Vec<&Value> {
        let results = self.json["results"].as_array().unwrap();
        results.iter().map(|result| &result[field]).collect()
    }
}

/// The element of a list that has this name.
#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|row| row["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

pub fn has_tool(name: &str) -> bool {
    shadercache_tests::have(Command::new(name).arg("--version").output().is_ok(), name)
}
