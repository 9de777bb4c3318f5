//! How Claude Code tells of a command that it left running: in a later tool call, or in a notification.

use crate::json::Lenient;
use crate::{Item, Operation, Transcript};
use serde_json::Value;
use std::collections::HashMap;

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

pub(super) fn link(transcript: &mut Transcript, lines: &[Value]) {
    let notices =
        lines.iter().filter_map(|it| it["message"]["content"].as_str().or(it["attachment"]["prompt"].as_str()));
    let ended = |notice: &'_ str| {
        let code = between(notice, "exit code ", "</summary>")?.trim_end_matches(')').parse().ok()?;
        Some((between(notice, "<task-id>", "</task-id>")?.to_owned(), code))
    };
    let exit_codes: HashMap<String, i32> =
        notices.filter(|it| it.starts_with("<task-notification>")).filter_map(ended).collect();
    let mut started_by: HashMap<String, String> = HashMap::new();
    for item in &mut transcript.items {
        let Item::Call(call) = item else { continue };
        let Some(output) = &mut call.output else { continue };
        if let Some(task) = between(&output.text, "ID: ", ".").filter(|_| output.is_unfinished) {
            started_by.insert(task.into(), call.id.clone());
            if let Some(&code) = exit_codes.get(task) {
                output.exit_code = Some(code);
                output.is_unfinished = false;
            }
        } else if let Some(starter) = started_by.get(call.input.any(&["task_id", "bash_id"]).text())
            && matches!(call.tool.as_str(), "TaskOutput" | "BashOutput")
        {
            output.exit_code = between(&output.text, "<exit_code>", "</exit_code>").and_then(|it| it.parse().ok());
            call.operations = vec![Operation::Continue { of: starter.clone() }];
        }
    }
}
