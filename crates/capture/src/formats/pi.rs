//! pi: a `session` line, then entries. Branches that were left are kept, since their edits stay on disk.

use super::{Format, INTERRUPTED, by_time, log_of};
use crate::json::{Lenient, elapsed, number_after};
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, Operation, Output, Transcript};
use serde_json::Value;
use std::collections::{HashMap, HashSet};

const USAGE: UsageFields = UsageFields {
    input: "/input",
    outputs: &["/output"],
    cache_read: "/cacheRead",
    cache_write: "/cacheWrite",
    cost_usd: "/cost/total",
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "pi",
    recognises: |line| line["type"] == "session" && line["id"].is_string() && line["cwd"].is_string(),
    identify: |header| log_of(header["id"].owned(), header["cwd"].text().into()),
    interpret,
    ..Format::LINES
};

const BOOKKEEPING: [&str; 6] =
    ["session", "model_change", "thinking_level_change", "custom", "custom_message", "label"];

fn interpret(lines: &[Value]) -> Transcript {
    let header = lines.iter().find(|line| line["type"] == "session").unwrap_or(&Value::Null);
    let forked = header["timestamp"].time().filter(|_| !header.any(&["parentSession", "branchedFrom"]).is_null());
    let results: HashMap<&str, &Value> =
        lines.iter().filter_map(|it| Some((it["message"]["toolCallId"].as_str()?, it))).collect();
    let mut transcript = Transcript { cwd: header["cwd"].owned(), ..Transcript::default() };
    let mut called = HashSet::new();
    for (time, line) in by_time(lines) {
        let message = &line["message"];
        match (line["type"].text(), message["role"].text()) {
            ("message", "user") => transcript.prompt(&message["content"].content(), time),
            ("message", "assistant") => {
                if time >= forked {
                    transcript.add_usage(&message["usage"], &USAGE, message["model"].text());
                }
                for block in message["content"].items() {
                    transcript.think(block["thinking"].text(), None);
                    transcript.say(block["text"].text(), None);
                    if block["id"].is_string() && block["name"].is_string() && called.insert(block["id"].text()) {
                        let result = results.get(block["id"].text()).copied();
                        let duration_ms = elapsed(time, result.and_then(|result| result["timestamp"].time()));
                        transcript.push_call(Call {
                            time,
                            duration_ms,
                            inherited: time < forked,
                            ..call(block, result)
                        });
                    }
                }
                if message["stopReason"] == "aborted" {
                    transcript.interrupt(INTERRUPTED);
                }
            }
            ("compaction" | "branch_summary", _) => transcript.compact(line["summary"].text()),
            ("session_info", _) => transcript.title = line["name"].owned(),
            (known, _) if known == "message" || BOOKKEEPING.contains(&known) => {}
            (unknown, _) => transcript.count_unknown(unknown, line),
        }
    }
    transcript.lost_calls = results.keys().filter(|id| !called.contains(*id)).count();
    transcript
}

fn call(block: &Value, result: Option<&Value>) -> Call {
    let output = result.map(|line| Output {
        printed: None,
        is_unfinished: false,
        text: line["message"]["content"].content(),
        failed: line["message"]["isError"] == true,
        exit_code: None,
    });
    let id = block["id"].text().into();
    let tool = block["name"].text().into();
    let call = Call { id, tool, input: block["arguments"].clone(), output, ..Call::default() };
    let mut call = tools::understand(call, &Value::Null, Margins::NONE);
    if let ([Operation::Shell { .. }], Some(output)) = (&call.operations[..], &mut call.output) {
        output.exit_code = if output.failed { number_after(&output.text, "Command exited with code") } else { Some(0) };
        if output.text == "(no output)" {
            output.text.clear();
        }
    }
    call
}
