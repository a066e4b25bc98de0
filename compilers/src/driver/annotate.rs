//! Adds to the driver's answers what only the source tells.

use shadercache_metadata::link::{ReflectedStage, Reflection};
use shadercache_metadata::*;

use super::glsl::{Declared, Path, Scope, Unit};

/// Fills in what GL cannot be asked. What the source does not settle stays unknown.
pub fn annotate(reflection: &mut Reflection, units: &[(Stage, Unit)]) {
    let all = || units.iter().map(|(_, unit)| unit);
    let of = |stage| units.iter().filter(move |(own, _)| Some(*own) == stage).map(|(_, unit)| unit);

    let uniforms = Scope::new(all(), &["uniform"]);
    for uniform in &mut reflection.uniforms {
        uniforms.find(&uniform.name).inspect(|path| opaque(uniform, path));
    }
    reflection.explicit_locations = explicit_locations(all(), false);

    let buffers = Scope::new(all(), &["buffer"]);
    for variable in &mut reflection.buffer_variables {
        if let Some(path) = buffers.find(&variable.name) {
            variable.memory = Fact::Known(memory(&path));
            opaque(variable, &path);
        }
    }
    for block in &mut reflection.storage_blocks {
        let writable = |path: Path| {
            !path.has("readonly") && path.leaf().members().iter().any(|member| !member.qualifiers.has("readonly"))
        };
        block.writable = buffers.find(&block.name).map(writable).into();
    }

    let linked: StageSet = units.iter().map(|(stage, _)| *stage).collect();
    let (first, last) = (linked.in_pipeline_order().next(), linked.in_pipeline_order().next_back());
    let inputs = Scope::new(of(first), &["in", "attribute", "varying"]);
    reflection.inputs.iter_mut().for_each(|input| varying(input, &inputs));
    let outputs = Scope::new(of(last), &["out", "inout", "varying"]);
    reflection.outputs.iter_mut().for_each(|output| varying(output, &outputs));

    let dual_source = reflection.outputs.iter().any(|output| output.index == Some(1));
    for stage in &mut reflection.stages {
        let source = StageSource(of(Some(stage.stage)).collect());
        source.add_usage(&mut stage.info);
        source.add_subroutines(stage);
        match &mut stage.info.layout {
            layout if stage.stage == Stage::Fragment => {
                *layout = Fact::Known(Layout::Fragment(source.fragment_layout(dual_source)))
            }
            Fact::Known(Layout::Workgroup(workgroup) | Layout::Mesh(MeshLayout { workgroup, .. })) => {
                let declared = |group: &DerivativeGroup| source.declares(&format!("derivative_group_{group}nv"));
                workgroup.derivative_group = Fact::Known(DerivativeGroup::ALL.iter().copied().find(declared));
            }
            _ => {}
        }
    }
}

fn memory(path: &Path) -> MemorySet {
    Memory::ALL.iter().copied().filter(|word| path.has(word.name())).collect()
}

fn opaque(uniform: &mut Uniform, path: &Path) {
    let (bindless, bound) = match uniform.ty {
        Type::Sampler(_) => ("bindless_sampler", "bound_sampler"),
        Type::Image(_) => ("bindless_image", "bound_image"),
        _ => return,
    };
    let by_default = !path.has(bound) && path.unit.defaults.iter().any(|default| default.has(bindless));
    uniform.bindless = Fact::Known(uniform.block.is_some() || path.has(bindless) || by_default);
    if uniform.block.is_none() && path.has("binding") {
        uniform.binding = uniform.default_value.first().copied();
    }
    if let Type::Image(_) = uniform.ty {
        uniform.memory = Fact::Known(memory(path));
        uniform.format = Fact::Known(ImageFormat::ALL.iter().copied().find(|format| path.has(format.name())));
    }
}

fn varying(variable: &mut Variable, scope: &Scope) {
    let Some(path) = scope.find(&variable.name) else { return };
    let qualifiers = &mut variable.qualifiers;
    qualifiers.interpolation =
        Fact::Known(Interpolation::ALL.iter().copied().find(|word| path.has(word.name())).unwrap_or_default());
    qualifiers.centroid = Fact::Known(path.has("centroid"));
    qualifiers.sample = Fact::Known(path.has("sample"));
    qualifiers.precision = Precision::ALL.iter().copied().find(|word| path.has(word.name())).into();
    qualifiers.per_primitive = path.has("perprimitiveEXT");
    variable.explicit_location = Fact::Known(path.has("location"));
}

/// The first location and the count of each uniform, or each subroutine uniform, that has one.
fn explicit_locations<'a>(units: impl Iterator<Item = &'a Unit>, subroutines: bool) -> Vec<(u32, u32)> {
    let mut ranges: Vec<_> = units
        .flat_map(|unit| &unit.variables)
        .filter(|variable| variable.qualifiers.has("uniform") && variable.qualifiers.has("subroutine") == subroutines)
        .filter_map(|variable| Some((variable.qualifiers.value("location")?, variable.locations()?)))
        .collect();
    ranges.sort_unstable();
    ranges.dedup();
    ranges
}

