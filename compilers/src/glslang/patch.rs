//! Changes the decorations of a SPIR-V module, and nothing else.

use std::collections::BTreeMap;

use rspirv::spirv::{Decoration, Op, Word};

use super::instruction::instructions;

/// Decorations with one value each, by id.
#[derive(Default)]
pub(super) struct Patch(BTreeMap<(Word, u32), u32>);

impl Patch {
    pub fn set(&mut self, id: Word, decoration: Decoration, value: u32) {
        self.0.insert((id, decoration as u32), value);
    }

    /// Sets the decorations, in place of any that the module has.
    pub fn apply(mut self, words: &mut Vec<u32>) {
        let mut replaced = Vec::new();
        // Decorations come just before the types.
        let mut types = 0;
        for instruction in instructions(words) {
            types = instruction.start;
            match (instruction.op, instruction.operands) {
                (op, _) if op.is_type() => break,
                (Op::Decorate, &[id, decoration, _]) => {
                    replaced.extend(self.0.remove(&(id, decoration)).map(|value| (instruction.start + 3, value)));
                }
                _ => {}
            }
        }
        for (at, value) in replaced {
            words[at] = value;
        }
        let added =
            self.0.into_iter().map(|((id, decoration), value)| [4 << 16 | Op::Decorate as u32, id, decoration, value]);
        words.splice(types..types, added.flatten());
    }
}
