//! What the agent's edits did to symbols: at each step, and in sum over a stretch of steps.

use super::known_edits::{EditedFile, EditedSymbol, KnownEdits, StepEdits};
use super::parses::Parses;
use super::unified::unified;
use crate::replay::history::{Author, History, Stamp};
use crate::replay::{Replayed, is_inside};
use sightline_assess::{EditReach, FileEdit, InterfaceEdit};
use sightline_code::{Outline, OutlineSymbol, SymbolChange, changes_between};
use sightline_model::{ChangeKind, ChangedFile, Extent, NodeId, Rename, RepositoryId, Target};
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub(super) struct Changes<'a> {
    repository: &'a RepositoryId,
    replayed: &'a Replayed,
    /// For each step, the files that the agent changed.
    edits: Edits<'a>,
    known: &'a KnownEdits,
}

pub(super) type Edits<'a> = BTreeMap<u32, Vec<FileDelta<'a>>>;

#[derive(Clone, Copy)]
pub(super) struct SymbolEdit {
    pub step: u32,
    pub extent: Extent,
    pub changes_interface: bool,
    pub fate: Fate,
}

/// What an edit left of a symbol.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Kept,
    /// Deleted, renamed or moved.
    Removed,
    /// It is not found in a file that no longer parses.
    LostSight,
}

/// Two versions of a file, by index.
#[derive(Clone, Copy)]
pub(super) struct FileDelta<'a> {
    pub path: &'a str,
    pub history: &'a History,
    pub before: usize,
    pub after: usize,
}

impl<'a> Changes<'a> {
    pub fn of(
        replayed: &'a Replayed,
        repository: &'a RepositoryId,
        known: &'a mut KnownEdits,
        parses: &Parses,
    ) -> Self {
        let mut edits = Edits::new();
        for (path, history) in replayed.files.iter().filter(|(path, _)| is_inside(path)) {
            for (after, version) in history.versions.iter().enumerate().filter(|(_, it)| it.author == Author::Agent) {
                edits.entry(version.step).or_default().push(FileDelta { path, history, before: after - 1, after });
            }
        }
        let due = known.keep_those_among(&edits);
        known.make_outlines(due.iter().flat_map(|step| &edits[step]), parses);
        let due = due.into_iter().map(|step| (step, edits[&step].clone())).collect();
        let of_due = Changes { repository, replayed, edits: due, known };
        let worked_out = of_due.edits.keys().map(|&step| (step, of_due.work_out(step))).collect();
        known.add(worked_out);
        Self { repository, replayed, edits, known }
    }

