//! What the user typed or gave, as opposed to what the client put in a user's line.

use super::blocks;
use crate::json::{Lenient, enclosed};
use crate::{Call, Operation, Transcript};
use jiff::Timestamp;
use serde_json::Value;

const INTERRUPTED: &str = "[Request interrupted";

pub(crate) fn is_from_the_client(text: &str) -> bool {
    let openings = ["<system-reminder", "<ide_", "<local-command", "<task-notification", "<bash-", INTERRUPTED];
    openings.iter().any(|opening| text.trim_start().starts_with(opening))
}

fn may_be_typed(line: &Value) -> bool {
    let is_made_up = ["isMeta", "isCompactSummary", "isSynthetic"].iter().any(|flag| line[flag] == true);
    !is_made_up && blocks(line, "tool_result").next().is_none()
}

fn texts(line: &Value) -> impl Iterator<Item = &str> {
    line["message"]["content"].as_str().into_iter().chain(blocks(line, "text").map(|block| block["text"].text()))
}

pub(super) fn add_what_was_not_typed(transcript: &mut Transcript, line: &Value) {
    for text in texts(line).filter(|text| !may_be_typed(line) || is_from_the_client(text)) {
        match text.trim_start().starts_with(INTERRUPTED) {
            true => transcript.interrupt(text),
            false => transcript.add_context(text),
        }
    }
}

pub(super) fn typed(line: &Value) -> Option<String> {
    if !may_be_typed(line) {
        return None;
    }
    let text = texts(line).filter(|part| !is_from_the_client(part)).collect::<Vec<_>>().join("\n");
    let tag = |name: &str| enclosed(&text, &format!("<{name}>"), &format!("</{name}>"));
    let command = tag("command-name").map(|name| format!("{name} {}", tag("command-args").unwrap_or_default()));
    Some(command.as_deref().unwrap_or(&text).trim().to_owned()).filter(|text| !text.is_empty())
}

/// Such a prompt is an attachment, or leaves the queue as absorbed, or both. Empty for any other line.
pub(super) fn typed_mid_turn(line: &Value, lines: &[&Value]) -> String {
    let attached =
        |line: &Value| (line["attachment"]["commandMode"] == "prompt").then(|| line["attachment"]["prompt"].content());
    let absorbed = || {
        let text = line["content"].content();
        let is_new = |text: &String| lines.iter().all(|it| attached(it).as_ref() != Some(text));
        Some(text).filter(|text| line["reason"] == "absorbed_mid_turn" && !is_from_the_client(text) && is_new(text))
    };
    attached(line).or_else(absorbed).unwrap_or_default()
}

/// A file that was named with `@`, or that the client gave again after compaction.
pub(super) fn given_file(line: &Value, time: Option<Timestamp>) -> Call {
    let attachment = &line["attachment"];
    let file = &attachment["content"]["file"];
    let path = attachment["filename"].text();
    let read = Operation::Read {
        path: path.into(),
        first_line: file["startLine"].number().unwrap_or(1),
        total_lines: file["totalLines"].number(),
        numbered: false,
    };
    let call = Call::attachment(line["uuid"].text().into(), path, file["content"].text(), time);
    Call { operations: if file["content"].is_string() { vec![read] } else { call.operations }, ..call }
}
