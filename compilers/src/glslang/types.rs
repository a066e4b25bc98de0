//! SPIR-V types and constants as GLSL's.

use std::cell::RefCell;
use std::collections::HashMap;

use rspirv::spirv::{self, Decoration, Dim, FPEncoding, Op, Word};
use shadercache_metadata::{
    Array, Base, Dimension, Fact, ImageFormat, Interpolation, Member, Memory, MemorySet, Numeric, Struct, Target, Type,
    VaryingQualifiers, XfbQualifiers,
};

use super::evaluate::Value;
use super::instruction::Instruction;
use super::module::{Module, Subject};
use super::outline::Outline;

pub(super) struct Types<'a> {
    module: &'a Module<'a>,
    outline: &'a Outline,
    structs: RefCell<HashMap<Word, Type>>,
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module<'a>, outline: &'a Outline) -> Self {
        Self { module, outline, structs: RefCell::default() }
    }

    /// A type with its arrays kept and each element replaced.
    pub fn around(&self, ty: Word, element: Type) -> Type {
        let Some((inner, length)) = self.module.array(ty) else {
            return element;
        };
        let stride = self.module.decoration((ty, None), Decoration::ArrayStride);
        Type::from(Array {
            element: self.around(inner, element),
            length: length.unwrap_or(0),
            stride: stride.unwrap_or(0),
        })
    }

    pub fn get(&self, ty: Word) -> Type {
        self.around(ty, self.element(self.module.element(ty)))
    }

    pub fn member(&self, subject: Subject, ty: Word) -> Member {
        let module = self.module;
        let (owner, name) = (module.name((subject.0, None)), module.name(subject));
        let mut element = self.element(module.element(ty));
        if let Type::Numeric(numeric) = &mut element {
            if numeric.columns > 1 {
                numeric.row_major = module.has(subject, Decoration::RowMajor);
                numeric.stride = module.decoration(subject, Decoration::MatrixStride).unwrap_or(0);
            }
            if numeric.base == Base::Uint && self.outline.is_boolean(owner, name) {
                numeric.base = Base::Bool;
            }
        }
        Member {
            name: name.into(),
            ty: self.around(ty, element),
            offset: module.decoration(subject, Decoration::Offset),
            location: module.decoration(subject, Decoration::Location),
            memory: memory(module, subject),
            ..Member::default()
        }
    }

    /// A struct or a block, with each member as `member` makes it.
    pub fn structure(&self, ty: Word, member: impl Fn(Subject, Word) -> Member) -> Struct {
        let members = self.module.members(ty);
        Struct {
            name: self.module.name((ty, None)).into(),
            members: members.map(|(subject, ty)| member(subject, ty)).collect(),
            block: self.module.is_block(ty),
            ..Struct::default()
        }
    }

    fn element(&self, ty: Word) -> Type {
        let Some(Instruction { op, operands, .. }) = self.module.definition(ty) else { return Type::Void };
        let operand = |position: usize| operands[position];
        match op {
            Op::TypeBool => Type::scalar(Base::Bool),
            Op::TypeInt => Type::scalar(integer(operand(0), operand(1) == 1)),
            Op::TypeFloat => Type::scalar(float(operand(0), operands.get(1).copied())),
            // A buffer reference is its address.
            Op::TypePointer => Type::scalar(Base::Uint64),
            Op::TypeVector => vector(self.numeric(operand(0)).base, operand(1)),
            Op::TypeVectorIdEXT => {
                vector(self.numeric(operand(0)).base, self.module.default_value(operand(1)).unwrap_or(0))
            }
            Op::TypeMatrix => {
                let column = self.numeric(operand(0));
                Type::matrix(column.base, operand(1) as u8, column.rows)
            }
            Op::TypeSampler => Type::SamplerState,
            Op::TypeSampledImage => Type::Sampler(self.target(operand(0))),
            Op::TypeImage => {
                let target = Target { shadow: false, ..self.target(ty) };
                let storage = operand(5) == 2 && operand(1) != Dim::DimSubpassData as u32;
                (if storage { Type::Image } else { Type::Texture })(target)
            }
            Op::TypeAccelerationStructureKHR => Type::AccelerationStructure,
            Op::TypeStruct => {
                let known = self.structs.borrow().get(&ty).cloned();
                let body = known.unwrap_or_else(|| self.structure(ty, |s, t| self.member(s, t)).into());
                self.structs.borrow_mut().insert(ty, body.clone());
                body
            }
            _ => Type::Void,
        }
    }

    pub fn numeric(&self, ty: Word) -> Numeric {
        match self.element(ty) {
            Type::Numeric(numeric) => numeric,
            _ => Numeric::default(),
        }
    }

    fn target(&self, image: Word) -> Target {
        let operands = self.module.operands(image);
        let flag = |position: usize| operands[position] == 1;
        let dimension = match (Dim::from_u32(operands[1]).unwrap_or(Dim::Dim2D), flag(4)) {
            (Dim::Dim1D, _) => Dimension::D1,
            (Dim::Dim3D, _) => Dimension::D3,
            (Dim::DimCube, _) => Dimension::Cube,
            (Dim::DimRect, _) => Dimension::Rect,
            (Dim::DimBuffer, _) => Dimension::Buffer,
            (Dim::DimSubpassData, false) => Dimension::Subpass,
            (Dim::DimSubpassData, true) => Dimension::SubpassMultisample,
            (_, false) => Dimension::D2,
            (_, true) => Dimension::Multisample,
        };
        Target { dimension, base: self.numeric(operands[0]).base, shadow: flag(2), arrayed: flag(3) }
    }

    /// The format of an image, or of an array of them.
    pub fn format(&self, ty: Word) -> Option<ImageFormat> {
        let image = self.module.definition(self.module.element(ty)).filter(|image| image.op == Op::TypeImage)?;
        let format = spirv::ImageFormat::from_u32(image.operands[6])?;
        // SPIR-V spells them as GLSL does, less the underscores.
        let name = format!("{format:?}");
        let mut formats = ImageFormat::ALL.iter().copied();
        formats.find(|format| format.name().replace('_', "").eq_ignore_ascii_case(&name))
    }

    /// Appends the 32-bit words of a constant, leaf by leaf.
    pub fn flatten(&self, constant: Word, words: &mut Vec<u32>) {
        let Some(definition) = self.module.definition(constant) else { return };
        match definition.op {
            Op::ConstantTrue | Op::SpecConstantTrue => words.push(1),
            Op::Constant | Op::SpecConstant => words.extend(definition.operands),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                definition.operands.iter().for_each(|&part| self.flatten(part, words));
            }
            Op::SpecConstantOp | Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let value = self.module.value(constant);
                for part in value.parts().unwrap_or(std::slice::from_ref(value)) {
                    if let Value::Scalar { bits, width } = *part {
                        words.extend([bits as u32, (bits >> 32) as u32].iter().take(width.div_ceil(32) as usize));
                    }
                }
            }
            // What is left is `false`, or all zeros.
            _ => {
                let slots = definition.result_type.map_or(0, |ty| self.get(ty).value_slots());
                words.resize(words.len() + slots as usize, 0);
            }
        }
    }
}

