//! A page's address. All that is selected is in it, so any view is a URL.

use sightline_model::url_encode;
use std::collections::BTreeMap;
use std::fmt::Display;

#[derive(Clone, Debug, Default)]
pub struct Address {
    path: String,
    query: BTreeMap<String, String>,
}

impl Address {
    pub fn new(path: impl Into<String>, mut query: BTreeMap<String, String>) -> Self {
        query.retain(|key, value| key != "token" && !value.trim().is_empty());
        Self { path: path.into(), query }
    }

    pub fn at(path: &str) -> Self {
        Self::new(path, BTreeMap::new())
    }

    pub fn of_session(id: &str) -> Self {
        Self::at(&format!("/sessions/{}", url_encode(id)))
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Empty if it is not there.
    pub fn get(&self, key: &str) -> &str {
        self.query.get(key).map_or("", |value| value.trim())
    }

    pub fn parsed<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.get(key).parse().ok()
    }

    /// An empty value takes the key out.
    pub fn with(&self, key: &str, value: impl Display) -> Self {
        let mut query = self.query.clone();
        query.insert(key.into(), value.to_string());
        Self::new(&self.path, query)
    }

    pub fn only(&self, keys: &[&str]) -> Self {
        Self::new(&self.path, self.query.clone().into_iter().filter(|(key, _)| keys.contains(&key.as_str())).collect())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&String, &String)> {
        self.query.iter()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        let pairs: Vec<String> =
            address.query.iter().map(|(key, value)| format!("{}={}", url_encode(key), url_encode(value))).collect();
        if pairs.is_empty() { address.path } else { format!("{}?{}", address.path, pairs.join("&")) }
    }
}
