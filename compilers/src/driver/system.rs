//! The system's GL driver, on contexts of our own.
#![allow(unsafe_code)]

use serde::{Deserialize, Serialize};
use shadercache_core::programs::{CompileError, Compiler};
use shadercache_metadata::{Dialect, Key, Program};

use super::{Context, GlCompiler, NoDriver, Profile, glsl, identity};
use crate::source::{Ask, Input, Preprocessor, Version};

/// The environment for a process that does nothing but compile with a [`SystemDriver`].
///
/// It takes the driver's own cache out of the way, which would store each program a second time
/// and drop its warnings. Mesa's cache is given nowhere to write, rather than disabled, because
/// Mesa offers no program binaries while it is disabled.
pub const WORKER_ENVIRONMENT: [(&str, &str); 3] =
    [("MESA_SHADER_CACHE_DISABLE", "false"), ("MESA_SHADER_CACHE_DIR", "/dev/null"), ("__GL_SHADER_DISK_CACHE", "0")];

const PROFILES: [Profile; 3] = [Profile::Compatibility, Profile::Core, Profile::Es];

/// Compiles each program on the kind of context that its sources ask for.
///
/// It makes its own contexts current on the calling thread. To compile on a context of yours, use
/// [`GlCompiler`].
pub struct SystemDriver {
    /// In the order of [`PROFILES`].
    contexts: [Result<(GlCompiler, Context), NoDriver>; 3],
    identity: Identity,
}

/// All that it takes to make the system driver's keys, without the driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub(super) label: String,
    /// In the order of [`PROFILES`].
    pub(super) contexts: [Option<Key>; 3],
    /// The extensions that the core profile lacks.
    pub(super) compatibility_only: Vec<String>,
}

impl SystemDriver {
    /// Loads the driver.
    pub fn open() -> Result<Self, NoDriver> {
        let contexts = PROFILES.map(|profile| {
            let context = Context::new(profile)?;
            // SAFETY: the context is current now, and `on` makes it so before each use.
            Ok((unsafe { GlCompiler::new(|name| context.proc_address(name))? }, context))
        });
        let compilers = contexts.each_ref().map(|context| context.as_ref().map(|(compiler, _)| compiler));
        let any = compilers.into_iter().reduce(Result::or).unwrap_or(Err(&NoDriver::Display)).map_err(Clone::clone)?;
        let compatibility_only = match compilers {
            [Ok(compatibility), Ok(core), _] => {
                compatibility.gl.features.extensions.difference(&core.gl.features.extensions).cloned().collect()
            }
            _ => Vec::new(),
        };
        let identity = Identity {
            label: any.label().into(),
            contexts: compilers.map(|compiler| Some(compiler.ok()?.identity)),
            compatibility_only,
        };
        Ok(Self { contexts, identity })
    }

    /// Its label, and its keys.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Makes the context of this kind current, and returns its compiler.
    fn on(&self, profile: Profile) -> Result<&GlCompiler, NoDriver> {
        let (compiler, context) = self.contexts[profile as usize].as_ref().map_err(Clone::clone)?;
        if context.make_current() { Ok(compiler) } else { Err(NoDriver::Context(profile)) }
    }
}

impl Preprocessor for SystemDriver {
    fn request_includes(&self, mut input: Input, ask: Ask) {
        // A header can call for the compatibility profile, which defines other macros.
        let mut tried = None;
        while let Some(profile) = Some(self.identity.profile(&input)).filter(|&now| tried.replace(now) != Some(now)) {
            if let Ok((compiler, _)) = &self.contexts[profile as usize] {
                glsl::request_includes(&mut input, &compiler.gl.features, ask);
            }
        }
    }
}

impl Compiler for SystemDriver {
    type Input = Input;
    type Loaded = ();

    fn key(&self, input: &Input) -> Key {
        self.identity.key(input)
    }

    fn compile(&self, input: &Input) -> Result<(Program, ()), CompileError> {
        let compiler =
            self.on(self.identity.profile(input)).map_err(|why| CompileError::new(format!("error: {why}")))?;
        match compiler.build(input)? {
            (Program { binary: None, .. }, _) => Err(CompileError::new(
                "error: the driver links this program but gives no binary of it. Mesa gives none while MESA_SHADER_CACHE_DISABLE is set.",
            )),
            (program, _) => Ok((program, ())),
        }
    }

    fn load(&self, program: &Program) -> Option<()> {
        let profiles = if program.dialect == Dialect::Es {
            [Profile::Es, Profile::Compatibility]
        } else {
            [Profile::Compatibility, Profile::Core]
        };
        profiles.into_iter().find_map(|profile| self.on(profile).ok()?.restore(program).map(drop))
    }

    fn can_load(&self) -> bool {
        identity::replacing_variable().is_none()
    }
}

impl Identity {
    /// The GPU and the driver's version, for people.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The key of `input`. An engine's [`GlCompiler`] makes the same one, if its context is of
    /// the kind that [`profile`](Self::profile) names.
    pub fn key(&self, input: &Input) -> Key {
        identity::key(&self.contexts[self.profile(input) as usize].unwrap_or_default(), input)
    }

    /// The kind of context that `input` compiles on: ES for GLSL ES, and the core profile unless
    /// a `#version` or an extension in the text needs the other.
    pub fn profile(&self, input: &Input) -> Profile {
        let versions = || input.versions().map(|rest| rest.and_then(Version::parse).unwrap_or(Version::oldest(false)));
        let has = |profile| self.contexts[profile as usize].is_some();
        let names_old_extension = |text: &str| {
            memchr::memmem::find_iter(text.as_bytes(), "GL_")
                .any(|at| self.compatibility_only.iter().any(|name| text[at..].starts_with(name)))
        };
        let has_removed_features = |version: Version| version.compatibility || version.is_desktop_before(150);
        let is_old = || versions().any(has_removed_features) || input.bodies().any(names_old_extension);
        if versions().any(Version::is_es) && has(Profile::Es) {
            Profile::Es
        } else if has(Profile::Core) && !is_old() {
            Profile::Core
        } else {
            Profile::Compatibility
        }
    }
}
