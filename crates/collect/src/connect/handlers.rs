//! Sightline's entries in an agent's lists of hooks, among the user's own.

use super::NAME;
use super::json::{with_default, with_member};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use sightline_capture::Agent;

pub(super) struct Handlers {
    pub agent: Agent,
    pub events: &'static [&'static str],
    /// What each of those events' lists gets.
    pub entry: Value,
}

fn is_ours(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default();
    command.to_lowercase().contains(NAME)
        && Agent::ALL.iter().any(|agent| command.contains(&format!(" hook {}", agent.name())))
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
