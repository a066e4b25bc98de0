//! Finds members that lie on top of each other.
//!
//! glslang lays out an array as if it had one element when an expression of specialization constants gives its length.
//! It also lets two members have one `offset` in a block that takes its packing from the default.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::module::Module;

const ADVICE: &str = "if an expression of specialization constants sizes an array, put it last or give offsets";

pub(super) fn check(module: &Module) -> Result<(), String> {
    // On an output's members, an offset is for transform feedback, which the link rules check.
    let outputs = module.globals.iter().filter(|global| global.class == StorageClass::Output);
    let outputs: Vec<_> = outputs.map(|global| module.element(global.ty)).collect();
    let mut extents = Extents { module, structs: HashMap::new() };
    module
        .blocks
        .iter()
        .filter(|block| !outputs.contains(block))
        .try_for_each(|&block| extents.of(block, None).map(drop))
}

struct Extents<'a> {
    module: &'a Module<'a>,
    structs: HashMap<Word, u64>,
}

impl Extents<'_> {
    /// The bytes from a value's start to the end of its data. `matrix` is the stride, and whether rows come first.
    fn of(&mut self, ty: Word, matrix: Option<(u32, bool)>) -> Result<u64, String> {
        let module = self.module;
        let Some(definition) = module.definition(ty) else { return Ok(0) };
        let operands = definition.operands;
        Ok(match definition.op {
            Op::TypeInt | Op::TypeFloat => u64::from(operands[0] / 8),
            Op::TypePointer => 8,
            Op::TypeVector => self.of(operands[0], None)? * u64::from(operands[1]),
            Op::TypeVectorIdEXT => {
                self.of(operands[0], None)? * u64::from(module.default_value(operands[1]).unwrap_or(1))
            }
            Op::TypeMatrix => {
                let (&[component, rows], Some((stride, row_major))) = (module.operands(operands[0]), matrix) else {
                    return Ok(0);
                };
                let (vectors, length) = if row_major { (rows, operands[1]) } else { (operands[1], rows) };
                u64::from(stride) * u64::from(vectors - 1) + self.of(component, None)? * u64::from(length)
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let Some(stride) = module.decoration((ty, None), Decoration::ArrayStride) else { return Ok(0) };
                let (element, length) =
                    (self.of(operands[0], matrix)?, module.array(ty).and_then(|(_, length)| length));
                if element > stride.into() && length != Some(1) {
                    return Err(format!(
                        "the elements of an array overlap: each needs {element} bytes, and has {stride}"
                    ));
                }
                (u64::from(stride) * u64::from(length.unwrap_or(1) - 1)).saturating_add(element)
            }
            Op::TypeStruct => match self.structs.get(&ty) {
                Some(&known) => known,
                None => self.of_struct(ty).inspect(|&extent| _ = self.structs.insert(ty, extent))?,
            },
            _ => 0,
        })
    }

    fn of_struct(&mut self, ty: Word) -> Result<u64, String> {
        let module = self.module;
        let mut members = Vec::new();
        for (member, ty) in module.members(ty) {
            let Some(offset) = module.decoration(member, Decoration::Offset) else { continue };
            let stride = module.decoration(member, Decoration::MatrixStride);
            let matrix = stride.map(|stride| (stride, module.has(member, Decoration::RowMajor)));
            let extent = self.of(ty, matrix).map_err(|error| format!("in `{}`: {error}", module.name(member)))?;
            members.push((u64::from(offset), extent.saturating_add(offset.into()), member));
        }
        members.sort_by_key(|&(start, ..)| start);
        if let Some([(_, _, first), (_, _, second)]) =
            members.array_windows().find(|[(_, end, _), (start, ..)]| end > start)
        {
            let [first, second, owner] = [*first, *second, (ty, None)].map(|subject| module.name(subject));
            return Err(format!("`{first}` and `{second}` overlap in `{owner}`; {ADVICE}"));
        }
        Ok(members.last().map_or(0, |&(_, end, _)| end))
    }
}