/// A long vector lies in memory as an array does.
fn vector(base: Base, components: u32) -> Type {
    match components {
        1..=4 => Type::vector(base, components as u8),
        length => Array { element: Type::scalar(base), length, stride: base.bytes() }.into(),
    }
}

fn integer(bits: u32, signed: bool) -> Base {
    let pair = match bits {
        8 => [Base::Uint8, Base::Int8],
        16 => [Base::Uint16, Base::Int16],
        64 => [Base::Uint64, Base::Int64],
        _ => [Base::Uint, Base::Int],
    };
    pair[usize::from(signed)]
}

fn float(bits: u32, encoding: Option<u32>) -> Base {
    match (bits, encoding.and_then(FPEncoding::from_u32)) {
        (_, Some(FPEncoding::BFloat16KHR)) => Base::BFloat16,
        (_, Some(FPEncoding::Float8E4M3EXT)) => Base::FloatE4m3,
        (_, Some(FPEncoding::Float8E5M2EXT)) => Base::FloatE5m2,
        (16, _) => Base::Float16,
        (64, _) => Base::Double,
        _ => Base::Float,
    }
}

pub(super) fn memory(module: &Module, subject: Subject) -> MemorySet {
    let qualifiers = [
        (Decoration::NonWritable, Memory::ReadOnly),
        (Decoration::NonReadable, Memory::WriteOnly),
        (Decoration::Coherent, Memory::Coherent),
        (Decoration::Volatile, Memory::Volatile),
        (Decoration::Restrict, Memory::Restrict),
    ];
    let present = qualifiers.into_iter().filter(|&(decoration, _)| module.has(subject, decoration));
    present.map(|(_, qualifier)| qualifier).collect()
}

pub(super) fn varying_qualifiers(module: &Module, subject: Subject) -> VaryingQualifiers {
    let has = |decoration| module.has(subject, decoration);
    let interpolations = [
        (Decoration::Flat, Interpolation::Flat),
        (Decoration::NoPerspective, Interpolation::NoPerspective),
        (Decoration::PerVertexKHR, Interpolation::PerVertex),
    ];
    let interpolation = interpolations.into_iter().find(|&(decoration, _)| has(decoration));
    VaryingQualifiers {
        component: module.decoration(subject, Decoration::Component).unwrap_or(0) as u8,
        patch: has(Decoration::Patch),
        per_primitive: has(Decoration::PerPrimitiveEXT),
        per_view: has(Decoration::PerViewNV),
        interpolation: Fact::Known(interpolation.map_or(Interpolation::Smooth, |(_, kind)| kind)),
        centroid: Fact::Known(has(Decoration::Centroid)),
        sample: Fact::Known(has(Decoration::Sample)),
        // SPIR-V does not tell `lowp` from `mediump`.
        precision: Fact::Unknown,
    }
}

/// The qualifiers of an output or of its member. glslang gives every output a buffer and a stride,
/// but they mean something only with an offset.
pub(super) fn xfb_qualifiers(module: &Module, variable: Word, subject: Subject) -> XfbQualifiers {
    let inherited = |decoration| {
        let own = module.decoration(subject, decoration);
        own.or(module.decoration((variable, None), decoration))
    };
    let offset = module.decoration(subject, Decoration::Offset);
    XfbQualifiers {
        offset,
        buffer: offset.and(inherited(Decoration::XfbBuffer)),
        stride: offset.and(inherited(Decoration::XfbStride)),
        stream: inherited(Decoration::Stream),
    }
}
