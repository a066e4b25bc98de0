//! Writes docs/fields.md from the declarations.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{env, fs};

use crate::link::Inputs;
use crate::*;

const PREFACE: &str = "\
# Metadata fields

<!-- Generated from metadata/src. To refresh it: UPDATE_FIELDS=1 cargo test -p shadercache-metadata --lib -->

These are the names in a program's JSON, and in the paths of the C calls `shadercache_view_*` and `shadercache_draft_*`.
A path joins field names and list positions with dots, as in `stages.0.samplers.1.unit`. A program's paths start at
[Program](#program), and a linker's at [Inputs](#inputs). [Program metadata](metadata.md) explains the model.

An *optional* value may be absent, which means that there is none. A *fact* may be unknown, which means that the
compiler could not tell. A *position* is the number of an item in another list. [Words](#words) are listed at the end.
";

pub trait Describe {
    /// What to call this kind of value. It also adds the sections that the name refers to.
    fn describe(page: &mut Page) -> String;
}

type Field<'a> = (&'a str, fn(&mut Page) -> String, &'a [&'a str]);

#[derive(Default)]
pub struct Page {
    /// Names and texts, in the order of first mention.
    tables: Vec<(&'static str, String)>,
    words: BTreeMap<&'static str, String>,
}

impl Page {
    pub fn table(&mut self, name: &'static str, about: &[&str], fields: &[Field<'_>]) -> String {
        if self.tables.iter().all(|(known, _)| *known != name) {
            let at = self.tables.len();
            self.tables.push((name, String::new()));
            let row = |(field, kind, doc): &Field<'_>| format!("| `{field}` | {} | {} |\n", kind(self), prose(doc));
            let rows: String = fields.iter().map(row).collect();
            // Later paragraphs are about the Rust type.
            let about = prose(about.split(|line| line.is_empty()).next().unwrap_or_default());
            self.tables[at].1 = format!("\n## {name}\n\n{about}\n\n| Field | Kind | Meaning |\n|---|---|---|\n{rows}");
        }
        format!("[{name}](#{})", name.to_lowercase())
    }

    pub fn words(&mut self, name: &'static str, words: impl Iterator<Item = &'static str>) -> String {
        self.words.insert(name, words.map(|word| format!(" `{word}`")).collect());
        format!("{name} word")
    }
}

/// Doc comments as one line, without rustdoc's links.
fn prose(lines: &[&str]) -> String {
    let text = Vec::from_iter(lines.iter().flat_map(|line| line.split_whitespace())).join(" ");
    text.replace("[`", "`").replace("`]", "`").replace("`None`", "absent").replace('|', "\\|")
}

macro_rules! kinds {
    ($([$($generics:tt)*] $ty:ty => $text:literal $(, $part:ident)*;)*) => {$(
        impl<$($generics)*> Describe for $ty {
            fn describe(_page: &mut Page) -> String {
                format!($text $(, $part::describe(_page))*)
            }
        }
    )*};
}

kinds! {
    [] bool => "flag";
    [] u8 => "number";
    [] u32 => "number";
    [] u64 => "number";
    [] String => "text";
    [] Name => "text";
    [] Binary => "bytes";
    [] Key => "bytes";
    [] BTreeMap<String, u32> => "map from names to numbers";
    [T] Id<T> => "position";
    [T: Describe] Arc<T> => "{}", T;
    [T: Describe] Option<T> => "optional {}", T;
    [T: Describe] Fact<T> => "fact: {}", T;
    [T: Describe] Vec<T> => "list of {}", T;
    [T: Describe] ShortList<T> => "list of {}", T;
    [T: Describe, const N: usize] [T; N] => "list of {N}: {}", T;
    [A: Describe, B: Describe] (A, B) => "pair of {} and {}", A, B;
}

impl Describe for Type {
    fn describe(page: &mut Page) -> String {
        let about = [
            "A GLSL type. As text it is its GLSL name, and as a number GL's enumerator. It has one of these fields at most.",
        ];
        let fields: [Field<'_>; 7] = [
            ("numeric", Numeric::describe, &["A scalar, vector or matrix."]),
            ("sampler", Target::describe, &["A texture with its sampler."]),
            ("texture", Target::describe, &["A texture without a sampler, or a subpass input."]),
            ("image", Target::describe, &["A storage image."]),
            ("subroutine", Name::describe, &["The name of a subroutine type."]),
            ("array", Array::describe, &["An array."]),
            ("struct", Struct::describe, &["A struct or an interface block."]),
        ];
        page.table("Type", &about, &fields)
    }
}

#[test]
fn the_reference_is_current() {
    let mut page = Page::default();
    Program::describe(&mut page);
    Inputs::describe(&mut page);
    let mut text = PREFACE.to_owned();
    text.extend(page.tables.into_iter().map(|(_, table)| table));
    text += "\n## Words\n\nAs a number, a word is its position here, counted from 0.\n\n| Kind | Words |\n|---|---|\n";
    text.extend(page.words.iter().map(|(name, words)| format!("| {name} |{words} |\n")));

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/fields.md");
    if env::var_os("UPDATE_FIELDS").is_some() {
        fs::write(path, &text).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap().lines().eq(text.lines()), "run this test with UPDATE_FIELDS=1");
}
