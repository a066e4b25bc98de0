//! Compares resources by name, since their order is each compiler's own choice.

use std::collections::{BTreeMap, BTreeSet};

use shadercache_metadata::query::gl;
use shadercache_metadata::{Program, Stage, Uniform};

use crate::live::Live;
use crate::queries::{Answer, Answers, Enum, Stored, interfaces, properties};
use crate::tally::Tally;

const INACTIVE: &str = "GL leaves open what is active: the driver optimises more away than glslang";

pub fn compare(live: &Live, program: &Program, texts: &[(Stage, String)], tally: &mut Tally) {
    tally.agreed("programs compared");
    let stored = Stored::new(program);
    for interface in interfaces() {
        let (theirs, ours) = (labels(live, interface), labels(&stored, interface));
        for label in theirs.keys().chain(ours.keys()).collect::<BTreeSet<_>>() {
            let resource = Resource { interface, label, texts, program };
            let (Some(&their_index), Some(&our_index)) = (theirs.get(label), ours.get(label)) else {
                let is_ours = ours.contains_key(label);
                let side = if is_ours { "ours" } else { "the driver's" };
                tally.differs(resource.why_one_sided(is_ours), || {
                    format!("{:?} {label} is only {side}", Enum(interface))
                });
                continue;
            };
            tally.agreed("resources");
            for property in properties().filter(|&property| resource.is_fixed(property)) {
                match (value(live, interface, their_index, property), value(&stored, interface, our_index, property)) {
                    (Value::Plain(Answer::None), _) => {}
                    (theirs, ours) if theirs == ours => tally.agreed("properties"),
                    (theirs, ours) => tally.differs(resource.why_different(property, &theirs, &ours), || {
                        format!("{:?} {label} {:?}: driver {theirs:?}, ours {ours:?}", Enum(interface), Enum(property))
                    }),
                }
            }
        }
    }
    live.compare_layouts(program, tally);
    program.uniforms.iter().for_each(|uniform| live.compare_value(uniform, tally));
}

/// A resource's name, or else its binding.
fn label(side: &dyn Answers, interface: u32, index: u32) -> String {
    side.name(interface, index)
        .unwrap_or_else(|| format!("binding {:?}", side.property(interface, index, gl::BUFFER_BINDING).numbers()))
}

fn labels(side: &dyn Answers, interface: u32) -> BTreeMap<String, u32> {
    (0..side.count(interface)).map(|index| (label(side, interface, index), index)).collect()
}

#[derive(Debug, PartialEq)]
enum Value {
    Plain(Answer),
    /// The labels of the resources whose indices were the answer.
    Labels(BTreeSet<String>),
}

fn value(side: &dyn Answers, interface: u32, index: u32, property: u32) -> Value {
    let answer = side.property(interface, index, property);
    let referents = match (property, interface) {
        _ if answer == Answer::None => return Value::Plain(answer),
        (gl::BLOCK_INDEX, gl::UNIFORM) => gl::UNIFORM_BLOCK,
        (gl::BLOCK_INDEX, _) => gl::SHADER_STORAGE_BLOCK,
        (gl::ATOMIC_COUNTER_BUFFER_INDEX, _) => gl::ATOMIC_COUNTER_BUFFER,
        (gl::TRANSFORM_FEEDBACK_BUFFER_INDEX, _) => gl::TRANSFORM_FEEDBACK_BUFFER,
        (gl::ACTIVE_VARIABLES, gl::SHADER_STORAGE_BLOCK) => gl::BUFFER_VARIABLE,
        (gl::ACTIVE_VARIABLES, gl::TRANSFORM_FEEDBACK_BUFFER) => gl::TRANSFORM_FEEDBACK_VARYING,
        (gl::ACTIVE_VARIABLES, _) => gl::UNIFORM,
        _ => return Value::Plain(answer),
    };
    Value::Labels(
        answer.numbers().iter().filter_map(|&index| Some(label(side, referents, index.try_into().ok()?))).collect(),
    )
}

struct Resource<'a> {
    interface: u32,
    label: &'a str,
    texts: &'a [(Stage, String)],
    program: &'a Program,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

