//! Identities. They are stored in users' notes and links, so their recipes never change.

use crate::SymbolKind;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};
use std::{fmt, str::FromStr};

macro_rules! text_id {
    ($(#[$about:meta])* $name:ident) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            /// Stands where there is none.
            pub const NONE: Self = Self(String::new());

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

text_id! {
    /// The log's own id, with a suffix if another session had taken that.
    SessionId
}

text_id! {
    /// The root commit, or else a UUID. Clones and worktrees share it.
    RepositoryId
}

/// It comes from the call's id, so it stays the same when steps are numbered anew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct StepId(NodeId);

impl StepId {
    pub fn of(session: &SessionId, call: &str) -> Self {
        Self(NodeId::of(&["step", session, call]))
    }

    /// Of the step's action in the graph.
    pub fn node(self) -> NodeId {
        self.0
    }
}

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for StepId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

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

    pub fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }

    fn hex<'a>(&self, digits: &'a mut [u8; 32]) -> &'a str {
        for (pair, byte) in digits.chunks_mut(2).zip(self.0) {
            pair.copy_from_slice(&[byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[half as usize]));
        }
        std::str::from_utf8(digits).unwrap_or_default()
    }

    pub fn symbol(
        repository: &RepositoryId,
        path: &str,
        kind: SymbolKind,
        qualified_name: &str,
        overload: u32,
    ) -> Self {
        Self::of(&["symbol", repository, path, kind.as_str(), qualified_name, &overload.to_string()])
    }

    pub fn file(repository: &RepositoryId, path: &str) -> Self {
        Self::symbol(repository, path, SymbolKind::File, path, 0)
    }

    pub fn external(repository: &RepositoryId, name: &str) -> Self {
        Self::symbol(repository, "", SymbolKind::External, name, 0)
    }

    pub fn doubtful(repository: &RepositoryId, spelling: &str) -> Self {
        Self::symbol(repository, "", SymbolKind::Doubtful, spelling, 0)
    }

    pub fn change(step: StepId, symbol: NodeId) -> Self {
        Self::of(&["change", &step.to_string(), &symbol.to_string()])
    }
}

impl From<[u8; 16]> for NodeId {
    fn from(bytes: [u8; 16]) -> Self {
        Self(bytes)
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
        let id = NodeId::symbol(&"repo".into(), "shop/cart.py", SymbolKind::Method, "Cart.total", 0);
        assert_eq!(id.to_string(), "745b8ad5b7b8f856f5e4682699aa0720");
        assert_eq!(id.to_string().parse(), Ok(id));
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(NodeId::of(&["ab", "c"]), NodeId::of(&["a", "bc"]));
    }
}
