//! What the tools of Cline and its forks do.

use super::{results, xml};
use crate::json::{Lenient, enclosed, number_after};
use crate::tools::{self, Margins};
use crate::{Call, FileChange, FileEdit, Operation, Origin, Output, Replacement};
use serde_json::{Value, json};

pub(super) fn talks_to_user(tool: &str) -> bool {
    matches!(tool, "attempt_completion" | "ask_followup_question" | "ask_question") || tool.ends_with("_mode_respond")
}

/// One step; or one for each file or command, where the newer Cline takes a list of them.
pub(super) fn understand(call: Call, result: Option<&Value>) -> Vec<Call> {
    let key = match call.tool.as_str() {
        "read_files" => "path",
        "run_commands" => "command",
        "search_codebase" => "pattern",
        _ => return vec![single(Call { output: result.map(|it| output(&call.tool, it)), ..call })],
    };
    let asked = call.input.any(&["files", "file_paths", "commands", "queries", key]).unpacked();
    let asked = if asked.is_array() { asked.items() } else { std::slice::from_ref(&asked) };
    let step = |(number, input): (usize, &Value)| {
        let own_result = |all: &Value| output(&call.tool, all.unpacked().get(number).unwrap_or(all));
        single(Call {
            id: if number == 0 { call.id.clone() } else { format!("{}-{number}", call.id) },
            input: match input["args"].items() {
                [] if input.is_string() => json!({key: input}),
                [] => input.clone(),
                words => json!({key: shlex::try_join([&input[key]].into_iter().chain(words).map(Lenient::text)).ok()}),
            },
            output: result.map(own_result),
            origin: if number == 0 { Origin::Tool } else { Origin::Script },
            ..call.clone()
        })
    };
    asked.iter().enumerate().map(step).collect()
}

fn output(tool: &str, result: &Value) -> Output {
    let outcome = result.unpacked();
    let Some(has_succeeded) = outcome["success"].as_bool() else { return results::output(tool, &result.content()) };
    let text = [outcome["result"].content(), outcome["error"].content()].join("\n");
    let text = if tool == "search_codebase" { results::hits_in_context(&text) } else { text };
    let exit_code = if has_succeeded { Some(0) } else { number_after(&text, "exited with code") };
    Output { failed: !has_succeeded, ..Output::exited(text.trim_end(), exit_code.filter(|_| tool == "run_commands")) }
}

fn single(call: Call) -> Call {
    let text = call.output.as_ref().map_or("", |output| &output.text);
    let files = files(&call.input);
    let edits = |change: &dyn Fn(&Value) -> FileChange| {
        files.iter().map(|(path, input)| Operation::Edit(FileEdit::new(path, change(input)))).collect()
    };
    // Cline gives the file as it was saved, after any formatter and the user's own changes.
    let saved =
        enclosed(text, "<final_file_content path=", "</final_file_content>").and_then(|it| it.split_once(">\n"));
    let operations = match (call.tool.as_str(), saved) {
        ("write_to_file" | "replace_in_file", Some((_, content))) => edits(&|_| FileChange::Write {
            content: content.strip_suffix("\n\n").map_or(content.into(), |it| format!("{it}\n")),
            creates: false,
        }),
        ("replace_in_file" | "apply_diff", _) if text.contains("unable to apply all") => {
            edits(&|_| FileChange::Unknown)
        }
        ("replace_in_file" | "apply_diff", _) => edits(&|input| replacing(blocks(input["diff"].text()))),
        ("search_and_replace", _) => edits(&search_and_replace),
        ("insert_content", _) => edits(&|input| match input["line"].number().and_then(|line| line.checked_sub(1)) {
            Some(after) => FileChange::Lines { after, replaced: 0, text: input["content"].text().into() },
            None => FileChange::Unknown,
        }),
        ("editor", _) if call.input["old_text"].text().is_empty() => edits(&|input| {
            let text = input["new_text"].text().into();
            match input["insert_line"].number() {
                Some(line) => FileChange::Lines { after: line.saturating_sub(1), replaced: 0, text },
                None => FileChange::Write { content: text, creates: true },
            }
        }),
        ("read_file", _) if call.input["path"].is_null() => {
            files.into_iter().map(|(path, _)| Operation::Inspect { path, line: None }).collect()
        }
        ("use_mcp_tool", _) => {
            let tool = format!("mcp__{}__{}", call.input["server_name"].text(), call.input["tool_name"].text());
            let input = call.input["arguments"].unpacked();
            return Call { operations: tools::of_mcp_tool(&tool, &input), tool, input, ..call };
        }
        ("new_task" | "use_subagents", _) => {
            let task = call.input.any(&["message", "context", "prompt_1"]).text().into();
            // Cline's subagents are given no tools that edit.
            vec![Operation::Delegate { task, may_edit: call.input["mode"].is_string() }]
        }
        // The user need not answer.
        (tool, _) if talks_to_user(tool) => {
            let operations = vec![Operation::Note("Turned to the user".into())];
            return Call { operations, output: Some(call.output.unwrap_or_default()), ..call };
        }
        _ => return tools::understand(call, &Value::Null, Margins::BAR),
    };
    Call { operations, ..call }
}

