//! Which driver a context belongs to.

use std::collections::BTreeSet;
use std::ffi::CStr;

use shadercache_core::programs::code_identity;
use shadercache_metadata::{CompilerSettings, DriverIdentity, HashKind, Key, KeyBuilder, Keyer, Stage};

use super::gl::Gl;
use super::{drirc, enums as gl};
use crate::source::Input;

/// A hash of the driver's build, the GPU, the kind of context, its extensions and its options.
pub fn of(gl: &Gl) -> Key {
    let strings = [gl::VENDOR, gl::RENDERER, gl::VERSION, gl::SHADING_LANGUAGE_VERSION].map(|name| gl.string(name));
    // Two builds can give the same strings. But some of those are constants inside the driver's own
    // library, whereas its functions are usually reached through a dispatch library.
    let mut builds: BTreeSet<_> =
        strings.iter().flatten().filter_map(|text| code_identity(text.as_ptr().cast())).collect();
    if builds.is_empty() {
        builds.extend(code_identity(gl.entry_point()));
    }

    let mut key =
        KeyBuilder::new(HashKind::Blake3, concat!("GL driver, described by shadercache ", env!("CARGO_PKG_VERSION")));
    key.list(strings.iter(), |key, text| key.optional(text.map(CStr::to_bytes)))
        .list(builds.iter(), KeyBuilder::bytes)
        .list(gl.features.extensions.iter(), KeyBuilder::bytes);
    if gl.string(gl::VERSION).is_some_and(|version| version.to_string_lossy().contains("Mesa")) {
        drirc::add_to(&mut key);
        key.optional(mesa_hash(gl));
    }
    key.finish()
}

/// Mesa's own hash of its build, LLVM, the processor and the options that change its code. It stands at the start of
/// every program binary, after a format number, and Mesa refuses a binary with another.
fn mesa_hash(gl: &Gl) -> Option<Vec<u8>> {
    const HEADER_BYTES: usize = 4 + 20;
    gl.binary_formats().first()?;
    let version = if gl.features.es {
        100
    } else if gl.features.version >= 31 {
        140
    } else {
        110
    };
    let compile =
        |stage, body| gl.compile(gl::shader_type(stage)?, &format!("#version {version}\nvoid main() {{ {body} }}"));
    let shaders = [compile(Stage::Vertex, "gl_Position = vec4(0.0);")?, compile(Stage::Fragment, "")?];
    let program = gl.create_program();
    let binary = program.link(&shaders).then(|| program.binary())??;
    Some(binary.data.get(..HEADER_BYTES)?.to_vec())
}

/// The variable that has the driver compile files from a folder in place of the shaders that it is given, if one is set.
///
/// No key covers those files, so nothing may be cached meanwhile.
pub fn replacing_variable() -> Option<&'static str> {
    ["MESA_SHADER_READ_PATH", "INTEL_SHADER_ASM_READ_PATH", "RADEON_REPLACE_SHADERS", "IR3_SHADER_OVERRIDE_PATH"]
        .into_iter()
        .find(|name| std::env::var_os(name).is_some())
}

/// The key of `input` on the driver with this identity.
pub fn key(identity: &Key, input: &Input) -> Key {
    let driver = DriverIdentity { build: identity.to_vec(), ..DriverIdentity::default() };
    input.key(&Keyer::new(&driver, &CompilerSettings::default(), HashKind::Blake3))
}

/// Such as "llvmpipe (LLVM 15.0.6, 256 bits), Mesa 22.3.6": the same for each kind of context.
pub fn label(gl: &Gl) -> String {
    let [renderer, version] =
        [gl::RENDERER, gl::VERSION].map(|name| gl.string(name).unwrap_or_default().to_string_lossy());
    let after_number = version.trim_start_matches("OpenGL ES ").split_once(' ').map_or("", |(_, rest)| rest);
    let driver = after_number.split_once("Profile) ").map_or(after_number, |(_, rest)| rest);
    format!("{renderer}, {driver}")
}
