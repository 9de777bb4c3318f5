//! A map that can be taken back to how it stood after any step.

use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Borrow;
use std::hash::Hash;

pub(crate) struct Journal<K, V> {
    /// Each value with the step that last wrote it.
    current: FxHashMap<K, (u32, V)>,
    /// In the order of their steps.
    overwritten: Vec<Overwritten<K, V>>,
}

struct Overwritten<K, V> {
    step: u32,
    key: K,
    before: Option<(u32, V)>,
}

impl<K, V> Default for Journal<K, V> {
    fn default() -> Self {
        Self { current: FxHashMap::default(), overwritten: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V: Clone + PartialEq> Journal<K, V> {
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.current.get(key).map(|(_, value)| value)
    }

    pub fn has<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.current.contains_key(key)
    }

    /// In no set order.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.current.iter().map(|(key, (_, value))| (key, value))
    }

    pub fn set(&mut self, step: u32, key: K, value: V) {
        if self.get(&key) != Some(&value) {
            let before = self.current.insert(key.clone(), (step, value));
            if before.as_ref().is_none_or(|(written, _)| *written != step) {
                self.overwritten.push(Overwritten { step, key, before });
            }
        }
    }

    pub fn remove(&mut self, step: u32, key: K) {
        if let Some(before) = self.current.remove(&key) {
            self.overwritten.push(Overwritten { step, key, before: Some(before) });
        }
    }

    /// The value is copied once in each step that edits it.
    pub fn edit(&mut self, step: u32, key: K) -> &mut V
    where
        V: Default,
    {
        if self.current.get(&key).is_none_or(|(written, _)| *written != step) {
            self.overwritten.push(Overwritten { step, key: key.clone(), before: self.current.get(&key).cloned() });
        }
        let (written, value) = self.current.entry(key).or_default();
        *written = step;
        value
    }

    /// The keys whose value the latest step, `step`, has altered; each with its value now.
    pub fn altered_at(&self, step: u32) -> impl Iterator<Item = (&K, Option<&V>)> {
        let own = &self.overwritten[self.overwritten.partition_point(|it| it.step < step)..];
        let mut met = FxHashSet::default();
        let firsts = own.iter().filter(move |it| met.insert(&it.key));
        let altered = firsts.filter(|it| it.before.as_ref().map(|(_, value)| value) != self.get(&it.key));
        altered.map(|it| (&it.key, self.get(&it.key)))
    }

    /// Takes back every step after `kept`.
    pub fn rewind(&mut self, kept: u32) {
        while let Some(Overwritten { key, before, .. }) = self.overwritten.pop_if(|it| it.step > kept) {
            match before {
                Some(before) => self.current.insert(key, before),
                None => self.current.remove(&key),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewinding_undoes_sets_edits_and_removals() {
        let mut journal = Journal::default();
        journal.set(1, "a", vec![1]);
        journal.edit(2, "a").push(2);
        journal.edit(2, "b").push(3);
        journal.remove(3, "a");
        journal.set(3, "a", vec![1, 2]);
        journal.remove(3, "b");
        assert_eq!(journal.altered_at(3).collect::<Vec<_>>(), [(&"b", None)]);
        journal.rewind(2);
        assert_eq!([journal.get("a"), journal.get("b")], [Some(&vec![1, 2]), Some(&vec![3])]);
        journal.rewind(1);
        assert_eq!([journal.get("a"), journal.get("b")], [Some(&vec![1]), None]);
    }
}
