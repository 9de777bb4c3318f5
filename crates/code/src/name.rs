//! Names and lookup keys as stable hashes, so that files are parsed in parallel with no shared interner.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(pub(crate) u64);

impl Name {
    /// The member under which a module lists what it imports with `*`.
    pub(crate) const WILDCARD: Name = Name::of("*");
    /// The member that runs when an object is called.
    pub(crate) const CALL: Name = Name::of("__call__");
    /// The member that runs when an object is indexed.
    pub(crate) const INDEX: Name = Name::of("__getitem__");
    pub(crate) const CONSTRUCTOR: Name = Name::of("<constructor>");
    /// The keyword of a lambda that stands after a call's brackets, and goes to the last parameter.
    pub(crate) const TRAILING: Name = Name::of("<trailing>");

    /// FNV-1a, which can run at compile time.
    pub const fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut at = 0;
        while at < bytes.len() {
            hash = (hash ^ bytes[at] as u64).wrapping_mul(0x0100_0000_01b3);
            at += 1;
        }
        Self(hash)
    }

    pub(crate) fn is_among(self, words: &str) -> bool {
        words.split_whitespace().any(|word| Self::of(word) == self)
    }
}

/// One name for several, in their order.
impl FromIterator<Name> for Name {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        Self(names.into_iter().fold(Key::root(""), Key::child).0)
    }
}

/// A path of names: a module, an entry of the project index, or something a resolution depended on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub(crate) u64);

impl Key {
    pub(crate) const fn root(namespace: &str) -> Self {
        Self(Name::of(namespace).0)
    }

    pub(crate) const fn child(self, name: Name) -> Self {
        self.mix(name.0)
    }

    pub(crate) const fn mix(self, value: u64) -> Self {
        let product = (self.0.rotate_left(23) ^ value) as u128 * 0x9e37_79b9_7f4a_7c15;
        Self(product as u64 ^ (product >> 64) as u64)
    }

    /// Keys are hashes, so a key's value says about where it stands. A binary search would miss the cache at each step.
    pub(crate) fn is_among(self, sorted: &[Self]) -> bool {
        let (below, above) = sorted.split_at(((self.0 as u128 * sorted.len() as u128) >> 64) as usize);
        above.iter().find(|&&it| it >= self) == Some(&self) || below.iter().rfind(|&&it| it <= self) == Some(&self)
    }

    /// Descends through the parts of a `/`-separated path.
    pub(crate) fn path(self, path: &str) -> Self {
        path.split('/').filter(|part| !part.is_empty()).fold(self, |key, part| key.child(Name::of(part)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_however_unevenly_the_keys_lie() {
        let candidates = [0, 1, 2, 1 << 62, 1 << 63, u64::MAX - 1, u64::MAX].map(Key);
        for chosen in 0..1 << candidates.len() {
            let keys: Vec<Key> =
                (0..candidates.len()).filter(|it| chosen >> it & 1 == 1).map(|it| candidates[it]).collect();
            assert_eq!(candidates.map(|key| key.is_among(&keys)), candidates.map(|key| keys.contains(&key)));
        }
    }
}
