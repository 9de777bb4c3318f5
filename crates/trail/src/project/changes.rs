//! What the agent's edits did to symbols: at each step, and in sum over a stretch of steps.

use super::parses::Parses;
use super::unified::unified;
use crate::replay::history::{Author, GAP, History, Stamp};
use crate::replay::{Replayed, is_inside};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sightline_assess::{EditReach, FileEdit, InterfaceEdit};
use sightline_code::{LastParse, Outline, OutlineSymbol, SymbolChange, changes_between};
use sightline_model::{ChangeKind, ChangedFile, Extent, NodeId, Rename, RepositoryId, Target};
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// So many versions of a file are parsed one from the other, while other threads take the next.
const VERSIONS_IN_A_ROW: usize = 16;

pub(super) struct Changes<'a> {
    repository: &'a RepositoryId,
    replayed: &'a Replayed,
    outlines: FxHashMap<(&'a str, usize), Arc<Outline>>,
    /// For each step, the files that the agent changed.
    edits: BTreeMap<u32, Vec<FileDelta<'a>>>,
    interface_steps: Vec<u32>,
    pub renames: Vec<Rename>,
    /// In order, the symbols that have had each id.
    bearers: FxHashMap<NodeId, Vec<Bearer>>,
    pub file_edits: FxHashMap<&'a str, Vec<FileEdit>>,
}

#[derive(Clone, Copy)]
pub(super) struct SymbolEdit {
    pub step: u32,
    pub extent: Extent,
    pub changes_interface: bool,
    pub fate: Fate,
}

