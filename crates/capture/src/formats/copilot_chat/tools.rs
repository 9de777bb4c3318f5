//! Copilot Chat's tools, whose results are kept as trees of prompt pieces.

use crate::json::{Lenient, enclosed, number_after};
use crate::tools::{self, Margins};
use crate::{Call, Operation, Output};
use serde_json::{Value, json};

const FAILURES: [&str; 6] = [
    "ERROR",
    "String replacement failed",
    "Applying patch failed",
    "The user chose to skip",
    "The user cancelled",
    "No edits were made",
];

pub(super) fn call(asked: &Value, request: &Value) -> Call {
    let id = asked["id"].text();
    let result = &request["result"]["metadata"]["toolCallResults"][id];
    let is_its_part = |part: &&Value| part["toolCallId"].as_str() == id.split("__vscode-").next();
    let on_screen = request["response"].items().iter().find(is_its_part).unwrap_or(&Value::Null);
    let call = Call {
        id: id.into(),
        tool: asked["name"].text().into(),
        input: asked["arguments"].unpacked(),
        output: result.is_object().then(|| output(asked["name"].text(), &flattened(result), on_screen)),
        time: request["timestamp"].time(),
        ..Call::default()
    };
    match call.tool.as_str() {
        "multi_replace_string_in_file" => {
            let edit = |input: &Value| tools::of_mcp_tool("replace_string_in_file", input);
            Call { operations: call.input["replacements"].unpacked().items().iter().flat_map(edit).collect(), ..call }
        }
        "create_directory" => Call { operations: vec![Operation::Note("Made a folder".into())], ..call },
        _ => tools::understand(call, &Value::Null, Margins::NONE),
    }
}

pub(super) fn command_on_screen(part: &Value, request: &Value) -> Option<Call> {
    let terminal = &part["toolSpecificData"];
    let command = terminal["commandLine"].any(&["userEdited", "toolEdited", "original"]).as_str()?;
    let has_ended = terminal["terminalCommandState"]["exitCode"].is_number();
    Some(Call {
        id: part["toolCallId"].text().into(),
        tool: "run_in_terminal".into(),
        input: json!({"command": command}),
        operations: vec![Operation::Shell { command: command.into(), cwd: None }],
        output: has_ended.then(|| output("", terminal["terminalCommandOutput"]["text"].text(), part)),
        time: request["timestamp"].time(),
        ..Call::default()
    })
}

fn output(tool: &str, text: &str, on_screen: &Value) -> Output {
    let shown_code = on_screen["toolSpecificData"]["terminalCommandState"]["exitCode"].as_i64().map(|code| code as i32);
    let exit_code = shown_code.or(number_after(text, "Command exited with code").filter(|_| tool == "run_in_terminal"));
    let has_failed = exit_code.is_none() && FAILURES.iter().any(|start| text.trim_start().starts_with(start));
    let output = match tool {
        "read_file" if !has_failed => Output::of(unfenced(text)),
        "grep_search" => Output::of(hits(text)),
        _ => Output::exited(text, exit_code),
    };
    Output { failed: output.failed || has_failed, ..output }
}

fn flattened(result: &Value) -> String {
    fn add(piece: &Value, text: &mut String) {
        if piece["lineBreakBefore"] == true && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(piece.as_str().unwrap_or(piece["text"].text()));
        piece["children"].items().iter().for_each(|child| add(child, text));
    }
    let mut text = String::new();
    for value in result["content"].items().iter().map(|part| &part["value"]) {
        add(value.get("node").unwrap_or(value), &mut text);
    }
    text
}

/// Some versions put a file in a fence, under a line that names it.
fn unfenced(text: &str) -> &str {
    let body = text.strip_prefix("File: ").and_then(|it| it.split_once('\n')).map_or(text, |(_, rest)| rest);
    let fence = &body[..body.len() - body.trim_start_matches('`').len()];
    let inner = body.split_once('\n').and_then(|(_, rest)| rest.trim_end().strip_suffix(fence));
    inner.filter(|_| fence.len() >= 3).unwrap_or(body)
}

fn hits(text: &str) -> String {
    let hit = |found: &str| {
        let path = enclosed(found, "path=\"", "\"")?;
        let line = enclosed(found, " line=", ">")?;
        Some(format!("{path}:{line}:{}\n", found.lines().nth(1)?))
    };
    text.split("<match ").skip(1).filter_map(hit).collect()
}
