//! What `claude -p --output-format stream-json` prints: the messages of a log in order, without its first prompt.

use crate::Transcript;
use crate::formats::{Format, channel_of};
use crate::json::Lenient;
use serde_json::{Value, json};

pub(crate) const FORMAT: Format = Format {
    name: "claude-code-stream",
    form_of: Some(super::FORMAT.name),
    recognises: |line| {
        let is_start = line["type"] == "system" && line["subtype"] == "init";
        line["session_id"].is_string()
            && (is_start || line["message"].is_object() && line.get("parent_tool_use_id").is_some())
    },
    identify: |first| channel_of(first["session_id"].owned(), "stream"),
    record_id: |line| line["uuid"].owned(),
    interpret,
    ..Format::LINES
};

const BOOKKEEPING: [&str; 6] =
    ["result", "stream_event", "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status"];

fn interpret(lines: &[Value]) -> Transcript {
    let mut lines = lines.to_vec();
    // Each run of a resumed session counts its lines from one.
    let mut latest = None;
    lines.sort_by_cached_key(|line| {
        latest = line["timestamp"].time().or(latest);
        latest
    });
    let cost = lines.iter().filter_map(|line| line["total_cost_usd"].as_f64()).reduce(f64::max);
    lines.retain(|line| !BOOKKEEPING.contains(&line["type"].text()));
    lines.iter_mut().for_each(as_in_a_log);
    Transcript { cost_usd: cost, ..super::read(&lines.iter().collect::<Vec<_>>()) }
}

fn as_in_a_log(line: &mut Value) {
    if line["subtype"] == "task_notification" {
        let task = line["task_id"].text();
        let summary = line["summary"].text();
        line["content"] = json!(format!("<task-notification><task-id>{task}</task-id><summary>{summary}</summary>"));
    } else if let Some(result) = line.get_mut("tool_use_result") {
        line["toolUseResult"] = result.take();
    }
}
