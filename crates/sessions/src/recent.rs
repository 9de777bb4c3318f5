//! A small cache that forgets what was used longest ago.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub struct Recent<K, V> {
    /// The most that the entries may weigh together.
    capacity: usize,
    /// The latest first.
    entries: Mutex<VecDeque<Entry<K, V>>>,
}

struct Entry<K, V> {
    key: K,
    value: V,
    weight: usize,
    used: Instant,
}

impl<K: PartialEq, V> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, entries: Mutex::default() }
    }

    /// Unlike `get`, this does not count as a use.
    pub fn has(&self, key: &K) -> bool {
        self.entries.lock().iter().any(|entry| entry.key == *key)
    }

    pub fn take(&self, key: &K) -> Option<V> {
        remove(&mut self.entries.lock(), key).map(|entry| entry.value)
    }

    /// The newest entry stays, whatever it weighs.
    pub fn put_weighing(&self, key: K, value: V, weight: usize) {
        let mut entries = self.entries.lock();
        let (replaced, mut total) = (remove(&mut entries, &key), 0);
        entries.push_front(Entry { key, value, weight, used: Instant::now() });
        let fitting = entries
            .iter()
            .take_while(|entry| {
                total += entry.weight;
                total <= self.capacity
            })
            .count();
        let forgotten = entries.split_off(fitting.max(1));
        // Freeing a graph takes long enough to keep others waiting.
        drop(entries);
        drop((replaced, forgotten));
    }

    pub fn forget_unused_for(&self, time: Duration) {
        let mut entries = self.entries.lock();
        let in_use = entries.partition_point(|entry| entry.used.elapsed() < time);
        let forgotten = entries.split_off(in_use);
        drop(entries);
        drop(forgotten);
    }

    pub fn clear(&self) {
        self.forget_unused_for(Duration::ZERO);
    }
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        let mut entries = self.entries.lock();
        let entry = remove(&mut entries, key)?;
        entries.push_front(Entry { used: Instant::now(), ..entry });
        Some(entries[0].value.clone())
    }

    pub fn put(&self, key: K, value: V) -> V {
        self.put_weighing(key, value.clone(), 1);
        value
    }
}

fn remove<K: PartialEq, V>(entries: &mut VecDeque<Entry<K, V>>, key: &K) -> Option<Entry<K, V>> {
    entries.remove(entries.iter().position(|entry| entry.key == *key)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let recent = Recent::new(10);
        [("a", 4), ("b", 4)].into_iter().for_each(|(key, weight)| recent.put_weighing(key, (), weight));
        recent.get(&"a");
        recent.put_weighing("c", (), 4);
        assert_eq!(["a", "b", "c"].map(|key| recent.has(&key)), [true, false, true]);
        recent.put_weighing("d", (), 11);
        recent.forget_unused_for(Duration::from_secs(3600));
        assert_eq!(["a", "c", "d"].map(|key| recent.has(&key)), [false, false, true]);
    }
}
