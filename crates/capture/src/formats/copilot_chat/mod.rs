//! Copilot Chat in VS Code: a session's state as one document, or as a log of the changes to that.

mod state;
mod tools;

use super::lists::latest_list;
use super::{Format, log_of, split_list};
use crate::json::{Lenient, path_of_uri};
use crate::{Call, FileChange, FileEdit, Identity, Item, Operation, Origin, Output, Transcript};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};

pub(super) const FORMAT: Format = Format {
    name: "copilot-chat",
    recognises: |first| {
        let session = state::opening(first);
        session["requests"].is_array()
            && (session["responderUsername"].is_string() || session["creationDate"].is_number())
    },
    identify,
    gather: Some(state::latest),
    split: |session| split_list(session, "requests"),
    interpret,
    ..Format::LINES
};

const KNOWN_PARTS: &str = "codeblockUri confirmation elicitationSerialized inlineReference markdownVuln mcpServersStarting \
    notebookEditGroup prepareToolInvocation progressMessage progressTaskSerialized questionCarousel textEditGroup thinking \
    toolInvocationSerialized undoStop warning";

/// An export has no id but that of its first request.
fn identify(first: &Value) -> Identity {
    let session = state::opening(first);
    let request = &session["requests"][0];
    let own_id = [&session["sessionId"], &request["result"]["metadata"]["sessionId"], &request["requestId"]];
    log_of(own_id.into_iter().find_map(Lenient::owned), String::new())
}

fn interpret(records: &[Value]) -> Transcript {
    let title = records.iter().find_map(|record| record["customTitle"].owned());
    let lost_calls = records.iter().filter_map(|record| record["lost"].number()).max().unwrap_or(0) as usize;
    let mut transcript = Transcript { title, lost_calls, ..Transcript::default() };
    let mut called = HashSet::new();
    let progress = |request: &Value| usize::from(request["result"].is_object());
    for (index, request) in latest_list(records, |request| request["timestamp"].time(), progress) {
        let folder = request["response"].items().iter().find_map(|part| part["baseUri"]["path"].as_str());
        transcript.cwd = transcript.cwd.or_else(|| Some(path_of_uri(folder?.trim_end_matches('/'))));
        transcript.version = request["version"].owned().or(transcript.version);
        add_prompt(&mut transcript, index, request);
        let first_item = transcript.items.len();
        add_rounds(&mut transcript, request, &mut called);
        add_what_only_the_screen_shows(&mut transcript, index, request, first_item);
    }
    transcript
}

fn add_prompt(transcript: &mut Transcript, index: u32, request: &Value) {
    let time = request["timestamp"].time();
    // A click on Continue or Try Again is a request too.
    if request["confirmation"].is_null() && request["isSystemInitiated"] != true {
        transcript.prompt(request["message"]["text"].text(), time);
    }
    let files = request["variableData"]["variables"].items().iter().filter(|variable| variable["kind"] == "file");
    for (number, file) in files.enumerate() {
        if let Some(path) = file["value"]["path"].as_str().or(file["value"]["uri"]["path"].as_str()) {
            transcript.push_call(Call::attachment(format!("file-{index}-{number}"), &path_of_uri(path), "", time));
        }
    }
}

/// A request that goes on from an earlier one repeats its rounds.
fn add_rounds<'a>(transcript: &mut Transcript, request: &'a Value, called: &mut HashSet<&'a str>) {
    for round in request["result"]["metadata"]["toolCallRounds"].items() {
        let mut calls = round["toolCalls"].items().iter().filter(|call| called.insert(call["id"].text())).peekable();
        if calls.peek().is_none() && !round["toolCalls"].items().is_empty() {
            continue;
        }
        transcript.think(&round["thinking"]["text"].content(), None);
        transcript.say(round["response"].text(), None);
        calls.for_each(|call| transcript.push_call(tools::call(call, request)));
        transcript.items.extend(round["summary"].is_string().then_some(Item::Compaction));
    }
}

/// A running or cancelled request has no rounds, and a subagent's edits are in none. The screen still names the files.
fn add_what_only_the_screen_shows(transcript: &mut Transcript, index: u32, request: &Value, first_item: usize) {
    let parts = request["response"].items();
    let has_rounds = transcript.items.len() > first_item;
    if !has_rounds {
        let words = parts.iter().filter(|part| part["kind"].is_null()).map(|part| part["value"].text());
        transcript.say(&words.collect::<String>(), None);
    }
    let asked: Vec<Value> =
        transcript.items[first_item..].iter().filter_map(Item::call).map(|it| it.input["command"].clone()).collect();
    for part in parts {
        let kind = part["kind"].text();
        let is_in_a_round = asked.contains(&part["toolSpecificData"]["commandLine"]["original"]);
        match tools::command_on_screen(part, request) {
            Some(call) if !is_in_a_round => {
                transcript.push_call(Call { origin: if has_rounds { Origin::Script } else { Origin::Tool }, ..call })
            }
            _ if kind.is_empty() || KNOWN_PARTS.split_whitespace().any(|known| known == kind) => {}
            _ => transcript.count_unknown(kind, part),
        }
    }
    let plain = |path: &str| path_of_uri(path).replace('\\', "/").to_lowercase();
    let own_calls = transcript.items[first_item..].iter().filter_map(Item::call);
    let own_calls = own_calls.filter(|call| call.output.as_ref().is_some_and(|output| !output.failed));
    let explained: HashSet<String> = own_calls.flat_map(Call::edits).map(|edit| plain(&edit.path)).collect();
    let edited = parts.iter().filter(|part| matches!(part["kind"].text(), "textEditGroup" | "notebookEditGroup"));
    let unexplained: BTreeSet<String> = edited
        .map(|part| path_of_uri(part["uri"]["path"].text()))
        .filter(|it| !explained.contains(&plain(it)))
        .collect();
    for (number, path) in unexplained.into_iter().enumerate() {
        transcript.push_call(Call {
            id: format!("edit-{index}-{number}"),
            tool: "textEditGroup".into(),
            input: json!({"path": path}),
            operations: vec![Operation::Edit(FileEdit::new(path, FileChange::Unknown))],
            output: Some(Output::default()),
            time: request["timestamp"].time(),
            origin: Origin::Script,
            ..Call::default()
        });
    }
}
