//! The address, in which all that is selected lives.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use leptos_router::params::ParamsMap;
use sightline_model::url_encode;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub path: Memo<String>,
    query: Memo<ParamsMap>,
    navigate: Callback<(String, bool)>,
}

/// Pairs with an empty value are left out.
pub(crate) fn address(path: &str, mut pairs: Vec<(String, String)>) -> String {
    pairs.retain(|(key, value)| !value.is_empty() && key != "token");
    pairs.sort();
    let pairs: Vec<String> =
        pairs.iter().map(|(key, value)| format!("{}={}", url_encode(key), url_encode(value))).collect();
    if pairs.is_empty() { path.into() } else { format!("{path}?{}", pairs.join("&")) }
}

impl Place {
    pub fn new() -> Self {
        let (location, navigate) = (use_location(), use_navigate());
        let navigate = Callback::new(move |(url, replace): (String, bool)| {
            navigate(&url, NavigateOptions { replace, scroll: false, ..Default::default() })
        });
        Self { path: location.pathname, query: location.query, navigate }
    }

    /// Empty if it is not there.
    pub fn get(self, key: &str) -> String {
        self.query.read().get(key).unwrap_or_default()
    }

    pub fn query(self) -> BTreeMap<String, String> {
        self.query.get().into_iter().map(|(key, value)| (key.into_owned(), value)).collect()
    }

    /// `path` with those of the query's keys that `keeps` passes, and with `more` set.
    pub fn carried_to(self, path: &str, keeps: impl Fn(&str) -> bool, more: &[(&str, &str)]) -> String {
        let kept = self.query.get().into_iter().filter(|(key, _)| keeps(key) && more.iter().all(|it| it.0 != key));
        let kept = kept.map(|(key, value)| (key.into_owned(), value));
        address(path, kept.chain(more.iter().map(|&(key, value)| (key.into(), value.into()))).collect())
    }

    pub fn with(self, key: &str, value: &str) -> String {
        self.carried_to(&self.path.read(), |_| true, &[(key, value)])
    }

    pub fn go(self, url: &str) {
        self.navigate.run((url.into(), false));
    }

    /// Goes there in place of the current entry of the history.
    pub fn replace(self, url: &str) {
        self.navigate.run((url.into(), true));
    }
}
