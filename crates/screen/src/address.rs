//! A page's address. All that is selected is in it, so any view is a URL.

use sightline_model::{NodeId, RepositoryId, SessionId, Target, url_encode};
use std::collections::BTreeMap;
use std::fmt::Display;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    pub path: String,
    query: BTreeMap<String, String>,
}

impl Address {
    pub fn new(path: &str, mut query: BTreeMap<String, String>) -> Self {
        query.retain(|key, value| key != "token" && !value.trim().is_empty());
        Self { path: path.into(), query }
    }

    pub fn at(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn of_session(id: &SessionId) -> Self {
        Self::at(&format!("/sessions/{}", url_encode(id)))
    }

    pub fn of_step(session: &SessionId, step: u32) -> Self {
        Self::of_session(session).with("step", step)
    }

    pub fn of_message(session: &SessionId, message: u32) -> Self {
        Self::of_session(session).with("tab", "conversation").with("message", message)
    }

    pub fn of_branch(repository: &RepositoryId, branch: &str) -> Self {
        Self::at("/changes").with("repository", repository).with("branch", branch)
    }

    pub fn of_commit(repository: &RepositoryId, commit: &str) -> Self {
        Self::at("/changes").with("repository", repository).with("commit", commit)
    }

    /// Of a folder or a file.
    pub fn of_code(repository: &RepositoryId, path: &str) -> Self {
        Self::at("/code").with("repository", repository).with("path", path)
    }

    pub fn of_symbol(repository: &RepositoryId, symbol: &Target) -> Self {
        let file = Self::of_code(repository, &symbol.path);
        // A review has no ids.
        if symbol.id == NodeId::default() { file.with("symbol", &symbol.name) } else { file.with("symbol", symbol.id) }
    }

    pub fn query(&self) -> &BTreeMap<String, String> {
        &self.query
    }

    /// Empty if it is not there.
    pub fn get(&self, key: &str) -> &str {
        self.query.get(key).map_or("", |value| value.trim())
    }

    pub fn given(&self, key: &str) -> Option<String> {
        self.query.contains_key(key).then(|| self.get(key).into())
    }

    pub fn parsed<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.get(key).parse().ok()
    }

    /// An empty value takes the key out.
    pub fn with(&self, key: &str, value: impl Display) -> Self {
        self.with_text(key, value.to_string())
    }

    fn with_text(&self, key: &str, value: String) -> Self {
        let mut query = self.query.clone();
        query.insert(key.into(), value);
        Self::new(&self.path, query)
    }

    pub fn without(&self, key: &str) -> Self {
        self.with_text(key, String::new())
    }

    /// Sets the key, or takes it out if it has this value.
    pub fn toggling(&self, key: &str, value: &str) -> Self {
        if self.get(key) == value { self.without(key) } else { self.with(key, value) }
    }

    pub fn only(&self, keys: &[&str]) -> Self {
        let mut kept = self.clone();
        kept.query.retain(|key, _| keys.contains(&key.as_str()));
        kept
    }

    /// The same query on another path.
    pub fn moved_to(&self, path: &str) -> Self {
        Self { path: path.into(), query: self.query.clone() }
    }

    pub fn href(&self) -> String {
        let mut href = self.path.clone();
        for (position, (key, value)) in self.query.iter().enumerate() {
            href.extend([if position == 0 { "?" } else { "&" }, &url_encode(key), "=", &url_encode(value)]);
        }
        href
    }
}
