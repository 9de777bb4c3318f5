//! A small cache that forgets what was used longest ago.

use parking_lot::Mutex;
use std::collections::VecDeque;

pub struct Recent<K, V> {
    capacity: usize,
    entries: Mutex<VecDeque<(K, V)>>,
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: Mutex::default() }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        let mut entries = self.entries.lock();
        let position = entries.iter().position(|(known, _)| known == key)?;
        let entry = entries.remove(position)?;
        entries.push_front(entry);
        Some(entries[0].1.clone())
    }

    /// Unlike `get`, this does not count as a use.
    pub fn has(&self, key: &K) -> bool {
        self.entries.lock().iter().any(|(known, _)| known == key)
    }

    pub fn clear(&self) {
        let forgotten = std::mem::take(&mut *self.entries.lock());
        drop(forgotten);
    }

    pub fn put(&self, key: K, value: V) -> V {
        let mut entries = self.entries.lock();
        let replaced =
            entries.iter().position(|(known, _)| *known == key).and_then(|position| entries.remove(position));
        entries.push_front((key, value.clone()));
        let forgotten = (entries.len() > self.capacity).then(|| entries.pop_back());
        // Freeing a graph takes long enough to keep others waiting.
        drop(entries);
        drop((replaced, forgotten));
        value
    }
}
