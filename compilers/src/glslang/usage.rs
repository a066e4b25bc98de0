//! What a stage's instructions do. What only a driver decides stays unknown.

use rspirv::spirv::{Capability, Op, StorageClass};
use shadercache_metadata::{Fact, Type, Usage};

use super::module::{Global, Module};
use super::types::Types;

pub(super) fn usage(module: &Module, types: &Types) -> Usage {
    let any = |ops: &[Op]| ops.iter().any(|op| module.ops.contains(op));
    let used_bytes = |class| {
        let used = module.globals.iter().filter(|g| g.class == class && module.is_used(g));
        // Blocks lie on top of each other, as a driver sees fit.
        let plain = |global: &Global| !module.has_unknown_size(global.ty) && module.block(global).is_none();
        let parts: Option<Vec<_>> =
            used.map(|global| plain(global).then(|| unpadded(&types.get(global.ty)))?).collect();
        parts.and_then(|parts| side_by_side(&parts)).map(|(bytes, _)| bytes).into()
    };
    let writes_buffer = module.globals.iter().any(|global| {
        let buffers = [StorageClass::Uniform, StorageClass::StorageBuffer, StorageClass::AtomicCounter];
        buffers.contains(&global.class) && module.accesses(global).any(|access| access.writes)
    });
    let writes_memory = writes_buffer || any(&[Op::ImageWrite, Op::ImageTexelPointer]);
    // Stores through buffer references and descriptor heaps are not followed.
    let pointers = [Capability::PhysicalStorageBufferAddresses, Capability::UntypedPointersKHR];
    let has_references = pointers.iter().any(|capability| module.capabilities.contains(capability));
    Usage {
        discard: Fact::Known(any(&[Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation])),
        texture_gather: Fact::Known(any(&[
            Op::ImageGather,
            Op::ImageDrefGather,
            Op::ImageSparseGather,
            Op::ImageSparseDrefGather,
        ])),
        writes_memory: (writes_memory || !has_references).then_some(writes_memory).into(),
        control_barrier: Fact::Known(any(&[Op::ControlBarrier])),
        memory_barrier: Fact::Known(any(&[Op::MemoryBarrier])),
        end_primitive: Fact::Known(any(&[Op::EndPrimitive, Op::EndStreamPrimitive])),
        streams: Fact::Known(module.streams | u32::from(any(&[Op::EmitVertex, Op::EndPrimitive]))),
        shared_bytes: used_bytes(StorageClass::Workgroup),
        task_payload_bytes: used_bytes(StorageClass::TaskPayloadWorkgroupEXT),
        ..Usage::default()
    }
}

/// The size and the `std430` alignment of a value. `None` if it may have padding, which is each driver's own choice.
fn unpadded(ty: &Type) -> Option<(u32, u32)> {
    match ty {
        Type::Numeric(numeric) => {
            let column = numeric.base.bytes() * u32::from(numeric.rows);
            (numeric.rows != 3).then_some((column * u32::from(numeric.columns), column))
        }
        Type::Array(array) => {
            let (bytes, alignment) = unpadded(&array.element)?;
            Some((bytes.saturating_mul(array.length), alignment))
        }
        Type::Struct(body) => side_by_side(&body.members.iter().map(|m| unpadded(&m.ty)).collect::<Option<Vec<_>>>()?),
        _ => None,
    }
}

/// As [`unpadded`], for values that may lie in any order.
fn side_by_side(parts: &[(u32, u32)]) -> Option<(u32, u32)> {
    let alignment = parts.iter().map(|&(_, alignment)| alignment).max().unwrap_or(1);
    let sizes = parts.iter().map(|&(bytes, _)| bytes);
    sizes.clone().all(|bytes| bytes.is_multiple_of(alignment)).then(|| (sizes.fold(0, u32::saturating_add), alignment))
}