/// The indices of the functions that implement a subroutine type, if each one's types are known.
fn functions_of_type(functions: &[Subroutine], ty: &str) -> Option<Vec<u32>> {
    let fits =
        |function: &Subroutine| Some(function.types.get()?.iter().any(|own| own == ty).then_some(function.index));
    Some(functions.iter().map(fits).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The units of one stage.
struct StageSource<'a>(Vec<&'a Unit>);

impl StageSource<'_> {
    fn mentions(&self, names: &[&str]) -> bool {
        self.0.iter().any(|unit| names.iter().any(|&name| unit.mentions.contains(name)))
    }

    fn mentions_prefix(&self, prefix: &str) -> bool {
        self.0.iter().flat_map(|unit| &unit.mentions).any(|name| name.starts_with(prefix))
    }

    /// Whether a qualifier stands alone, or on a global variable or a member of one.
    fn declares(&self, word: &str) -> bool {
        self.0.iter().any(|unit| {
            let variables = unit.variables.iter().flat_map(|variable| variable.members().iter().chain([variable]));
            unit.defaults
                .iter()
                .chain(variables.map(|variable| &variable.qualifiers))
                .any(|qualifiers| qualifiers.has(word))
        })
    }

    fn add_usage(&self, info: &mut StageInfo) {
        let usage = &mut info.usage;
        usage.discard = Fact::Known(self.mentions(&["discard", "demote"]));
        usage.texture_gather = Fact::Known(self.mentions_prefix("textureGather"));
        usage.control_barrier = Fact::Known(self.mentions(&["barrier"]));
        usage.memory_barrier =
            Fact::Known(self.mentions_prefix("memoryBarrier") || self.mentions(&["groupMemoryBarrier"]));
        usage.end_primitive = Fact::Known(self.mentions(&["EndPrimitive", "EndStreamPrimitive"]));
        usage.framebuffer_fetch = Fact::Known(self.mentions_prefix("gl_LastFrag") || self.declares("inout"));
        info.clip_distances = self.built_in_length("gl_ClipDistance").into();
        info.cull_distances = self.built_in_length("gl_CullDistance").into();
    }

    /// Unknown where the array takes its length from the subscripts used.
    fn built_in_length(&self, name: &str) -> Option<u8> {
        if !self.mentions(&[name]) {
            return Some(0);
        }
        let find = |storage| Scope::new(self.0.iter().copied(), &[storage]).find(name);
        (*find("out").or_else(|| find("in"))?.leaf().lengths.first()?)?.try_into().ok()
    }

    fn add_subroutines(&self, stage: &mut ReflectedStage) {
        for function in &mut stage.subroutines {
            let types = self.0.iter().find_map(|unit| unit.subroutines.get(function.name.as_str()));
            function.types = types.map(|types| types.iter().map(Name::from).collect()).into();
        }
        let scope = Scope::new(self.0.iter().copied(), &["subroutine"]);
        for uniform in &mut stage.subroutine_uniforms {
            if let Some(Declared::Named(ty)) = scope.find(&uniform.name).map(|path| &path.leaf().ty) {
                uniform.type_name = ty.into();
                // Mesa lists the functions' positions, which `layout(index)` makes differ from their indices.
                if let Some(fitting) = functions_of_type(&stage.subroutines, ty) {
                    uniform.compatible = fitting;
                }
            }
        }
        stage.explicit_subroutine_locations = explicit_locations(self.0.iter().copied(), true);
    }

    fn fragment_layout(&self, dual_source: bool) -> FragmentLayout {
        let flag = |word| Fact::Known(self.declares(word));
        let all_blends = self.declares("blend_support_all_equations");
        let supports = |blend: &Blend| all_blends || self.declares(&format!("blend_support_{blend}"));
        FragmentLayout {
            early_fragment_tests: Fact::Known(
                self.declares("early_fragment_tests") || self.declares("post_depth_coverage"),
            ),
            origin_upper_left: flag("origin_upper_left"),
            pixel_center_integer: flag("pixel_center_integer"),
            inner_coverage: flag("inner_coverage"),
            post_depth_coverage: flag("post_depth_coverage"),
            depth_layout: Fact::Known(DepthLayout::ALL.iter().copied().find(|layout| self.declares(layout.name()))),
            interlocks: Fact::Known(Interlock::ALL.iter().copied().filter(|mode| self.declares(mode.name())).collect()),
            blends: Fact::Known(Blend::ALL.iter().copied().filter(supports).collect()),
            sample_qualifier: flag("sample"),
            sample_shading: Fact::Known(
                self.declares("sample") || self.mentions(&["gl_SampleID", "gl_SamplePosition"]),
            ),
            dual_source: Fact::Known(dual_source),
        }
    }
}
