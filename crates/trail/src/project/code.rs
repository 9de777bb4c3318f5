//! The code graph, kept in step with the replay.

use super::Facts;
use crate::replay::history::{GAP, History};
use crate::replay::is_inside;
use crate::{Locator, Rename, base};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_code::CodeGraph;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Clone, Default)]
pub(super) struct CodeState {
    pub graph: CodeGraph,
    segment: Option<usize>,
    /// The version of each file that the graph holds, where that is not simply the base's.
    loaded: BTreeMap<String, usize>,
    /// The graph has been as it is since this step.
    since: u32,
}

pub(super) struct Code<'a> {
    pub state: CodeState,
    /// The files that got a version at each step.
    written: FxHashMap<u32, Vec<&'a str>>,
    renames: Vec<Rename>,
}

fn text_of(history: &History, index: usize) -> Option<String> {
    let version = &history.versions[index];
    version.exists.then(|| history.text(version).replace(GAP, ""))
}

impl<'a> Code<'a> {
    pub fn new(facts: &Facts<'a>, state: CodeState) -> Self {
        let mut written: FxHashMap<u32, Vec<&str>> = FxHashMap::default();
        for (key, history) in &facts.replayed.files {
            history.versions.iter().for_each(|version| written.entry(version.step).or_default().push(key));
        }
        let renames = [facts.context.cache.renames(), &facts.changes.renames].concat();
        Self { state, written, renames }
    }

    pub fn graph(&self) -> &CodeGraph {
        &self.state.graph
    }

    /// Brings the graph to just before a step's own edits, or to after them. Returns the files it resolved anew or removed.
    pub fn advance(&mut self, facts: &Facts<'a>, step: u32, include_edits: bool) -> BTreeSet<Arc<str>> {
        let shown = &facts.replayed.steps[step as usize - 1].shown;
        let is_new_base = self.enter_segment(facts, step);
        let keys: Vec<&str> = match is_new_base {
            true => facts.replayed.files.keys().map(String::as_str).collect(),
            false => {
                self.written.get(&step).into_iter().flatten().copied().chain(shown.keys().map(String::as_str)).collect()
            }
        };
        let histories = keys.into_iter().filter_map(|key| facts.replayed.files.get_key_value(key));
        let due = histories.filter_map(|(key, history)| {
            let index = if include_edits { history.version_at(step) } else { history.version_before_edits(step) };
            let is_met = shown.contains_key(key) || history.version_at(step) > 0;
            (index > 0 || history.blob.is_none() && is_met).then_some((key.as_str(), index))
        });
        let mut resolved = self.load(facts, due);
        if is_new_base {
            resolved.extend(self.state.graph.files().map(|file| Arc::from(file.path())));
        }
        if !resolved.is_empty() {
            self.state.since = step;
            self.correct(facts, facts.plan.segment_at(step));
        }
        resolved
    }

    /// Brings the graph to after any step, in one update.
    pub fn skip_to(&mut self, facts: &Facts<'a>, step: u32) {
        if step == 0 {
            return;
        } else if step < self.state.since {
            self.state.segment = None;
        }
        let is_new_base = self.enter_segment(facts, step);
        let segment = facts.plan.segment_at(step);
        let records = &facts.replayed.steps[facts.plan.segments[segment].first_step as usize - 1..step as usize];
        let shown: FxHashSet<&String> = records.iter().flat_map(|record| record.shown.keys()).collect();
        let due = facts.replayed.files.iter().filter_map(|(key, history)| {
            let index = history.version_at(step);
            (index > 0 || history.blob.is_none() && shown.contains(key)).then_some((key.as_str(), index))
        });
        if !self.load(facts, due).is_empty() || is_new_base {
            self.state.since = step;
            self.correct(facts, segment);
        }
    }

    /// Returns whether the step is in another segment than the graph was, which is then that segment's base.
    fn enter_segment(&mut self, facts: &Facts<'a>, step: u32) -> bool {
        let segment = facts.plan.segment_at(step);
        if self.state.segment.replace(segment) == Some(segment) {
            return false;
        }
        let read = |blob: &str| {
            let undone = facts.plan.undone.get(blob).map(|text| text.as_bytes().to_vec());
            undone.or_else(|| facts.context.repository?.blob(blob))
        };
        let snapshot = facts.plan.segments[segment].snapshot.as_ref();
        self.state.graph =
            snapshot.map(|it| base::layer::build_graph(&it.tree, &read, facts.context.cache)).unwrap_or_default();
        self.state.loaded.clear();
        self.state.since = step;
        true
    }

    /// Takes each file's path and the index of its version. Returns the files that it resolved anew or removed.
    fn load(&mut self, facts: &Facts<'a>, versions: impl Iterator<Item = (&'a str, usize)>) -> BTreeSet<Arc<str>> {
        let due: Vec<_> = versions
            .filter(|&(key, index)| is_inside(key) && self.state.loaded.insert(key.into(), index) != Some(index))
            .collect();
        if due.is_empty() {
            return BTreeSet::new();
        }
        let files = &facts.replayed.files;
        let parse = |&(key, index): &(&str, usize)| {
            (key.to_owned(), text_of(&files[key], index).map(|text| crate::parsed::content(key, &text)))
        };
        let resolved = self.state.graph.update(due.par_iter().map(parse).collect()).resolved_files;
        due.into_iter().map(|(key, _)| Arc::from(key)).chain(resolved).collect()
    }

    fn correct(&mut self, facts: &Facts<'a>, segment: usize) {
        let (context, snapshot) = (facts.context, facts.plan.segments[segment].snapshot.as_ref());
        let file = |path: &str| match self.state.loaded.get(path) {
            Some(&index) => text_of(&facts.replayed.files[path], index),
            None => Some(facts.plan.text_of(snapshot?.tree.get(path)?, context.repository)?.to_string()),
        };
        let content = |blob: &str| context.cache.content(blob);
        let locator =
            Locator { repository: context.repository_id, renames: &self.renames, content: &content, file: &file };
        locator.correct(&mut self.state.graph, context.corrections);
    }
}
