//! How Claude Code tells of a command that it left running: in a later tool call, or in a notification.

use crate::json::{Lenient, enclosed};
use crate::{Operation, Transcript};
use serde_json::Value;
use std::collections::HashMap;

pub(crate) const STARTED: &str = "Command running in background with ID: ";

pub(super) fn notice_in(line: &Value) -> Option<&str> {
    line["message"]["content"].as_str().or(line["attachment"]["prompt"].as_str()).or(line["content"].as_str())
}

/// A task's id and exit code.
fn ending(notice: &str) -> Option<(&str, i32)> {
    let code = enclosed(notice, "exit code ", "</summary>")?.trim_end_matches(')').parse().ok()?;
    Some((enclosed(notice, "<task-id>", "</task-id>")?, code))
}

fn task_in(answer: &str) -> Option<&str> {
    answer.split_once("ID: ")?.1.split(|letter: char| letter == '.' || letter.is_whitespace()).next()
}

pub(crate) fn link<'a>(transcript: &mut Transcript, notices: impl Iterator<Item = &'a str>) {
    let exit_codes: HashMap<&str, i32> =
        notices.filter(|it| it.starts_with("<task-notification>")).filter_map(ending).collect();
    let mut started_by: HashMap<String, String> = HashMap::new();
    for call in transcript.calls_mut() {
        let Some(output) = &mut call.output else { continue };
        if let Some(task) = task_in(&output.text).filter(|_| output.is_unfinished) {
            started_by.insert(task.into(), call.id.clone());
            if let Some(&code) = exit_codes.get(task) {
                output.exit_code = Some(code);
                output.is_unfinished = false;
            }
        } else if let Some(starter) = started_by.get(call.input.any(&["task_id", "bash_id"]).text())
            && matches!(call.tool.as_str(), "TaskOutput" | "BashOutput")
        {
            output.exit_code = enclosed(&output.text, "<exit_code>", "</exit_code>").and_then(|it| it.parse().ok());
            call.operations = vec![Operation::Continue { of: starter.clone() }];
        }
    }
}