    fn work_out(&self, step: u32) -> StepEdits {
        let symbols = self.symbols(self.at(step));
        let file = |delta: &FileDelta<'a>| EditedFile {
            path: delta.path.into(),
            after: delta.after,
            stamps: delta.stamps(),
            outlines: [delta.before, delta.after].map(|index| self.known.outline(delta.path, index).clone()),
            reach: self.reach_of(delta, &symbols),
        };
        let symbol = |change: &SymbolChange<'_>| EditedSymbol {
            old: change.old.map(|it| it.id(self.repository)),
            new: change.new.map(|it| it.id(self.repository)),
            edit: SymbolEdit {
                step,
                extent: change.extent,
                changes_interface: change.changes_interface(),
                fate: self.fate(step, change),
            },
        };
        let target = |it: &OutlineSymbol| Target {
            id: it.id(self.repository),
            name: it.qualified_name.clone(),
            path: it.path.clone(),
        };
        StepEdits {
            files: self.at(step).iter().map(file).collect(),
            symbols: symbols.iter().map(symbol).collect(),
            renames: symbols.iter().filter_map(|it| Some((target(it.renamed_from()?), target(it.symbol())))).collect(),
        }
    }

    /// The edits, up to a step, of the symbol that had an id then.
    pub fn edits_of(&self, symbol: NodeId, until: u32) -> &'a [SymbolEdit] {
        self.known.ledger.edits_of(symbol, until)
    }

    pub fn file_edits(&self, path: &str) -> &'a [FileEdit] {
        &self.known.ledger.file_edits[path]
    }

    pub fn renames(&self) -> &'a [Rename] {
        &self.known.ledger.renames
    }

    /// The last of these steps that changed a file.
    pub fn last_edit(&self, steps: &RangeInclusive<u32>) -> Option<u32> {
        self.within(steps).next_back().map(|(&step, _)| step)
    }

    fn within(&self, steps: &RangeInclusive<u32>) -> impl DoubleEndedIterator<Item = (&u32, &Vec<FileDelta<'a>>)> {
        self.edits.range(*steps.start()..(*steps.start()).max(steps.end() + 1))
    }

    fn fate(&self, step: u32, change: &SymbolChange<'_>) -> Fate {
        let is_garbled = |file: &FileDelta<'a>| {
            file.path == change.symbol().path && self.outline(file.path, file.after).has_syntax_error
        };
        match change.new {
            Some(_) if change.renamed_from().is_none() => Fate::Kept,
            None if self.at(step).iter().any(is_garbled) => Fate::LostSight,
            _ => Fate::Removed,
        }
    }

    fn reach_of(&self, delta: &FileDelta<'a>, symbols: &[SymbolChange<'_>]) -> EditReach {
        let [before, after] = [delta.before, delta.after].map(|index| self.outline(delta.path, index).top_level);
        let code_lines = |index: usize| {
            let lines = delta.history.lines(&delta.history.versions[index]).into_iter().map(str::trim);
            lines.filter(|line| !line.is_empty() && !["#", "//", "--"].iter().any(|start| line.starts_with(start)))
        };
        let is_same_outside =
            if after.is_some() { before == after } else { code_lines(delta.before).eq(code_lines(delta.after)) };
        let is_here =
            |change: &SymbolChange<'_>| change.old.into_iter().chain(change.new).any(|it| it.path == delta.path);
        if !is_same_outside || !delta.history.versions[delta.after].is_exact {
            EditReach::TopLevel
        } else if symbols.iter().any(|it| it.extent != Extent::Cosmetic && is_here(it)) {
            EditReach::Symbols
        } else {
            EditReach::CommentsOrLayout
        }
    }

    pub fn outline(&self, path: &str, version: usize) -> &'a Outline {
        self.known.outline(path, version)
    }

    pub fn at(&self, step: u32) -> &[FileDelta<'a>] {
        self.edits.get(&step).map_or(&[], Vec::as_slice)
    }

    /// Each step that changed a file, in order.
    pub fn all(&self) -> impl Iterator<Item = (u32, &[FileDelta<'a>])> {
        self.edits.iter().map(|(&step, files)| (step, files.as_slice()))
    }

    pub fn symbols(&self, files: &[FileDelta<'a>]) -> Vec<SymbolChange<'a>> {
        let side = |pick: fn(&FileDelta<'a>) -> usize| {
            files.iter().map(|it| self.outline(it.path, pick(it))).collect::<Vec<_>>()
        };
        changes_between(&side(|it| it.before), &side(|it| it.after))
    }

    /// Each file from before the first edit in these steps to after the last.
    pub fn spans(&self, steps: &RangeInclusive<u32>) -> impl Iterator<Item = FileDelta<'a>> + use<'a> {
        let mut spans: BTreeMap<&str, FileDelta<'a>> = BTreeMap::new();
        for delta in self.within(steps).flat_map(|(_, files)| files) {
            spans.entry(delta.path).or_insert(*delta).after = delta.after;
        }
        spans.into_values()
    }

    /// Takes the changes to these files' symbols, and gives those that are the agent's, each with its id and its edits.
    /// A pull or a person may have changed others in between.
    pub fn net_symbols(
        &self,
        changes: Vec<SymbolChange<'a>>,
        files: &[FileDelta<'a>],
        steps: &RangeInclusive<u32>,
    ) -> Vec<(SymbolChange<'a>, NodeId, Vec<SymbolEdit>)> {
        let own = changes.into_iter().filter_map(|change| {
            let id = change.symbol().id(self.repository);
            let edits = self.edits_within(id, steps);
            if change.new.is_some() || edits.iter().any(|it| it.fate == Fate::Removed) {
                return (!edits.is_empty()).then_some((change, id, edits));
            }
            // No edit of the agent's deleted it, so its change is the one that its last edit left.
            let last_edit = edits.iter().rfind(|it| it.fate == Fate::Kept)?;
            let file = files.iter().find(|it| it.path == change.symbol().path)?;
            let after = self.at(last_edit.step).iter().find(|it| it.path == file.path)?.after;
            let is_same = |it: &SymbolChange<'_>| it.old.is_some_and(|old| std::ptr::eq(old, change.symbol()));
            let left =
                self.symbols(&[FileDelta { after, ..*file }]).into_iter().find(|it| is_same(it) && it.new.is_some())?;
            let id = left.symbol().id(self.repository);
            Some((left, id, self.edits_within(id, steps)))
        });
        own.collect()
    }

    /// Each step's own changes to what symbols ask of their callers.
    pub fn interface_edits(&self, steps: &RangeInclusive<u32>) -> Vec<InterfaceEdit<'_>> {
        let of_step = |&step: &u32| {
            let changes = self.symbols(self.at(step)).into_iter().filter(SymbolChange::changes_interface);
            changes.map(move |change| InterfaceEdit { step, change })
        };
        self.known.ledger.interface_steps.iter().filter(|step| steps.contains(step)).flat_map(of_step).collect()
    }

    fn edits_within(&self, symbol: NodeId, steps: &RangeInclusive<u32>) -> Vec<SymbolEdit> {
        self.edits_of(symbol, *steps.end()).iter().copied().filter(|it| steps.contains(&it.step)).collect()
    }

    /// The unified diff of one symbol, across files if it moved.
    pub fn diff(&self, files: &[FileDelta<'a>], change: &SymbolChange<'_>) -> String {
        let side = |symbol: Option<&OutlineSymbol>, pick: fn(&FileDelta<'a>) -> usize| {
            let delta = symbol.and_then(|symbol| files.iter().find(|it| it.path == symbol.path));
            let Some((symbol, delta)) = symbol.zip(delta) else { return (Vec::new(), 1) };
            let lines = self.replayed.files[delta.path].lines(&delta.history.versions[pick(delta)]);
            (
                lines.into_iter().take(symbol.end_line as usize).skip(symbol.start_line as usize - 1).collect(),
                symbol.start_line as usize,
            )
        };
        unified(side(change.old, |it| it.before), side(change.new, |it| it.after))
    }

    /// Whether a file changed outside its symbols: in imports, constants, or because it has none.
    pub fn top_level_extent(&self, delta: &FileDelta<'a>) -> Option<Extent> {
        let rest = |index: usize| -> Vec<&str> {
            let outline = self.outline(delta.path, index);
            let lines = delta.history.lines(&delta.history.versions[index]);
            let is_outside =
                |&(at, line): &(usize, &str)| !line.trim().is_empty() && outline.position_at(at as u32 + 1).is_none();
            lines.into_iter().enumerate().filter(is_outside).map(|(_, line)| line.trim()).collect()
        };
        let is_code = |line: &&str| {
            self.outline(delta.path, delta.after).symbols.is_empty() || !line.starts_with(['#', '/', '*'])
        };
        let before = rest(delta.before);
        let after = rest(delta.after);
        (!before.into_iter().filter(is_code).eq(after.into_iter().filter(is_code))).then_some(Extent::Body)
    }
}

/// Whether a step changes the files that it did before, from and to the same texts.
pub(super) fn are_as_known<'k>(
    deltas: &[FileDelta<'_>],
    known: impl ExactSizeIterator<Item = (&'k str, &'k [Stamp; 2])>,
) -> bool {
    deltas.len() == known.len()
        && deltas.iter().zip(known).all(|(now, (path, stamps))| now.has_stamps(stamps) && now.path == path)
}

impl FileDelta<'_> {
    pub fn stamps(&self) -> [Stamp; 2] {
        [self.before, self.after].map(|index| self.history.stamp(index))
    }

    pub fn has_stamps(&self, [before, after]: &[Stamp; 2]) -> bool {
        self.history.has_stamp(self.before, before) && self.history.has_stamp(self.after, after)
    }

    /// False for a file that ends as it began.
    pub fn differs(&self) -> bool {
        let [before, after] = [self.before, self.after].map(|index| &self.history.versions[index]);
        // A scratch file that was made and removed may not be known to have been new.
        let was_scratch = !after.exists && self.before + 1 < self.after && self.history.ids(before).is_empty();
        let has_other_lines = || self.history.lines(before) != self.history.lines(after);
        !was_scratch && (before.exists != after.exists || !after.is_exact || has_other_lines())
    }

    pub fn kind(&self) -> ChangeKind {
        match (self.history.versions[self.before].exists, self.history.versions[self.after].exists) {
            (false, _) => ChangeKind::Add,
            (_, false) => ChangeKind::Delete,
            _ => ChangeKind::Modify,
        }
    }

    pub fn diff(&self) -> String {
        let side = |index: usize| (self.history.lines(&self.history.versions[index]), 1);
        unified(side(self.before), side(self.after))
    }

    pub fn summary(&self) -> ChangedFile {
        let before = &self.history.versions[self.before];
        let after = &self.history.versions[self.after];
        let operations = capture_diff_slices(Algorithm::Myers, &self.history.lines(before), &self.history.lines(after));
        let changed = || operations.iter().filter(|it| !matches!(it, DiffOp::Equal { .. }));
        let added = changed().map(|it| it.new_range().len() as u32).sum();
        let removed = changed().map(|it| it.old_range().len() as u32).sum();
        ChangedFile { path: self.path.into(), change: self.kind(), content_known: after.is_exact, added, removed }
    }
}
