//! GL's program interface queries, answered from the metadata alone.
//!
//! Interfaces and properties are GL's own enumerators, so a driver passes on what the application gave it.
//!
//! ```
//! # fn demo(program: &shadercache_metadata::Program) -> Option<()> {
//! use shadercache_metadata::query::gl;
//!
//! let uniforms = program.interface(gl::UNIFORM)?;
//! let location = uniforms.location("lights[2].colour");
//! let ty = uniforms.property(uniforms.index("model")?, gl::TYPE)?;
//! # Some(())
//! # }
//! ```

pub mod gl;
mod properties;

use std::borrow::Cow;
use std::collections::HashMap;

use crate::*;

impl Resource {
    /// GL's enumerator for the interface that lists it, or 0 for a stage that GL lacks.
    pub fn interface(self) -> u32 {
        let of = |stage: Stage, pick: fn(&gl::StageEnums) -> u32| gl::STAGES.get(stage as usize).map_or(0, pick);
        match self {
            Self::Uniform(_) => gl::UNIFORM,
            Self::Input(_) => gl::PROGRAM_INPUT,
            Self::Output(_) => gl::PROGRAM_OUTPUT,
            Self::BufferVariable(_) => gl::BUFFER_VARIABLE,
            Self::UniformBlock(_) => gl::UNIFORM_BLOCK,
            Self::StorageBlock(_) => gl::SHADER_STORAGE_BLOCK,
            Self::AtomicBuffer(_) => gl::ATOMIC_COUNTER_BUFFER,
            Self::XfbVarying(_) => gl::TRANSFORM_FEEDBACK_VARYING,
            Self::XfbBuffer(_) => gl::TRANSFORM_FEEDBACK_BUFFER,
            Self::SubroutineUniform((stage, _)) => of(stage, |enums| enums.subroutine_uniform),
            Self::Subroutine((stage, _)) => of(stage, |enums| enums.subroutine),
        }
    }
}

/// The resources of one interface of a program, indexed by name. Keep it for as long as there are queries.
///
/// A query gives `None` where GL would raise an error, or return -1 or `GL_INVALID_INDEX` for a name.
pub struct Interface<'p> {
    program: &'p Program,
    interface: u32,
    records: Vec<Record<'p>>,
    by_name: HashMap<&'p str, u32>,
    /// Each uniform record's index in its own interface. Filled only where buffers list their members.
    uniform_indices: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
