//! What a stage's instructions do. What only a driver decides stays unknown.

use rspirv::spirv::{Capability, Op, StorageClass};
use shadercache_metadata::{Fact, Type, Usage};

use super::module::Module;
use super::types::Types;

pub(super) fn usage(module: &Module, types: &Types) -> Usage {
    let any = |ops: &[Op]| ops.iter().any(|op| module.ops.contains(op));
    let used_bytes = |class| {
        let used = module.globals.iter().filter(|g| g.class == class && module.is_used(g));
        let sizes = used.map(|global| bytes(&types.get(global.ty)));
        Fact::Known(sizes.fold(0, u32::saturating_add))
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

/// The size of a value without padding, which is the driver's to add.
fn bytes(ty: &Type) -> u32 {
    match ty {
        Type::Numeric(numeric) => numeric.base.bytes() * u32::from(numeric.rows * numeric.columns),
        Type::Array(array) => bytes(&array.element).saturating_mul(array.length),
        Type::Struct(body) => body.members.iter().map(|m| bytes(&m.ty)).fold(0, u32::saturating_add),
        _ => 0,
    }
}
