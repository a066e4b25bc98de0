//! The arguments of `compile`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use clap::ValueHint;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::{Deserialize, Serialize};
use shadercache_compilers::glslang::{self, SpirvVersion};
use shadercache_compilers::source::{Grouping, read_text};
use shadercache_metadata::{ApiState, XfbMode};

use crate::status::Usage;

const EXAMPLES: &str = "\
Examples:
  shadercache compile --target opengl shaders -o build
  shadercache compile --target vulkan1.3 -I common -D SHADOWS=1 sky.frag -o sky.frag.spv --depfile sky.d
  shadercache compile --target driver --xfb-varying next_position sparks.vert
  shadercache compile --target opengl shaders --explain";

const LINK_STATE: &str = "Link state, for --target driver";

/// Compile shaders, or load them from the cache
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to compile for: SPIR-V for that API, or a binary of this machine's GL driver
    #[arg(long, value_parser = target_parser())]
    pub target: Target,
    /// Shader files (sky.vert, sky.frag, x.shader_test, ...) and folders to search
    #[arg(required_unless_present = "list", value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Take more paths from this file, one on each line
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Search this folder for includes
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub include_dirs: Vec<PathBuf>,
    /// Define a macro; its value is 1 unless given
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    pub defines: Vec<(String, String)>,
    /// Keep the source and line numbers in the SPIR-V
    #[arg(short = 'g')]
    pub debug_info: bool,
    /// The version of SPIR-V [default: the highest that the target must take]
    #[arg(long, value_name = "VERSION", value_parser = spirv_parser())]
    pub target_spv: Option<SpirvVersion>,
    /// Write binaries and metadata to this folder, or one binary to this .spv or .bin file
    #[arg(short, long, value_name = "DIR|FILE", value_hint = ValueHint::AnyPath)]
    pub output: Option<PathBuf>,
    /// Write only the binaries, and no .meta.json
    #[arg(long)]
    pub no_metadata: bool,
    /// Write the outputs' dependencies for Make, Ninja or CMake
    #[arg(long, value_name = "FILE", requires = "output")]
    pub depfile: Option<PathBuf>,
    /// Give the depfile one rule, for this target, in place of one for each program
    #[arg(long, value_name = "FILE", requires = "depfile")]
    pub depfile_target: Option<PathBuf>,
    /// How many compilers run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Say what changed since each program was last compiled
    #[arg(long)]
    pub explain: bool,
    /// Give up on a program after this long
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: NonZero<u64>,

    /// Capture this output by transform feedback; repeat it in order
    #[arg(long = "xfb-varying", value_name = "NAME", value_delimiter = ',', help_heading = LINK_STATE)]
    xfb_varyings: Vec<String>,
    /// Capture into one buffer, or one for each varying
    #[arg(long, value_name = "MODE", default_value = "interleaved", value_parser = xfb_mode_parser(), help_heading = LINK_STATE)]
    xfb_mode: XfbMode,
    /// Bind a vertex input to a location
    #[arg(long = "bind-attrib", value_name = "NAME=LOCATION", value_parser = attribute, help_heading = LINK_STATE)]
    attributes: Vec<(String, u32)>,
    /// Bind a fragment output to a location, and to a blend index
    #[arg(long = "bind-frag-data", value_name = "NAME=LOCATION[:INDEX]", value_parser = frag_data, help_heading = LINK_STATE)]
    frag_data: Vec<(String, u32, Option<u32>)>,
    /// Link separable programs (also for --target opengl)
    #[arg(long, help_heading = LINK_STATE)]
    separable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    Spirv(glslang::Target),
    Driver,
}

impl Target {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spirv(target) => target.name(),
            Self::Driver => "driver",
        }
    }

    pub fn grouping(self) -> Grouping {
        match self {
            Self::Spirv(glslang::Target::OpenGl) | Self::Driver => Grouping::Linked,
            Self::Spirv(_) => Grouping::Separate,
        }
    }
}

