//! A chat from the database of Cursor's editor, as the collector puts it: `{composerId, about, bubbles}`.

use super::lists::latest_list;
use super::{Format, log_of, split_list};
use crate::json::Lenient;
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, FileChange, FileEdit, Hunk, Identity, Item, Operation, Output, Transcript};
use serde_json::{Value, json};

pub(super) const FORMAT: Format = Format {
    name: "cursor-editor",
    form_of: Some("cursor"),
    recognises: |chat| chat["composerId"].is_string() && chat["bubbles"].is_array(),
    // The same chat may have a transcript file too.
    identify: |chat| Identity { source: "editor".into(), ..log_of(chat["composerId"].owned(), String::new()) },
    split: |chat| split_list(chat, "bubbles"),
    has_subagents_apart: true,
    interpret,
    ..Format::LINES
};

const USAGE: UsageFields = UsageFields { input: "/inputTokens", outputs: &["/outputTokens"], ..UsageFields::NONE };
const FROM_USER: u32 = 1;
const FROM_AGENT: u32 = 2;
const SUMMARY_CAPABILITY: u32 = 22;

fn interpret(records: &[Value]) -> Transcript {
    let about = records.iter().map(|it| &it["about"]).max_by_key(|it| (it["lastUpdatedAt"].time(), it.is_object()));
    let about = about.unwrap_or(&Value::Null);
    let mut transcript = Transcript { title: about["name"].owned(), ..Transcript::default() };
    for (index, bubble) in latest_list(records, |bubble| bubble["createdAt"].time(), progress) {
        let time = bubble["createdAt"].time().or(about["createdAt"].time());
        transcript.add_usage(&bubble["tokenCount"], &USAGE, bubble["modelInfo"]["modelName"].text());
        match bubble["type"].number() {
            _ if bubble["capabilityType"].number() == Some(SUMMARY_CAPABILITY) => {
                transcript.items.push(Item::Compaction)
            }
            Some(FROM_USER) => transcript.prompt(bubble["text"].text(), time),
            Some(FROM_AGENT) => {
                transcript.think(bubble["thinking"]["text"].text(), None);
                transcript.say(bubble["text"].text(), None);
                if bubble["toolFormerData"]["name"].is_string() || bubble["after"].is_string() {
                    match call(index, bubble) {
                        call if call.edits().any(|edit| edit.path.is_empty()) => transcript.lost_calls += 1,
                        call => transcript.push_call(Call { time, ..call }),
                    }
                }
            }
            _ => transcript.count_unknown(bubble["type"].as_str().unwrap_or(&bubble["type"].to_string()), bubble),
        }
    }
    transcript
}

fn has_ended(tool: &Value) -> bool {
    matches!(tool["status"].text(), "completed" | "error" | "cancelled")
}

/// The user may reject an edit long after it was made.
fn progress(bubble: &Value) -> usize {
    let tool = &bubble["toolFormerData"];
    usize::from(has_ended(tool)) + usize::from(tool["userDecision"].is_string())
}

fn call(index: u32, bubble: &Value) -> Call {
    let tool = &bubble["toolFormerData"];
    let parameters = tool["params"].unpacked();
    let result = tool["result"].unpacked();
    let path = parameters.any(&["targetFile", "relativeWorkspacePath"]).text();
    let name = tool["name"].text();
    let input = match (name, tool["rawArgs"].unpacked()) {
        ("read_file" | "read_file_v2", _) => json!({
            "path": path,
            "offset": parameters.any(&["offset", "startLineOneIndexed"]),
            "limit": parameters.any(&["limit", "endLineOneIndexedInclusive"]),
        }),
        (_, arguments @ Value::Object(_)) => arguments,
        _ if name.starts_with("delete") => json!({"path": path}),
        _ => parameters.clone(),
    };
    let call = Call {
        id: tool["toolCallId"].owned().unwrap_or_else(|| format!("call-{index}")),
        tool: name.into(),
        input,
        output: has_ended(tool).then(|| output(tool, &result)),
        child: result["agentId"].owned().or(tool["additionalData"]["subagentComposerId"].owned()),
        ..Call::default()
    };
    let mut call = tools::understand(call, &Value::Null, Margins::NONE);
    match (made_change(bubble, &result), &mut call.operations[..]) {
        (Some(change), _) => {
            let original = bubble["before"].owned();
            call.operations = vec![Operation::Edit(FileEdit { original, ..FileEdit::new(path, change) })];
        }
        (_, [Operation::Read { total_lines, .. }]) => *total_lines = result["totalLinesInFile"].number(),
        (_, []) if name.starts_with("edit_file") => {
            call.operations = vec![Operation::Edit(FileEdit::new(path, FileChange::Unknown))]
        }
        _ => {}
    }
    call
}

fn output(tool: &Value, result: &Value) -> Output {
    let was_stopped = tool["status"] != "completed" || tool["userDecision"] == "rejected" || result["rejected"] == true;
    // Protobuf's JSON leaves out a code of 0.
    let implied = (result["notInterrupted"] == true && result["isRunningInBackground"] != true).then_some(0);
    let exit_code = result.any(&["exitCodeV2", "exitCode"]).as_i64().or(implied).map(|code| code as i32);
    let error = tool["error"].unpacked()["modelVisibleErrorMessage"].owned();
    let text =
        error.or_else(|| result.any(&["contents", "output", "resultForModel"]).owned()).unwrap_or_else(|| hits(result));
    let output = Output::exited(text, exit_code);
    Output { failed: output.failed || was_stopped, ..output }
}

fn hits(result: &Value) -> String {
    let workspaces = result["success"]["workspaceResults"].as_object().into_iter().flatten();
    let files =
        workspaces.flat_map(|(root, found)| found["content"]["matches"].items().iter().map(move |it| (root, it)));
    let lines = files.flat_map(|(root, file)| {
        let hit =
            move |it: &Value| format!("{root}/{}:{}:{}\n", file["file"].text(), it["lineNumber"], it["content"].text());
        file["matches"].items().iter().map(hit)
    });
    lines.collect()
}

/// What an edit did, which another model works out from the agent's sketch.
fn made_change(bubble: &Value, result: &Value) -> Option<FileChange> {
    if let Some(content) = bubble["after"].as_str() {
        return Some(FileChange::Write { content: content.into(), creates: bubble["before"].text().is_empty() });
    }
    let hunks: Vec<Hunk> = result["diff"]["chunks"].items().iter().map(hunk).collect();
    match &hunks[..] {
        [] => None,
        [only] if only.before().concat().is_empty() && only.old_start <= Some(1) => Some(FileChange::Write {
            content: only.after().iter().flat_map(|line| [line, "\n"]).collect(),
            creates: true,
        }),
        _ => Some(FileChange::Patch { hunks, moved_to: None }),
    }
}

/// Each line has a sign and then a space.
fn hunk(chunk: &Value) -> Hunk {
    let mut hunk =
        Hunk { old_start: chunk["oldStart"].number(), new_start: chunk["newStart"].number(), ..Hunk::default() };
    for line in chunk["diffString"].text().split('\n').map(|line| line.trim_end_matches('\r')) {
        hunk.push(&[line.get(..1).unwrap_or_default(), line.get(2..).unwrap_or_default()].concat());
    }
    hunk
}
