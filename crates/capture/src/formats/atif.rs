//! ATIF, the Agent Trajectory Interchange Format. Its tools are whatever the agent had.

use super::{Format, listed, log_of, split_list};
use crate::json::Lenient;
use crate::tools::{self, Margins};
use crate::usage::UsageFields;
use crate::{Call, Transcript};
use serde_json::Value;

const USAGE: UsageFields = UsageFields {
    input: "/prompt_tokens",
    outputs: &["/completion_tokens"],
    cache_read: "/cached_tokens",
    cost_usd: "/cost_usd",
    input_includes_cache: true,
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "atif",
    recognises: |it| it["schema_version"].text().trim().to_uppercase().starts_with("ATIF") && it["steps"].is_array(),
    identify: |it| {
        log_of(
            it["session_id"].owned(),
            format!("{}{}", it["trajectory_id"].text(), it["steps"][0]["message"].content()),
        )
    },
    split: |document| split_list(document, "steps"),
    interpret: |records| {
        let head = records.iter().rfind(|record| record["schema_version"].is_string()).unwrap_or(&Value::Null);
        let mut transcript = read(head, listed(records).into_iter().map(|(_, step)| step));
        for child in head["subagent_trajectories"].items() {
            transcript
                .graft(child.any(&["trajectory_id", "session_id"]).text(), read(child, child["steps"].items().iter()));
        }
        transcript
    },
    ..Format::LINES
};

fn read<'a>(head: &Value, steps: impl Iterator<Item = &'a Value>) -> Transcript {
    let extra = &head["agent"]["extra"];
    let mut transcript = Transcript { cwd: extra["cwd"].owned().or(extra["cwds"][0].owned()), ..Transcript::default() };
    for (index, step) in steps.enumerate() {
        let message = step["message"].content();
        let time = step["timestamp"].time();
        if step["is_copied_context"] != true {
            let model = step["model_name"].as_str().unwrap_or(head["agent"]["model_name"].text());
            transcript.add_usage(&step["metrics"], &USAGE, model);
        }
        match step["source"].text() {
            "user" => transcript.prompt(&message, time),
            "agent" => {
                transcript.think(step["reasoning_content"].text(), None);
                transcript.say(&message, None);
            }
            "system" if step["extra"]["context_management"].is_object() => transcript.compact(&message),
            "system" => transcript.add_context(&message),
            unknown => transcript.count_unknown(unknown, step),
        }
        let calls = step["tool_calls"].items();
        let results = step["observation"]["results"].items();
        for (position, record) in calls.iter().enumerate() {
            let unlinked = || results.get(position).or(results.last()).filter(|it| it["source_call_id"].is_null());
            let result = results.iter().find(|it| it["source_call_id"] == record["tool_call_id"]).or_else(unlinked);
            let child =
                result.and_then(|it| it["subagent_trajectory_ref"][0].any(&["trajectory_id", "session_id"]).owned());
            let call = Call {
                // Some agents number their calls anew in each step.
                id: format!("{index}-{position}-{}", record["tool_call_id"].text()),
                tool: record["function_name"].text().into(),
                input: record["arguments"].clone(),
                output: result.map(|it| tools::output(&it["content"], it["extra"].any(&["is_error", "error"]))),
                child: child.filter(|child| *child != head["session_id"].text()),
                inherited: step["is_copied_context"] == true,
                time,
                ..Call::default()
            };
            transcript.push_call(tools::understand(call, &Value::Null, Margins::UNMISTAKABLE));
        }
    }
    transcript
}
