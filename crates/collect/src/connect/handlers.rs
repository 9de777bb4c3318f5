//! Sightline's entries in an agent's lists of hooks, among the user's own.

use super::NAME;
use super::json::{with_default, with_member};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use sightline_capture::Agent;
use std::path::Path;

pub(super) struct Handlers {
    pub agent: Agent,
    pub events: &'static [&'static str],
    /// What each of those events' lists gets.
    pub entry: Value,
}

/// `[NAME=VALUE]... PROGRAM hook AGENT [--guide VERDICT]` and nothing more. A command that does more is the user's own.
fn is_ours(handler: &Value) -> bool {
    let words = shlex::split(handler["command"].as_str().unwrap_or_default()).unwrap_or_default();
    let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|it| it.starts_with("SIGHTLINE_")).collect();
    let [program, "hook", agent, options @ ..] = &words[..] else { return false };
    let is_sightline = sightline_model::text::file_name(program).to_lowercase().contains(NAME)
        || std::env::current_exe().is_ok_and(|own| own == Path::new(program));
    is_sightline && agent.parse::<Agent>().is_ok() && matches!(options, [] | ["--guide"] | ["--guide", "red" | "amber"])
}

/// Holds the place of a group that has been taken out.
fn vacancy() -> Value {
    json!({"hooks": []})
}

/// Returns whether the entry, or a handler in it, was ours.
fn vacate(entry: &mut Value) -> bool {
    let before = entry.clone();
    if let Some(handlers) = entry.get_mut("hooks").and_then(Value::as_array_mut) {
        handlers.retain(|handler| !is_ours(handler));
    }
    if is_ours(entry) || *entry != before && entry["hooks"] == json!([]) {
        *entry = vacancy();
    }
    *entry != before
}

impl Handlers {
    pub fn applied(&self, text: &str, is_wanted: bool) -> Result<String> {
        let needs_version = is_wanted && self.agent == Agent::Cursor;
        let text = if needs_version { with_default(text, "version", &json!(1))? } else { text.into() };
        with_member(&text, "hooks", |hooks| {
            for event in self.events.iter().filter(|_| is_wanted) {
                hooks
                    .entry(*event)
                    .or_insert(json!([]))
                    .as_array()
                    .with_context(|| format!("`hooks.{event}` is not a list"))?;
            }
            hooks.retain(|event, list| {
                let wants_entry = is_wanted && self.events.contains(&event.as_str());
                list.as_array_mut().is_none_or(|list| !self.edit(list, wants_entry) || !list.is_empty())
            });
            Ok(())
        })
    }

    /// Codex trusts a hook by its place in the list, so there the user's own never move. Returns whether it was edited.
    fn edit(&self, list: &mut Vec<Value>, wants_entry: bool) -> bool {
        let vacated = list.iter_mut().map(vacate).filter(|&was_ours| was_ours).count();
        if vacated == 0 && !wants_entry {
            return false;
        }
        match list.iter_mut().find(|entry| **entry == vacancy()) {
            _ if !wants_entry => {}
            Some(place) => place.clone_from(&self.entry),
            None => list.push(self.entry.clone()),
        }
        match self.agent {
            Agent::Codex => while list.pop_if(|last| *last == vacancy()).is_some() {},
            _ => list.retain(|entry| *entry != vacancy()),
        }
        true
    }
}
