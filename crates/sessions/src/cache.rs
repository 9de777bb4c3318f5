//! A cache with a budget in bytes, which also lets go of what has not been used for a while.

use moka::policy::EvictionPolicy;
use parking_lot::Mutex;
use std::any::Any;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

/// Long enough for an agent to wait for its tests, and short enough for an idle server to be small.
pub const IDLE: Duration = Duration::from_mins(5);

/// A key of any type. With keys and values behind `dyn`, moka is compiled once and not for each cache.
trait Key: Any + Send + Sync {
    fn equals(&self, other: &dyn Key) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
}

impl<K: Hash + Eq + Any + Send + Sync> Key for K {
    fn equals(&self, other: &dyn Key) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

impl PartialEq for dyn Key {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other)
    }
}

impl Eq for dyn Key {}

impl Hash for dyn Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.feed(hasher);
    }
}

/// moka drops a removed value at its leisure. So the value has a cell of its own, which is emptied at once.
struct Entry {
    value: Mutex<Option<Box<dyn Any + Send>>>,
    bytes: u32,
}

struct Entries {
    by_key: moka::sync::Cache<Box<dyn Key>, Arc<Entry>>,
    budget: u32,
}

impl Entries {
    fn new(budget: u32, idle: Duration) -> Self {
        let by_key = moka::sync::Cache::builder()
            .max_capacity(budget.into())
            .weigher(|_, entry: &Arc<Entry>| entry.bytes)
            // What was just made is about to be used, however seldom it was before.
            .eviction_policy(EvictionPolicy::lru())
            .time_to_idle(idle)
            .eviction_listener(|_, entry, _| drop(entry.value.lock().take()))
            .build();
        Self { by_key, budget }
    }

    fn put(&self, key: Box<dyn Key>, value: Box<dyn Any + Send>, bytes: usize) {
        let bytes = bytes.min(self.budget as usize) as u32;
        self.by_key.insert(key, Arc::new(Entry { value: Mutex::new(Some(value)), bytes }));
    }

    fn get(&self, key: &dyn Key) -> Option<Arc<Entry>> {
        self.by_key.get(key)
    }
}

pub struct Cache<K, V> {
    entries: Entries,
    types: PhantomData<fn(K) -> V>,
}

impl<K: Hash + Eq + Send + Sync + 'static, V: Send + 'static> Cache<K, V> {
    pub fn new(megabytes: u32, idle: Duration) -> Self {
        Self { entries: Entries::new(megabytes << 20, idle), types: PhantomData }
    }

    /// A value that is larger than the whole budget is kept by itself.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        self.entries.put(Box::new(key), Box::new(value), bytes);
        self.tidy();
    }

    pub fn get(&self, key: &K) -> Option<V>
    where
        V: Clone,
    {
        self.entries.get(key)?.value.lock().as_ref()?.downcast_ref().cloned()
    }

    pub fn has(&self, key: &K) -> bool {
        self.entries.by_key.contains_key(key as &dyn Key)
    }

    /// For a value that is to be altered, and then put back.
    pub fn take(&self, key: &K) -> Option<V> {
        let value = self.entries.get(key)?.value.lock().take()?;
        Some(*value.downcast().expect("`put` takes no other type"))
    }

    pub fn clear(&self) {
        self.entries.by_key.invalidate_all();
        self.tidy();
    }

    /// Lets go of what is over the budget or idle.
    pub fn tidy(&self) {
        self.entries.by_key.run_pending_tasks();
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
