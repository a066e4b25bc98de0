//! The values that constants have when nothing is specialised.

use std::collections::HashMap;
use std::rc::Rc;

use rspirv::spirv::{Op, Word};

use super::instruction::Instruction;

#[derive(Clone)]
pub(super) enum Value {
    /// A `bool` is one bit wide. The bits past the width are zero.
    Scalar {
        bits: u64,
        width: u32,
    },
    Composite(Rc<[Value]>),
    /// SPIR-V leaves it undefined, or only a driver knows it.
    Unknown,
}

impl Value {
    fn scalar(bits: u64, width: u32) -> Self {
        Self::Scalar { bits: bits & (u64::MAX >> (64 - width)), width }
    }

    pub fn unsigned(&self) -> Option<u64> {
        match *self {
            Self::Scalar { bits, .. } => Some(bits),
            _ => None,
        }
    }

    fn signed(&self) -> Option<i64> {
        match *self {
            Self::Scalar { bits, width } => Some((bits << (64 - width)).cast_signed() >> (64 - width)),
            _ => None,
        }
    }

    pub fn parts(&self) -> Option<&[Self]> {
        match self {
            Self::Composite(parts) => Some(parts),
            _ => None,
        }
    }

    fn part(&self, index: u32) -> Option<&Self> {
        self.parts()?.get(index as usize)
    }

    fn with_part(&self, path: &[u32], new: &Self) -> Option<Self> {
        let Some((&index, deeper)) = path.split_first() else { return Some(new.clone()) };
        let mut parts = self.parts()?.to_vec();
        parts[index as usize] = self.part(index)?.with_part(deeper, new)?;
        Some(Self::Composite(parts.into()))
    }
}

/// `None` for what is no constant. The maps hold what comes before it in the module.
pub(super) fn evaluate(
    constant: Instruction,
    definitions: &HashMap<Word, Instruction>,
    values: &HashMap<Word, Value>,
) -> Option<Value> {
    let ty = definitions.get(&constant.result_type?)?;
    let component = if ty.op == Op::TypeVector { definitions.get(&ty.operands[0])? } else { ty };
    let width = if matches!(component.op, Op::TypeInt | Op::TypeFloat) { component.operands[0] } else { 1 };
    let value = |id: &u32| values.get(id).cloned().unwrap_or(Value::Unknown);
    Some(match (constant.op, constant.operands) {
        (Op::Constant | Op::SpecConstant, words) => {
            Value::scalar(words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)), width)
        }
        (Op::ConstantTrue | Op::SpecConstantTrue, _) => Value::scalar(1, 1),
        (Op::ConstantFalse | Op::SpecConstantFalse, _) => Value::scalar(0, 1),
        (Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
            Value::Composite(parts.iter().map(value).collect())
        }
        (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, [part])
            if ty.op == Op::TypeVector =>
        {
            Value::Composite(vec![value(part); ty.operands[1] as usize].into())
        }
        (Op::SpecConstantOp, [op, operands @ ..]) => match (Op::from_u32(*op)?, operands) {
            (Op::CompositeExtract, [whole, path @ ..]) => {
                path.iter().try_fold(&value(whole), |value, &index| value.part(index))?.clone()
            }
            (Op::CompositeInsert, [new, whole, path @ ..]) => value(whole).with_part(path, &value(new))?,
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let both = [value(first).parts()?, value(second).parts()?].concat();
                Value::Composite(
                    picks.iter().map(|&n| both.get(n as usize).cloned().unwrap_or(Value::Unknown)).collect(),
                )
            }
            (op, ids) => apply(op, &ids.iter().map(value).collect::<Vec<_>>(), width)?,
        },
        _ => return None,
    })
}

/// An operation on scalars, or on vectors component by component.
fn apply(op: Op, operands: &[Value], width: u32) -> Option<Value> {
    if let Some(first) = operands.first()?.parts() {
        let component = |index| {
            let parts: Option<Vec<_>> = operands.iter().map(|operand| operand.part(index).cloned()).collect();
            parts.and_then(|parts| apply(op, &parts, width)).unwrap_or(Value::Unknown)
        };
        return Some(Value::Composite((0..first.len() as u32).map(component).collect()));
    }
    let bits = match (op, operands) {
        (Op::Select, [condition, yes, no]) => return Some(if condition.unsigned()? != 0 { yes } else { no }.clone()),
        (Op::UConvert, [a]) => a.unsigned()?,
        (Op::SConvert, [a]) => a.signed()?.cast_unsigned(),
        (Op::SNegate, [a]) => a.unsigned()?.wrapping_neg(),
        (Op::Not | Op::LogicalNot, [a]) => !a.unsigned()?,
        (_, [a, b]) => binary_operation(op, a, b, width)?,
        _ => return None,
    };
    Some(Value::scalar(bits, width))
}

fn binary_operation(op: Op, left: &Value, right: &Value, width: u32) -> Option<u64> {
    let (a, b, signed_a, signed_b) = (left.unsigned()?, right.unsigned()?, left.signed()?, right.signed()?);
    let shift = Some(b).filter(|&b| b < width.into());
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)?.cast_unsigned(),
        Op::UMod => a.checked_rem(b)?,
        // Vulkan leaves these undefined for a negative operand.
        Op::SRem | Op::SMod if signed_a >= 0 && signed_b > 0 => a % b,
        Op::ShiftLeftLogical => a << shift?,
        Op::ShiftRightLogical => a >> shift?,
        Op::ShiftRightArithmetic => (signed_a >> shift?).cast_unsigned(),
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
