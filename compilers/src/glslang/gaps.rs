//! What a module has that the metadata cannot describe.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::StorageClass;
use shadercache_metadata::Program;

use super::module::Module;

/// A variable of the interface that has no size, or no value, until the pipeline is made.
pub(super) fn unknown_variable(module: &Module) -> Option<String> {
    let private = [StorageClass::Private, StorageClass::Workgroup, StorageClass::TaskPayloadWorkgroupEXT];
    let mut interface = module.globals.iter().filter(|global| !private.contains(&global.class));
    let has_no_value = |constant| !module.is_constant(constant);
    let global =
        interface.find(|global| module.has_unknown_size(global.ty) || global.initializer.is_some_and(has_no_value))?;
    Some(format!(
        "the size or value of `{}` does not follow from the specialization constants' defaults",
        module.link_name(global)
    ))
}

/// A descriptor of a Vulkan module that `program` does not list.
pub(super) fn unlisted_descriptor(module: &Module, program: &Program) -> Option<String> {
    if module.extensions.iter().any(|name| name == "SPV_EXT_descriptor_heap") {
        return Some("the variables in a descriptor heap are not listed".into());
    }
    let listed: HashSet<_> = program.descriptors.iter().map(|descriptor| &*descriptor.name).collect();
    let names: HashMap<_, _> = module.globals.iter().map(|global| (global.id, module.link_name(global))).collect();
    let name = |id: &u32| names.get(id).copied().unwrap_or(module.name((*id, None)));
    let missing = module.descriptors.iter().map(name).find(|name| !listed.contains(name))?;
    Some(format!("`{missing}` is a kind of descriptor that is not listed, such as a tensor"))
}
