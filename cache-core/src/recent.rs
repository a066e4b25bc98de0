//! A few things that cost something to open, kept for threads to share.

use crate::host;
use std::sync::RwLock;

/// When it is full, what was added first goes. That is dropped with no lock held, since closing a
/// file can be slow.
pub(crate) struct Recent<K, V> {
    items: RwLock<Vec<(K, V)>>,
    capacity: usize,
}

impl<K: PartialEq + Clone, V: Clone> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Recent { items: RwLock::default(), capacity }
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<V> {
        host::read(&self.items).iter().find(|(kept, _)| kept == key).map(|(_, value)| value.clone())
    }

    #[inline]
    pub fn add(&self, key: K, value: V) -> V {
        let mut items = host::write(&self.items);
        let same = items.iter().position(|(kept, _)| *kept == key);
        let _replaced = same.or((items.len() >= self.capacity).then_some(0)).map(|index| items.remove(index));
        items.push((key, value.clone()));
        drop(items);
        value
    }

    #[inline(always)]
    pub fn get_or_add<E>(&self, key: K, open: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        match self.get(&key) {
            Some(value) => Ok(value),
            None => Ok(self.add(key, open()?)),
        }
    }

    pub fn all(&self) -> Vec<(K, V)> {
        host::read(&self.items).clone()
    }

    pub fn retain(&self, keep: impl Fn(&K, &V) -> bool) {
        let _dropped_last = self.all();
        host::write(&self.items).retain(|(key, value)| keep(key, value));
    }
}
