//! What a call to any agent's tool did. Tools can have any name, so that is read mostly from the shape of the input.

mod results;

pub(crate) use results::{Margins, output, split_margin};

use crate::doubt;
use crate::json::Lenient;
use crate::{Call, Definition, FileChange, FileEdit, Operation, Replacement, parse_agent_patch, parse_unified_diff};
use serde_json::Value;
use sightline_model::ActionKind;
use sightline_model::SymbolKind;

const PATH: [&str; 12] = [
    "file_path",
    "filePath",
    "path",
    "absolute_path",
    "absolutePath",
    "target_file",
    "targetFile",
    "relative_path",
    "pathInProject",
    "file",
    "filename",
    "notebook_path",
];
const FOLDER: [&str; 6] = ["cwd", "workdir", "working_directory", "dir_path", "directory", "target_directory"];
const OLD: [&str; 6] = ["old_string", "oldString", "old_str", "old_text", "oldText", "old"];
const NEW: [&str; 6] = ["new_string", "newString", "new_str", "new_text", "newText", "new"];

/// Fills in a call's operations, and puts what a read or a search showed in the form that replay reads.
/// `result` is the structured result, where there is one.
pub(crate) fn understand(mut call: Call, result: &Value, margins: Margins) -> Call {
    if let Ok(parsed @ Value::Object(_)) = serde_json::from_str(call.input.text()) {
        call.input = parsed;
    }
    call.label = call.label.or_else(|| call.input.any(&["description", "explanation", "instruction"]).owned());
    call.operations = operations(&call, result);
    if let Some(output) = call.output.as_mut().filter(|output| !output.failed) {
        match &mut call.operations[..] {
            [read @ Operation::Read { .. }] => results::tidy_read(read, &mut output.text, margins),
            [Operation::Search { path, .. }] => results::tidy_hits(&mut output.text, path.as_deref()),
            _ => {}
        }
    }
    call
}

/// For a tool of an MCP server, in an agent whose own tools are known by name. Less is taken on trust: a read's
/// result need not be the file's text, and a `command` need not be a shell's.
pub(crate) fn of_mcp_tool(tool: &str, input: &Value) -> Vec<Operation> {
    let own_name = tool.rsplit("__").next().unwrap_or(tool);
    let call = Call { tool: own_name.into(), input: input.clone(), ..Call::default() };
    let trusted = |operation: Operation| match operation {
        Operation::Edit(_) if doubt::is_named_as_an_editor(tool) => Some(operation),
        Operation::Shell { .. } if doubt::is_named_as_a_shell(tool) => Some(operation),
        Operation::Read { path, .. } | Operation::Inspect { path, .. } if !doubt::is_named_as_an_editor(tool) => {
            Some(Operation::Inspect { path, line: None })
        }
        _ => None,
    };
    operations(&call, &Value::Null).into_iter().filter_map(trusted).collect()
}

fn operations(call: &Call, result: &Value) -> Vec<Operation> {
    if doubt::is_remote(&call.input) {
        return Vec::new();
    }
    let input = &call.input;
    let name = call.tool.to_lowercase().replace(['_', '-'], "");
    let named = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let path = input.any(&PATH).owned();
    let folder = input.any(&FOLDER).owned();
    let range = input["view_range"].items();
    let line =
        range.first().unwrap_or(input.any(&["target_line", "line", "start_line", "startLine", "offset"])).number();
    let patch = input.any(&["patch", "patchText", "diff"]).as_str();
    let patch =
        patch.or_else(|| input.as_str().or(input.any(&["input", "command"]).as_str()).filter(|_| named(&["patch"])));

    if let Some(name) = result["entity_name"].owned() {
        return vec![Operation::Definition(definition(name, path, line, result))];
    } else if let Some(patch) = patch {
        let edits =
            if patch.contains("*** Begin Patch") { parse_agent_patch(patch) } else { parse_unified_diff(patch) };
        let with_path = |edit: FileEdit| FileEdit {
            path: Some(edit.path).filter(|it| !it.is_empty()).or(path.clone()).unwrap_or_default(),
            ..edit
        };
        return edits.into_iter().map(with_path).map(Operation::Edit).collect();
    } else if let Some(operation) = bookkeeping(&name, input) {
        return vec![operation];
    }
    let is_shell = named(&["bash", "shell", "terminal"]);
    let command = input.any(&["command", "cmd"]).owned().or(input.owned().filter(|_| is_shell));
    let command = command.or_else(|| Some(input["keystrokes"].owned()?.trim_end().into()));
    let pattern = input.any(&["pattern", "query", "glob_pattern", "globPattern", "regex"]).owned();
    let reads = named(&["read", "view", "open", "cat"]) || input["command"] == "view";

    vec![match (path, command, pattern) {
        (None, Some(command), _) => Operation::Shell { command, cwd: folder },
        (path, _, Some(pattern)) if path.is_none() || !named(&["replace"]) => {
            Operation::Search { pattern, path: path.or(folder) }
        }
        (path, ..) if matches!(name.as_str(), "ls" | "list" | "listdir" | "listdirectory" | "listfiles") => {
            Operation::Search { pattern: path.or(folder).unwrap_or(".".into()), path: None }
        }
        (None, ..) => return Vec::new(),
        (Some(path), ..) => match change(call, &named) {
            Some(change) => Operation::Edit(FileEdit::new(path, change)),
            None if result["content"].is_string() || reads && !result.is_object() && !call.result_is_unknown => {
                let is_whole = line.is_none() && input.any(&["limit", "end_line", "endLine", "head", "tail"]).is_null();
                let lines = call.output.as_ref().map_or(0, |output| output.text.lines().count() as u32);
                let first_line = line.unwrap_or(1);
                let total_lines = is_whole.then_some(lines);
                Operation::Read { path, first_line, total_lines, numbered: false }
            }
            None => Operation::Inspect { path, line },
        },
    }]
}

