//! What Claude Code's tools do.

use crate::json::Lenient;
use crate::{FileChange, FileEdit, Hunk, Item, Operation, Replacement};
use serde_json::Value;
use std::collections::HashMap;

/// `details` is the structured copy of the result.
pub(crate) fn operations(tool: &str, input: &Value, details: &Value) -> Vec<Operation> {
    let path = input.any(&["file_path", "notebook_path"]).text().to_owned();
    let edit =
        |change| Operation::Edit(FileEdit { path: path.clone(), change, original: details["originalFile"].owned() });
    let replacement = |it: &Value| Replacement {
        old: it["old_string"].text().into(),
        new: it["new_string"].text().into(),
        all: it["replace_all"] == true,
    };
    let replace = |replacements| edit(FileChange::Replace { replacements, hunks: hunks(&details["structuredPatch"]) });
    vec![match tool {
        "Read" => Operation::Read {
            path: path.clone(),
            first_line: input["offset"].number().unwrap_or(1),
            total_lines: details["file"]["totalLines"].number(),
            numbered: true,
        },
        "Grep" | "Glob" | "LS" => {
            Operation::Search { pattern: input.any(&["pattern", "path"]).text().into(), path: input["path"].owned() }
        }
        "Bash" | "PowerShell" | "Monitor" if input["command"].is_string() => {
            Operation::Shell { command: input["command"].text().into(), cwd: None }
        }
        "Edit" => replace(vec![replacement(input)]),
        "MultiEdit" => replace(input["edits"].items().iter().map(replacement).collect()),
        "Write" => {
            edit(FileChange::Write { content: input["content"].text().into(), creates: details["type"] == "create" })
        }
        "NotebookEdit" => edit(FileChange::Unknown),
        "Task" | "Agent" => crate::doubt::delegation(input.any(&["description", "prompt"]).text(), input, details),
        "Workflow" => Operation::Delegate { task: "a workflow".into(), may_edit: true },
        "Skill" | "SlashCommand" => Operation::Note(format!("Used {}", input.any(&["skill", "command"]).text())),
        "TodoWrite" | "TaskCreate" | "TaskUpdate" | "TaskList" => Operation::Note("Updated its plan".into()),
        "EnterPlanMode" | "ExitPlanMode" => Operation::Note("Proposed a plan".into()),
        "AskUserQuestion" => Operation::Note("Asked the user a question".into()),
        "WebSearch" => Operation::Note(format!("Searched the web for {}", input["query"].text())),
        "WebFetch" => Operation::Note(format!("Fetched {}", input["url"].text())),
        _ if tool.starts_with("mcp__") => return crate::tools::of_mcp_tool(tool, input),
        _ => return Vec::new(),
    }]
}

fn hunks(structured_patch: &Value) -> Vec<Hunk> {
    let hunk = |it: &Value| {
        let mut hunk =
            Hunk { old_start: it["oldStart"].number(), new_start: it["newStart"].number(), ..Hunk::default() };
        for line in it["lines"].items() {
            hunk.push(line.text());
        }
        hunk
    };
    structured_patch.items().iter().map(hunk).collect()
}

/// Follows the to-do tools, to know which item is in progress.
#[derive(Default)]
pub(super) struct Plan {
    subjects: HashMap<String, String>,
}

impl Plan {
    pub fn observe(&mut self, call: &Value, result: Option<&Value>) -> Option<Item> {
        let input = &call["input"];
        let current = match call["name"].text() {
            "TodoWrite" => input["todos"]
                .items()
                .iter()
                .find(|it| it["status"] == "in_progress")
                .and_then(|it| it["content"].owned()),
            "TaskUpdate" => {
                self.subjects.get(input["taskId"].text()).filter(|_| input["status"] == "in_progress").cloned()
            }
            "TaskCreate" => {
                self.subjects.insert(result?["toolUseResult"]["task"]["id"].owned()?, input["subject"].owned()?);
                return None;
            }
            _ => return None,
        };
        Some(Item::PlanItem(current.unwrap_or_default()))
    }
}
