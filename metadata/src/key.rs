//! Keys: a hash of everything that a compiled result depends on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha1::Digest;

use crate::{Bindings, FORMAT_VERSION, Key, Stage, XfbMode};

const BLAKE3_CHUNK: usize = 1024;

/// The hash function behind keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum HashKind {
    /// 32 bytes.
    #[default]
    Blake3,
    /// 20 bytes, for code with room for no more.
    Sha1,
}

/// Which build of which compiler runs on which GPU. Results of different identities never meet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DriverIdentity {
    /// The driver's build id, or a hash of its contents. Never a file's time.
    pub build: Vec<u8>,
    /// The GPU's name.
    pub gpu: String,
    /// Whatever switches change the driver's output.
    pub flags: u64,
}

/// The settings that every compile and link of one context depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompilerSettings {
    /// The API and profile, in any fixed words: "opengl core", "vulkan1.3".
    pub api: String,
    /// The highest GLSL version that the context takes.
    pub max_glsl_version: u32,
    /// A version that overrides each shader's own.
    pub forced_glsl_version: Option<u32>,
    /// Extensions turned on or off against the driver's own list.
    pub extension_override: String,
    /// Macros defined outside the source.
    pub defines: BTreeMap<String, String>,
    /// Driver configuration and compiler options.
    pub options: BTreeMap<String, String>,
}

named! {
    /// What the application sets on a program object before it links.
    #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    ApiState {
        /// Attribute and fragment output bindings.
        bindings: Bindings,
        /// The names given to `glTransformFeedbackVaryings`, in order.
        xfb_varyings: Vec<String>,
        /// Its buffer mode.
        xfb_mode: XfbMode,
        /// `GL_PROGRAM_SEPARABLE`.
        separable: bool,
    }
}

/// A place where the preprocessor looked for an `#include`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Include<'a> {
    /// The place, named so that it is the same wherever the tree is checked out.
    pub name: &'a [u8],
    /// The text found there, or its hash. `None` if there was no file: one that appears would shadow another.
    pub contents: Option<&'a [u8]>,
}

/// Makes the keys of one driver under one set of settings. Each also covers the format version and the
/// pointer size.
///
/// ```
/// use shadercache_metadata::{ApiState, HashKind, Keyer, Stage};
///
/// let keyer = Keyer::new(&Default::default(), &Default::default(), HashKind::Blake3);
/// let shader = keyer.shader(Stage::Compute, b"void main() {}", &[]);
/// let program = keyer.program(&[(Stage::Compute, shader)], &ApiState::default());
/// assert_eq!(program.len(), 32);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keyer {
    hash: HashKind,
    context: Key,
}

impl Keyer {
    /// Hashes the identity and the settings, once.
    pub fn new(driver: &DriverIdentity, settings: &CompilerSettings, hash: HashKind) -> Self {
        let DriverIdentity { build, gpu, flags } = driver;
        let CompilerSettings { api, max_glsl_version, forced_glsl_version, extension_override, defines, options } =
            settings;
        let mut key = KeyBuilder::new(hash, "context");
        key.number(FORMAT_VERSION).number(usize::BITS).bytes(build).bytes(gpu).number(*flags);
        key.bytes(api).number(*max_glsl_version).optional(forced_glsl_version.map(u32::to_le_bytes));
        key.bytes(extension_override);
        for map in [defines, options] {
            key.list(map.iter(), |key, (name, value)| key.bytes(name).bytes(value));
        }
        Self { hash, context: key.finish() }
    }

    /// The key of one shader: its stage, its text, and each place searched for an include, in order.
    pub fn shader(&self, stage: Stage, source: &[u8], includes: &[Include<'_>]) -> Key {
        let mut key = self.builder("shader");
        key.number(stage as u8).bytes(source);
        key.list(includes.iter(), |key, include| key.bytes(include.name).optional(include.contents)).finish()
    }

    /// The key of a program. The order of its shaders counts only within a stage.
    pub fn program(&self, shaders: &[(Stage, Key)], state: &ApiState) -> Key {
        let ApiState { bindings, xfb_varyings, xfb_mode, separable } = state;
        let Bindings { attribute_locations, frag_data_locations, frag_data_indices } = bindings;
        let mut shaders = shaders.to_vec();
        shaders.sort_by_key(|(stage, _)| *stage);
        let mut key = self.builder("program");
        key.list(shaders.iter(), |key, (stage, shader)| key.number(*stage as u8).bytes(shader.as_bytes()));
        for map in [attribute_locations, frag_data_locations, frag_data_indices] {
            key.list(map.iter(), |key, (name, value)| key.bytes(name).number(*value));
        }
        key.list(xfb_varyings.iter(), KeyBuilder::bytes).number(*xfb_mode as u8).number(*separable).finish()
    }

    /// Starts any other key of this driver. Keys of different `purpose` never meet.
    pub fn builder(&self, purpose: &str) -> KeyBuilder {
        let mut key = KeyBuilder::new(self.hash, purpose);
        key.bytes(self.context.as_bytes());
        key
    }
}

/// Hashes fields so that no two sequences of them give the same bytes.
#[derive(Clone)]
pub struct KeyBuilder(Hasher);

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "it lives on the stack for one key")]
enum Hasher {
    Blake3(blake3::Hasher),
    Sha1(sha1::Sha1),
}

impl KeyBuilder {
    /// Starts a key that is tied to no driver. Keys of different `purpose` never meet.
    pub fn new(hash: HashKind, purpose: &str) -> Self {
        let mut key = Self(match hash {
            HashKind::Blake3 => Hasher::Blake3(blake3::Hasher::new()),
            HashKind::Sha1 => Hasher::Sha1(sha1::Sha1::new()),
        });
        key.bytes(purpose);
        key
    }

    /// Adds an integer or a flag.
    pub fn number(&mut self, value: impl Into<u64>) -> &mut Self {
        self.update(&value.into().to_le_bytes())
    }

    /// Adds bytes or text, after their length.
    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.number(bytes.len() as u64);
        // BLAKE3 hashes chunks side by side only where they are aligned, so a long field is hashed on its own.
        if bytes.len() > BLAKE3_CHUNK && matches!(self.0, Hasher::Blake3(_)) {
            return self.update(blake3::hash(bytes).as_bytes());
        }
        self.update(bytes)
    }

    /// Adds bytes that may be absent, which differs from empty.
    pub fn optional(&mut self, bytes: Option<impl AsRef<[u8]>>) -> &mut Self {
        self.list(bytes.into_iter(), Self::bytes)
    }

    /// Adds a count, then each item through `add`.
    pub fn list<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        add: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.number(items.len() as u64);
        items.fold(self, add)
    }

    /// The key of the fields so far.
    pub fn finish(&self) -> Key {
        match &self.0 {
            Hasher::Blake3(hasher) => Key { bytes: hasher.finalize().into(), len: 32 },
            Hasher::Sha1(hasher) => Key::from_bytes(&hasher.clone().finalize()).expect("SHA-1 gives 20 bytes"),
        }
    }

    fn update(&mut self, bytes: &[u8]) -> &mut Self {
        match &mut self.0 {
            Hasher::Blake3(hasher) => _ = hasher.update(bytes),
            Hasher::Sha1(hasher) => hasher.update(bytes),
        }
        self
    }
}
