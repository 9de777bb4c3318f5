//! What each step's edits came to, kept from one analysis of a session to the next.

use super::changes::{Edits, FileDelta, SymbolEdit, are_as_known};
use super::parses::Parses;
use crate::replay::history::{History, Stamp};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sightline_assess::{EditReach, FileEdit};
use sightline_code::{LastParse, Outline};
use sightline_model::{NodeId, Rename};
use std::collections::BTreeMap;
use std::sync::Arc;

/// So many versions of a file are parsed one from the other, while other threads take the next.
const VERSIONS_IN_A_ROW: usize = 16;

#[derive(Default)]
pub(super) struct KnownEdits {
    by_step: BTreeMap<u32, StepEdits>,
    /// By path, and by the index of the version.
    outlines: FxHashMap<String, FxHashMap<usize, Arc<Outline>>>,
    pub ledger: Ledger,
}

pub(super) struct StepEdits {
    /// For each file that the step changed, in order.
    pub files: Vec<EditedFile>,
    pub symbols: Vec<EditedSymbol>,
    pub renames: Vec<Rename>,
}

pub(super) struct EditedFile {
    pub path: String,
    /// The index of the version that the step made.
    pub after: usize,
    /// Both are of the version before, and then of the one after.
    pub stamps: [Stamp; 2],
    pub outlines: [Arc<Outline>; 2],
    pub reach: EditReach,
}

pub(super) struct EditedSymbol {
    pub old: Option<NodeId>,
    pub new: Option<NodeId>,
    pub edit: SymbolEdit,
}

/// The steps' edits by file and by symbol. It can be added to at its end, and nowhere else.
#[derive(Default)]
pub(super) struct Ledger {
    last_step: u32,
    pub file_edits: FxHashMap<String, Vec<FileEdit>>,
    pub interface_steps: Vec<u32>,
    pub renames: Vec<Rename>,
    /// In order, the symbols that have had each id.
    bearers: FxHashMap<NodeId, Vec<Bearer>>,
}

/// A symbol that took a name at some step. One that takes it later must not alter what earlier steps come to.
struct Bearer {
    since: u32,
    /// Those under its earlier names too.
    edits: Vec<SymbolEdit>,
}

impl StepEdits {
    fn is_of(&self, deltas: &[FileDelta<'_>]) -> bool {
        are_as_known(deltas, self.files.iter().map(|file| (&*file.path, &file.stamps)))
            && deltas.iter().zip(&self.files).all(|(now, known)| now.after == known.after)
    }
}

impl KnownEdits {
    /// Forgets the steps whose edits are no longer these, and gives those that are yet to be worked out.
    pub fn keep_those_among(&mut self, edits: &Edits<'_>) -> Vec<u32> {
        let steps_before = self.by_step.len();
        self.by_step.retain(|step, known| edits.get(step).is_some_and(|now| known.is_of(now)));
        if self.by_step.len() < steps_before {
            self.ledger = Ledger::default();
            self.outlines.clear();
            for file in self.by_step.values().flat_map(|step| &step.files) {
                let versions = [file.after - 1, file.after].into_iter().zip(file.outlines.clone());
                self.outlines.entry(file.path.clone()).or_default().extend(versions);
            }
        }
        let missing = edits.keys().rev().filter(|step| !self.by_step.contains_key(step));
        missing.take(edits.len() - self.by_step.len()).copied().collect()
    }

    /// Of both versions of each edit. Those that are not known are made in parallel.
    pub fn make_outlines<'a>(&mut self, deltas: impl Iterator<Item = &'a FileDelta<'a>>, parses: &Parses) {
        let versions = deltas.flat_map(|it| [it.before, it.after].map(|index| ((it.path, index), it.history)));
        let is_known = |(path, index): (&str, usize)| self.outlines.get(path).is_some_and(|it| it.contains_key(&index));
        let due: BTreeMap<(&str, usize), &History> = versions.filter(|&(version, _)| !is_known(version)).collect();
        let due = Vec::from_iter(due);
        let runs: Vec<_> =
            due.chunk_by(|(a, _), (b, _)| a.0 == b.0).flat_map(|file| file.chunks(VERSIONS_IN_A_ROW)).collect();
        let made = runs.into_par_iter().with_max_len(1).flat_map_iter(|run| {
            let mut last = LastParse::default();
            run.iter().map(move |&((path, index), history)| {
                let text = history.text_with(&history.versions[index], "");
                (path, index, parses.outline(path, &text, &mut last))
            })
        });
        for (path, index, outline) in made.collect::<Vec<_>>() {
            self.outlines.entry(path.into()).or_default().insert(index, outline);
        }
    }

    pub fn outline(&self, path: &str, version: usize) -> &Arc<Outline> {
        &self.outlines[path][&version]
    }

    pub fn add(&mut self, steps: Vec<(u32, StepEdits)>) {
        if steps.iter().any(|&(step, _)| step < self.ledger.last_step) {
            self.ledger = Ledger::default();
        }
        self.by_step.extend(steps);
        for (&step, edits) in self.by_step.range(self.ledger.last_step + 1..) {
            self.ledger.add(step, edits);
        }
    }
}

impl Ledger {
    fn add(&mut self, step: u32, own: &StepEdits) {
        self.last_step = step;
        for file in &own.files {
            self.file_edits.entry(file.path.clone()).or_default().push(FileEdit { step, reach: file.reach });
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

    pub fn edits_of(&self, symbol: NodeId, until: u32) -> &[SymbolEdit] {
        let bearer = self.bearers.get(&symbol).and_then(|bearers| bearers.iter().rfind(|it| it.since <= until));
        bearer.map_or(&[], |it| &it.edits[..it.edits.partition_point(|edit| edit.step <= until)])
    }
}
