//! The formats. A new one is a module and a line in `ALL`.

pub(crate) mod aider;
mod atif;
mod claude;
mod cline;
mod codex;
mod copilot_chat;
mod copilot_cli;
mod cursor;
mod cursor_editor;
pub(crate) mod events;
mod gemini;
pub(crate) mod hooks;
mod lists;
mod mini_swe_agent;
mod opencode;
mod openhands;
pub mod otlp;
mod pi;
mod qwen_code;
mod swe_agent;
pub(crate) mod watched;

pub use claude::side_files;
use lists::{listed, split_list};

use crate::json::Lenient;
use crate::{Identity, Transcript};
use serde_json::Value;

/// Where a session has records in several, the earlier format wins.
pub(crate) static ALL: [Format; 23] = [
    qwen_code::FORMAT,
    claude::FORMAT,
    claude::stream::FORMAT,
    codex::FORMAT,
    codex::stream::FORMAT,
    gemini::FORMAT,
    opencode::FORMAT,
    copilot_cli::FORMAT,
    copilot_chat::FORMAT,
    pi::FORMAT,
    cursor_editor::FORMAT,
    cursor::FORMAT,
    cline::FORMAT,
    aider::FORMAT,
    swe_agent::FORMAT,
    mini_swe_agent::FORMAT,
    openhands::FORMAT,
    atif::FORMAT,
    otlp::FORMAT,
    hooks::FORMAT,
    otlp::events::FORMAT,
    events::FORMAT,
    watched::FORMAT,
];

pub(crate) struct Format {
    pub name: &'static str,
    /// The format that this is another form of, and is reported as. Of a session's forms, the first alone is read.
    pub form_of: Option<&'static str>,
    /// Whether a value shows that the file is in this format.
    pub recognises: fn(&Value) -> bool,
    /// Given the first value that it recognised.
    pub identify: fn(&Value) -> Identity,
    /// For a file that is rewritten, so that its values mean something together alone: makes one document of them.
    pub gather: Option<fn(Vec<Value>) -> Value>,
    /// Cuts a document into records, so that a longer version of it adds only what is new.
    pub split: fn(Value) -> Vec<Value>,
    /// In a file of several sessions: the one that this record, and those after it, belong to.
    pub switches_to: fn(&Value) -> Option<Identity>,
    /// A record with no id of its own is known by a hash of its content.
    pub record_id: fn(&Value) -> Option<String>,
    /// Two equal lines are two things that happened, and are told apart by their place.
    pub lines_repeat: bool,
    /// Each subagent's log is interpreted by itself, and then nested under the call that started it.
    pub has_subagents_apart: bool,
    /// Given the records of the session's sources in this format, by source and then position. Events and the
    /// watcher's records have none: `Channel` reads those one by one.
    pub interpret: fn(&[Value]) -> Transcript,
}

impl Format {
    /// One session to a file, and one record to a line.
    const LINES: Self = Self {
        name: "",
        form_of: None,
        recognises: |_| false,
        identify: |_| Identity::default(),
        gather: None,
        split: |line| vec![line],
        switches_to: |_| None,
        record_id: |_| None,
        lines_repeat: false,
        has_subagents_apart: false,
        interpret: |_| Transcript::default(),
    };

    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|format| format.name == name)
    }

    pub fn reported_name(&self) -> &'static str {
        self.form_of.unwrap_or(self.name)
    }
}

const MAIN_SOURCE: &str = "log";
/// For a log that marks an interruption, and has no words for it.
const INTERRUPTED: &str = "The turn was interrupted.";

pub(crate) fn source_of_subagent(id: &str) -> String {
    format!("{MAIN_SOURCE}:{}", sightline_model::text::one_line(id, 60))
}

pub(crate) fn subagent_of_source(source: &str) -> Option<&str> {
    source.strip_prefix(MAIN_SOURCE)?.strip_prefix(':')
}

/// Those of files that people have; the rest are made by Sightline's own collectors, or are other forms of these.
pub fn format_names() -> Vec<&'static str> {
    let unlisted = [hooks::FORMAT.name, watched::FORMAT.name, otlp::events::FORMAT.name];
    let listed = ALL.iter().filter(|it| it.form_of.is_none() && !unlisted.contains(&it.name));
    listed.map(|it| it.name).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// The identity of a session's own log.
fn log_of(own_id: Option<String>, fingerprint: String) -> Identity {
    Identity { own_id, source: MAIN_SOURCE.into(), fingerprint, ..Identity::default() }
}

/// The identity of a channel that any number of senders may add to.
fn channel_of(session: Option<String>, source: &str) -> Identity {
    Identity { own_id: session, source: source.into(), ..Identity::default() }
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

/// The issue is the prompt, and the whole is kept beside it.
fn add_benchmark_prompt(transcript: &mut Transcript, whole: &str, time: Option<jiff::Timestamp>) {
    let task = benchmark_task(whole);
    transcript.prompt(&task, time);
    if task != whole.trim() {
        transcript.add_context(whole);
    }
}
