//! The working tree as it was before the session, for code that no commit has.

use super::Plan;
use crate::paths;
use crate::replay::apply;
use crate::script::Script;
use sightline_capture::{FileChange, Operation, Replacement};
use sightline_model::{Repository, Tree, blob_id};

/// Undoes the edits of edit tools, last first. One that does not undo was never applied here, and is passed over.
pub(super) fn with_edits_undone(script: &Script<'_>, plan: &mut Plan, repository: &dyn Repository) -> Option<Tree> {
    let mut tree = repository.working_tree()?;
    for step in script.steps.iter().rev().filter(|step| step.succeeded()) {
        for operation in step.call.operations.iter().rev() {
            let Operation::Edit(edit) = operation else { continue };
            let key = plan.key(&paths::resolve(&step.cwd, &edit.path));
            let text = tree.get(&key).and_then(|blob| plan.text_of(blob, Some(repository))).unwrap_or_default();
            let undone = match &edit.change {
                _ if edit.original.is_some() => edit.original.clone(),
                FileChange::Write { creates: true, .. } => {
                    tree.remove(&key);
                    None
                }
                // The log does not say what it replaced, so that is taken to be what is committed, if anything is.
                FileChange::Write { content, .. } if tree.contains_key(&key) && content.lines().eq(text.lines()) => {
                    let head = repository.resolve("HEAD");
                    match head.and_then(|head| repository.blob_ids(&head, &[&key]).pop()?) {
                        Some(committed) => tree.insert(key, committed),
                        None => tree.remove(&key),
                    };
                    continue;
                }
                FileChange::Replace { replacements, .. } => {
                    let swap = |it: &Replacement| Replacement { old: it.new.clone(), new: it.old.clone(), all: it.all };
                    apply::replace(&text, &replacements.iter().rev().map(swap).collect::<Vec<_>>())
                        .map(|applied| applied.text)
                }
                FileChange::Patch { hunks, .. } => {
                    apply::patch(&text, &apply::reversed(hunks)).map(|applied| applied.text)
                }
                _ => None,
            };
            if let Some(text) = undone.filter(|_| crate::replay::is_inside(&key)) {
                let blob = blob_id(text.as_bytes());
                plan.undone.insert(blob.clone(), text.replace("\r\n", "\n").into());
                tree.insert(key, blob);
            }
        }
    }
    Some(tree)
}
