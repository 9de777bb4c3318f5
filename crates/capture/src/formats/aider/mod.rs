//! Aider's `.aider.chat.history.md`: every chat of one repository, as Markdown.

mod edits;

use super::{Format, listed, log_of};
use crate::json::{Lenient, enclosed};
use crate::{Call, FileChange, FileEdit, Identity, Item, Operation, Output, Transcript};
use jiff::Timestamp;
use serde_json::{Value, json};
use sightline_model::NodeId;
use std::collections::BTreeSet;

pub(crate) const HEADING: &str = "# aider chat started at ";

pub(super) const FORMAT: Format = Format {
    name: "aider",
    recognises: |passage| passage["aider_chat"].is_string(),
    identify,
    switches_to: |passage| Some(identify(passage)),
    interpret,
    ..Format::LINES
};

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    User,
    Model,
    Aider,
}

/// Lines in a row from one speaker.
#[derive(serde::Serialize, serde::Deserialize)]
struct Passage {
    speaker: Speaker,
    text: String,
    /// A blank line ends a prompt, and the next may follow at once.
    #[serde(skip)]
    is_complete: bool,
}

fn identify(passage: &Value) -> Identity {
    let digits: String = passage["aider_chat"].text().matches(|it: char| it.is_ascii_digit()).collect();
    log_of(Some(format!("aider-{digits}")), passage["opening"].text().into())
}

/// A record for each passage of each chat in which the model spoke.
pub(crate) fn records(history: &str) -> Vec<Value> {
    let mut lines: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in history.lines() {
        match (line.strip_prefix(HEADING), lines.last_mut()) {
            (Some(started), _) => lines.push((started.trim(), Vec::new())),
            (_, Some((_, own))) => own.push(line),
            _ => {}
        }
    }
    let chats: Vec<(&str, Vec<Passage>)> = lines.iter().map(|(started, own)| (*started, passages(own))).collect();
    let of_chat = |(started, passages): &(&str, Vec<Passage>)| {
        let first_reply = passages.iter().position(|it| it.speaker == Speaker::Model)?;
        let before: Vec<&str> = passages[..first_reply].iter().map(|it| it.text.as_str()).collect();
        let opening = NodeId::of(&before).to_string();
        let record = |(index, item)| json!({"aider_chat": started, "opening": opening, "index": index, "item": item});
        Some(passages.iter().enumerate().map(record).collect::<Vec<_>>())
    };
    chats.iter().filter_map(of_chat).flatten().collect()
}

/// Aider ends its own lines with two spaces, which tell them from the model's headings and quotations. An editor may
/// have trimmed those from a whole chat, or from its end.
fn passages(lines: &[&str]) -> Vec<Passage> {
    let is_trimmed = lines.iter().find(|line| line.starts_with("> ")).is_none_or(|line| !line.ends_with("  "));
    let last = lines.iter().rposition(|line| !line.trim().is_empty());
    let mut passages = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let is_bare = is_trimmed || Some(at) == last && !line.ends_with("  ");
        add_line(&mut passages, line, if is_bare { "" } else { "  " });
    }
    passages
}

fn add_line(passages: &mut Vec<Passage>, line: &str, ending: &str) {
    let marked = |mark: &str| {
        let rest = line.strip_suffix(ending)?.strip_prefix(mark)?;
        rest.strip_prefix(' ').or(rest.is_empty().then_some(""))
    };
    let (speaker, text) = match (marked("####"), marked(">")) {
        (Some(text), _) => (Speaker::User, text),
        (_, Some(text)) => (Speaker::Aider, text),
        _ => (Speaker::Model, line),
    };
    let is_gap = line.trim().is_empty();
    match passages.last_mut() {
        Some(last) if last.speaker == speaker && !last.is_complete => last.text.extend(["\n", text]),
        Some(last) if is_gap => last.is_complete = last.speaker == Speaker::User,
        None if is_gap => {}
        _ => passages.push(Passage { speaker, text: text.into(), is_complete: false }),
    }
}

#[derive(Default)]
struct Chat {
    transcript: Transcript,
    /// The history has one time for a whole chat, in the user's own zone.
    started: Option<Timestamp>,
    /// All that Aider itself has said so far.
    notices: String,
    /// Files that have been added to the chat, and go to the model with the next request.
    added: Vec<String>,
    /// For `/undo`: of each reply that changed files, the file of each edit.
    edited: Vec<Vec<String>>,
    undone: BTreeSet<String>,
}

