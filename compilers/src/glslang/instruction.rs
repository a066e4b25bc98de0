//! Splits a SPIR-V module into instructions, by rspirv's grammar.
//!
//! rspirv's parser is not used, because it refuses valid modules: those with a swizzled
//! specialization constant, or with an enumerant newer than itself.

use std::collections::HashMap;
use std::sync::LazyLock;

use rspirv::grammar::{self, INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::{Op, Word};

const HEADER_WORDS: usize = 5;

static GRAMMAR: LazyLock<HashMap<u32, &grammar::Instruction>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|class| (class.opcode as u32, class)).collect());

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub op: Op,
    pub result_type: Option<Word>,
    pub result: Option<Word>,
    pub operands: &'a [u32],
    /// The position of its first word in the module.
    pub start: usize,
    name: &'static str,
    kinds: &'static [LogicalOperand],
}

/// The instructions of a module from glslang, less any that the grammar lacks.
pub(super) fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let length = |start: usize| Some((*words.get(start)? >> 16).max(1) as usize);
    let starts = std::iter::successors(Some(HEADER_WORDS), move |&start| Some(start + length(start)?));
    starts.filter_map(move |start| {
        let (first, mut operands) = words.get(start..start + length(start)?)?.split_first()?;
        let class = GRAMMAR.get(&(first & 0xffff))?;
        let mut kinds = class.operands;
        let mut take = |kind| {
            kinds.first().filter(|first| first.kind == kind)?;
            kinds.split_off_first();
            operands.split_off_first().copied()
        };
        let (result_type, result) = (take(OperandKind::IdResultType), take(OperandKind::IdResult));
        Some(Instruction { op: class.opcode, result_type, result, operands, start, name: class.opname, kinds })
    })
}

impl Instruction<'_> {
    /// The operands that are ids and not literals, with their positions.
    pub fn ids(&self) -> impl Iterator<Item = (usize, Word)> {
        let repeated = self.kinds.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
        let kinds = self.kinds.iter().chain(repeated.into_iter().cycle());
        let operands = self.operands.iter().copied().enumerate().zip(kinds);
        operands.filter(|(_, operand)| operand.kind == OperandKind::IdRef).map(|(id, _)| id)
    }

    /// Whether it changes what its first operand points to.
    pub fn writes(&self) -> bool {
        self.name.contains("Store") || (self.name.starts_with("Atomic") && self.op != Op::AtomicLoad)
    }
}

/// A literal string.
pub(super) fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    bytes.take_while(|&byte| byte != 0).map(char::from).collect()
}
