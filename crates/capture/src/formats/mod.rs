//! The formats. A new one is a module and a line in `ALL`.

mod atif;
mod claude_background;
mod claude_code;
mod claude_tools;
mod codex;
mod copilot_cli;
mod cursor;
pub(crate) mod events;
mod gemini_cli;
pub(crate) mod hooks;
mod mini_swe_agent;
mod opencode;
mod openhands;
pub mod otlp;
mod pi;
mod swe_agent;
pub(crate) mod watched;

use crate::json::Lenient;
use crate::{Identity, Transcript, merge};
use serde_json::Value;
use sightline_model::Source;
use std::collections::HashMap;

/// Where a session has records in several, the earlier format wins.
pub(crate) static ALL: [Format; 15] = [
    claude_code::FORMAT,
    codex::FORMAT,
    gemini_cli::FORMAT,
    opencode::FORMAT,
    copilot_cli::FORMAT,
    pi::FORMAT,
    cursor::FORMAT,
    swe_agent::FORMAT,
    mini_swe_agent::FORMAT,
    openhands::FORMAT,
    atif::FORMAT,
    otlp::FORMAT,
    hooks::FORMAT,
    events::FORMAT,
    watched::FORMAT,
];

pub(crate) struct Format {
    pub name: &'static str,
    /// Whether a value shows that the file is in this format.
    pub recognises: fn(&Value) -> bool,
    /// Given the first value that it recognised.
    pub identify: fn(&Value) -> Identity,
    /// Cuts a document into records, so that a longer version of it adds only what is new.
    pub split: fn(Value) -> Vec<Value>,
    /// In a file of several sessions: the one that this record, and those after it, belong to.
    pub switches_to: fn(&Value) -> Option<Identity>,
    /// A record with no id of its own is known by a hash of its content.
    pub record_id: fn(&Value) -> Option<String>,
    /// Two equal lines are two things that happened, and are told apart by their place.
    pub lines_repeat: bool,
    /// Given the records of all the session's sources in this format, by source and then position.
    pub interpret: fn(Vec<Value>) -> Transcript,
}

impl Format {
    /// One session to a file, and one record to a line.
    const LINES: Self = Self {
        name: "",
        recognises: |_| false,
        identify: |_| Identity::default(),
        split: |line| vec![line],
        switches_to: |_| None,
        record_id: |_| None,
        lines_repeat: false,
        interpret: |_| Transcript::default(),
    };

    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|format| format.name == name)
    }
}

const MAIN_SOURCE: &str = "log";

/// Those of files that people have; the rest are made by Sightline's own collectors.
pub fn format_names() -> Vec<&'static str> {
    let is_internal = |name: &&str| [hooks::FORMAT.name, watched::FORMAT.name].contains(name);
    ALL.iter().map(|format| format.name).filter(|name| !is_internal(name)).collect()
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
        let mut transcript = (!values.is_empty()).then(|| (format.interpret)(values))?;
        if transcript.format.is_empty() {
            transcript.format = format.name.into();
        }
        Some(transcript)
    });
    transcripts.reduce(merge::weave).unwrap_or_default()
}

/// The identity of a session's own log.
fn log_of(own_id: Option<String>, fingerprint: String) -> Identity {
    Identity { own_id, source: MAIN_SOURCE.into(), fingerprint, ..Identity::default() }
}

/// The identity of a channel that any number of senders may add to.
fn channel_of(session: Option<String>, source: &str) -> Identity {
    Identity { own_id: session, source: source.into(), ..Identity::default() }
}

/// The rest of a document, and then each element of its list `key` as `{index, item}`.
fn split_list(mut document: Value, key: &str) -> Vec<Value> {
    let Some(Value::Array(items)) = document.as_object_mut().and_then(|it| it.remove(key)) else {
        return vec![document];
    };
    let items = items.into_iter().enumerate().map(|(index, item)| serde_json::json!({"index": index, "item": item}));
    [document].into_iter().chain(items).collect()
}

/// What `split_list` cut up, in order.
fn listed(records: &[Value]) -> Vec<(u32, &Value)> {
    let items = records.iter().filter_map(|record| Some((record["index"].number()?, &record["item"])));
    let mut items = fullest(items);
    items.sort_by_key(|&(index, _)| index);
    items
}

/// Of the versions of each thing, the one that has most in it: a call gains its result. In order of first appearance.
fn fullest<'a, K: Copy + Eq + std::hash::Hash>(versions: impl Iterator<Item = (K, &'a Value)>) -> Vec<(K, &'a Value)> {
    let (mut kept, mut places): (Vec<(K, &Value)>, _) = (Vec::new(), HashMap::new());
    for (key, version) in versions {
        let place = *places.entry(key).or_insert(kept.len());
        match kept.get_mut(place) {
            None => kept.push((key, version)),
            Some((_, known)) if known.to_string().len() <= version.to_string().len() => *known = version,
            Some(_) => {}
        }
    }
    kept
}

/// Lines in the order of their `timestamp`; one with none stays behind the line before it.
fn by_time(lines: &[Value]) -> Vec<(Option<jiff::Timestamp>, &Value)> {
    let mut latest = None;
    let mut lines: Vec<_> =
        lines.iter().map(|line| (line["timestamp"].time().inspect(|&it| latest = Some(it)).or(latest), line)).collect();
    lines.sort_by_key(|&(time, _)| time);
    lines
}

fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let inner = text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0;
    Some(inner.strip_prefix('\n').unwrap_or(inner))
}

/// The issue in a benchmark's prompt, without the instructions around it.
fn benchmark_task(prompt: &str) -> String {
    let titled = || prompt.split_once("ISSUE:\n")?.1.split("\nINSTRUCTIONS:").next();
    let task = between(prompt, "pr_description").or_else(|| between(prompt, "issue_description")).or_else(titled);
    task.unwrap_or(prompt).trim().trim_start_matches("Consider the following PR description:").trim().into()
}
