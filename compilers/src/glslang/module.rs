//! An index of one SPIR-V module's declarations, and of how its code uses them.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, SourceLanguage, StorageClass, Word};

use super::evaluate::{Value, evaluate};
use super::instruction::{Instruction, instructions, string};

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
pub(super) struct Module<'a> {
    /// The `#version`, and whether it is of GLSL ES.
    pub version: u32,
    pub es: bool,
    pub globals: Vec<Global>,
    pub spec_constants: Vec<Word>,
    /// The types that are blocks, buffer references included.
    pub blocks: Vec<Word>,
    /// The variables that are in a descriptor set.
    pub descriptors: Vec<Word>,
    pub extensions: Vec<String>,
    pub capabilities: HashSet<Capability>,
    /// Every kind of instruction in the code.
    pub ops: HashSet<Op>,
    /// The streams that a geometry shader emits to.
    pub streams: u32,
    modes: HashMap<ExecutionMode, &'a [u32]>,
    names: HashMap<Subject, String>,
    decorations: HashMap<(Subject, Decoration), u32>,
    definitions: HashMap<Word, Instruction<'a>>,
    values: HashMap<Word, Value>,
    /// The types that hold an array or a vector whose length is not known, and the constants that hold such a value.
    unknown: HashSet<Word>,
    /// The global that each pointer leads into, and the way there.
    pointers: HashMap<Word, (Word, Vec<Option<u32>>)>,
    accesses: HashMap<Word, HashSet<Access>>,
}

impl<'a> Module<'a> {
    pub fn read(words: &'a [u32]) -> Self {
        let mut module = Self::default();
        let mut in_code = false;
        for instruction in instructions(words) {
            in_code |= instruction.op == Op::Function;
            if in_code {
                module.execute(instruction);
            } else {
                module.declare(instruction);
            }
        }
        module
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
        self.decorations.iter().find_map(|(&((id, _), decoration), &value)| {
            (decoration == Decoration::BuiltIn && value == built_in as u32).then_some(id)
        })
    }

    pub fn mode(&self, mode: ExecutionMode) -> Option<&[u32]> {
        self.modes.get(&mode).copied()
    }