enum Record<'p> {
    Uniform(&'p Uniform),
    Variable(&'p Variable),
    Block(&'p Block),
    AtomicBuffer(&'p AtomicBuffer),
    XfbVarying(&'p XfbVarying),
    XfbBuffer(&'p Xfb, Id<XfbBuffer>),
    SubroutineUniform(&'p Uniform, &'p [u32]),
    Subroutine(&'p Subroutine),
}

impl Program {
    /// The interface with GL's enumerator `interface`, such as [`gl::UNIFORM`], if there is one and it is known.
    pub fn interface(&self, interface: u32) -> Option<Interface<'_>> {
        let has_members = matches!(interface, gl::UNIFORM_BLOCK | gl::SHADER_STORAGE_BLOCK | gl::ATOMIC_COUNTER_BUFFER);
        let exists = has_members
            || matches!(
                interface,
                gl::UNIFORM..=gl::SHADER_STORAGE_BLOCK | gl::TRANSFORM_FEEDBACK_VARYING | gl::TRANSFORM_FEEDBACK_BUFFER
            )
            || gl::STAGES.iter().any(|enums| enums.subroutine == interface || enums.subroutine_uniform == interface);
        if !exists || self.interface_unknown {
            return None;
        }
        let listed = self.resources.iter().filter(|resource| resource.interface() == interface);
        let records: Vec<_> = listed.filter_map(|&resource| self.record(resource)).collect();
        let mut by_name = HashMap::with_capacity(records.len());
        for (index, name) in (0..).zip(&records).filter_map(|(index, record)| Some((index, record.name()?))) {
            by_name.entry(name).or_insert(index);
        }
        let uniform_indices = if has_members { self.uniform_indices() } else { Vec::new() };
        Some(Interface { program: self, interface, records, by_name, uniform_indices })
    }

    fn record(&self, resource: Resource) -> Option<Record<'_>> {
        Some(match resource {
            Resource::Uniform(id) | Resource::BufferVariable(id) => Record::Uniform(&self.uniforms[id]),
            Resource::Input(id) => Record::Variable(&self.inputs[id]),
            Resource::Output(id) => Record::Variable(&self.outputs[id]),
            Resource::UniformBlock(id) => Record::Block(&self.uniform_blocks[id]),
            Resource::StorageBlock(id) => Record::Block(&self.storage_blocks[id]),
            Resource::AtomicBuffer(id) => Record::AtomicBuffer(&self.atomic_buffers[id]),
            Resource::XfbVarying(id) => Record::XfbVarying(&self.xfb.as_ref()?.varyings[id]),
            Resource::XfbBuffer(id) => Record::XfbBuffer(self.xfb.as_ref()?, id),
            Resource::SubroutineUniform((stage, id)) => {
                let entry = &self.stage(stage)?.subroutine_uniforms[id];
                Record::SubroutineUniform(&self.uniforms[entry.uniform], &entry.compatible)
            }
            Resource::Subroutine((stage, id)) => Record::Subroutine(&self.stage(stage)?.subroutines[id]),
        })
    }

    fn uniform_indices(&self) -> Vec<Option<u32>> {
        let mut indices = vec![None; self.uniforms.len()];
        let (mut uniforms, mut buffer_variables) = (0.., 0..);
        for resource in &self.resources {
            match resource {
                Resource::Uniform(id) => indices[id.index()] = uniforms.next(),
                Resource::BufferVariable(id) => indices[id.index()] = buffer_variables.next(),
                _ => {}
            }
        }
        indices
    }
}

impl<'p> Record<'p> {
    fn name(self) -> Option<&'p str> {
        match self {
            Self::Uniform(Uniform { name, .. })
            | Self::SubroutineUniform(Uniform { name, .. }, _)
            | Self::Variable(Variable { name, .. })
            | Self::Block(Block { name, .. })
            | Self::XfbVarying(XfbVarying { name, .. })
            | Self::Subroutine(Subroutine { name, .. }) => Some(name),
            Self::AtomicBuffer(_) | Self::XfbBuffer(..) => None,
        }
    }

    /// Whether GL adds `[0]` to its name.
    fn is_array(self) -> bool {
        match self {
            Self::Uniform(uniform) | Self::SubroutineUniform(uniform, _) => {
                uniform.array_elements > 0 || uniform.unsized_array
            }
            Self::Variable(variable) => variable.array_elements > 0,
            _ => false,
        }
    }

    fn stages(self) -> Option<StageSet> {
        match self {
            Self::Uniform(Uniform { stages, .. })
            | Self::Variable(Variable { stages, .. })
            | Self::Block(Block { stages, .. })
            | Self::AtomicBuffer(AtomicBuffer { stages, .. }) => Some(*stages),
            _ => None,
        }
    }

    /// The length of GL's name, with its terminator.
    fn name_length(self) -> Option<u32> {
        Some(self.name()?.len() as u32 + if self.is_array() { 4 } else { 1 })
    }
}

impl<'p> Interface<'p> {
    /// `glGetProgramInterfaceiv`.
    pub fn parameter(&self, parameter: u32) -> Option<i32> {
        let has_members = matches!(self.interface, gl::UNIFORM_BLOCK | gl::SHADER_STORAGE_BLOCK);
        let nameless = matches!(self.interface, gl::ATOMIC_COUNTER_BUFFER | gl::TRANSFORM_FEEDBACK_BUFFER);
        let selects = gl::STAGES.iter().any(|enums| enums.subroutine_uniform == self.interface);
        let property = match parameter {
            gl::ACTIVE_RESOURCES => return Some(self.records.len() as i32),
            gl::MAX_NAME_LENGTH if !nameless => gl::NAME_LENGTH,
            gl::MAX_NUM_ACTIVE_VARIABLES if has_members || nameless => gl::NUM_ACTIVE_VARIABLES,
            gl::MAX_NUM_COMPATIBLE_SUBROUTINES if selects => gl::NUM_COMPATIBLE_SUBROUTINES,
            _ => return None,
        };
        Some(self.records.iter().filter_map(|&record| self.scalar(record, property)).max().unwrap_or(0))
    }

    /// `glGetProgramResourceName`.
    pub fn name(&self, index: u32) -> Option<Cow<'p, str>> {
        let record = self.record(index)?;
        let name = record.name()?;
        Some(if record.is_array() { format!("{name}[0]").into() } else { name.into() })
    }

    /// `glGetProgramResourceIndex`. For a subroutine that is its subroutine index.
    pub fn index(&self, name: &str) -> Option<u32> {
        let (position, 0) = self.find(name)? else {
            return None;
        };
        Some(if let Record::Subroutine(function) = self.records[position as usize] { function.index } else { position })
    }

    /// `glGetProgramResourceLocation`. The name may pick an element of an array.
    pub fn location(&self, name: &str) -> Option<u32> {
        let (position, element) = self.find(name)?;
        let (first, elements, step) = match self.records[position as usize] {
            Record::Uniform(uniform) | Record::SubroutineUniform(uniform, _) => {
                (uniform.location, uniform.elements(), 1)
            }
            Record::Variable(variable) => {
                (variable.location, variable.array_elements.max(1), self.location_step(variable))
            }
            _ => return None,
        };
        first.filter(|_| element < elements)?.checked_add(element.checked_mul(step)?)
    }

    /// `glGetProgramResourceLocationIndex`.
    pub fn location_index(&self, name: &str) -> Option<u32> {
        self.location(name).filter(|_| self.interface == gl::PROGRAM_OUTPUT)?;
        let Record::Variable(output) = self.records[self.find(name)?.0 as usize] else {
            return None;
        };
        output.index
    }

    /// `glGetProgramResourceiv` for one property: one value, or a list for `ACTIVE_VARIABLES` and
    /// `COMPATIBLE_SUBROUTINES`.
    pub fn property(&self, index: u32, property: u32) -> Option<Vec<i32>> {
        let record = self.record(index)?;
        let values = match (property, record) {
            (gl::ACTIVE_VARIABLES, _) => self.members(record)?,
            (gl::COMPATIBLE_SUBROUTINES, Record::SubroutineUniform(_, compatible)) => compatible.to_vec(),
            _ => return Some(vec![self.scalar(record, property)?]),
        };
        Some(values.into_iter().map(|value| value as i32).collect())
    }

    /// The record with this GL index, which for a subroutine is its subroutine index.
    fn record(&self, index: u32) -> Option<Record<'p>> {
        match self.records.first()? {
            Record::Subroutine(_) => self
                .records
                .iter()
                .copied()
                .find(|record| matches!(record, Record::Subroutine(function) if function.index == index)),
            _ => self.records.get(index as usize).copied(),
        }
    }

    /// The position of the record that `name` means, and the element that it picks.
    fn find(&self, name: &str) -> Option<(u32, u32)> {
        let exact = |name: &str| self.by_name.get(name).copied();
        let element = || {
            let (array, element) = split_subscript(name)?;
            exact(array)
                .filter(|&position| self.records[position as usize].is_array())
                .map(|position| (position, element))
        };
        // A name also stands for its first element: `Lights` for the block `Lights[0]`.
        let whole = |position| (position, 0);
        exact(name).map(whole).or_else(element).or_else(|| exact(&format!("{name}[0]")).map(whole))
    }

    /// The locations from one element of an array to the next.
    fn location_step(&self, variable: &Variable) -> u32 {
        let attribute = self.interface == gl::PROGRAM_INPUT && variable.stages.contains(Stage::Vertex);
        match variable.ty {
            // In GL an attribute's column takes one location, however wide.
            Type::Numeric(numeric) if attribute && self.program.dialect != Dialect::Vulkan => numeric.columns.into(),
            _ => variable.ty.varying_locations(),
        }
    }
}

/// Splits `a[12]` into `a` and 12. The subscript is decimal, with no sign, space or leading zero.
pub(crate) fn split_subscript(name: &str) -> Option<(&str, u32)> {
    let (array, digits) = name.strip_suffix(']')?.rsplit_once('[')?;
    let plain = digits == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
    Some((array, digits.parse().ok().filter(|_| plain)?))
}
