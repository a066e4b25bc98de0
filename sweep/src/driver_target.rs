//! The driver target: each query gets the driver's answer from the stored metadata alone.

use std::collections::BTreeSet;

use shadercache_compilers::source::Input;
use shadercache_metadata::query::gl;
use shadercache_metadata::{BlockId, Dialect, Key, LinkedStage, LocationRange, Program};

use crate::live::{Driver, Live};
use crate::queries::{Answer, Answers, Enum, PARAMETERS, Query, Stored, interfaces, properties};
use crate::tally::{Kind, Tally};

/// How many locations of the remap table are probed, from 0 and around each range's ends.
const LOW_LOCATIONS: u32 = 64;

pub fn check(driver: &Driver, input: &Input, tally: &mut Tally) {
    let (live, program) = match driver.link(input) {
        Ok(linked) => linked,
        Err(error) => return tally.add(Kind::NotCompared, "the driver does not link it", 1, || error.log),
    };
    if live.failed() {
        tally.differs(None, || "compiling left a GL error".into());
    }
    let key = Key::default();
    let program = Program::decode(program.encode(&key).expect("the metadata is valid"), &key).expect("it decodes");
    if program.interface_unknown {
        return tally.differs(None, || "the interface is unknown".into());
    }
    tally.agreed("programs compared");
    if live.accepts(&program) {
        tally.agreed("binaries that the driver takes back");
    } else {
        tally.differs(None, || "the driver rejects its own binary".into());
    }
    if program.stages.iter().any(|stage| stage.info.usage.discard.known().is_none()) {
        tally.add(Kind::NotCompared, "fields left unknown, because our parser gave up", 1, String::new);
    }
    let mut comparison = Comparison { live: &live, program: &program, stored: Stored::new(&program), tally };
    interfaces().for_each(|interface| comparison.interface(interface));
    comparison.remap_table();
    live.compare_layouts(&program, tally);
    program.uniforms.iter().filter(|uniform| !uniform.hidden).for_each(|uniform| live.compare_value(uniform, tally));
}

struct Comparison<'a> {
    live: &'a Live<'a>,
    program: &'a Program,
    stored: Stored<'a>,
    tally: &'a mut Tally,
}

impl Comparison<'_> {
    fn interface(&mut self, interface: u32) {
        PARAMETERS.iter().for_each(|&(parameter, _)| self.ask(interface, Query::Parameter(Enum(parameter))));
        // One past the end must be an error on both sides.
        for index in 0..=self.live.count(interface) {
            self.ask(interface, Query::Name(index));
            properties().for_each(|property| self.ask(interface, Query::Property(index, Enum(property))));
            let Some(name) = self.live.name(interface, index) else { continue };
            let size = self.live.property(interface, index, gl::ARRAY_SIZE).number().unwrap_or(1);
            let (right, wrong) = spellings(&name, size);
            for query in [Query::Index, Query::Location, Query::LocationIndex] {
                right.iter().for_each(|name| self.ask(interface, query(name)));
                wrong.iter().for_each(|name| self.ask_wrongly(interface, query(name)));
            }
        }
    }

    fn ask(&mut self, interface: u32, query: Query) {
        self.compare(interface, query, |comparison, theirs, _| comparison.reason(interface, query, theirs));
    }

    fn ask_wrongly(&mut self, interface: u32, query: Query) {
        let reason = "the driver finds a name that GL says matches nothing, such as `x[0]` for a scalar or `x[ 0]`";
        self.compare(interface, query, |_, _, ours| (*ours == Answer::None).then_some(reason));
    }

    fn compare(
        &mut self,
        interface: u32,
        query: Query,
        reason: impl Fn(&Self, &Answer, &Answer) -> Option<&'static str>,
    ) {
        let (theirs, ours) = (self.live.ask(interface, query), self.stored.ask(interface, query));
        match (theirs == ours, &ours) {
            (true, Answer::None) => self.tally.agreed("queries that both refuse"),
            (true, _) => self.tally.agreed("queries answered"),
            _ => self.tally.differs(reason(self, &theirs, &ours), || {
                format!("{:?} {query:?}: driver {theirs:?}, ours {ours:?}", Enum(interface))
            }),
        }
    }

    fn reason(&self, interface: u32, query: Query, theirs: &Answer) -> Option<&'static str> {
        let is_of_subroutines =
            gl::STAGES.iter().any(|enums| [enums.subroutine, enums.subroutine_uniform].contains(&interface));
        let renumbered =
            |stage: &LinkedStage| (0..).zip(&stage.subroutines).any(|(position, function)| function.index != position);
        if is_of_subroutines && self.program.dialect == Dialect::Es && *theirs == Answer::None {
            Some("GL ES has no subroutine interfaces, where the metadata gives empty ones")
        } else if is_of_subroutines && self.program.stages.iter().any(renumbered) {
            Some("with `layout(index)`, the driver takes a subroutine's position for its index")
        } else if interface == gl::ATOMIC_COUNTER_BUFFER && self.repeats_a_counter() {
            Some("the driver lists an atomic counter once for each stage that declares it")
        } else if let (gl::UNIFORM, Query::Property(index, Enum(gl::BLOCK_INDEX))) = (interface, query)
            && self.live.property(interface, index, gl::ATOMIC_COUNTER_BUFFER_INDEX) == *theirs
        {
            Some("the driver gives an atomic counter's buffer as its block")
        } else {
            None
        }
    }

    fn repeats_a_counter(&self) -> bool {
        (0..self.live.count(gl::ATOMIC_COUNTER_BUFFER)).any(|index| {
            let counters = self.live.property(gl::ATOMIC_COUNTER_BUFFER, index, gl::ACTIVE_VARIABLES);
            counters.numbers().iter().collect::<BTreeSet<_>>().len() < counters.numbers().len()
        })
    }

    /// Where no uniform is active, GL ignores a write to a reserved location and refuses any other.
    fn remap_table(&mut self) {
        let table = &self.program.locations;
        let ends = table.iter().flat_map(|range| {
            [range.first.saturating_sub(1), range.first, range.first + range.count - 1, range.first + range.count]
        });
        let has_block_members =
            self.program.uniforms.iter().any(|uniform| matches!(uniform.block, Some(BlockId::Uniform(_))));
        for location in (0..LOW_LOCATIONS).chain(ends.filter(|&location| location >= LOW_LOCATIONS)) {
            let reserved = match LocationRange::find(table, location) {
                Some(range) if range.uniform.is_some() => continue,
                found => found.is_some(),
            };
            if self.live.ignores_writes_to(location) == reserved {
                self.tally.agreed("holes and inactive locations");
            } else {
                let reason = "the driver gives uniform block members hidden locations, where GL has holes";
                self.tally.differs((has_block_members && !reserved).then_some(reason), || {
                    format!("location {location}: reserved is {reserved} only here")
                });
            }
        }
    }
}

/// The ways in which an application may write a resource's name, and some in which it may not.
fn spellings(name: &str, size: i32) -> (BTreeSet<String>, BTreeSet<String>) {
    let bare = name.strip_suffix("[0]").unwrap_or(name);
    let element = |element: i32| format!("{bare}[{element}]");
    let mut right = BTreeSet::from([name.into(), bare.into()]);
    right.extend((bare != name && size > 1).then(|| element(size - 1)));
    let wrong = [element(0), element(size), format!("{bare}[00]"), format!("{bare}[ 0]"), format!("{bare}_")];
    let wrong = wrong.into_iter().filter(|name| !right.contains(name)).collect();
    (right, wrong)
}
