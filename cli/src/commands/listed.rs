//! The entries that `list` shows, from the store, a pack or a remote.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Context as _;
use shadercache_core::{Entry, Pack};

use crate::context::Context;
use crate::names;
use crate::selection::{Names, Selection};
use crate::source::PackContents;
use crate::terminal::progress_bar;

/// Takes an entry, and its name if it has one.
type Visitor<'a> = &'a mut dyn FnMut(&Entry, Option<String>) -> ControlFlow<()>;

/// Visits the selected entries, and says so if there are none. Returns false if a remote has damaged objects.
pub fn visit(context: &Context, place: Option<&str>, selection: &Selection, visitor: Visitor) -> anyhow::Result<bool> {
    match place {
        None => in_store(context, selection, visitor).map(|()| true),
        #[cfg(feature = "share")]
        Some(url) if !Path::new(url).is_file() => in_remote(url, selection, visitor),
        Some(path) => in_pack(Path::new(path), selection, visitor).map(|()| true),
    }
}

fn in_store(context: &Context, selection: &Selection, visitor: Visitor) -> anyhow::Result<()> {
    let store = context.usable_store()?;
    let (bar, mut is_empty) = (progress_bar("Reading", store.summary()?.entries), true);
    store.for_each(&selection.selector(&store)?, &mut |entry| {
        bar.inc(1);
        is_empty = false;
        visitor(entry, names::of(entry, || store.read(entry)))
    })?;
    drop(bar);
    if is_empty { selection.explain_no_match(&store) } else { Ok(()) }
}

fn in_pack(path: &Path, selection: &Selection, visitor: Visitor) -> anyhow::Result<()> {
    let pack = Pack::open(path).with_context(|| format!("cannot list {}", path.display()))?;
    let contents = PackContents::of(&pack)?;
    let choices = Names::new(contents.apps.keys().map(String::as_str), contents.drivers.keys().map(String::as_str));
    let mut is_empty = true;
    pack.for_each(&selection.among(&choices), &mut |entry| {
        is_empty = false;
        visitor(entry, names::of(entry, || pack.read(entry)))
    })?;
    if is_empty {
        choices.list_choices("The pack has");
    }
    Ok(())
}

/// A manifest holds only hashes of keys, so this downloads the selected packs.
#[cfg(feature = "share")]
fn in_remote(url: &str, selection: &Selection, visitor: Visitor) -> anyhow::Result<bool> {
    use crate::share::{self, Catalog, Remote};
    use crate::terminal::{progress, warn};

    let remote = Remote::open(url, false)?;
    let catalog = Catalog::load(&remote)?;
    let choices = Names::new(catalog.apps(), catalog.drivers());
    let selector = selection.among(&choices);
    let mut is_empty = true;
    let damaged = share::for_each(&selector, &remote, &catalog, &mut progress("Reading"), &mut |pack, entry| {
        is_empty = false;
        visitor(entry, names::of(entry, || pack.read(entry)))
    })?;
    if catalog.drivers().is_empty() {
        anstream::eprintln!("Nothing has been pushed there.");
    } else if is_empty {
        choices.list_choices("The remote has");
    }
    damaged.iter().for_each(|path| warn(format_args!("{path} is damaged")));
    Ok(damaged.is_empty())
}
