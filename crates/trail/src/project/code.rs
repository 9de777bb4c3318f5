//! The code graph, kept in step with the replay.

use super::Facts;
use crate::replay::history::{GAP, History};
use crate::replay::is_inside;
use crate::{Locator, Rename, base};
use rustc_hash::FxHashMap;
use sightline_code::CodeGraph;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(super) struct Code<'a> {
    pub graph: CodeGraph,
    segment: Option<usize>,
    /// The version of each file that the graph holds, where that is not simply the base's.
    loaded: BTreeMap<&'a str, usize>,
    /// The files that got a version at each step.
    written: FxHashMap<u32, Vec<&'a str>>,
    renames: Vec<Rename>,
}

fn text_of(history: &History, index: usize) -> Option<String> {
    let version = &history.versions[index];
    version.exists.then(|| history.text(version).replace(GAP, ""))
}

impl<'a> Code<'a> {
    pub fn new(facts: &Facts<'a>) -> Self {
        let mut written: FxHashMap<u32, Vec<&str>> = FxHashMap::default();
        for (key, history) in &facts.replayed.files {
            history.versions.iter().for_each(|version| written.entry(version.step).or_default().push(key));
        }
        let renames = [facts.context.cache.renames(), &facts.changes.renames].concat();
        Self { graph: CodeGraph::default(), segment: None, loaded: BTreeMap::new(), written, renames }
    }

    /// Brings the graph to just before a step's own edits, or to after them. Returns the files it resolved anew or removed.
    pub fn advance(&mut self, facts: &Facts<'a>, step: u32, include_edits: bool) -> BTreeSet<Arc<str>> {
        let (segment, shown) = (facts.plan.segment_at(step), &facts.replayed.steps[step as usize - 1].shown);
        let (mut resolved, mut updates) = (BTreeSet::new(), Vec::new());
        let mut keys: Vec<&str> =
            self.written.get(&step).into_iter().flatten().copied().chain(shown.keys().map(String::as_str)).collect();
        if self.segment.replace(segment) != Some(segment) {
            let read = |blob: &str| {
                facts
                    .plan
                    .undone
                    .get(blob)
                    .map(|text| text.as_bytes().to_vec())
                    .or_else(|| facts.context.repository?.blob(blob))
            };
            let snapshot = facts.plan.segments[segment].snapshot.as_ref();
            self.graph =
                snapshot.map(|it| base::layer::build_graph(&it.tree, &read, facts.context.cache)).unwrap_or_default();
            self.loaded.clear();
            resolved.extend(self.graph.files().map(|file| Arc::from(file.path())));
            keys = facts.replayed.files.keys().map(String::as_str).collect();
        }
        for (key, history) in
            keys.into_iter().filter(|key| is_inside(key)).filter_map(|key| facts.replayed.files.get_key_value(key))
        {
            let index = if include_edits { history.version_at(step) } else { history.version_before_edits(step) };
            let is_from_log = index == 0 && history.blob.is_none();
            let is_due = index > 0 || is_from_log && (shown.contains_key(key) || history.version_at(step) > 0);
            if is_due && self.loaded.insert(key, index) != Some(index) {
                updates.push((key.clone(), text_of(history, index).map(|text| crate::parsed::content(key, &text))));
            }
        }
        if !updates.is_empty() {
            resolved.extend(updates.iter().map(|(path, _)| Arc::from(path.as_str())));
            resolved.extend(self.graph.update(updates).resolved_files);
        }
        if !resolved.is_empty() {
            self.correct(facts, segment);
        }
        resolved
    }

    fn correct(&mut self, facts: &Facts<'a>, segment: usize) {
        let (context, snapshot) = (facts.context, facts.plan.segments[segment].snapshot.as_ref());
        let file = |path: &str| match self.loaded.get(path) {
            Some(&index) => text_of(&facts.replayed.files[path], index),
            None => Some(facts.plan.text_of(snapshot?.tree.get(path)?, context.repository)?.to_string()),
        };
        let content = |blob: &str| context.cache.content(blob);
        let locator =
            Locator { repository: context.repository_id, renames: &self.renames, content: &content, file: &file };
        locator.correct(&mut self.graph, context.corrections);
    }
}
