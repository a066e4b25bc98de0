//! One stage's SPIR-V as declarations for the link rules.

use rspirv::spirv::{Decoration, StorageClass, Word};
use shadercache_metadata::link::{BlockDeclaration, BlockKind, Location, UniformDeclaration, Unit, VaryingDeclaration};
use shadercache_metadata::{Dialect, Fact, Member, Packing, SpecializationConstant, Stage, Type};

use super::module::{Global, Module, Subject};
use super::outline::Outline;
use super::types::{Types, memory, varying_qualifiers, xfb_qualifiers};
use super::{layout, usage};

/// A stage's declarations, each with its variable in the SPIR-V.
pub(super) struct Declared {
    pub unit: Unit,
    /// In the order of the unit's lists.
    pub uniforms: Vec<Word>,
    pub blocks: Vec<Word>,
    pub inputs: Vec<Word>,
    pub outputs: Vec<Word>,
}

pub(super) fn declare(stage: Stage, vulkan: bool, module: &Module, outline: &Outline) -> Declared {
    let reader = Declarer { stage, vulkan, module, outline, types: Types::new(module, outline) };
    let mut globals: Vec<_> = module.globals.iter().collect();
    globals.sort_by_cached_key(|global| outline.position(module.link_name(global)));
    let (mut uniforms, mut blocks) = (Vec::new(), Vec::new());
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for global in globals {
        let varyings = || reader.varyings(global).into_iter().map(|v| (global.id, v));
        match global.class {
            StorageClass::Input => inputs.extend(varyings()),
            StorageClass::Output => outputs.extend(varyings()),
            StorageClass::UniformConstant | StorageClass::AtomicCounter => {
                uniforms.push((global.id, reader.uniform(global)));
            }
            _ => blocks.extend(reader.block(global).map(|block| (global.id, block))),
        }
    }
    let mut declared = Declared {
        unit: reader.unit(),
        uniforms: Vec::new(),
        blocks: Vec::new(),
        inputs: Vec::new(),
        outputs: Vec::new(),
    };
    (declared.uniforms, declared.unit.uniforms) = uniforms.into_iter().unzip();
    (declared.blocks, declared.unit.blocks) = blocks.into_iter().unzip();
    (declared.inputs, declared.unit.inputs) = inputs.into_iter().unzip();
    (declared.outputs, declared.unit.outputs) = outputs.into_iter().unzip();
    declared
}

struct Declarer<'a> {
    stage: Stage,
    vulkan: bool,
    module: &'a Module<'a>,
    outline: &'a Outline,
    types: Types<'a>,
}

