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
    /// SPIR-V says 1 where no local size was written.
    pub has_local_size: bool,
    /// A block's own `xfb_offset` is only in its members' offsets, rounded up.
    xfb_offsets: HashMap<String, u32>,
    /// The `align` of members, by block and member, in blocks with no packing of their own. `None` if it is no plain number.
    alignments: HashMap<(String, String), Option<u32>>,
}

impl Outline {
    /// Adds a unit that has compiled, and so is well formed.
    pub fn add(&mut self, preprocessed: &str) {
        let code = preprocessed.lines().filter(|line| !line.starts_with('#'));
        let mut tokens = code.flat_map(tokens);
        // The names in the current declaration, outside all brackets.
        let mut names = Vec::new();
        // What its layout qualifiers hold.
        let mut layout = Vec::new();
        let (mut previous, mut initializing, mut redeclares) = ("", false, false);
        while let Some(token) = tokens.next() {
            match token {
                "(" | "[" | "{" => {
                    let inside = enclosed(&mut tokens);
                    match (token, previous) {
                        ("(", "layout") => layout.extend(inside.into_iter().chain([")"])),
                        ("{", "(") => names.clear(), // a function's body
                        ("{", owner) => self.add_members(owner, &inside, &layout),
                        _ => {}
                    }
                }
                ";" => {
                    redeclares |= names.contains(&FRAG_COORD);
                    self.declare(&names, &layout);
                    names.clear();
                    layout.clear();
                    initializing = false;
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

    /// Whether one unit redeclares `gl_FragCoord`, and another uses it without.
    pub fn differs_on_frag_coord(&self) -> bool {
        self.frag_coord.len() > 1
    }

    /// Where a variable or a block stands among the declarations.
    pub fn position(&self, name: &str) -> usize {
        self.order.get(name).copied().unwrap_or(usize::MAX)
    }

    pub fn has_binding(&self, name: &str) -> bool {
        self.bound.contains(name)
    }

    /// The `xfb_offset` of a variable or a block, if it is a plain number.
    pub fn xfb_offset(&self, name: &str) -> Option<u32> {
        self.xfb_offsets.get(name).copied()
    }

    /// The `align` that glslang may have ignored on a member of a block, with its value if that is a plain number.
    pub fn alignment(&self, block: &str, member: &str) -> Option<Option<u32>> {
        self.alignments.get(&(block.into(), member.into())).copied()
    }

    pub fn is_boolean(&self, owner: &str, member: &str) -> bool {
        self.booleans.get(owner).is_some_and(|m| m.contains(member))
    }

    fn declare(&mut self, names: &[&str], layout: &[&str]) {
        self.has_local_size |= layout.iter().any(|word| word.starts_with("local_size_"));
        let xfb_offset = qualifier(layout, "xfb_offset");
        for &name in names {
            let next = self.order.len();
            self.order.entry(name.into()).or_insert(next);
            self.xfb_offsets.extend(xfb_offset.map(|offset| (name.into(), offset)));
            if layout.contains(&"binding") {
                self.bound.insert(name.into());
            }
        }
    }

    fn add_members(&mut self, owner: &str, body: &[&str], layout: &[&str]) {
        let has_packing = ["std140", "std430", "scalar"].iter().any(|packing| layout.contains(packing));
        let align = |tokens: &[&str]| {
            (!has_packing && tokens.windows(2).any(|words| words == ["align", "="])).then(|| qualifier(tokens, "align"))
        };
        for member in body.split(|&token| token == ";") {
            let mut tokens = member.iter().copied();
            let align = align(member).or(align(layout));
            let mut boolean = false;
            while let Some(token) = tokens.next() {
                self.alignments.extend(align.map(|align| ((owner.into(), token.into()), align)));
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

/// The value of a layout qualifier, if it is a plain number.
fn qualifier(tokens: &[&str], name: &str) -> Option<u32> {
    tokens.windows(4).rev().find_map(|words| match *words {
        [word, "=", number, "," | ")"] if word == name => Some(integer(number)),
        [word, "=", ..] if word == name => Some(None),
        _ => None,
    })?
}

fn integer(literal: &str) -> Option<u32> {
    match literal.to_ascii_lowercase().trim_end_matches('u') {
        hex if hex.starts_with("0x") => u32::from_str_radix(&hex[2..], 16),
        octal if octal.starts_with('0') => u32::from_str_radix(octal, 8),
        decimal => decimal.parse(),
    }
    .ok()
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
