//! The default values of the integer constants that size arrays and workgroups.

use rspirv::spirv::Op;

use super::instruction::Instruction;
use super::module::Module;

/// `None` for what is no scalar constant, or uses an operation that sizes hardly do.
pub(super) fn evaluate(module: &Module, constant: Instruction) -> Option<u32> {
    let (op, operands) = match (constant.op, constant.operands) {
        (Op::Constant | Op::SpecConstant, [value, ..]) => return Some(*value),
        (Op::ConstantTrue | Op::SpecConstantTrue, _) => return Some(1),
        (Op::ConstantFalse | Op::SpecConstantFalse, _) => return Some(0),
        (Op::SpecConstantOp, [op, operands @ ..]) => (Op::from_u32(*op)?, operands),
        _ => return None,
    };
    let value = |position: usize| module.default_value(*operands.get(position)?);
    match op {
        Op::CompositeExtract => {
            let whole = module.definition(operands[0]).filter(|whole| whole.op == Op::SpecConstantComposite)?;
            module.default_value(*whole.operands.get(operands[1] as usize)?)
        }
        Op::Select => value(if value(0)? != 0 { 1 } else { 2 }),
        _ => binary_operation(op, value(0)?, value(1)?),
    }
}

fn binary_operation(op: Op, a: u32, b: u32) -> Option<u32> {
    let (signed_a, signed_b) = (a.cast_signed(), b.cast_signed());
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)?.cast_unsigned(),
        Op::UMod | Op::SMod => a.checked_rem(b)?,
        Op::ShiftLeftLogical => a.checked_shl(b)?,
        Op::ShiftRightLogical => a.checked_shr(b)?,
        Op::ShiftRightArithmetic => signed_a.checked_shr(b)?.cast_unsigned(),
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        _ => return None,
    })
}
