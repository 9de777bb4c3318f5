//! Identities. They are stored in users' notes and links, so their recipes never change.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};
use std::{fmt, str::FromStr};

/// The identity of a graph node, written as 32 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NodeId(#[cfg_attr(feature = "schema", schemars(with = "String"))] [u8; 16]);

impl NodeId {
    /// Hashes `parts`, each prefixed by its length so that no two lists collide by concatenation.
    pub fn of(parts: &[&str]) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&hasher.finalize()[..16]);
        Self(bytes)
    }

    fn hex<'a>(&self, digits: &'a mut [u8; 32]) -> &'a str {
        for (pair, byte) in digits.chunks_mut(2).zip(self.0) {
            pair.copy_from_slice(&[byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[half as usize]));
        }
        std::str::from_utf8(digits).unwrap_or_default()
    }

    pub fn symbol(repository: &str, path: &str, kind: &str, qualified_name: &str, overload: u32) -> Self {
        Self::of(&["symbol", repository, path, kind, qualified_name, &overload.to_string()])
    }

    pub fn file(repository: &str, path: &str) -> Self {
        Self::symbol(repository, path, "file", path, 0)
    }

    pub fn external(repository: &str, name: &str) -> Self {
        Self::symbol(repository, "", "external", name, 0)
    }

    pub fn step(session: &str, call: &str) -> Self {
        Self::of(&["step", session, call])
    }

    pub fn change(step: NodeId, symbol: NodeId) -> Self {
        Self::of(&["change", &step.to_string(), &symbol.to_string()])
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.hex(&mut [0; 32]))
    }
}

impl fmt::Debug for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for NodeId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let well_formed = text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        match u128::from_str_radix(text, 16) {
            Ok(number) if well_formed => Ok(Self(number.to_be_bytes())),
            _ => Err("an id is 32 hex digits"),
        }
    }
}

impl Serialize for NodeId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.hex(&mut [0; 32]))
    }
}

impl<'de> Deserialize<'de> for NodeId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_symbol_recipe_is_fixed() {
        let id = NodeId::symbol("repo", "shop/cart.py", "method", "Cart.total", 0);
        assert_eq!(id.to_string(), "745b8ad5b7b8f856f5e4682699aa0720");
        assert_eq!(id.to_string().parse(), Ok(id));
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(NodeId::of(&["ab", "c"]), NodeId::of(&["a", "bc"]));
    }
}
