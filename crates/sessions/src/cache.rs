//! A cache with a budget in bytes, which also lets go of what has not been used for a while.

use moka::policy::EvictionPolicy;
use parking_lot::Mutex;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

/// Long enough for an agent to wait for its tests, and short enough for an idle server to be small.
pub const IDLE: Duration = Duration::from_mins(5);

/// moka drops a removed value at its leisure. So the value has a cell of its own, which is emptied at once.
struct Entry<V> {
    value: Mutex<Option<V>>,
    bytes: u32,
}

pub struct Cache<K, V> {
    entries: moka::sync::Cache<K, Arc<Entry<V>>>,
    budget: u32,
}

impl<K: Hash + Eq + Send + Sync + 'static, V: Send + 'static> Cache<K, V> {
    pub fn new(megabytes: u32, idle: Duration) -> Self {
        let budget = megabytes << 20;
        let entries = moka::sync::Cache::builder()
            .max_capacity(budget.into())
            .weigher(|_, entry: &Arc<Entry<V>>| entry.bytes)
            // What was just made is about to be used, however seldom it was before.
            .eviction_policy(EvictionPolicy::lru())
            .time_to_idle(idle)
            .eviction_listener(|_, entry, _| drop(entry.value.lock().take()))
            .build();
        Self { entries, budget }
    }

    /// A value that is larger than the whole budget is kept by itself.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        let bytes = bytes.min(self.budget as usize) as u32;
        self.entries.insert(key, Arc::new(Entry { value: Mutex::new(Some(value)), bytes }));
        self.tidy();
    }

    pub fn get(&self, key: &K) -> Option<V>
    where
        V: Clone,
    {
        self.entries.get(key)?.value.lock().clone()
    }

    pub fn has(&self, key: &K) -> bool {
        self.entries.contains_key(key)
    }

    /// For a value that is to be altered, and then put back.
    pub fn take(&self, key: &K) -> Option<V> {
        self.entries.get(key)?.value.lock().take()
    }

    pub fn clear(&self) {
        self.entries.invalidate_all();
        self.tidy();
    }

    /// Lets go of what is over the budget or idle.
    pub fn tidy(&self) {
        self.entries.run_pending_tasks();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_is_freed_when_the_budget_is_spent() {
        let cache = Cache::new(1, IDLE);
        let oldest = Arc::new(());
        cache.put("oldest", oldest.clone(), 400 << 10);
        cache.put("newer", Arc::new(()), 400 << 10);
        cache.put("newest", Arc::new(()), 400 << 10);
        assert_eq!(["oldest", "newer", "newest"].map(|key| cache.has(&key)), [false, true, true]);
        assert_eq!(Arc::strong_count(&oldest), 1);
    }

    #[test]
    fn a_value_beyond_the_budget_is_kept_by_itself() {
        let cache = Cache::new(1, IDLE);
        cache.put("small", 1, 100);
        cache.put("huge", 2, 1 << 40);
        assert_eq!([cache.get(&"small"), cache.get(&"huge")], [None, Some(2)]);
    }
}
