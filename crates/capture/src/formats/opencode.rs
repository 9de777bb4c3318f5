//! OpenCode's export, `{info, messages: [{info, parts}]}`. A session in its database is put into the same shape.

use super::lists::latest_list;
use super::{Format, INTERRUPTED, log_of, split_list};
use crate::json::{Lenient, elapsed};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, FileChange, Item, Operation, Output, Transcript};
use serde_json::Value;

const USAGE: UsageFields = UsageFields {
    input: "/tokens/input",
    outputs: &["/tokens/output", "/tokens/reasoning"],
    cache_read: "/tokens/cache/read",
    cache_write: "/tokens/cache/write",
    cost_usd: "/cost",
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "opencode",
    recognises: |it| it["info"]["id"].is_string() && it["info"]["directory"].is_string() && it["messages"].is_array(),
    identify: |export| log_of(export["info"]["id"].owned(), export["info"]["directory"].text().into()),
    split: |export| split_list(export, "messages"),
    has_subagents_apart: true,
    interpret,
    ..Format::LINES
};

const BOOKKEEPING: [&str; 8] = ["step-start", "step-finish", "patch", "snapshot", "file", "agent", "retry", "subtask"];

fn interpret(records: &[Value]) -> Transcript {
    let info = records
        .iter()
        .map(|record| &record["info"])
        .max_by_key(|info| info["time"]["updated"].time())
        .unwrap_or(&Value::Null);
    // Until a session has a title, it is named after its time.
    let title = info["title"].owned().filter(|title| !title.starts_with("New session - "));
    let mut transcript =
        Transcript { cwd: info["directory"].owned(), title, version: info["version"].owned(), ..Transcript::default() };
    let messages = latest_list(records, |message| message["info"]["time"]["created"].time(), progress);
    // `/undo` has put the files back, and keeps the messages until the next prompt.
    let undone = info["revert"]["messageID"].as_str();
    let messages = messages.into_iter().take_while(|(_, it)| undone.is_none() || it["info"]["id"].as_str() != undone);
    let mut called = std::collections::HashSet::new();
    for (_, message) in messages {
        let time = message["info"]["time"]["created"].time();
        let is_user = message["info"]["role"] == "user";
        // A fork copies its parent's messages, with the times that they had.
        let inherited = time.zip(info["time"]["created"].time()).is_some_and(|(sent, forked)| sent < forked);
        if !inherited {
            transcript.add_usage(&message["info"], &USAGE, message["info"]["modelID"].text());
        }
        for part in message["parts"].items() {
            match part["type"].text() {
                "text" if part["synthetic"] == true || message["info"]["summary"] == true => {
                    transcript.add_context(part["text"].text())
                }
                "text" if is_user => transcript.prompt(part["text"].text(), time),
                "text" => transcript.say(part["text"].text(), None),
                "reasoning" => transcript.think(part["text"].text(), None),
                "compaction" => transcript.items.push(Item::Compaction),
                "tool" if called.insert(part["callID"].text()) => {
                    transcript.push_call(Call { inherited, ..call(part) })
                }
                known if known == "tool" || BOOKKEEPING.contains(&known) => {}
                unknown => transcript.count_unknown(unknown, part),
            }
        }
        if message["info"]["error"]["name"] == "MessageAbortedError" {
            transcript.interrupt(INTERRUPTED);
        }
    }
    transcript
}

fn has_ended(part: &Value) -> bool {
    matches!(part["state"]["status"].text(), "completed" | "error")
}

fn progress(message: &Value) -> usize {
    message["parts"].items().iter().map(|part| 1 + usize::from(has_ended(part))).sum()
}

/// Its plugin tells of a call in the same shape.
pub(super) fn call(part: &Value) -> Call {
    let state = &part["state"];
    let metadata = &state["metadata"];
    let time = state["time"]["start"].time();
    let exit_code = metadata["exit"].as_i64().map(|code| code as i32);
    let output = has_ended(part).then(|| Output {
        printed: None,
        is_unfinished: false,
        text: state.any(&["output", "error"]).text().into(),
        failed: state["status"] == "error" || exit_code.is_some_and(|code| code != 0),
        exit_code,
    });
    let call = Call {
        id: part["callID"].text().into(),
        tool: part["tool"].text().into(),
        input: state["input"].clone(),
        child: metadata["sessionId"].owned(),
        duration_ms: elapsed(time, state["time"]["end"].time()),
        output,
        time,
        ..Call::default()
    };
    let mut call = tools::understand(call, &Value::Null, Margins(&[": ", "| "]));
    if let [Operation::Edit(edit)] = &mut call.operations[..]
        && let FileChange::Write { creates, .. } = &mut edit.change
    {
        *creates |= metadata["exists"] == false;
    }
    call
}
