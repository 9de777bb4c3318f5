//! Cursor's transcript: messages with no ids, times or tool results. Its hooks supply those.

use super::{Format, between, log_of};
use crate::json::{Lenient, digest};
use crate::tools::{self, Margins};
use crate::{Call, Output, Transcript};
use serde_json::Value;

pub(super) const FORMAT: Format = Format {
    name: "cursor",
    recognises: |line| {
        matches!(line["role"].text(), "user" | "assistant")
            && line["message"]["content"].is_array()
            && line["type"].is_null()
    },
    identify: |first| log_of(None, digest(first)),
    lines_repeat: true,
    interpret,
    ..Format::LINES
};

fn interpret(lines: &[Value]) -> Transcript {
    let mut transcript = Transcript::default();
    let mut calls = 0;
    for line in lines {
        let content = &line["message"]["content"];
        match line["role"].text() {
            "user" => transcript.prompt(between(&content.content(), "user_query").unwrap_or(&content.content()), None),
            "assistant" => {
                for block in content.items() {
                    // Cursor leaves this in the place of its model's reasoning.
                    transcript.say(block["text"].text().trim_end().trim_end_matches("[REDACTED]"), None);
                    if block["type"] == "tool_use" {
                        calls += 1;
                        let call = Call {
                            id: format!("call-{calls}"),
                            tool: block["name"].text().into(),
                            input: block["input"].clone(),
                            output: Some(Output::default()),
                            result_is_unknown: true,
                            ..Call::default()
                        };
                        transcript.push_call(tools::understand(call, &Value::Null, Margins::NONE));
                    }
                }
            }
            "" if line["type"] == "turn_ended" => {}
            "" => transcript.count_unknown(line["type"].text(), line),
            unknown => transcript.count_unknown(unknown, line),
        }
    }
    transcript
}
