//! Rows whose latest version is open until it is replaced or closed.

use rustc_hash::FxHashMap;
use sightline_model::Span;
use std::sync::Arc;

/// A clone shares the items.
#[derive(Clone)]
pub(super) struct Rows<K, T> {
    all: Vec<Span<Arc<T>>>,
    open: FxHashMap<K, usize>,
}

impl<K, T> Default for Rows<K, T> {
    fn default() -> Self {
        Self { all: Vec::new(), open: FxHashMap::default() }
    }
}

impl<K: std::hash::Hash + Eq, T: Clone> Rows<K, T> {
    pub fn current(&self, key: &K) -> Option<&T> {
        self.open.get(key).map(|&index| &*self.all[index].item)
    }

    pub fn put(&mut self, key: K, item: T, step: u32) {
        match self.open.get(&key) {
            Some(&index) if self.all[index].from == step => self.all[index].item = item.into(),
            _ => {
                self.close(&key, step);
                self.open.insert(key, self.all.len());
                self.all.push(Span { from: step, until: None, item: item.into() });
            }
        }
    }

    pub fn close(&mut self, key: &K, step: u32) {
        if let Some(index) = self.open.remove(key) {
            self.all[index].until = Some(step);
        }
    }

    pub fn into_spans(self) -> Vec<Span<T>> {
        self.all
            .into_iter()
            .map(|Span { from, until, item }| Span { from, until, item: Arc::unwrap_or_clone(item) })
            .collect()
    }
}
