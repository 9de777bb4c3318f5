//! What the user does to a conversation besides typing: giving it files, and taking it back.

use crate::{Call, FileChange, FileEdit, Operation, Origin, Output, Transcript};
use jiff::Timestamp;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// What a rewind does to the files.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Files {
    Kept,
    /// The user chooses, and the log does not say what they chose.
    PerhapsRestored,
}

impl Call {
    /// A file that came with a prompt. The text may have been cut, so it counts where the file confirms it.
    pub(crate) fn attachment(id: String, path: &str, text: &str, time: Option<Timestamp>) -> Self {
        Self {
            id,
            tool: "attachment".into(),
            input: serde_json::json!({"path": path}),
            operations: vec![Operation::Inspect { path: path.into(), line: None }],
            output: Some(Output::of(text)),
            time,
            origin: Origin::Attachment,
            ..Self::default()
        }
    }
}

impl Transcript {
    /// The items from `first` on are out of the agent's context. `id` names the rewind.
    pub(crate) fn rewind(&mut self, first: usize, files: Files, id: &str, time: Option<Timestamp>) {
        let mut edited = BTreeSet::new();
        for item in self.items.iter_mut().skip(first) {
            let crate::Item::Call(call) = item else { continue };
            if !call.is_rewound && call.output.as_ref().is_some_and(|output| !output.failed) {
                edited.extend(call.edits().map(|edit| edit.path.clone()));
            }
            Arc::make_mut(call).is_rewound = true;
        }
        if files == Files::PerhapsRestored && !edited.is_empty() {
            let in_doubt = |path| Operation::Edit(FileEdit::new(path, FileChange::Unknown));
            self.push_call(Call {
                id: format!("rewind-{id}"),
                tool: "rewind".into(),
                operations: edited.into_iter().map(in_doubt).collect(),
                output: Some(Output::default()),
                time,
                origin: Origin::Rewind,
                ..Call::default()
            });
        }
    }
}

/// Finds rewinds in a log whose lines form a tree: a prompt that follows the same line as an earlier one replaces it.
#[derive(Default)]
pub(crate) struct Branches<'a> {
    /// By the line that a prompt follows, the prompt's place among the items.
    starts: HashMap<&'a str, usize>,
}

impl<'a> Branches<'a> {
    /// To be called just before a line's prompt is added.
    pub fn begin_turn(&mut self, transcript: &mut Transcript, line: &'a serde_json::Value, time: Option<Timestamp>) {
        let Some((parent, id)) = line["parentUuid"].as_str().zip(line["uuid"].as_str()) else { return };
        if let Some(&first) = self.starts.get(parent) {
            transcript.rewind(first, Files::PerhapsRestored, id, time);
        }
        self.starts.insert(parent, transcript.items.len());
    }
}