impl Args {
    /// Refuses options that the target would have to ignore.
    pub fn check(&self) -> anyhow::Result<()> {
        let binds = !(self.attributes.is_empty() && self.frag_data.is_empty());
        let captures = !self.xfb_varyings.is_empty() || self.xfb_mode != XfbMode::default();
        let problem = match self.target {
            Target::Driver if self.debug_info => "-g is for the SPIR-V targets",
            Target::Driver if self.target_spv.is_some() => "--target-spv is for the SPIR-V targets",
            Target::Driver if cfg!(windows) => "--target driver needs Linux; the SPIR-V targets work everywhere",
            Target::Spirv(_) if binds || captures => {
                "the --xfb and --bind options are for --target driver; \
                 for SPIR-V, write layout qualifiers in the shader"
            }
            target if self.separable && target.grouping() == Grouping::Separate => {
                "--separable is for OpenGL; a Vulkan shader always stands alone"
            }
            _ => return Ok(()),
        };
        bail!(Usage(problem.into()))
    }

    pub fn paths(&self) -> anyhow::Result<Vec<PathBuf>> {
        let read = |list| read_text(list).map_err(|error| Usage(error.to_string()));
        let listed = self.list.as_deref().map(read).transpose()?.unwrap_or_default();
        Ok(self.paths.iter().cloned().chain(listed.lines().filter(|line| !line.is_empty()).map(Into::into)).collect())
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.get())
    }

    pub fn state(&self) -> ApiState {
        let mut state = ApiState {
            xfb_varyings: self.xfb_varyings.clone(),
            xfb_mode: self.xfb_mode,
            separable: self.separable,
            ..ApiState::default()
        };
        let bindings = &mut state.bindings;
        bindings.attribute_locations.extend(self.attributes.clone());
        for (name, location, index) in self.frag_data.clone() {
            bindings.frag_data_indices.extend(index.map(|index| (name.clone(), index)));
            bindings.frag_data_locations.insert(name, location);
        }
        state
    }
}

fn target_parser() -> impl TypedValueParser<Value = Target> {
    let all = || glslang::Target::ALL.map(Target::Spirv).into_iter().chain([Target::Driver]);
    PossibleValuesParser::new(all().map(Target::name))
        .try_map(move |name| all().find(|target| target.name() == name).ok_or("no such target"))
}

fn spirv_parser() -> impl TypedValueParser<Value = SpirvVersion> {
    const GLSLC_NAMES: [&str; 7] = ["spv1.0", "spv1.1", "spv1.2", "spv1.3", "spv1.4", "spv1.5", "spv1.6"];
    let value = |version: SpirvVersion| PossibleValue::new(version.name()).alias(GLSLC_NAMES[version as usize]);
    PossibleValuesParser::new(SpirvVersion::ALL.map(value)).try_map(|name| {
        SpirvVersion::ALL.into_iter().find(|known| name.ends_with(known.name())).ok_or("no such version")
    })
}

fn xfb_mode_parser() -> impl TypedValueParser<Value = XfbMode> {
    PossibleValuesParser::new(XfbMode::ALL.iter().map(|mode| mode.name()))
        .try_map(|name| XfbMode::from_name(&name).ok_or("no such mode"))
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    let identifier = name.split_once('(').map_or(name, |(before, _)| before);
    if !identifier.starts_with(|c: char| !c.is_ascii_digit())
        || !identifier.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        return Err("a macro's name has letters, digits and underscores, and starts with no digit");
    }
    if text.contains(['\n', '\r']) || text.ends_with('\\') {
        return Err("a macro must fit on one line");
    }
    Ok((name.into(), value.into()))
}

fn attribute(text: &str) -> Result<(String, u32), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, at)| Some((name.into(), at.parse().ok()?)));
    parsed.ok_or("write a name and a location, such as position=0")
}

fn frag_data(text: &str) -> Result<(String, u32, Option<u32>), &'static str> {
    let (binding, index) = match text.split_once(':') {
        None => (text, None),
        Some((binding, "0")) => (binding, Some(0)),
        Some((binding, "1")) => (binding, Some(1)),
        Some(_) => return Err("a blend index is 0 or 1"),
    };
    attribute(binding).map(|(name, location)| (name, location, index))
}
