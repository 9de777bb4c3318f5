//! A page's address. All that is selected is in it, so any view is a URL.

use sightline_model::{NodeId, url_encode};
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

    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.get(key).split(',').filter(|item| !item.is_empty()).take(100)
    }

    pub fn ids(&self, key: &str) -> Vec<NodeId> {
        self.list(key).filter_map(|id| id.parse().ok()).collect()
    }

    pub fn lists(&self, key: &str, item: impl Display) -> bool {
        let item = item.to_string();
        self.list(key).any(|it| it == item)
    }

    /// With an item put in a list, or taken out if it is there.
    pub fn toggled(&self, key: &str, item: impl Display) -> Self {
        let item = item.to_string();
        let others = self.list(key).filter(|it| *it != item);
        self.with(key, others.chain((!self.lists(key, &item)).then_some(item.as_str())).collect::<Vec<_>>().join(","))
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        let pairs: Vec<String> =
            address.query.iter().map(|(key, value)| format!("{}={}", url_encode(key), url_encode(value))).collect();
        if pairs.is_empty() { address.path } else { format!("{}?{}", address.path, pairs.join("&")) }
    }
}