fn interpret(records: &[Value]) -> Transcript {
    let read = |(_, item): (u32, &Value)| serde_json::from_value(item.clone()).ok();
    let passages: Vec<Passage> = listed(records).into_iter().filter_map(read).collect();
    let mut chat = Chat { started: records.first().and_then(|it| it["aider_chat"].time()), ..Chat::default() };
    let mut last_reply = "";
    for (at, Passage { speaker, text, .. }) in passages.iter().enumerate() {
        let outcome = passages.get(at + 1).filter(|it| it.speaker == Speaker::Aider).map_or("", |it| &it.text);
        match speaker {
            // The architect's plan is handed to the editor as if the user had typed it.
            Speaker::User if text.split_whitespace().eq(last_reply.split_whitespace()) => {}
            Speaker::User => chat.input(text.trim(), outcome),
            Speaker::Model => {
                last_reply = text;
                chat.reply(text, outcome);
            }
            Speaker::Aider => chat.notice(text),
        }
    }
    Transcript { version: enclosed(&chat.notices, "Aider v", "\n").map(|it| it.trim().into()), ..chat.transcript }
}

impl Chat {
    fn next_id(&self) -> String {
        format!("call-{}", self.transcript.items.len())
    }

    fn push(&mut self, tool: &str, input: Value, operations: Vec<Operation>, output: Output) {
        let result_is_unknown = matches!(operations[..], [Operation::Shell { .. }]);
        let call = Call { id: self.next_id(), tool: tool.into(), time: self.started, ..Call::default() };
        self.transcript.push_call(Call { input, operations, output: Some(output), result_is_unknown, ..call });
    }

    /// What a command prints goes to the terminal, and not to the history.
    fn run(&mut self, command: &str) {
        let shell = Operation::Shell { command: command.trim().into(), cwd: None };
        self.push("run", json!({"command": command.trim()}), vec![shell], Output::default());
    }

    fn input(&mut self, typed: &str, outcome: &str) {
        let (first_word, rest) = typed.split_once(' ').unwrap_or((typed, ""));
        match first_word {
            "/run" | "/test" if !rest.is_empty() => self.run(rest),
            "/git" => self.run(&typed[1..]),
            "/clear" | "/reset" => self.transcript.items.push(Item::Compaction),
            "/undo" if outcome.contains("Removed: ") => {
                let paths = self.edited.pop().unwrap_or_default();
                // Replay can take back a file's last edit, and no more.
                let undo = |path: &String| {
                    let is_one_edit = paths.iter().filter(|it| *it == path).count() == 1;
                    let is_simple = self.undone.insert(path.clone()) && is_one_edit;
                    Operation::Edit(FileEdit::new(path, if is_simple { FileChange::Undo } else { FileChange::Unknown }))
                };
                let operations = BTreeSet::from_iter(&paths).into_iter().map(undo).collect();
                self.push("undo", Value::Null, operations, Output::of(outcome));
            }
            // What follows `/ask` and the like is written again, as a prompt.
            _ if typed.starts_with('/') || typed == "<blank>" => {}
            _ if typed.starts_with('!') => self.run(&typed[1..]),
            _ => self.transcript.prompt(typed, self.started),
        }
    }

    fn reply(&mut self, reply: &str, outcome: &str) {
        for path in std::mem::take(&mut self.added) {
            self.transcript.push_call(Call::attachment(self.next_id(), &path, "", self.started));
        }
        let (words, attempts) = edits::read(reply, outcome, &self.notices);
        self.transcript.say(&words, None);
        let applied = attempts.iter().filter(|it| it.was_applied);
        let paths: Vec<String> = applied.map(|it| it.edit.path.clone()).collect();
        self.edited.extend((!paths.is_empty()).then_some(paths));
        for edits::Attempt { edit, was_applied } in attempts {
            let output = Output { failed: !was_applied, ..Output::default() };
            self.push("edit", json!({"path": edit.path}), vec![Operation::Edit(edit)], output);
        }
    }

    fn notice(&mut self, text: &str) {
        self.notices.extend([text, "\n"]);
        for line in text.lines() {
            if let Some(path) = line.strip_prefix("Added ").and_then(|it| Some(it.split_once(" to the chat")?.0)) {
                self.added.push(path.into());
            } else if let Some(command) = line.strip_prefix("Running ") {
                self.run(command);
            }
        }
    }
}