impl Resource<'_> {
    fn uniform(&self) -> Option<&Uniform> {
        let is_uniform = matches!(self.interface, gl::UNIFORM | gl::BUFFER_VARIABLE);
        self.program.uniform(self.label.strip_suffix("[0]").unwrap_or(self.label)).filter(|_| is_uniform)
    }

    /// The name of its variable or, if it is in a block, of that block.
    fn declared_name(&self) -> &str {
        let block = self.uniform().and_then(|uniform| self.program.block(uniform.block?));
        words(block.map_or(self.label, |block| &block.name)).next().unwrap_or("")
    }

    /// Whether a declaration in the source names it along with one of `qualifiers`.
    fn is_declared_with(&self, qualifiers: &[&str]) -> bool {
        self.is_declared_in(None, qualifiers)
    }

    /// The same within one stage, or any.
    fn is_declared_in(&self, stage: Option<Stage>, qualifiers: &[&str]) -> bool {
        let name = self.declared_name();
        let texts = self.texts.iter().filter(|(own, _)| stage.is_none_or(|stage| stage == *own));
        let mut declarations = texts.flat_map(|(_, text)| text.split([';', '{']));
        declarations
            .any(|text| words(text).any(|word| word == name) && words(text).any(|word| qualifiers.contains(&word)))
    }

    /// Whether it is a uniform outside any block, whose unused last elements a driver may drop.
    fn has_location(&self) -> bool {
        self.uniform().is_some_and(|uniform| uniform.location.is_some())
    }

    /// Whether GL leaves the compiler no choice.
    fn is_fixed(&self, property: u32) -> bool {
        match (property, self.interface) {
            (gl::LOCATION | gl::LOCATION_INDEX, _) => self.is_declared_with(&["location"]),
            (gl::NUM_ACTIVE_VARIABLES, _) => self.interface == gl::TRANSFORM_FEEDBACK_BUFFER,
            _ => true,
        }
    }

    fn why_one_sided(&self, is_ours: bool) -> Option<&'static str> {
        let nothing_is_written = self.program.xfb.as_ref().is_some_and(|xfb| xfb.outputs.is_empty());
        match self.interface {
            _ if !is_ours => None,
            gl::TRANSFORM_FEEDBACK_VARYING | gl::TRANSFORM_FEEDBACK_BUFFER => nothing_is_written.then_some(
                "the driver drops captured outputs when none is ever written; GLSL says that they keep their space",
            ),
            _ => Some(INACTIVE),
        }
    }

    fn why_different(&self, property: u32, theirs: &Value, ours: &Value) -> Option<&'static str> {
        let number = |value: &Value| if let Value::Plain(answer) = value { answer.number() } else { None };
        let stage = gl::STAGES.iter().find(|enums| enums.referenced_by == property).map(|enums| enums.stage);
        let is_of_block = matches!(self.interface, gl::UNIFORM | gl::UNIFORM_BLOCK);
        match (property, number(theirs), number(ours)) {
            (_, Some(0), Some(1)) if stage.is_some() => Some(INACTIVE),
            (_, Some(1), Some(0)) if stage.is_some() && is_of_block && !self.is_declared_in(stage, &["uniform"]) => {
                Some("the driver says that a stage uses a uniform or block that it does not declare")
            }
            (gl::ARRAY_SIZE, Some(theirs), Some(ours)) if theirs < ours && self.has_location() => Some(INACTIVE),
            (gl::BUFFER_BINDING, Some(0), _) if !self.is_declared_with(&["binding"]) => {
                Some("SPIR-V needs a binding on each block, so ours are assigned where the driver's are 0")
            }
            (gl::OFFSET | gl::ARRAY_STRIDE | gl::MATRIX_STRIDE | gl::BUFFER_DATA_SIZE, ..)
                if is_of_block && !self.texts.iter().any(|(_, text)| text.contains("std140")) =>
            {
                Some("GL leaves open the layout of a block that is not `std140`")
            }
            _ => None,
        }
    }
}