impl Declarer<'_> {
    fn unit(&self) -> Unit {
        let module = self.module;
        let mut constants: Vec<_> = module.spec_constants.iter().map(|&id| self.constant(id)).collect();
        // glslang declares a workgroup size twice, and without a name.
        constants.sort_by_key(|constant| (constant.id, constant.name.is_empty()));
        constants.dedup_by(|later, first| later.id == first.id && later.name.is_empty());
        Unit {
            stage: self.stage,
            dialect: match (self.vulkan, module.es) {
                (true, _) => Dialect::Vulkan,
                (false, true) => Dialect::Es,
                (false, false) => Dialect::Desktop,
            },
            version: module.version,
            qualifiers: layout::qualifiers(self.stage, module),
            usage: usage::usage(module, &self.types),
            specialization_constants: constants,
            ..Unit::default()
        }
    }

    fn constant(&self, id: Word) -> SpecializationConstant {
        let mut words = Vec::new();
        self.types.flatten(id, &mut words);
        let ty = self.module.definition(id).and_then(|constant| constant.result_type);
        let base = ty.map(|ty| self.types.numeric(ty).base).unwrap_or_default();
        let bits = words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word));
        SpecializationConstant {
            name: self.module.name((id, None)).into(),
            id: self.module.decoration((id, None), Decoration::SpecId).unwrap_or(0),
            base,
            // SPIR-V extends the sign of a narrow integer.
            default_bits: bits & (u64::MAX >> (64 - 8 * base.bytes())),
        }
    }

    fn location(&self, subject: Subject) -> Location {
        let location = self.module.decoration(subject, Decoration::Location);
        location.map_or(Location::Unassigned, Location::Explicit)
    }

    /// In OpenGL, only a binding that the source has.
    fn binding(&self, global: &Global) -> Option<u32> {
        let written = self.vulkan || self.outline.has_binding(self.module.link_name(global));
        let binding = self.module.decoration((global.id, None), Decoration::Binding);
        binding.filter(|_| written)
    }

    fn uniform(&self, global: &Global) -> UniformDeclaration {
        let (module, subject) = (self.module, (global.id, None));
        let decoration = |decoration| module.decoration(subject, decoration);
        UniformDeclaration {
            name: module.name(subject).into(),
            ty: match global.class {
                StorageClass::AtomicCounter => self.types.around(global.ty, Type::AtomicCounter),
                _ => self.types.get(global.ty),
            },
            location: self.location(subject),
            unused: !module.is_used(global),
            initializer: global.initializer.map(|constant| {
                let mut words = Vec::new();
                self.types.flatten(constant, &mut words);
                words
            }),
            binding: self.binding(global),
            set: decoration(Decoration::DescriptorSet).unwrap_or(0),
            offset: decoration(Decoration::Offset).unwrap_or(0),
            memory: memory(module, subject),
            format: self.types.format(global.ty),
            input_attachment_index: decoration(Decoration::InputAttachmentIndex),
            ..UniformDeclaration::default()
        }
    }

    fn block(&self, global: &Global) -> Option<BlockDeclaration> {
        let (module, subject) = (self.module, (global.id, None));
        let ty = module.block(global)?;
        let kind = match global.class {
            _ if module.has((ty, None), Decoration::BufferBlock) => BlockKind::Storage,
            StorageClass::Uniform => BlockKind::Uniform,
            StorageClass::StorageBuffer => BlockKind::Storage,
            StorageClass::PushConstant => BlockKind::PushConstant,
            StorageClass::ShaderRecordBufferKHR => BlockKind::ShaderRecord,
            _ => return None,
        };
        let mut body = self.types.structure(ty, |subject, ty| self.types.member(subject, ty));
        if kind == BlockKind::Uniform && !self.vulkan {
            body.packing = Fact::Known(Packing::Std140);
        }
        Some(BlockDeclaration {
            kind,
            ty: self.types.around(global.ty, body.into()),
            instance_name: module.name(subject).into(),
            binding: self.binding(global),
            set: module.decoration(subject, Decoration::DescriptorSet).unwrap_or(0),
            memory: memory(module, subject),
            unused: !module.is_used(global),
        })
    }

    /// One declaration, or one for each member of a built-in block.
    fn varyings(&self, global: &Global) -> Vec<VaryingDeclaration> {
        let (module, subject) = (self.module, (global.id, None));
        let mut whole = VaryingDeclaration {
            name: module.name(subject).into(),
            ty: self.types.get(global.ty),
            location: self.location(subject),
            per_vertex: false,
            unused: !module.is_used(global),
            qualifiers: varying_qualifiers(module, subject),
            index: module.decoration(subject, Decoration::Index).unwrap_or(0),
            xfb: xfb_qualifiers(module, global.id, subject),
        };
        let Some(block) = module.block(global) else {
            whole.per_vertex = self.is_per_vertex(global, &whole);
            return vec![whole];
        };
        let body = self.types.structure(block, |subject, ty| Member {
            offset: None,
            varying: varying_qualifiers(module, subject),
            xfb: xfb_qualifiers(module, global.id, subject),
            ..self.types.member(subject, ty)
        });
        whole.qualifiers.patch |= body.members.iter().any(|member| member.varying.patch);
        whole.per_vertex = self.is_per_vertex(global, &whole);
        if !body.name.starts_with("gl_") {
            whole.ty = self.types.around(global.ty, body.into());
            return vec![whole];
        }
        let depth = usize::from(whole.per_vertex);
        let members = body.members.into_iter().zip(0..);
        members
            .map(|(member, position)| VaryingDeclaration {
                name: member.name,
                ty: self.types.around(global.ty, member.ty),
                per_vertex: whole.per_vertex,
                unused: !module
                    .accesses(global)
                    .any(|access| access.path.get(depth).is_none_or(|&used| used == Some(position))),
                qualifiers: member.varying,
                xfb: member.xfb,
                ..VaryingDeclaration::default()
            })
            .collect()
    }

    fn is_per_vertex(&self, global: &Global, varying: &VaryingDeclaration) -> bool {
        let subject = (global.id, None);
        let arrayed = match (self.stage, global.class) {
            (Stage::Mesh, StorageClass::Output) => true,
            _ if self.module.has(subject, Decoration::BuiltIn) => false,
            (Stage::TessControl, _) => true,
            (Stage::TessEvaluation | Stage::Geometry, StorageClass::Input) => true,
            _ => self.module.has(subject, Decoration::PerVertexKHR),
        };
        arrayed && !varying.qualifiers.patch && varying.ty.as_array().is_some()
    }
}
