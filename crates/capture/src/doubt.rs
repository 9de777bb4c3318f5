//! Whether something that was not understood, or is not in the log, could have changed files.

use crate::json::Lenient;
use crate::{Call, Operation};
use serde_json::Value;

const EDIT_FIELDS: [&str; 16] = [
    "old_string",
    "new_string",
    "oldString",
    "newString",
    "patchText",
    "oldText",
    "newText",
    "old_str",
    "new_text",
    "unified_diff",
    "diff",
    "patch",
    "edits",
    "changes",
    "command",
    "cmd",
];
const PATH_FIELDS: [&str; 9] =
    ["path", "file_path", "filePath", "relative_path", "file", "filename", "pathInProject", "uri", "destination"];
const SHELL_WORDS: &str = "bash shell terminal process";
const EDIT_WORDS: &str = "append apply create delete edit insert move patch refactor rename replace write";
/// The words by which a subagent's type, or the start of its task, says that it reads.
const READING_WORDS: &str = "analyst analyze analyzer analyzing analyse assess audit check explore explorer exploring find guide \
    investigate investigating locate plan research researcher researching review reviewer reviewing search summarize verify verifying";
const WRITING_WORDS: &str = "add address apply fix fixing implement implementing refactor rewrite update write";

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}

fn has_word(text: &str, among: &str) -> bool {
    words(text).any(|word| among.split_whitespace().any(|it| it == word))
}

/// Whether a record has, at any depth, the fields of an edit or of a tool call.
pub(crate) fn looks_like_an_edit(record: &Value) -> bool {
    match record {
        Value::Object(fields) => {
            let has = |names: &[&str]| names.iter().any(|it| fields.get(*it).is_some_and(|it| !it.is_null()));
            has(&EDIT_FIELDS)
                || has(&PATH_FIELDS) && has(&["content"]) && !has(&["numLines"])
                || has(&["name", "tool"]) && has(&["input", "arguments", "args"])
                || fields.values().any(looks_like_an_edit)
        }
        Value::Array(items) => items.iter().any(looks_like_an_edit),
        Value::String(text) => text.starts_with("*** Begin Patch"),
        _ => false,
    }
}

/// `input` is that of the call which started a subagent, and `details` its result.
pub(crate) fn delegation(task: &str, input: &Value, details: &Value) -> Operation {
    let brief = input.any(&["prompt", "message"]).text().to_lowercase();
    let opening: String = words(&brief).take(6).chain(words(input["description"].text())).collect::<Vec<_>>().join(" ");
    let is_forbidden = ["read-only", "do not edit", "do not modify any", "don't edit", "do not change any"]
        .iter()
        .any(|it| brief.contains(it));
    let is_reader =
        has_word(input.any(&["subagent_type", "subagentType", "agent_type", "agent_name"]).text(), READING_WORDS)
            || (has_word(&opening, READING_WORDS) || is_forbidden) && !has_word(&opening, WRITING_WORDS);
    let may_edit = match details["toolStats"]["editFileCount"].number() {
        Some(edits) => edits > 0,
        None => !is_reader && details["totalToolUseCount"] != 0,
    };
    Operation::Delegate { task: task.into(), may_edit }
}

/// Whether a tool's name says that it changes something.
pub(crate) fn is_named_as_an_editor(tool: &str) -> bool {
    has_word(&own_name(tool), EDIT_WORDS)
}

/// Whether a tool's name says that it runs commands.
pub(crate) fn is_named_as_a_shell(tool: &str) -> bool {
    has_word(&own_name(tool), SHELL_WORDS)
}

/// Without its MCP server's name, and with the words of `editFile` set apart.
fn own_name(tool: &str) -> String {
    let letters = tool.rsplit("__").next().unwrap_or_default().chars();
    letters.flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter])).collect()
}

/// A forge's tools name a path too, in a repository that is elsewhere.
pub(crate) fn is_remote(input: &Value) -> bool {
    !input.any(&["owner", "project_id", "pullNumber", "pull_number"]).is_null()
}

impl Call {
    /// Codex's call of JavaScript, which may call any number of tools.
    pub(crate) fn is_script(&self) -> bool {
        self.tool == "exec" && self.input.is_string()
    }

    /// Whether it is a tool or a script that was not understood, and that by its name or its input changes files.
    pub fn may_hide_edit(&self) -> bool {
        if self.is_script() {
            return self.edits().next().is_none() && self.input.text().contains("tools.apply_patch(");
        } else if !self.operations.is_empty() || self.is_to_sightline() || is_remote(&self.input) {
            return false;
        }
        // Telemetry may name a tool and no more.
        let is_bare = self.input.is_null() && self.result_is_unknown;
        let names_a_file = !self.input.any(&PATH_FIELDS).is_null();
        is_named_as_an_editor(&self.tool) && (names_a_file || is_bare)
            || is_named_as_a_shell(&self.tool) && is_bare
            || looks_like_an_edit(&self.input)
    }
}
