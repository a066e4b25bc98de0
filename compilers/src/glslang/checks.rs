//! The rules of GLSL that glslang misses, and whose evidence does not reach the link rules.

use rspirv::spirv::Decoration;
use shadercache_metadata::link::Unit;
use shadercache_metadata::{Dialect, Stage, Type};

use super::module::Module;
use super::outline::Outline;
use super::overlap;

pub(super) fn check(unit: &Unit, module: &Module, outline: &Outline) -> Result<(), String> {
    overlap::check(module)?;
    check_alignments(module, outline)?;
    if unit.dialect == Dialect::Vulkan {
        return Ok(());
    }
    if outline.differs_on_frag_coord() {
        return Err("`gl_FragCoord` is redeclared in one fragment shader, but not in all that use it".into());
    }
    if matches!(unit.stage, Stage::Compute | Stage::Task | Stage::Mesh) && !outline.has_local_size {
        return Err(format!("the {} shader declares no local size", unit.stage.long_name()));
    }
    for output in &unit.outputs {
        let Type::Struct(block) = output.ty.innermost() else { continue };
        let multiple = if has_wide_member(&output.ty) { 8 } else { 4 };
        if outline.xfb_offset(&block.name).is_some_and(|offset| block.block && offset % multiple != 0) {
            return Err(format!("the xfb_offset of `{}` is not a multiple of {multiple}", block.name));
        }
    }
    Ok(())
}

/// Where a block takes its packing from the default, glslang ignores `align`.
fn check_alignments(module: &Module, outline: &Outline) -> Result<(), String> {
    for (member, _) in module.blocks.iter().flat_map(|&block| module.members(block)) {
        let (block, name) = (module.name((member.0, None)), module.name(member));
        let written = module.decoration(member, Decoration::Offset).zip(outline.alignment(block, name));
        if written.is_some_and(|(at, align)| at != 0 && align.is_none_or(|align| !at.is_multiple_of(align))) {
            return Err(format!("glslang ignores the align of `{name}`; write std140 or std430 on `{block}` itself"));
        }
    }
    Ok(())
}

fn has_wide_member(ty: &Type) -> bool {
    match ty.innermost() {
        Type::Numeric(numeric) => numeric.base.bytes() == 8,
        Type::Struct(body) => body.members.iter().any(|member| has_wide_member(&member.ty)),
        _ => false,
    }
}