/// A symbol that took a name at some step. One that takes it later must not alter what earlier steps come to.
struct Bearer {
    since: u32,
    /// Those under its earlier names too.
    edits: Vec<SymbolEdit>,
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

/// By step, what its edits came to at the last analysis.
#[derive(Default)]
pub(super) struct KnownEdits(FxHashMap<u32, StepEdits>);

struct StepEdits {
    /// For each file that the step changed, in order.
    files: Vec<EditedFile>,
    symbols: Vec<EditedSymbol>,
    renames: Vec<Rename>,
}

struct EditedFile {
    path: String,
    /// Both are of the version before, and then of the one after.
    stamps: [Stamp; 2],
    outlines: [Arc<Outline>; 2],
    reach: EditReach,
}

struct EditedSymbol {
    old: Option<NodeId>,
    new: Option<NodeId>,
    edit: SymbolEdit,
}

impl<'a> Changes<'a> {
    pub fn of(replayed: &'a Replayed, repository: &'a RepositoryId, known: &mut KnownEdits, parses: &Parses) -> Self {
        let mut edits: BTreeMap<u32, Vec<FileDelta<'a>>> = BTreeMap::new();
        for (path, history) in replayed.files.iter().filter(|(path, _)| is_inside(path)) {
            for (after, version) in history.versions.iter().enumerate().filter(|(_, it)| it.author == Author::Agent) {
                edits.entry(version.step).or_default().push(FileDelta { path, history, before: after - 1, after });
            }
        }
        known.0.retain(|step, known| {
            let is_same =
                |(now, known): (&FileDelta<'_>, &EditedFile)| now.path == known.path && now.stamps() == known.stamps;
            edits
                .get(step)
                .is_some_and(|now| now.len() == known.files.len() && now.iter().zip(&known.files).all(is_same))
        });
        let mut changes = Self {
            repository,
            replayed,
            outlines: outlines_of(&edits, known, parses),
            edits,
            interface_steps: Vec::new(),
            renames: Vec::new(),
            bearers: FxHashMap::default(),
            file_edits: FxHashMap::default(),
        };
        for step in changes.edits.keys().copied().collect::<Vec<_>>() {
            let own = known.0.entry(step).or_insert_with(|| changes.work_out(step));
            changes.add(step, own);
        }
        changes
    }

    fn work_out(&self, step: u32) -> StepEdits {
        let symbols = self.symbols(self.at(step));
        let file = |delta: &FileDelta<'a>| EditedFile {
            path: delta.path.into(),
            stamps: delta.stamps(),
            outlines: [delta.before, delta.after].map(|index| self.outlines[&(delta.path, index)].clone()),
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

    fn add(&mut self, step: u32, own: &StepEdits) {
        for (delta, file) in self.edits[&step].iter().zip(&own.files) {
            self.file_edits.entry(delta.path).or_default().push(FileEdit { step, reach: file.reach });
        }
        self.interface_steps.extend(own.symbols.iter().any(|it| it.edit.changes_interface).then_some(step));
        self.renames.extend_from_slice(&own.renames);
        for &EditedSymbol { old, new, edit } in &own.symbols {
            if let Some(old) = old {
                let bearers = self.bearers.entry(old).or_default();
                match bearers.last_mut() {
                    Some(bearer) => bearer.edits.push(edit),
                    None => bearers.push(Bearer { since: step, edits: vec![edit] }),
                }
            }
            if let Some(new) = new.filter(|&new| Some(new) != old) {
                let edits = old.map_or(vec![edit], |old| self.edits_of(old, step).to_vec());
                self.bearers.entry(new).or_default().push(Bearer { since: step, edits });
            }
        }
    }

    /// The edits, up to a step, of the symbol that had an id then.
    pub fn edits_of(&self, symbol: NodeId, until: u32) -> &[SymbolEdit] {
        let bearer = self.bearers.get(&symbol).and_then(|bearers| bearers.iter().rfind(|it| it.since <= until));
        bearer.map_or(&[], |it| &it.edits[..it.edits.partition_point(|edit| edit.step <= until)])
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

    pub fn outline(&self, path: &'a str, version: usize) -> &Outline {
        &self.outlines[&(path, version)]
    }

    pub fn at(&self, step: u32) -> &[FileDelta<'a>] {
        self.edits.get(&step).map_or(&[], Vec::as_slice)
    }

    /// Each step that changed a file, in order.
    pub fn all(&self) -> impl Iterator<Item = (u32, &[FileDelta<'a>])> {
        self.edits.iter().map(|(&step, files)| (step, files.as_slice()))
    }

    pub fn symbols(&self, files: &[FileDelta<'a>]) -> Vec<SymbolChange<'_>> {
        let side = |pick: fn(&FileDelta<'a>) -> usize| {
            files.iter().map(|it| &*self.outlines[&(it.path, pick(it))]).collect::<Vec<_>>()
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

    /// The net change to symbols, each with its id and its edits. What a pull or a person changed in between is not
    /// the agent's.
    pub fn net_symbols(
        &self,
        files: &[FileDelta<'a>],
        steps: &RangeInclusive<u32>,
    ) -> Vec<(SymbolChange<'_>, NodeId, Vec<SymbolEdit>)> {
        let own = self.symbols(files).into_iter().filter_map(|change| {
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
        self.interface_steps.iter().filter(|step| steps.contains(step)).flat_map(of_step).collect()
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
            let (outline, lines) =
                (&self.outlines[&(delta.path, index)], delta.history.lines(&delta.history.versions[index]));
            let is_outside =
                |&(at, line): &(usize, &str)| !line.trim().is_empty() && outline.position_at(at as u32 + 1).is_none();
            lines.into_iter().enumerate().filter(is_outside).map(|(_, line)| line.trim()).collect()
        };
        let is_code = |line: &&str| {
            self.outlines[&(delta.path, delta.after)].symbols.is_empty() || !line.starts_with(['#', '/', '*'])
        };
        let (before, after) = (rest(delta.before), rest(delta.after));
        (!before.into_iter().filter(is_code).eq(after.into_iter().filter(is_code))).then_some(Extent::Body)
    }
}

/// Of both versions of each edit. Those that are not known are made in parallel.
fn outlines_of<'a>(
    edits: &BTreeMap<u32, Vec<FileDelta<'a>>>,
    known: &KnownEdits,
    parses: &Parses,
) -> FxHashMap<(&'a str, usize), Arc<Outline>> {
    let mut outlines = FxHashMap::with_capacity_and_hasher(2 * edits.len(), FxBuildHasher);
    let mut due: BTreeMap<(&str, usize), &History> = BTreeMap::new();
    for (step, files) in edits {
        for (position, file) in files.iter().enumerate() {
            let keys = [(file.path, file.before), (file.path, file.after)];
            match known.0.get(step) {
                Some(known) => outlines.extend(keys.into_iter().zip(known.files[position].outlines.clone())),
                None => due.extend(keys.map(|key| (key, file.history))),
            }
        }
    }
    due.retain(|key, _| !outlines.contains_key(key));
    let due = Vec::from_iter(due);
    let runs: Vec<_> =
        due.chunk_by(|(a, _), (b, _)| a.0 == b.0).flat_map(|file| file.chunks(VERSIONS_IN_A_ROW)).collect();
    outlines.par_extend(runs.into_par_iter().with_max_len(1).flat_map_iter(|run| {
        let mut last = LastParse::default();
        run.iter().map(move |&((path, index), history)| {
            let text = history.text(&history.versions[index]).replace(GAP, "");
            ((path, index), parses.outline(path, &text, &mut last))
        })
    }));
    outlines
}

impl FileDelta<'_> {
    pub fn stamps(&self) -> [Stamp; 2] {
        [self.before, self.after].map(|index| self.history.stamp(index))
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
        let (before, after) = (&self.history.versions[self.before], &self.history.versions[self.after]);
        let operations = capture_diff_slices(Algorithm::Myers, &self.history.lines(before), &self.history.lines(after));
        let changed = || operations.iter().filter(|it| !matches!(it, DiffOp::Equal { .. }));
        let (added, removed) = (
            changed().map(|it| it.new_range().len() as u32).sum(),
            changed().map(|it| it.old_range().len() as u32).sum(),
        );
        ChangedFile { path: self.path.into(), change: self.kind(), content_known: after.is_exact, added, removed }
    }
}