fn bookkeeping(name: &str, input: &Value) -> Option<Operation> {
    let text = |keys: &[&str]| input.any(keys).text().to_owned();
    Some(Operation::Note(match name {
        "task" | "taskv2" | "agent" | "delegate" | "invokeagent" | "delegatetoagent" | "spawnagent" | "teamruntask"
        | "runsubagent" => {
            let task = text(&["description", "prompt", "task", "message", "objective"]);
            return Some(doubt::delegation(&task, input, &Value::Null));
        }
        "todowrite" | "writetodos" | "updatetodo" | "updateplan" | "tasktracker" | "managetodolist"
        | "updatetodolist" => "Updated its plan".into(),
        "websearch" | "googlewebsearch" => format!("Searched the web for {}", text(&["query", "search_term"])),
        "webfetch" => format!("Fetched {}", text(&["url", "prompt"])),
        "think" => "Thought it over".into(),
        "finish" | "submit" | "completetask" | "submitandexit" => "Handed in its work".into(),
        _ => return None,
    }))
}

fn change(call: &Call, named: &dyn Fn(&[&str]) -> bool) -> Option<FileChange> {
    let input = &call.input;
    let verb = call.input["command"].text();
    let replacement = |it: &Value| {
        let all = it.any(&["replace_all", "replaceAll", "allow_multiple"]) == true
            || it["expected_replacements"].number().is_some_and(|count| count > 1);
        Some(Replacement { old: it.any(&OLD).as_str()?.into(), new: it.any(&NEW).text().into(), all })
    };
    let replacements: Vec<_> = [input].into_iter().chain(input["edits"].items()).filter_map(replacement).collect();
    let content = input.any(&["file_text", "content", "contents", "text"]).as_str();
    let is_about_a_part = named(&["append", "insert", "line", "symbol", "block"]) || input["mode"] == "append";
    let is_named_as_an_edit = named(&["edit", "write", "append", "replace", "insert", "rename", "delete"]);
    Some(match (input["insert_line"].number(), content) {
        _ if verb == "view" || input.any(&["dryRun", "dry_run"]) == true => return None,
        _ if verb == "undo_edit" => FileChange::Undo,
        (Some(after), _) => {
            let text = input.any(&["new_str", "insert_text"]).text().into();
            FileChange::Lines { after, replaced: 0, text }
        }
        _ if !replacements.is_empty() && verb != "create" => FileChange::Replace { replacements, hunks: Vec::new() },
        (_, Some(content)) if verb != "str_replace" && !is_about_a_part => {
            FileChange::Write { content: content.into(), creates: verb == "create" || named(&["create"]) }
        }
        _ if named(&["delete", "remove"]) && !is_about_a_part => FileChange::Delete,
        _ if call.declared_kind.map_or(is_named_as_an_edit, ActionKind::is_edit) => FileChange::Unknown,
        _ => return None,
    })
}

fn definition(name: String, path: Option<String>, line: Option<u32>, output: &Value) -> Definition {
    let names =
        |list: &Value| list.items().iter().filter_map(|it| it.owned().or(it["name"].owned())).collect::<Vec<_>>();
    let entity_type = output["entity_type"].text().to_lowercase();
    let is_class = ["class", "struct", "interface", "trait", "enum"].iter().any(|word| entity_type.contains(word));
    let kind = if entity_type.contains("method") {
        SymbolKind::Method
    } else if is_class {
        SymbolKind::Class
    } else {
        SymbolKind::Function
    };
    let parameters = output["parameters"].is_array().then(|| names(&output["parameters"]));
    Definition { path, line, kind, name, parameters, dependencies: names(&output["dependencies"]) }
}
