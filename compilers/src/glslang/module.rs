//! An index of one SPIR-V module's declarations, and of how its code uses them.

use std::collections::{HashMap, HashSet};

use rspirv::binary::{Consumer, ParseAction, ParseState, parse_words};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, Op, SourceLanguage, StorageClass, Word,
};

/// What a name or a decoration applies to: an id, or one member of a struct type.
pub(super) type Subject = (Word, Option<u32>);

/// A variable at module scope.
#[derive(Clone, Copy)]
pub(super) struct Global {
    pub id: Word,
    /// The type of its value.
    pub ty: Word,
    pub class: StorageClass,
    pub initializer: Option<Word>,
}

/// One use of a global by the code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Access {
    /// The members and elements that lead to the part used; `None` for a computed index.
    pub path: Vec<Option<u32>>,
    pub writes: bool,
}

#[derive(Default)]
pub(super) struct Module {
    /// The `#version`, and whether it is of GLSL ES.
    pub version: u32,
    pub es: bool,
    pub globals: Vec<Global>,
    pub spec_constants: Vec<Word>,
    pub capabilities: HashSet<Capability>,
    /// Every kind of instruction in the code.
    pub ops: HashSet<Op>,
    /// The streams that a geometry shader emits to.
    pub streams: u32,
    modes: HashMap<ExecutionMode, Vec<Operand>>,
    names: HashMap<Subject, String>,
    decorations: HashMap<(Subject, Decoration), u32>,
    definitions: HashMap<Word, Instruction>,
    values: HashMap<Word, u32>,
    /// The global that each pointer leads into, and the way there.
    pointers: HashMap<Word, (Word, Vec<Option<u32>>)>,
    accesses: HashMap<Word, HashSet<Access>>,
    in_code: bool,
}

impl Module {
    pub fn read(words: &[u32]) -> Result<Self, ParseState> {
        let mut module = Self::default();
        parse_words(words, &mut module)?;
        Ok(module)
    }

    /// The name in the source, which is empty for a block with no instance name.
    pub fn name(&self, subject: Subject) -> &str {
        self.names.get(&subject).map_or("", String::as_str)
    }