/// The files that a call is about, each with its own parameters. Roo Code takes several in one call.
fn files(input: &Value) -> Vec<(String, Value)> {
    let tagged = input["args"].text().split("<file>").skip(1).filter_map(|it| Some(it.rsplit_once("</file>")?.0));
    let listed = input["files"].items().iter().chain([input]).cloned();
    let with_path = |file: Value| Some((file.any(&["path", "absolutePath", "file_path"]).owned()?, file));
    tagged.map(|body| xml::parameters(body).into()).chain(listed).filter_map(with_path).collect()
}

fn replacing(replacements: Vec<Replacement>) -> FileChange {
    if replacements.is_empty() { FileChange::Unknown } else { FileChange::Replace { replacements, hunks: Vec::new() } }
}

fn search_and_replace(input: &Value) -> FileChange {
    let listed = input["operations"].unpacked();
    let operations = if listed.is_array() { listed.items() } else { std::slice::from_ref(input) };
    let is_plain = |it: &Value| {
        let is_on = |option: &str| it[option] == true || it[option] == "true";
        !is_on("use_regex") && !is_on("ignore_case") && it["start_line"].is_null()
    };
    let replacement = |it: &Value| {
        Some(Replacement {
            old: it["search"].owned().filter(|_| is_plain(it))?,
            new: it["replace"].text().into(),
            all: true,
        })
    };
    replacing(operations.iter().map(replacement).collect::<Option<_>>().unwrap_or_default())
}

/// SEARCH and REPLACE blocks. Roo Code puts line numbers, and then a rule, at the top of one.
fn blocks(diff: &str) -> Vec<Replacement> {
    let is_marker = |line: &str, word: &str| {
        let rest = line.trim_start_matches(['<', '-', '>', '+', '=']);
        line.len() - rest.len() >= 3 && rest.trim().trim_end_matches('>') == word
    };
    let mut lines = diff.lines().map(|line| line.trim_start_matches("<![CDATA["));
    let mut found = Vec::new();
    while lines.any(|line| is_marker(line, "SEARCH")) {
        let mut old: Vec<&str> =
            lines.by_ref().take_while(|line| !(line.starts_with("=======") && is_marker(line, ""))).collect();
        let numbers =
            old.iter().take_while(|line| line.starts_with(":start_line:") || line.starts_with(":end_line:")).count();
        old.drain(..numbers + usize::from(old.get(numbers).is_some_and(|line| line.trim_end() == "-------")));
        let new: Vec<&str> = lines.by_ref().take_while(|line| !is_marker(line, "REPLACE")).collect();
        found.push(Replacement { old: old.join("\n"), new: new.join("\n"), all: false });
    }
    found
}
