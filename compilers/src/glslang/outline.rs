//! The few facts about declarations that SPIR-V loses, read from the preprocessed source.

use std::collections::{HashMap, HashSet};

const FRAG_COORD: &str = "gl_FragCoord";

/// What the units of one stage declare at global scope.
#[derive(Default)]
pub(super) struct Outline {
    /// SPIR-V lists variables by first use.
    order: HashMap<String, usize>,
    /// SPIR-V says 0 where no binding was written.
    bound: HashSet<String>,
    /// SPIR-V has `uint` for a `bool` in a buffer. By the name of the struct or block.
    booleans: HashMap<String, HashSet<String>>,
    /// For each unit that mentions `gl_FragCoord`, whether it redeclares it.
    frag_coord: HashSet<bool>,
}

impl Outline {
    /// Adds a unit that has compiled, and so is well formed.
    pub fn add(&mut self, preprocessed: &str) {
        let code = preprocessed.lines().filter(|line| !line.starts_with('#'));
        let mut tokens = code.flat_map(tokens);
        // The names in the current declaration, outside all brackets.
        let mut names = Vec::new();
        let (mut has_binding, mut initializing) = (false, false);
        let (mut previous, mut redeclares) = ("", false);
        while let Some(token) = tokens.next() {
            match token {
                "(" | "[" | "{" => {
                    let inside = enclosed(&mut tokens);
                    has_binding |= previous == "layout" && inside.contains(&"binding");
                    match (token, previous) {
                        ("{", "(") => names.clear(), // a function's body
                        ("{", owner) => self.add_members(owner, &inside),
                        _ => {}
                    }
                }
                ";" => {
                    redeclares |= names.contains(&FRAG_COORD);
                    self.declare(&names, has_binding);
                    names.clear();
                    (has_binding, initializing) = (false, false);
                }
                "=" | "," => initializing = token == "=",
                _ if !initializing => names.push(token),
                _ => {}
            }
            previous = token;
        }
        if preprocessed.contains(FRAG_COORD) {
            self.frag_coord.insert(redeclares);
        }
    }

    /// glslang merges the units of a stage before the link rules see them, and misses this rule.
    pub fn check_frag_coord(&self) -> Result<(), &'static str> {
        match self.frag_coord.len() {
            0 | 1 => Ok(()),
            _ => Err("`gl_FragCoord` is redeclared in one fragment shader, but not in all that use it"),
        }
    }

    /// Where a variable or a block stands among the declarations.
    pub fn position(&self, name: &str) -> usize {
        self.order.get(name).copied().unwrap_or(usize::MAX)
    }

    pub fn has_binding(&self, name: &str) -> bool {
        self.bound.contains(name)
    }

    pub fn is_boolean(&self, owner: &str, member: &str) -> bool {
        self.booleans.get(owner).is_some_and(|m| m.contains(member))
    }

    fn declare(&mut self, names: &[&str], has_binding: bool) {
        for &name in names {
            let next = self.order.len();
            self.order.entry(name.into()).or_insert(next);
            if has_binding {
                self.bound.insert(name.into());
            }
        }
    }

    fn add_members(&mut self, owner: &str, body: &[&str]) {
        for member in body.split(|&token| token == ";") {
            let mut tokens = member.iter().copied();
            let mut boolean = false;
            while let Some(token) = tokens.next() {
                match token {
                    "(" | "[" => drop(enclosed(&mut tokens)),
                    "bool" | "bvec2" | "bvec3" | "bvec4" => boolean = true,
                    _ if boolean => {
                        let members = self.booleans.entry(owner.into()).or_default();
                        members.insert(token.into());
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Words, and other characters one by one.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let word = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let length = word.unwrap_or(text.len()).max(text.chars().next()?.len_utf8());
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

/// Takes the tokens up to the bracket that closes the one just read.
fn enclosed<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut depth = 1;
    let inside = tokens.take_while(|&token| {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth > 0
    });
    inside.collect()
}
