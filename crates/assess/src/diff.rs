//! A change with no session behind it: a branch under review, or an edit that is about to be made.

use crate::{Assessed, Coverage, EditReach, EditedSymbol, Facts, FileChange, FileEdit, Seen, Witness, assess};
use sightline_code::{CodeGraph, Outline, Symbol, changes_between};
use sightline_model::{ChangeKind, ChangedFile, Extent, RepositoryId};
use std::sync::LazyLock;

/// The whole change is taken for one step.
const STEP: u32 = 1;

pub struct FileDiff<'a> {
    pub path: &'a str,
    /// Before and after.
    pub texts: [Option<&'a str>; 2],
    pub outlines: [&'a Outline; 2],
}

impl<'a> FileDiff<'a> {
    /// A file that has moved is two entries: one that goes, and one that comes.
    pub fn moved_from(self, old_path: Option<&'a str>) -> Vec<Self> {
        static NOTHING: LazyLock<Outline> = LazyLock::new(Outline::default);
        let Some(old_path) = old_path else { return vec![self] };
        vec![
            Self { path: old_path, texts: [self.texts[0], None], outlines: [self.outlines[0], &NOTHING] },
            Self { path: self.path, texts: [None, self.texts[1]], outlines: [&NOTHING, self.outlines[1]] },
        ]
    }
}

/// Gives the text of a file after the change.
struct Texts<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Witness for Texts<'_> {
    fn attention(&self, _: Symbol<'_>) -> Seen {
        Seen::default()
    }

    fn line(&self, path: &str, line: u32) -> Option<String> {
        Some(self.0(path)?.lines().nth((line as usize).checked_sub(1)?)?.into())
    }

    /// It is asked about `Facts::interface_edits`, of which there are none.
    fn text_before(&self, _: &str, _: u32) -> Option<String> {
        None
    }

    fn is_exact(&self, _: &str) -> bool {
        true
    }
}

/// Nothing was seen or run, so of the findings it is `broken-call` and `callers-unknown` that say something.
pub fn assess_diff(
    repository: &RepositoryId,
    after: &CodeGraph,
    files: &[FileDiff<'_>],
    text: &dyn Fn(&str) -> Option<String>,
) -> Assessed {
    let [old, new] = [0, 1].map(|side| files.iter().map(|it| it.outlines[side]).collect::<Vec<_>>());
    let symbols = changes_between(&old, &new).into_iter().map(|change| EditedSymbol {
        id: change.symbol().id(repository),
        old_id: change.old.map(|old| old.id(repository)),
        steps: vec![STEP],
        last_code_edit: (change.extent != Extent::Cosmetic).then_some(STEP),
        last_interface_edit: change.changes_interface().then_some(STEP),
        why: None,
        request: None,
        change,
    });
    assess(&Facts {
        repository,
        graph: after,
        has_base: true,
        steps: STEP..=STEP,
        files: files.iter().map(file_change).collect(),
        symbols: symbols.collect(),
        interface_edits: Vec::new(),
        runs: &[],
        gaps: Vec::new(),
        acts: Vec::new(),
        coverage: &Coverage::new(),
        removed_calls: &[],
        witness: &Texts(text),
    })
}

fn file_change<'a>(file: &FileDiff<'a>) -> FileChange<'a> {
    let change = match file.texts {
        [None, _] => ChangeKind::Add,
        [_, None] => ChangeKind::Delete,
        _ => ChangeKind::Modify,
    };
    FileChange {
        summary: ChangedFile { path: file.path.into(), change, content_known: true, added: 0, removed: 0 },
        before: file.texts[0].map(Into::into),
        after: file.texts[1].map(Into::into),
        old_outline: file.outlines[0],
        new_outline: file.outlines[1],
        edits: vec![FileEdit { step: STEP, reach: EditReach::TopLevel }],
    }
}
