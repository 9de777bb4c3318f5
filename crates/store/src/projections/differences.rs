//! Which rows of nodes or edges a delta removes, ends and adds.

use sightline_model::Span;
use std::collections::BTreeMap;

/// Versions by their first step and their key.
pub(super) type Versions<K, T> = BTreeMap<(u32, K), Span<T>>;

pub(super) fn versions<'a, K: Ord, T: Clone + 'a>(
    spans: impl Iterator<Item = &'a Span<T>>,
    key: fn(&T) -> K,
) -> Versions<K, T> {
    spans.map(|span| ((span.from, key(&span.item)), span.clone())).collect()
}

pub(super) struct Differences<T> {
    pub removed: Vec<Span<T>>,
    /// Rows that stay, each with the step at which it now ends.
    pub ended: Vec<Span<T>>,
    pub added: Vec<Span<T>>,
}

impl<T: PartialEq> Differences<T> {
    /// Takes the versions that began or ended after the step `kept`, before the delta and after it.
    pub fn between<K: Ord>(mut before: Versions<K, T>, after: Versions<K, T>, kept: u32) -> Self {
        let mut differences = Self { removed: Vec::new(), ended: Vec::new(), added: Vec::new() };
        for (key, new) in after {
            match before.remove(&key) {
                Some(old) if old.item != new.item => {
                    differences.removed.push(old);
                    differences.added.push(new);
                }
                Some(old) if old.until == new.until => {}
                None if new.from > kept => differences.added.push(new),
                _ => differences.ended.push(new),
            }
        }
        for old in before.into_values() {
            match old.from > kept {
                true => differences.removed.push(old),
                false => differences.ended.push(Span { until: None, ..old }),
            }
        }
        differences
    }
}
