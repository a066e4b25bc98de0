//! The global declarations in preprocessed tokens.
//!
//! glsl-lang's own parser would not do. It fails on a whole unit for one word of an extension that it lacks, such as
//! `perprimitiveEXT` or `[[unroll]]`, where this one skips function bodies. It also needs a parser generator to build.

use std::collections::HashMap;
use std::sync::Arc;

use super::constant::evaluate;
use super::{Aggregate, Declared, Length, Qualifiers, Unit, Variable};

/// Structs within structs.
const MAX_DEPTH: usize = 32;

#[rustfmt::skip]
const QUALIFIERS: [&str; 28] = [
    "const", "in", "out", "inout", "attribute", "varying", "uniform", "buffer", "shared", "centroid", "sample", "patch",
    "flat", "smooth", "noperspective", "invariant", "precise", "lowp", "mediump", "highp",
    "coherent", "volatile", "restrict", "readonly", "writeonly", "subroutine", "perprimitiveEXT", "taskPayloadSharedEXT",
];

pub fn parse(tokens: &[String]) -> Option<Unit> {
    let mut parser = Parser { tokens, unit: Unit::default(), structs: HashMap::new(), constants: HashMap::new() };
    while !parser.tokens.is_empty() {
        parser.global()?;
    }
    Some(parser.unit)
}

