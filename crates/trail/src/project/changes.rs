//! What the agent's edits did to symbols: at each step, and in sum over a stretch of steps.

use crate::replay::history::{Author, GAP, History};
use crate::replay::{Replayed, is_inside};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_assess::{EditReach, FileEdit, InterfaceEdit};
use sightline_code::{Outline, OutlineSymbol, SymbolChange, changes_between};
use sightline_model::{ChangeKind, ChangedFile, Extent, NodeId, Target};
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::ops::RangeInclusive;

pub(super) struct Changes<'a> {
    repository: &'a str,
    replayed: &'a Replayed,
    outlines: FxHashMap<(&'a str, usize), std::sync::Arc<Outline>>,
    /// For each step, the files that the agent changed.
    edits: Vec<Vec<FileDelta<'a>>>,
    interface_steps: Vec<u32>,
    pub renames: Vec<crate::Rename>,
    /// Each symbol's edits, under every name it has had.
    pub edits_of: FxHashMap<NodeId, Vec<SymbolEdit>>,
    pub file_edits: FxHashMap<&'a str, Vec<FileEdit>>,
}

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
    pub fn of(replayed: &'a Replayed, repository: &'a str, step_count: usize) -> Self {
        let mut edits = vec![Vec::new(); step_count];
        for (path, history) in replayed.files.iter().filter(|(path, _)| is_inside(path)) {
            for (after, version) in history.versions.iter().enumerate().skip(1) {
                if version.author == Author::Agent {
                    edits[version.step as usize - 1].push(FileDelta { path, history, before: after - 1, after });
                }
            }
        }
        let versions: FxHashSet<(&str, usize)> =
            edits.iter().flatten().flat_map(|it| [(it.path, it.before), (it.path, it.after)]).collect();
        let outline = |(path, index): (&'a str, usize)| {
            let history = &replayed.files[path];
            ((path, index), crate::parsed::outline(path, &history.text(&history.versions[index]).replace(GAP, "")))
        };
        let outlines = versions.into_iter().collect::<Vec<_>>().into_par_iter().map(outline).collect();
        let changes = Self {
            repository,
            replayed,
            outlines,
            edits,
            interface_steps: Vec::new(),
            renames: Vec::new(),
            edits_of: FxHashMap::default(),
            file_edits: FxHashMap::default(),
        };
        let mut edits_of: FxHashMap<NodeId, Vec<SymbolEdit>> = FxHashMap::default();
        let mut file_edits: FxHashMap<&str, Vec<FileEdit>> = FxHashMap::default();
        let mut renames = Vec::new();
        let mut interface_steps = Vec::new();
        let target = |it: &OutlineSymbol| Target {
            id: it.id(repository),
            name: it.qualified_name.clone(),
            path: it.path.clone(),
        };
        for step in 1..=step_count as u32 {
            let symbols = changes.symbols(changes.at(step));
            for delta in changes.at(step) {
                file_edits
                    .entry(delta.path)
                    .or_default()
                    .push(FileEdit { step, reach: changes.reach_of(delta, &symbols) });
            }
            interface_steps.extend(symbols.iter().any(SymbolChange::changes_interface).then_some(step));
            for change in symbols {
                let mut edits =
                    change.old.and_then(|old| edits_of.get(&old.id(repository)).cloned()).unwrap_or_default();
                let fate = changes.fate(step, &change);
                edits.push(SymbolEdit {
                    step,
                    extent: change.extent,
                    changes_interface: change.changes_interface(),
                    fate,
                });
                renames.extend(change.renamed_from().map(|old| (target(old), target(change.symbol()))));
                edits_of.extend(
                    change.old.into_iter().chain(change.new).map(|symbol| (symbol.id(repository), edits.clone())),
                );
            }
        }
        Self { interface_steps, renames, edits_of, file_edits, ..changes }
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
        &self.edits[step as usize - 1]
    }

    pub fn symbols(&self, files: &[FileDelta<'a>]) -> Vec<SymbolChange<'_>> {
        let side = |pick: fn(&FileDelta<'a>) -> usize| {
            files.iter().map(|it| &*self.outlines[&(it.path, pick(it))]).collect::<Vec<_>>()
        };
        changes_between(&side(|it| it.before), &side(|it| it.after))
    }

    /// Each file from before the first edit in these steps to after the last; one that ends as it began is left out.
    pub fn net_files(&self, steps: RangeInclusive<u32>) -> Vec<FileDelta<'a>> {
        let mut net: std::collections::BTreeMap<&str, FileDelta<'a>> = Default::default();
        for delta in steps.flat_map(|step| self.at(step)) {
            net.entry(delta.path).or_insert(*delta).after = delta.after;
        }
        let differs = |it: &FileDelta<'a>| {
            let (before, after) = (&it.history.versions[it.before], &it.history.versions[it.after]);
            // A scratch file that was made and removed may not be known to have been new.
            let was_scratch = !after.exists && it.before + 1 < it.after && it.history.ids(before).is_empty();
            !was_scratch
                && (before.exists != after.exists
                    || !after.is_exact
                    || it.history.lines(before) != it.history.lines(after))
        };
        net.into_values().filter(differs).collect()
    }

    /// The net change to symbols. What a pull or a person changed in between is not the agent's.
    pub fn net_symbols(&self, files: &[FileDelta<'a>], steps: RangeInclusive<u32>) -> Vec<SymbolChange<'_>> {
        let own = self.symbols(files).into_iter().filter_map(|change| {
            let edits = self.edits_within(change.symbol(), &steps);
            if change.new.is_some() || edits.iter().any(|it| it.fate == Fate::Removed) {
                return (!edits.is_empty()).then_some(change);
            }
            // No edit of the agent's deleted it, so its change is the one that its last edit left.
            let last_edit = edits.iter().rfind(|it| it.fate == Fate::Kept)?;
            let file = files.iter().find(|it| it.path == change.symbol().path)?;
            let after = self.at(last_edit.step).iter().find(|it| it.path == file.path)?.after;
            let is_same = |it: &SymbolChange<'_>| it.old.is_some_and(|old| std::ptr::eq(old, change.symbol()));
            self.symbols(&[FileDelta { after, ..*file }]).into_iter().find(|it| is_same(it) && it.new.is_some())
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

    pub fn edits_within(&self, symbol: &OutlineSymbol, steps: &RangeInclusive<u32>) -> Vec<SymbolEdit> {
        let edits = self.edits_of.get(&symbol.id(self.repository)).into_iter().flatten();
        edits.copied().filter(|it| steps.contains(&it.step)).collect()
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

impl FileDelta<'_> {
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

const MAX_DIFF_LINES: usize = 600;

/// Each side is its lines and the number of the first.
/// Hunks, from each side's lines and the number of its first.
pub fn unified((old, old_start): (Vec<&str>, usize), (new, new_start): (Vec<&str>, usize)) -> String {
    let mut lines: Vec<String> = Vec::new();
    for hunk in similar::group_diff_ops(capture_diff_slices(Algorithm::Patience, &old, &new), 3) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (from, to) = (first.old_range().start..last.old_range().end, first.new_range().start..last.new_range().end);
        lines.push(format!("@@ -{},{} +{},{} @@", from.start + old_start, from.len(), to.start + new_start, to.len()));
        for operation in &hunk {
            let signed = |sign: char, side: &[&str]| {
                side.iter().map(|line| format!("{sign}{}", line.replace(GAP, "⋯"))).collect::<Vec<_>>()
            };
            if let DiffOp::Equal { .. } = operation {
                lines.extend(signed(' ', &old[operation.old_range()]));
            } else {
                lines.extend(
                    [signed('-', &old[operation.old_range()]), signed('+', &new[operation.new_range()])].concat(),
                );
            }
        }
    }
    if lines.len() > MAX_DIFF_LINES {
        let left_out = lines.split_off(MAX_DIFF_LINES).len();
        lines.push(format!("@@ {left_out} more lines @@"));
    }
    lines.into_iter().map(|line| sightline_model::text::shorten(&line, 500) + "\n").collect()
}
