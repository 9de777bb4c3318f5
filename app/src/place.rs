//! The address, in which all that is selected lives.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};
use leptos_router::params::ParamsMap;
use sightline_model::page::SETTINGS;
use sightline_model::url_encode;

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

    pub fn step(self) -> Option<u32> {
        self.get("step").parse().ok()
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

    /// With nothing selected, and the settings as they are.
    pub fn overview(self) -> String {
        self.carried_to(&self.path.read(), |key| SETTINGS.contains(&key), &[])
    }

    pub fn go(self, url: &str) {
        self.navigate.run((url.into(), false));
    }

    /// The chosen symbol and mode stay, to be watched over time. Back does not have to retrace each step.
    pub fn scrub_to(self, step: u32) {
        let stays = |key: &str| SETTINGS.contains(&key) || ["focus", "mode", "turn", "direction"].contains(&key);
        let current = untrack(|| self.step());
        let address = untrack(|| self.carried_to(&self.path.read(), stays, &[("step", &step.to_string())]));
        if current != Some(step) {
            self.navigate.run((address, current.is_some()));
        }
    }
}

pub(crate) fn at_step(overview: &str, step: u32) -> String {
    format!("{overview}{}step={step}", if overview.contains('?') { '&' } else { '?' })
}
