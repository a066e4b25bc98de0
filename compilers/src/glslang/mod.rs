//! The embedded glslang, which compiles GLSL to SPIR-V with no GPU or system library.
//!
//! glslang can abort, overflow its stack or print. A host that must survive any source runs it in
//! a process of its own, as the command line does.

mod assign;
mod checks;
mod declare;
mod evaluate;
mod ffi;
mod gaps;
mod includer;
mod instruction;
mod layout;
mod limits;
mod log;
mod module;
mod outline;
mod overlap;
mod patch;
mod target;
mod types;
mod units;
mod usage;

use std::collections::BTreeMap;

use shadercache_core::programs::{CompileError, Compiler};
use shadercache_metadata::link::link;
use shadercache_metadata::{
    ApiState, CompilerSettings, DriverIdentity, HashKind, Key, Keyer, Program, Stage, StageSet,
};

use crate::source::{Ask, Input, Preprocessor, Walk};
use ffi::{Linked, Session, Shader};
use log::{explain_failure, has_errors, without_false_mismatches};
use module::Module;
use outline::Outline;
pub use target::{SpirvVersion, Target};
use units::Units;

/// The build of glslang: the pinned `glslang-sys`. glslang's own version number lags its code.
const GLSLANG_BUILD: &str = "glslang e1b562a";

/// glslang with its options.
///
/// ```
/// use shadercache_compilers::glslang::{Glslang, Target};
/// use shadercache_compilers::source::Input;
/// use shadercache_core::programs::Compiler;
/// use shadercache_metadata::Stage;
///
/// let source = "#version 450\nlayout(local_size_x = 8) in;\nvoid main() {}";
/// let input = Input::from_texts(&[(Stage::Compute, source)]);
/// let (program, ()) = Glslang::new(Target::Vulkan1_3, false).compile(&input)?;
/// assert!(program.stages[0].binary.starts_with(&[0x03, 0x02, 0x23, 0x07]));
/// # Ok::<(), shadercache_core::programs::CompileError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Glslang {
    target: Target,
    spirv: SpirvVersion,
    debug_info: bool,
    keyer: Keyer,
}

impl Glslang {
    /// With `debug_info`, the SPIR-V holds the source, file names and line numbers.
    pub fn new(target: Target, debug_info: bool) -> Self {
        Self::with_spirv(target, target.spirv(), debug_info)
    }

    /// For another version of SPIR-V than the target's own, as `VK_KHR_spirv_1_4` allows.
    pub fn with_spirv(target: Target, spirv: SpirvVersion, debug_info: bool) -> Self {
        // The metadata depends on this crate's code as well as on glslang's.
        let identity = DriverIdentity {
            build: format!("{GLSLANG_BUILD}, shadercache {}", env!("CARGO_PKG_VERSION")).into(),
            ..DriverIdentity::default()
        };
        let settings = CompilerSettings {
            api: target.name().into(),
            options: BTreeMap::from([
                ("debug_info".into(), debug_info.to_string()),
                ("spirv".into(), spirv.name().into()),
            ]),
            ..CompilerSettings::default()
        };
        Self { target, spirv, debug_info, keyer: Keyer::new(&identity, &settings, HashKind::Blake3) }
    }

    /// A name for people, such as `glslang e1b562a (opengl)`.
    pub fn label(&self) -> String {
        format!("{GLSLANG_BUILD} ({})", self.target.name())
    }

    fn is_vulkan(&self) -> bool {
        self.target != Target::OpenGl
    }

    /// `None` when `log` says why not.
    fn build(&self, input: &Input, log: &mut String) -> Option<Program> {
        let session = Session::new(self.target, self.spirv, self.debug_info);
        let units = Units::new(input);
        let mut binaries = generate(&session, &units, log)?;
        // Vulkan needs only booleans and alignments from the source, and a macro can paste any word together.
        let needs_outline = !self.is_vulkan() || ["bool", "bvec", "align", "##"].iter().any(|word| units.mention(word));
        let modules: Vec<_> = binaries.iter().map(|(stage, words)| (*stage, Module::read(words))).collect();
        let mut stages = Vec::new();
        for (stage, module) in &modules {
            let mut outline = Outline::default();
            for unit in (0..input.stages().len()).filter(|&unit| needs_outline && input.stages()[unit] == *stage) {
                outline.add(&Shader::new(&session, &units, unit).preprocess(Walk::new(input, unit)));
            }
            let declared = declare::declare(*stage, self.is_vulkan(), module, &outline);
            logged(checks::check(&declared.unit, module, &outline), log)?;
            stages.push(declared);
        }
        let mut gap = modules.iter().find_map(|(_, module)| gaps::unknown_variable(module));
        let mut patches = Vec::new();
        if !self.is_vulkan() {
            // Locations are assigned by size.
            logged(gap.take().map_or(Ok(()), Err), log)?;
            patches = logged(assign::assign(&mut stages, input.state.separable), log)?;
        }
        let mut units: Vec<_> = stages.into_iter().map(|stage| stage.unit).collect();
        for unit in units.iter_mut().filter(|_| gap.is_some()) {
            (unit.uniforms, unit.blocks, unit.inputs, unit.outputs) = Default::default();
        }
        let mut program = logged(link(&units, &input.state, &limits::link_limits()), log)?;
        if self.is_vulkan() && gap.is_none() {
            gap = modules.iter().find_map(|(_, module)| gaps::unlisted_descriptor(module, &program));
        }
        if let Some(gap) = gap {
            program.interface_unknown = true;
            *log += &format!("WARNING: the metadata is incomplete, and has interface_unknown set: {gap}\n");
        }
        for (patch, (_, words)) in patches.into_iter().zip(&mut binaries) {
            patch.apply(words);
        }
        for (stage, words) in binaries {
            let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            program.stage_mut(stage)?.binary = bytes.into();
        }
        Some(program)
    }
}

