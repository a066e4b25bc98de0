//! Every question that GL takes about a linked program, and the metadata's answers to them.

use std::collections::BTreeMap;
use std::fmt;

use shadercache_metadata::query::{Interface, gl};
use shadercache_metadata::*;

macro_rules! named {
    ($($name:ident),*) => { [$((gl::$name, stringify!($name))),*] };
}

#[rustfmt::skip]
const INTERFACES: [(u32, &str); 9] = named![
    UNIFORM, UNIFORM_BLOCK, PROGRAM_INPUT, PROGRAM_OUTPUT, BUFFER_VARIABLE, SHADER_STORAGE_BLOCK, ATOMIC_COUNTER_BUFFER,
    TRANSFORM_FEEDBACK_VARYING, TRANSFORM_FEEDBACK_BUFFER
];
pub const PARAMETERS: [(u32, &str); 4] =
    named![ACTIVE_RESOURCES, MAX_NAME_LENGTH, MAX_NUM_ACTIVE_VARIABLES, MAX_NUM_COMPATIBLE_SUBROUTINES];
#[rustfmt::skip]
const PROPERTIES: [(u32, &str); 23] = named![
    NAME_LENGTH, TYPE, ARRAY_SIZE, OFFSET, BLOCK_INDEX, ARRAY_STRIDE, MATRIX_STRIDE, IS_ROW_MAJOR, ATOMIC_COUNTER_BUFFER_INDEX,
    BUFFER_BINDING, BUFFER_DATA_SIZE, NUM_ACTIVE_VARIABLES, ACTIVE_VARIABLES, TOP_LEVEL_ARRAY_SIZE, TOP_LEVEL_ARRAY_STRIDE,
    LOCATION, LOCATION_INDEX, IS_PER_PATCH, LOCATION_COMPONENT, TRANSFORM_FEEDBACK_BUFFER_INDEX,
    TRANSFORM_FEEDBACK_BUFFER_STRIDE, NUM_COMPATIBLE_SUBROUTINES, COMPATIBLE_SUBROUTINES
];

/// Task and mesh shaders have no subroutines, and few drivers know their enumerators.
fn stages() -> &'static [gl::StageEnums] {
    &gl::STAGES[..=Stage::Compute as usize]
}

pub fn interfaces() -> impl Iterator<Item = u32> {
    INTERFACES
        .iter()
        .map(|(value, _)| *value)
        .chain(stages().iter().flat_map(|enums| [enums.subroutine, enums.subroutine_uniform]))
}

pub fn properties() -> impl Iterator<Item = u32> {
    PROPERTIES.iter().map(|(value, _)| *value).chain(stages().iter().map(|enums| enums.referenced_by))
}

/// An enumerator that prints as its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Enum(pub u32);

impl fmt::Debug for Enum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match INTERFACES.iter().chain(&PARAMETERS).chain(&PROPERTIES).find(|(value, _)| *value == self.0) {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "{:#06X}", self.0),
        }
    }
}

/// A question about one interface.
#[derive(Clone, Copy, Debug)]
pub enum Query<'a> {
    Parameter(Enum),
    Name(u32),
    Property(u32, Enum),
    Index(&'a str),
    Location(&'a str),
    LocationIndex(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// A GL error, or no such name.
    None,
    Numbers(Vec<i32>),
    Text(String),
}

impl Answer {
    pub fn number(&self) -> Option<i32> {
        self.numbers().first().copied()
    }

    pub fn numbers(&self) -> &[i32] {
        if let Self::Numbers(numbers) = self { numbers } else { &[] }
    }
}

pub trait Answers {
    fn ask(&self, interface: u32, query: Query) -> Answer;

    fn count(&self, interface: u32) -> u32 {
        self.ask(interface, Query::Parameter(Enum(gl::ACTIVE_RESOURCES))).number().unwrap_or(0) as u32
    }

    fn name(&self, interface: u32, index: u32) -> Option<String> {
        if let Answer::Text(name) = self.ask(interface, Query::Name(index)) { Some(name) } else { None }
    }

    fn property(&self, interface: u32, index: u32, property: u32) -> Answer {
        self.ask(interface, Query::Property(index, Enum(property)))
    }
}

/// A program that answers from its metadata alone.
pub struct Stored<'a>(BTreeMap<u32, Interface<'a>>);

impl<'a> Stored<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self(interfaces().filter_map(|interface| Some((interface, program.interface(interface)?))).collect())
    }
}

impl Answers for Stored<'_> {
    fn ask(&self, interface: u32, query: Query) -> Answer {
        let one = |number: Option<u32>| number.map(|number| Answer::Numbers(vec![number.cast_signed()]));
        let answer = self.0.get(&interface).and_then(|interface| match query {
            Query::Parameter(Enum(parameter)) => one(interface.parameter(parameter).map(i32::cast_unsigned)),
            Query::Name(index) => interface.name(index).map(|name| Answer::Text(name.into())),
            Query::Property(index, Enum(property)) => interface.property(index, property).map(Answer::Numbers),
            Query::Index(name) => one(interface.index(name)),
            Query::Location(name) => one(interface.location(name)),
            Query::LocationIndex(name) => one(interface.location_index(name)),
        });
        answer.unwrap_or(Answer::None)
    }
}

/// What `glGetProgramiv` must say of the stages' layouts: each parameter with its values.
pub fn layout_parameters(program: &Program) -> Vec<(u32, Vec<u32>)> {
    let primitive = |primitive| match primitive {
        Primitive::Points => 0x0,
        Primitive::Lines => 0x1,
        Primitive::LineStrip => 0x3,
        Primitive::Triangles => 0x4,
        Primitive::TriangleStrip => 0x5,
        Primitive::Quads => 0x7,
        Primitive::LinesAdjacency => 0xA,
        Primitive::TrianglesAdjacency => 0xC,
        Primitive::Isolines => 0x8E7A,
    };
    let scalars = |pairs: &[(u32, u32)]| pairs.iter().map(|&(parameter, value)| (parameter, vec![value])).collect();
    let parameters = |stage: &LinkedStage| match (stage.stage, stage.info.layout.known()) {
        (_, Some(Layout::TessControl(layout))) => scalars(&[(0x8E75, layout.output_vertices)]),
        (_, Some(Layout::TessEvaluation(layout))) => scalars(&[
            (0x8E76, layout.primitive.known().map_or(u32::MAX, primitive)),
            (0x8E77, [0x0202, 0x8E7C, 0x8E7B][layout.spacing as usize]),
            (0x8E78, if layout.winding == Winding::Cw { 0x0900 } else { 0x0901 }),
            (0x8E79, layout.point_mode.into()),
        ]),
        (_, Some(Layout::Geometry(layout))) => scalars(&[
            (0x8916, layout.max_vertices),
            (0x8917, primitive(layout.input)),
            (0x8918, primitive(layout.output)),
            (0x887F, layout.invocations),
        ]),
        (Stage::Compute, Some(Layout::Workgroup(workgroup))) => {
            vec![(0x8267, workgroup.size.unwrap_or_default().into())]
        }
        _ => Vec::new(),
    };
    program.stages.iter().flat_map(parameters).collect()
}
