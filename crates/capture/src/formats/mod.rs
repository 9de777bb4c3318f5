//! The formats. A new one is a module and a line in `ALL`.

mod claude_code;
mod claude_tools;
mod codex;
pub(crate) mod events;
mod mini_swe_agent;

use crate::{Identity, Item, Transcript};
use serde_json::Value;
use sightline_model::Source;

pub(crate) static ALL: [Format; 4] = [claude_code::FORMAT, codex::FORMAT, mini_swe_agent::FORMAT, events::FORMAT];

pub(crate) struct Format {
    pub name: &'static str,
    /// Whether a value shows that the file is in this format.
    pub recognises: fn(&Value) -> bool,
    /// Given the first value that it recognised.
    pub identify: fn(&Value) -> Identity,
    /// Cuts a document into records, so that a longer version of it adds only what is new.
    pub split: fn(Value) -> Vec<Value>,
    /// A record with no id of its own is known by a hash of its content.
    pub record_id: fn(&Value) -> Option<String>,
    /// Given the records of all the session's sources in this format, by source and then position.
    pub interpret: fn(Vec<Value>) -> Transcript,
}

const MAIN_SOURCE: &str = "log";

pub fn format_names() -> Vec<&'static str> {
    ALL.iter().map(|format| format.name).collect()
}

/// Reads a session's records, whatever order they arrived in.
pub fn transcript(sources: &[Source]) -> Transcript {
    let mut sources: Vec<&Source> = sources.iter().collect();
    sources.sort_by_key(|source| &source.name);
    let transcripts = ALL.iter().filter_map(|format| {
        let records = sources.iter().filter(|source| source.format == format.name).flat_map(|source| {
            let mut records: Vec<_> = source.records.iter().collect();
            records.sort_by_key(|record| (record.position, &record.id));
            let mut ids = std::collections::HashSet::new();
            records.into_iter().filter(move |record| ids.insert(&record.id))
        });
        let values: Vec<Value> = records.filter_map(|record| serde_json::from_str(&record.body).ok()).collect();
        (!values.is_empty()).then(|| Transcript { format: format.name.into(), ..(format.interpret)(values) })
    });
    transcripts.reduce(merge).unwrap_or_default()
}

/// Weaves events into a log by time. A call that both have is the log's.
fn merge(mut log: Transcript, events: Transcript) -> Transcript {
    let time_of = |item: &Item| match item {
        Item::Prompt { time, .. } => *time,
        Item::Call(call) => call.time,
        _ => None,
    };
    let known: std::collections::HashSet<String> = log.calls().map(|call| call.id.clone()).collect();
    let is_new = |item: &Item| !matches!(item, Item::Call(call) if known.contains(&call.id));
    let mut extra = events.items.into_iter().filter(is_new).peekable();
    for item in std::mem::take(&mut log.items) {
        while let Some(earlier) = extra.next_if(|next| time_of(next).zip(time_of(&item)).is_some_and(|(a, b)| a < b)) {
            log.items.push(earlier);
        }
        log.items.push(item);
    }
    log.items.extend(extra);
    log
}
