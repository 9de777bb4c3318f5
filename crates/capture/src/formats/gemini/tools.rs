//! What Gemini CLI's tools do. Its hooks, its spans and Qwen Code, which began as its fork, have the same tools.

use crate::json::{Lenient, number_after};
use crate::tools::{self, Margins};
use crate::{Call, FileChange, Operation, Output};
use serde_json::Value;

const FOOTER: [&str; 5] =
    ["\nError: (none)", "\nExit Code: ", "\nSignal: ", "\nBackground PIDs: ", "\nProcess Group PGID: "];

pub(crate) fn understand(mut call: Call) -> Call {
    let offset = call.input["offset"].number();
    if let Some(output) = &mut call.output {
        output.text = unwrapped(&output.text).into();
    }
    let mut call = tools::understand(call, &Value::Null, Margins::NONE);
    match (&mut call.operations[..], &mut call.output) {
        // Older versions count from 0.
        ([Operation::Read { first_line, .. }], _) => {
            *first_line = offset.map_or(*first_line, |it| it.saturating_add(1))
        }
        ([Operation::Shell { .. }], Some(output)) if !call.result_is_unknown => {
            let stated = number_after(&output.text, "\nExit Code: ");
            // A failure with no exit code is a command that was refused.
            if stated.is_some() || !output.failed {
                *output = Output::exited(printed(&output.text), stated.or(Some(0)));
            }
        }
        _ => {}
    }
    call
}

/// Without a hook's guidance after it, and the warning around it.
fn unwrapped(text: &str) -> &str {
    let own =
        text.rsplit_once("\n\n<hook_context>").filter(|_| text.ends_with("</hook_context>")).map_or(text, |it| it.0);
    let own = own.strip_prefix("<untrusted_context>\n").unwrap_or(own);
    own.strip_suffix("\n</untrusted_context>").unwrap_or(own)
}

fn printed(result: &str) -> &str {
    let rest = result.split_once("Output: ").map_or(result, |(_, rest)| rest);
    let printed = &rest[..FOOTER.iter().filter_map(|label| rest.rfind(label)).min().unwrap_or(rest.len())];
    if printed == "(empty)" { "" } else { printed }
}

/// `display` is what the user was shown of an edit: the whole file, before and after.
pub(crate) fn with_displayed_edit(mut call: Call, display: &Value) -> Call {
    if let [Operation::Edit(edit)] = &mut call.operations[..] {
        edit.original = display["originalContent"].owned();
        if let Some(content) = display["newContent"].as_str().filter(|_| edit.original.is_none()) {
            edit.change = FileChange::Write { content: content.into(), creates: true };
        }
    }
    call
}