    /// The instruction that defines a type or a constant.
    pub fn definition(&self, id: Word) -> Option<Instruction<'a>> {
        self.definitions.get(&id).copied()
    }

    /// The operands of the instruction that defines a type or a constant.
    pub fn operands(&self, id: Word) -> &[u32] {
        self.definition(id).map_or(&[], |definition| definition.operands)
    }

    /// The value of an integer constant that cannot be specialised.
    fn constant(&self, id: Word) -> Option<u32> {
        let constant = self.definitions.get(&id)?;
        (constant.op == Op::Constant).then(|| constant.operands[0])
    }

    /// The value of a constant when nothing is specialised.
    pub fn value(&self, id: Word) -> &Value {
        self.values.get(&id).unwrap_or(&Value::Unknown)
    }

    /// The default value of a constant that is a length. `None` if it is not known, or not positive.
    pub fn default_value(&self, id: Word) -> Option<u32> {
        let length = self.value(id).unsigned().and_then(|bits| i32::try_from(bits).ok());
        length.filter(|&length| length > 0).map(i32::cast_unsigned)
    }

    pub fn has_unknown_size(&self, ty: Word) -> bool {
        self.unknown.contains(&ty)
    }

    /// Whether every part of a constant has a known value.
    pub fn is_constant(&self, id: Word) -> bool {
        !self.unknown.contains(&id)
    }

    /// The element type and the length of an array type. The length is `None` if it is not known.
    pub fn array(&self, ty: Word) -> Option<(Word, Option<u32>)> {
        let Instruction { op, operands, .. } = self.definition(ty)?;
        matches!(op, Op::TypeArray | Op::TypeRuntimeArray)
            .then(|| (operands[0], operands.get(1).and_then(|&id| self.default_value(id))))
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
        let body = self.definition(ty).filter(|body| body.op == Op::TypeStruct);
        let types = body.into_iter().flat_map(|body| body.operands.iter().copied());
        (0..).map(move |n| (ty, Some(n))).zip(types)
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

    fn declare(&mut self, instruction: Instruction<'a>) {
        match (instruction.op, instruction.operands) {
            (Op::Capability, &[capability]) => self.capabilities.extend(Capability::from_u32(capability)),
            (Op::Extension, name) => self.extensions.push(string(name)),
            (Op::Source, &[language, version, ..]) => {
                (self.version, self.es) = (version, language == SourceLanguage::ESSL as u32);
            }
            (Op::ExecutionMode | Op::ExecutionModeId, [_, mode, values @ ..]) => {
                self.modes.extend(ExecutionMode::from_u32(*mode).map(|mode| (mode, values)));
            }
            (Op::Name, [id, name @ ..]) => _ = self.names.insert((*id, None), string(name)),
            (Op::MemberName, [id, member, name @ ..]) => _ = self.names.insert((*id, Some(*member)), string(name)),
            (Op::Decorate, [id, decoration @ ..]) => self.decorate((*id, None), decoration),
            (Op::MemberDecorate, [id, member, decoration @ ..]) => self.decorate((*id, Some(*member)), decoration),
            _ => self.define(instruction),
        }
    }

    fn decorate(&mut self, subject: Subject, operands: &[u32]) {
        if let Some(decoration) = Decoration::from_u32(operands[0]) {
            self.decorations.insert((subject, decoration), operands.get(1).copied().unwrap_or(0));
            match decoration {
                Decoration::Block | Decoration::BufferBlock => self.blocks.push(subject.0),
                Decoration::DescriptorSet => self.descriptors.push(subject.0),
                _ => {}
            }
        }
    }

    fn define(&mut self, instruction: Instruction<'a>) {
        let Some(id) = instruction.result else { return };
        if let (Op::Variable, [class, initializer @ ..]) = (instruction.op, instruction.operands)
            && let Some(class) = StorageClass::from_u32(*class)
            && let Some(pointer) = instruction.result_type.and_then(|ty| self.definition(ty))
        {
            self.globals.push(Global { id, ty: pointer.operands[1], class, initializer: initializer.first().copied() });
            self.pointers.insert(id, (id, Vec::new()));
        }
        if self.has((id, None), Decoration::SpecId) {
            self.spec_constants.push(id);
        }
        self.values.extend(evaluate(instruction, &self.definitions, &self.values).map(|value| (id, value)));
        let is_unknown = match (instruction.op, instruction.operands) {
            (Op::TypeArray | Op::TypeVectorIdEXT, &[element, length]) => {
                self.unknown.contains(&element) || self.default_value(length).is_none()
            }
            (Op::TypeStruct | Op::TypeRuntimeArray | Op::SpecConstantComposite | Op::ConstantComposite, parts) => {
                parts.iter().any(|part| self.unknown.contains(part))
            }
            (Op::SpecConstantOp | Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => {
                let value = self.value(id);
                value.parts().unwrap_or(std::slice::from_ref(value)).iter().any(|part| part.unsigned().is_none())
            }
            _ => false,
        };
        self.unknown.extend(is_unknown.then_some(id));
        self.definitions.insert(id, instruction);
    }

    fn execute(&mut self, instruction: Instruction) {
        let Instruction { op, operands, .. } = instruction;
        self.ops.insert(op);
        if matches!(op, Op::EmitStreamVertex | Op::EndStreamPrimitive) {
            self.streams |= self.constant(operands[0]).map_or(0, |stream| 1 << stream.min(31));
        }
        for (position, id) in instruction.ids() {
            let Some((global, mut path)) = self.pointers.get(&id).cloned() else { continue };
            if let (Op::AccessChain, Some(result)) = (op, instruction.result) {
                path.extend(operands[1..].iter().map(|&index| self.constant(index)));
                self.pointers.insert(result, (global, path));
                return;
            }
            let writes = position == 0 && instruction.writes();
            self.accesses.entry(global).or_default().insert(Access { path, writes });
        }
    }
}