    pub fn decoration(&self, subject: Subject, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(subject, decoration)).copied()
    }

    pub fn has(&self, subject: Subject, decoration: Decoration) -> bool {
        self.decoration(subject, decoration).is_some()
    }

    /// The constant or variable that is this built-in.
    pub fn built_in(&self, built_in: BuiltIn) -> Option<Word> {
        self.decorations
            .iter()
            .find_map(|(&((id, _), decoration), &value)| {
                (decoration == Decoration::BuiltIn && value == built_in as u32).then_some(id)
            })
    }

    pub fn mode(&self, mode: ExecutionMode) -> Option<&[Operand]> {
        self.modes.get(&mode).map(Vec::as_slice)
    }

    /// The instruction that defines a type or a constant.
    pub fn definition(&self, id: Word) -> &Instruction {
        &self.definitions[&id]
    }

    /// The value of an integer constant that cannot be specialised.
    fn constant(&self, id: Word) -> Option<u32> {
        let constant = self.definitions.get(&id)?;
        (constant.class.opcode == Op::Constant).then(|| number(&constant.operands[0]))
    }

    /// The value of an integer constant when nothing is specialised, if its operations are plain.
    pub fn default_value(&self, id: Word) -> Option<u32> {
        self.values.get(&id).copied()
    }

    fn evaluate(&self, constant: &Instruction) -> Option<u32> {
        let operands = &constant.operands;
        let value = |position: usize| self.default_value(number(operands.get(position)?));
        match constant.class.opcode {
            Op::Constant | Op::SpecConstant => Some(number(&operands[0])),
            Op::SpecConstantOp => match operands[0].unwrap_literal_spec_constant_op_integer() {
                Op::IAdd => Some(value(1)?.wrapping_add(value(2)?)),
                Op::ISub => Some(value(1)?.wrapping_sub(value(2)?)),
                Op::IMul => Some(value(1)?.wrapping_mul(value(2)?)),
                Op::UDiv | Op::SDiv => value(1)?.checked_div(value(2)?),
                Op::ShiftLeftLogical => value(1)?.checked_shl(value(2)?),
                Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                    value(1)?.checked_shr(value(2)?)
                }
                Op::CompositeExtract => {
                    let whole = self.definition(number(&operands[1]));
                    self.default_value(number(whole.operands.get(number(&operands[2]) as usize)?))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The element type and the length of an array type. The length is `None` if it is not known.
    pub fn array(&self, ty: Word) -> Option<(Word, Option<u32>)> {
        let Instruction {
            class, operands, ..
        } = self.definition(ty);
        matches!(class.opcode, Op::TypeArray | Op::TypeRuntimeArray).then(|| {
            let length = operands
                .get(1)
                .and_then(|id| self.default_value(number(id)));
            (number(&operands[0]), length)
        })
    }

    /// A type with its array dimensions removed.
    pub fn element(&self, mut ty: Word) -> Word {
        while let Some((element, _)) = self.array(ty) {
            ty = element;
        }
        ty
    }

    /// The members of a struct type with their types; none for any other type.
    pub fn members(&self, ty: Word) -> impl Iterator<Item = (Subject, Word)> {
        let definition = self.definition(ty);
        let is_struct = definition.class.opcode == Op::TypeStruct;
        let types = definition.operands.iter().filter(move |_| is_struct);
        (0..).map(move |n| (ty, Some(n))).zip(types.map(number))
    }

    pub fn is_block(&self, ty: Word) -> bool {
        self.has((ty, None), Decoration::Block) || self.has((ty, None), Decoration::BufferBlock)
    }

    /// The block type of a global that is a block, or an array of them.
    pub fn block(&self, global: &Global) -> Option<Word> {
        Some(self.element(global.ty)).filter(|&ty| self.is_block(ty))
    }

    /// The name by which stages know a global: for a block, the block's.
    pub fn link_name(&self, global: &Global) -> &str {
        self.name((self.block(global).unwrap_or(global.id), None))
    }

    pub fn accesses(&self, global: &Global) -> impl Iterator<Item = &Access> {
        self.accesses.get(&global.id).into_iter().flatten()
    }

    pub fn is_used(&self, global: &Global) -> bool {
        self.accesses.contains_key(&global.id)
    }

    fn declare(&mut self, instruction: Instruction) {
        let operands = &instruction.operands[..];
        let subject = |member: bool| (number(&operands[0]), member.then(|| number(&operands[1])));
        match (instruction.class.opcode, operands) {
            (_, [Operand::Capability(capability)]) => {
                self.capabilities.insert(*capability);
            }
            (_, [Operand::SourceLanguage(language), version, ..]) => {
                (self.version, self.es) = (number(version), *language == SourceLanguage::ESSL);
            }
            (_, [_, Operand::ExecutionMode(mode), values @ ..]) => {
                self.modes.insert(*mode, values.to_vec());
            }
            (op @ (Op::Name | Op::MemberName), [.., Operand::LiteralString(name)]) => {
                self.names
                    .insert(subject(op == Op::MemberName), name.clone());
            }
            (Op::Decorate, [_, Operand::Decoration(decoration), value @ ..])
            | (Op::MemberDecorate, [_, _, Operand::Decoration(decoration), value @ ..]) => {
                let subject = subject(instruction.class.opcode == Op::MemberDecorate);
                let value = value.first().map_or(0, number);
                self.decorations.insert((subject, *decoration), value);
            }
            _ => {
                if let Some(id) = instruction.result_id {
                    self.define(id, instruction);
                }
            }
        }
    }

    fn define(&mut self, id: Word, instruction: Instruction) {
        let operands = &instruction.operands[..];
        if let (Op::Variable, [Operand::StorageClass(class), initializer @ ..], Some(pointer)) =
            (instruction.class.opcode, operands, instruction.result_type)
        {
            self.globals.push(Global {
                id,
                ty: number(&self.definition(pointer).operands[1]),
                class: *class,
                initializer: initializer.first().map(number),
            });
            self.pointers.insert(id, (id, Vec::new()));
        }
        if self.has((id, None), Decoration::SpecId) {
            self.spec_constants.push(id);
        }
        self.values
            .extend(self.evaluate(&instruction).map(|value| (id, value)));
        self.definitions.insert(id, instruction);
    }

    fn execute(&mut self, instruction: &Instruction) {
        let (op, operands) = (instruction.class.opcode, &instruction.operands);
        self.ops.insert(op);
        if matches!(op, Op::EmitStreamVertex | Op::EndStreamPrimitive) {
            let stream = self.constant(number(&operands[0]));
            self.streams |= stream.map_or(0, |n| 1 << n.min(31));
        }
        for (position, operand) in operands.iter().enumerate() {
            let pointer = operand.id_ref_any().and_then(|id| self.pointers.get(&id));
            let Some((global, mut path)) = pointer.cloned() else {
                continue;
            };
            if let (Op::AccessChain, Some(result)) = (op, instruction.result_id) {
                path.extend(operands[1..].iter().map(|id| self.constant(number(id))));
                self.pointers.insert(result, (global, path));
                return;
            }
            let atomic = instruction.class.opname.starts_with("Atomic") && op != Op::AtomicLoad;
            let writes = atomic || (op == Op::Store && position == 0);
            let access = Access { path, writes };
            self.accesses.entry(global).or_default().insert(access);
        }
    }
}

// rspirv's own loader refuses instructions that it has no section for, such as
// OpExecutionModeId, and keeps all the code.
impl Consumer for Module {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.in_code |= instruction.class.opcode == Op::Function;
        if self.in_code {
            self.execute(&instruction);
        } else {
            self.declare(instruction);
        }
        ParseAction::Continue
    }
}

/// An id, a literal or a built-in as its word.
pub(super) fn number(operand: &Operand) -> u32 {
    match *operand {
        Operand::IdRef(word) | Operand::LiteralBit32(word) => word,
        Operand::LiteralBit64(wide) => u32::try_from(wide).unwrap_or(u32::MAX),
        Operand::BuiltIn(builtin) => builtin as u32,
        _ => 0,
    }
}
