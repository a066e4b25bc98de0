//! Integer constant expressions, as array lengths and layout qualifiers use them.

use std::collections::HashMap;

/// Binary operators, loosest first.
const LEVELS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];
const MAX_NESTING: usize = 64;

/// The value of `tokens`, if they are integer arithmetic on literals and `constants`.
pub fn evaluate(tokens: &[String], constants: &HashMap<&str, i64>) -> Option<i64> {
    let mut expression = Expression { tokens, constants, nesting: 0 };
    expression.binary(0).filter(|_| expression.tokens.is_empty())
}

struct Expression<'a> {
    tokens: &'a [String],
    constants: &'a HashMap<&'a str, i64>,
    nesting: usize,
}

impl<'a> Expression<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.tokens.split_off_first().map(String::as_str)
    }

    fn binary(&mut self, level: usize) -> Option<i64> {
        let Some(operators) = LEVELS.get(level) else {
            self.nesting += 1;
            let value = if self.nesting > MAX_NESTING { None } else { self.unary() };
            self.nesting -= 1;
            return value;
        };
        let mut left = self.binary(level + 1)?;
        while self.tokens.first().is_some_and(|token| operators.contains(&token.as_str())) {
            let operator = self.next()?;
            let right = self.binary(level + 1)?;
            left = match operator {
                "|" => left | right,
                "^" => left ^ right,
                "&" => left & right,
                "<<" => left.checked_shl(right.try_into().ok()?)?,
                ">>" => left.checked_shr(right.try_into().ok()?)?,
                "+" => left.checked_add(right)?,
                "-" => left.checked_sub(right)?,
                "*" => left.checked_mul(right)?,
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            };
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<i64> {
        match self.next()? {
            "(" => self.binary(0).filter(|_| self.next() == Some(")")),
            "+" | "int" | "uint" => self.binary(LEVELS.len()),
            "-" => self.binary(LEVELS.len())?.checked_neg(),
            token => self.constants.get(token).copied().or_else(|| literal(token)),
        }
    }
}

fn literal(token: &str) -> Option<i64> {
    let digits = token.trim_end_matches(['u', 'U']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}