struct Parser<'a> {
    tokens: &'a [String],
    unit: Unit,
    /// Each with its depth.
    structs: HashMap<&'a str, (Arc<Aggregate>, usize)>,
    constants: HashMap<&'a str, i64>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(ahead).map_or("", String::as_str)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek(0) == token && self.tokens.split_off_first().is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn name(&mut self) -> Option<&'a str> {
        self.tokens.split_off_first().map(String::as_str).filter(|token| is_name(token))
    }

    /// Takes the tokens before the first of `ends` that is outside all brackets.
    fn until(&mut self, ends: &[&str]) -> Option<&'a [String]> {
        let mut depth = 0;
        let end = self.tokens.iter().position(|token| {
            let found = depth == 0 && ends.contains(&token.as_str());
            match token.as_str() {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            found
        })?;
        self.tokens.split_off(..end)
    }

    fn number(&self, expression: &[String]) -> Option<u32> {
        evaluate(expression, &self.constants)?.try_into().ok()
    }

    fn global(&mut self) -> Option<()> {
        if self.eat("precision") {
            self.until(&[";"])?;
        }
        let qualifiers = self.qualifiers()?;
        if self.eat(";") {
            self.unit.defaults.push(qualifiers);
            return Some(());
        }
        if self.peek(0) != "struct" && self.peek(1) == "{" {
            return self.block(qualifiers);
        }
        let (ty, _) = self.type_name(0)?;
        let lengths = self.lengths()?;
        if self.peek(1) == "(" {
            return self.function(qualifiers);
        }
        // `invariant a, b;` qualifies variables that are declared elsewhere.
        if self.eat(",") {
            self.until(&[";"])?;
        }
        let variables = self.declarators(&qualifiers, &ty, &lengths)?;
        self.unit.variables.extend(variables);
        Some(())
    }

    fn qualifiers(&mut self) -> Option<Qualifiers> {
        let mut qualifiers = Qualifiers::default();
        loop {
            if self.eat("layout") {
                self.expect("(")?;
                while !self.eat(")") {
                    let name = self.name()?.to_ascii_lowercase();
                    let value =
                        if self.eat("=") { self.until(&[",", ")"]).and_then(|value| self.number(value)) } else { None };
                    qualifiers.layout.push((name, value));
                    self.eat(",");
                }
            } else if let Some(&word) = QUALIFIERS.iter().find(|word| self.eat(word)) {
                qualifiers.words.push(word);
                if word == "subroutine" && self.eat("(") {
                    while !self.eat(")") {
                        qualifiers.subroutine_types.push(self.name()?.into());
                        self.eat(",");
                    }
                }
            } else {
                return Some(qualifiers);
            }
        }
    }

    /// A type, and how deeply it nests structs. `within` counts the definitions around it.
    fn type_name(&mut self, within: usize) -> Option<(Declared, usize)> {
        if !self.eat("struct") {
            let name = self.name()?;
            // EXT_gpu_shader4 spells `uint` so.
            if name == "unsigned" && self.eat("int") {
                return Some((Declared::Named("uint".into()), 0));
            }
            return Some(match self.structs.get(name) {
                Some((aggregate, depth)) => (Declared::Struct(aggregate.clone()), *depth),
                None => (Declared::Named(name.into()), 0),
            });
        }
        let name = if self.peek(0) == "{" { "" } else { self.name()? };
        let (aggregate, depth) = self.aggregate(name, within)?;
        self.structs.insert(name, (aggregate.clone(), depth));
        Some((Declared::Struct(aggregate), depth))
    }

    fn aggregate(&mut self, name: &str, within: usize) -> Option<(Arc<Aggregate>, usize)> {
        self.expect("{").filter(|()| within < MAX_DEPTH)?;
        let (mut members, mut deepest) = (Vec::new(), 0);
        while !self.eat("}") {
            let qualifiers = self.qualifiers()?;
            let (ty, depth) = self.type_name(within + 1)?;
            let lengths = self.lengths()?;
            members.extend(self.declarators(&qualifiers, &ty, &lengths)?);
            deepest = deepest.max(depth);
        }
        (deepest < MAX_DEPTH).then(|| (Arc::new(Aggregate::new(name, members)), deepest + 1))
    }

    fn block(&mut self, qualifiers: Qualifiers) -> Option<()> {
        let block_name = self.name()?;
        let (aggregate, _) = self.aggregate(block_name, 0)?;
        let name = if self.peek(0) == ";" { "" } else { self.name()? };
        let lengths = self.lengths()?;
        self.unit.variables.push(Variable { name: name.into(), qualifiers, ty: Declared::Block(aggregate), lengths });
        self.expect(";")
    }

    fn lengths(&mut self) -> Option<Vec<Length>> {
        let mut lengths = Vec::new();
        while self.eat("[") {
            let expression = self.until(&["]"])?;
            lengths.push(self.number(expression));
            self.expect("]")?;
        }
        Some(lengths)
    }

    /// The names after a type, up to the semicolon.
    fn declarators(
        &mut self,
        qualifiers: &Qualifiers,
        ty: &Declared,
        inner_lengths: &[Length],
    ) -> Option<Vec<Variable>> {
        let mut variables = Vec::new();
        while !self.eat(";") {
            let name = self.name()?;
            let mut lengths = self.lengths()?;
            lengths.extend(inner_lengths);
            if self.eat("=") {
                let initializer = self.until(&[",", ";"])?;
                let is_integer = matches!(ty, Declared::Named(ty) if ty == "int" || ty == "uint");
                if let Some(value) =
                    evaluate(initializer, &self.constants).filter(|_| is_integer && qualifiers.has("const"))
                {
                    self.constants.insert(name, value);
                }
            }
            variables.push(Variable { name: name.into(), qualifiers: qualifiers.clone(), ty: ty.clone(), lengths });
            self.eat(",");
        }
        Some(variables)
    }

    fn function(&mut self, qualifiers: Qualifiers) -> Option<()> {
        let name = self.name()?;
        self.until(&[";", "{"])?;
        if !qualifiers.subroutine_types.is_empty() {
            self.unit.subroutines.insert(name.into(), qualifiers.subroutine_types);
        }
        if self.eat(";") {
            return Some(());
        }
        self.expect("{")?;
        for token in self.until(&["}"])? {
            if is_name(token) && !self.unit.mentions.contains(token) {
                self.unit.mentions.insert(token.clone());
            }
        }
        self.expect("}")
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first == '_' || first.is_ascii_alphabetic())
}
