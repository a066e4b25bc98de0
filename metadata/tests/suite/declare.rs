//! Short ways to write declarations.

pub use shadercache_metadata::link::*;
pub use shadercache_metadata::*;

pub const FLOAT: Type = Type::scalar(Base::Float);
pub const DOUBLE: Type = Type::scalar(Base::Double);
pub const VEC2: Type = Type::vector(Base::Float, 2);
pub const VEC4: Type = Type::vector(Base::Float, 4);
pub const MAT4: Type = Type::matrix(Base::Float, 4, 4);
pub const FLAT_2D: Target = Target { dimension: Dimension::D2, base: Base::Float, arrayed: false, shadow: false };
pub const SAMPLER: Type = Type::Sampler(FLAT_2D);
pub const IMAGE: Type = Type::Image(FLAT_2D);

pub fn unit(stage: Stage) -> Unit {
    Unit { stage, version: 450, ..Unit::default() }
}

pub fn with_uniforms(stage: Stage, uniforms: impl Into<Vec<UniformDeclaration>>) -> Unit {
    Unit { uniforms: uniforms.into(), ..unit(stage) }
}

pub fn with_outputs(stage: Stage, outputs: impl Into<Vec<VaryingDeclaration>>) -> Unit {
    Unit { outputs: outputs.into(), ..unit(stage) }
}

pub fn uniform(name: &str, ty: Type) -> UniformDeclaration {
    UniformDeclaration { name: name.into(), ty, ..Default::default() }
}

pub fn uniform_at(location: u32, name: &str, ty: Type) -> UniformDeclaration {
    UniformDeclaration { location: Location::Explicit(location), ..uniform(name, ty) }
}

pub fn bound(binding: u32, name: &str, ty: Type) -> UniformDeclaration {
    UniformDeclaration { binding: Some(binding), ..uniform(name, ty) }
}

pub fn unused(uniform: UniformDeclaration) -> UniformDeclaration {
    UniformDeclaration { unused: true, ..uniform }
}

pub fn subroutine_type(name: &str) -> Type {
    Type::Subroutine(Name::from(name).into())
}

pub fn function(name: &str, index: Option<u32>, ty: &str) -> SubroutineDeclaration {
    SubroutineDeclaration { name: name.into(), index, types: vec![ty.into()] }
}

pub fn varying(name: &str, ty: Type) -> VaryingDeclaration {
    VaryingDeclaration { name: name.into(), ty, ..Default::default() }
}

pub fn varying_at(location: u32, name: &str, ty: Type) -> VaryingDeclaration {
    VaryingDeclaration { location: Location::Explicit(location), ..varying(name, ty) }
}

pub fn captured(buffer: u32, offset: u32, output: VaryingDeclaration) -> VaryingDeclaration {
    VaryingDeclaration { xfb: XfbQualifiers { buffer: Some(buffer), offset: Some(offset), ..output.xfb }, ..output }
}

/// A struct whose members have these offsets.
pub fn laid_out<const N: usize>(name: &str, members: [(u32, &str, Type); N]) -> Struct {
    let members =
        members.map(|(offset, name, ty)| Member { name: name.into(), ty, offset: Some(offset), ..Default::default() });
    Struct { name: name.into(), members: members.into(), ..Default::default() }
}

pub fn strided(element: impl Into<Type>, length: u32, stride: u32) -> Type {
    Array { element: element.into(), length, stride }.into()
}

pub fn block(kind: BlockKind, instance_name: &str, ty: impl Into<Type>) -> BlockDeclaration {
    BlockDeclaration { kind, instance_name: instance_name.into(), ty: ty.into(), ..Default::default() }
}

pub fn interface_block<const N: usize>(name: &str, members: [(&str, Type); N]) -> Struct {
    let members = members.map(|(name, ty)| Member { name: name.into(), ty, ..Default::default() });
    Struct { name: name.into(), members: members.into(), block: true, ..Default::default() }
}

pub fn separable() -> ApiState {
    ApiState { separable: true, ..ApiState::default() }
}

/// Links a separable program, so that a test needs only the stages that it is about.
pub fn try_link(units: &[Unit]) -> Result<Program, LinkError> {
    link(units, &separable(), &Limits::default())
}

#[track_caller]
pub fn linked(units: &[Unit]) -> Program {
    try_link(units).unwrap()
}

#[track_caller]
pub fn assert_refused(result: Result<Program, LinkError>, rule: Rule, subject: &str, words: &str) {
    let error = result.expect_err("the link should fail");
    assert_eq!((error.rule, error.subject.as_str()), (rule, subject), "{error}");
    assert!(error.detail.contains(words), "{error}");
}