impl Compiler for Glslang {
    type Input = Input;
    type Loaded = ();

    fn key(&self, input: &Input) -> Key {
        let key = input.key(&self.keyer);
        if !self.debug_info {
            return key;
        }
        let mut named = self.keyer.builder("named");
        named.bytes(&*key).list(input.names(), |key, name| key.bytes(name)).finish()
    }

    fn compile(&self, input: &Input) -> Result<(Program, ()), CompileError> {
        let only_separable = ApiState { separable: input.state.separable, ..ApiState::default() };
        if input.state != only_separable {
            return Err(CompileError::new(
                "ERROR: SPIR-V takes bindings and transform feedback only from layout qualifiers",
            ));
        }
        let mut log = String::new();
        match self.build(input, &mut log) {
            Some(program) => Ok((Program { info_log: log, ..program }, ())),
            None => Err(CompileError::new(explain_failure(self.target, &log))),
        }
    }

    fn load(&self, _: &Program) -> Option<()> {
        Some(())
    }
}

impl Preprocessor for Glslang {
    fn request_includes(&self, mut input: Input, ask: Ask) {
        let session = Session::new(self.target, self.spirv, self.debug_info);
        let raised = |units: &Units| Vec::from_iter((0..units.input.stages().len()).map(|n| units.raised_version(n)));
        // A header can keep a unit's version from being raised, and a condition can depend on that version.
        loop {
            let before = input.clone();
            let units = Units::new(&before);
            for unit in (0..before.stages().len()).filter(|&unit| units.check_version(self.target, unit).is_ok()) {
                Shader::new(&session, &units, unit).preprocess(Walk::growing(&mut input, ask, unit));
            }
            if raised(&units) == raised(&Units::new(&input)) {
                return;
            }
        }
    }
}

/// The SPIR-V of each stage, in pipeline order.
fn generate(session: &Session, units: &Units, log: &mut String) -> Option<Vec<(Stage, Vec<u32>)>> {
    let mut shaders = Vec::new();
    let mut parsed = true;
    for unit in 0..units.input.stages().len() {
        if let Err(reason) = units.check_version(session.target, unit) {
            *log += &format!("ERROR: @{}:{}: {reason}\n", unit + 1, units.input.first_line(unit));
            continue;
        }
        let mut shader = Shader::new(session, units, unit);
        let (valid, messages) = shader.parse();
        parsed &= valid;
        *log += &log::of_unit(&messages);
        shaders.push(shader);
    }
    if !parsed || has_errors(log) {
        return None;
    }
    let (mut linked, link_log) = Linked::new(session, shaders);
    *log += &without_false_mismatches(&link_log);
    if has_errors(log) {
        return None;
    }
    let stages: StageSet = units.input.stages().iter().copied().collect();
    let mut binaries = Vec::new();
    for stage in stages.in_pipeline_order() {
        let (words, messages) = linked.spirv(stage);
        for message in messages.lines() {
            // "Missing functionality" leaves a module that does the wrong thing.
            match message.strip_prefix("warning: ") {
                Some(warning) => *log += &format!("WARNING: {warning}\n"),
                None => *log += &format!("ERROR: SPIR-V generation: {message}\n"),
            }
        }
        binaries.push((stage, words));
    }
    (!has_errors(log)).then_some(binaries)
}

fn logged<T>(result: Result<T, impl std::fmt::Display>, log: &mut String) -> Option<T> {
    result.map_err(|error| *log += &format!("ERROR: {error}\n")).ok()
}
