//! Recipes: what an application needs in order to build a program again.

use super::scope::Scope;
use crate::{Bucket, Dropped, Hit, Space, Store};

/// One application's recipes. They are tied to no driver, and evicted last.
///
/// A recipe is a few bytes in the application's own format, such as a material's name and its
/// defines. It is its own key, so adding one twice keeps one.
#[derive(Clone)]
pub struct Recipes {
    bucket: Bucket,
    scope: Scope,
}

impl Recipes {
    /// The recipes of the application that opened `store`.
    pub fn new(store: &Store) -> Self {
        Self { bucket: store.bucket(Space::Recipes, "any"), scope: Scope::new(store) }
    }

    /// Keeps `recipe`. Adding one that is already there writes nothing.
    pub fn add(&self, recipe: &[u8]) -> Result<(), Dropped> {
        self.bucket.put(&self.scope.key_to_store(recipe), recipe)
    }

    /// As [`add`](Self::add), but waits for no lock and no upkeep: for a render thread.
    pub fn try_add(&self, recipe: &[u8]) -> Result<(), Dropped> {
        self.bucket.try_put(&self.scope.key_to_store(recipe), recipe)
    }

    /// Forgets `recipe`, and tells whether it was there.
    pub fn remove(&self, recipe: &[u8]) -> Result<bool, Dropped> {
        self.bucket.remove(&self.scope.key(recipe))
    }

    /// This application's recipes, in no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = Hit> + Send + use<> {
        let Self { bucket, scope } = self.clone();
        // The label may be another executable's too.
        let own = move |key: Vec<u8>| bucket.get_copy(&key).ok().filter(|recipe| key == scope.key(recipe));
        self.bucket.keys().into_iter().filter_map(own)
    }
}
