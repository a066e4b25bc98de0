//! Recipes: what an application needs in order to build its programs again.

use crate::boundary::*;
use crate::result::*;
use crate::store::shadercache_store;
use crate::value::shadercache_value;
use shadercache_core::Hit;
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// A walk over an application's recipes. It keeps the store open.
pub struct shadercache_recipes(Box<dyn Iterator<Item = Hit> + Send>);

/// Keeps a recipe: a few bytes, in the application's own format, that say how to build a program again
/// after a driver update. Recipes are tied to no driver, and evicted last. Adding one twice keeps one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_recipe_add(
    store: Option<&shadercache_store>,
    recipe: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| Ok(need(store)?.recipes.add(unsafe { bytes(recipe, size) }?)?))
}

/// The same, deferred as by shadercache_try_put.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_recipe_try_add(
    store: Option<&shadercache_store>,
    recipe: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| Ok(need(store)?.recipes.try_add(unsafe { bytes(recipe, size) }?)?))
}

/// Forgets a recipe, or gives SHADERCACHE_ABSENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadercache_recipe_remove(
    store: Option<&shadercache_store>,
    recipe: *const c_void,
    size: usize,
) -> shadercache_result {
    // SAFETY: by contract.
    call(|| present(need(store)?.recipes.remove(unsafe { bytes(recipe, size) }?)?))
}

/// Starts a walk over this application's recipes, in no fixed order. It scans the index.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_recipes_new(
    store: Option<&shadercache_store>,
    recipes: Option<&mut MaybeUninit<Box<shadercache_recipes>>>,
) -> shadercache_result {
    answer(recipes, || Ok(Box::new(shadercache_recipes(Box::new(need(store)?.recipes.iter().fuse())))))
}

/// The next recipe, or SHADERCACHE_ABSENT after the last.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_recipes_next(
    recipes: Option<&mut shadercache_recipes>,
    recipe: Option<&mut MaybeUninit<shadercache_value>>,
) -> shadercache_result {
    answer(recipe, || Ok(need(recipes)?.0.next().ok_or(SHADERCACHE_ABSENT)?.into()))
}

/// Ends a walk.
#[unsafe(no_mangle)]
pub extern "C" fn shadercache_recipes_free(recipes: Option<Box<shadercache_recipes>>) {
    free(recipes);
}
