//! The rules of OpenGL that glslang misses, and whose evidence does not reach the link rules.

use shadercache_metadata::link::Unit;
use shadercache_metadata::{Stage, Type};

use super::outline::Outline;

pub(super) fn check(unit: &Unit, outline: &Outline) -> Result<(), String> {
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
    for block in &unit.blocks {
        let Type::Struct(body) = block.ty.innermost() else { continue };
        let mut members: Vec<_> = body.members.iter().collect();
        members.sort_by_key(|member| member.offset);
        if let Some(pair) = members.windows(2).find(|pair| pair[0].offset == pair[1].offset) {
            return Err(format!("`{}` and `{}` overlap in `{}`", pair[0].name, pair[1].name, body.name));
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
