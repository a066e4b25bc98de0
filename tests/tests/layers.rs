//! Imports run one way. Among the modules in any folder, and that folder's own file, none depends on one that depends
//! on it. So no module imports one above it, and no two files import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// A path in the source, or a module's path from its crate's root.
type Words = Vec<String>;

/// What one file defines and mentions, outside its tests.
#[derive(Default)]
struct Module {
    children: BTreeSet<String>,
    defined: BTreeSet<String>,
    used: BTreeMap<String, Words>,
    globs: Vec<Words>,
    mentions: BTreeSet<Words>,
}

impl Module {
    fn add_use(&mut self, mut path: Words, tree: &UseTree, is_import: bool) {
        let (name, alias) = match tree {
            UseTree::Path(step) => return self.add_use(with(&path, &step.ident), &step.tree, is_import),
            UseTree::Group(group) => return group.items.iter().for_each(|t| self.add_use(path.clone(), t, is_import)),
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.mentions.extend(is_import.then(|| path.clone()));
        self.used.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Mod(module) if is_for_tests(&module.attrs) => return,
            Item::Mod(module) if module.content.is_none() => return self.children.extend([module.ident.to_string()]),
            // Passing a name on is not using it.
            Item::Use(item) => return self.add_use(Vec::new(), &item.tree, matches!(item.vis, Visibility::Inherited)),
            Item::Const(item) => Some(item.ident.to_string()),
            Item::Enum(item) => Some(item.ident.to_string()),
            Item::Fn(item) => Some(item.sig.ident.to_string()),
            Item::Static(item) => Some(item.ident.to_string()),
            Item::Struct(item) => Some(item.ident.to_string()),
            Item::Trait(item) => Some(item.ident.to_string()),
            Item::Type(item) => Some(item.ident.to_string()),
            // A macro that declares a type is given its name first.
            Item::Macro(item) if item.mac.path.segments.len() == 1 && item.ident.is_none() => {
                let declares = ["by_hand", "named", "record", "choice", "one_of", "set"]
                    .iter()
                    .any(|name| item.mac.path.is_ident(name));
                let mut words = item.mac.tokens.clone().into_iter().map(|token| token.to_string());
                words.find(|word| declares && word.starts_with(char::is_uppercase))
            }
            _ => None,
        };
        self.defined.extend(name);
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string().split(['(', ' ', ',']).any(|w| w == "test"))
}

fn with(path: &[String], last: impl ToString) -> Words {
    path.iter().cloned().chain([last.to_string()]).collect()
}

#[derive(Default)]
struct Crate(BTreeMap<Words, Module>);

impl Crate {
    /// Reads a module's file, and those of its children, which lie in `folder`.
    fn read(&mut self, path: Words, file: &Path, folder: &Path) {
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
        for child in &module.children {
            let folder = folder.join(child);
            let file = [folder.with_extension("rs"), folder.join("mod.rs")].into_iter().find(|file| file.exists());
            file.inspect(|file| self.read(with(&path, child), file, &folder));
        }
        self.0.insert(path, module);
    }

    /// The module that defines what a path in module `at` names, and whether the path names that module itself.
    fn resolve(&self, at: &[String], path: &[String], hops: u32) -> Option<(Words, bool)> {
        let (module, hops) = (self.0.get(at)?, hops.checked_sub(1)?);
        let [first, rest @ ..] = path else { return Some((at.into(), true)) };
        let (next, is_module) = match first.as_str() {
            "crate" => (Vec::new(), true),
            "self" if !rest.is_empty() => (at.into(), true),
            "super" => (at.split_last()?.1.into(), true),
            _ if module.defined.contains(first) && (rest.is_empty() || !module.children.contains(first)) => {
                (at.into(), false)
            }
            _ if module.children.contains(first) && (!rest.is_empty() || !module.used.contains_key(first)) => {
                (with(at, first), true)
            }
            _ => match module.used.get(first) {
                Some(used) => self.resolve(at, used, hops)?,
                None => module.globs.iter().filter(|glob| glob[0] != *first).find_map(|glob| {
                    let (from, _) = self.resolve(at, glob, hops).filter(|&(_, is_module)| is_module)?;
                    self.resolve(&from, &path[..1], hops.min(3))
                })?,
            },
        };
        if is_module { self.resolve(&next, rest, hops + 1) } else { Some((next, false)) }
    }

    /// The imports that lie on a cycle.
    fn cycles(&self) -> BTreeSet<String> {
        // An import counts between the two modules that hold its ends, where their paths part.
        let mut edges = BTreeMap::<(Words, Words), BTreeSet<String>>::new();
        for (from, module) in &self.0 {
            for mention in &module.mentions {
                let Some((to, false)) = self.resolve(from, mention, 8).filter(|(to, _)| to != from) else { continue };
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let [a, b] = [from, &to].map(|path| Words::from(&path[..path.len().min(shared + 1)]));
                let level = |path: Words| if path.len() == shared { with(&path, "self") } else { path };
                let example = format!("{} uses {}", from.join("::"), to.join("::"));
                edges.entry((level(a), level(b))).or_default().insert(example);
            }
        }
        let reaches = |start: &Words, goal: &Words| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
            while let Some(at) = next.pop() {
                next.extend(edges.keys().filter(|(from, to)| from == at && seen.insert(to)).map(|(_, to)| to));
            }
            seen.contains(goal)
        };
        let cyclic = edges.iter().filter(|((from, to), _)| reaches(to, from));
        cyclic.map(|(_, uses)| Vec::from_iter(uses.iter().cloned()).join(", ")).collect()
    }
}

fn cycles(root: &Path) -> BTreeSet<String> {
    let mut source = Crate::default();
    source.read(Vec::new(), root, root.parent().unwrap());
    source.cycles()
}

#[test]
fn imports_run_one_way() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manifest = fs::read_to_string(workspace.join("Cargo.toml")).unwrap();
    let members = manifest.split_once("members = [").unwrap().1.split_once(']').unwrap().0;
    let roots = members
        .split('"')
        .skip(1)
        .step_by(2)
        .flat_map(|member| ["src/lib.rs", "src/main.rs"].map(|root| PathBuf::from_iter([member, root])));
    let roots: Vec<_> = roots.filter(|root| workspace.join(root).exists()).collect();
    assert!(roots.len() > 10);
    let in_crate =
        |root: &PathBuf| Vec::from_iter(cycles(&workspace.join(root)).iter().map(|c| format!("{root:?}: {c}\n")));
    let found: String = roots.iter().flat_map(in_crate).collect();
    assert!(found.is_empty(), "these imports form cycles:\n{found}");
}

#[test]
fn a_cycle_is_found_through_a_name_that_is_passed_on() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("lib.rs", "mod high; mod low; pub use high::High;");
    write("high.rs", "use crate::low::*; pub struct High(Low);");
    write("low.rs", "pub struct Low; #[cfg(test)] mod tests { use crate::High; }");
    assert_eq!(cycles(&folder.path().join("lib.rs")).len(), 0);
    write("low.rs", "pub struct Low(Box<super::High>);");
    assert_eq!(cycles(&folder.path().join("lib.rs")).len(), 2);
}
