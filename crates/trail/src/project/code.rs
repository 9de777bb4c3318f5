//! The code graph, kept in step with the replay.

use super::Facts;
use crate::replay::history::{History, Stamp};
use crate::replay::is_inside;
use crate::{Locator, base};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_assess::GraphNews;
use sightline_code::{CodeGraph, Content, Update};
use sightline_model::{Rename, Tree};
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

/// By path. `None` is a file that does not exist.
type Contents = Vec<(String, Option<Content>)>;

#[derive(Default)]
pub(super) struct CodeState {
    pub graph: CodeGraph,
    /// The segment whose base the graph was made from, and that base.
    segment: Option<(usize, Option<Arc<Tree>>)>,
    /// The version of each file that the graph holds, where that is not simply the base's.
    loaded: FxHashMap<String, (usize, Stamp)>,
    /// What has happened to the graph since somebody last asked.
    news: GraphNews,
}

pub(super) struct Code<'a> {
    state: &'a mut CodeState,
    /// The files that got a version at each step.
    written: FxHashMap<u32, Vec<&'a str>>,
    renames: Vec<Rename>,
}

pub(super) fn text_of(history: &History, index: usize) -> Option<String> {
    let version = &history.versions[index];
    version.exists.then(|| history.text_with(version, ""))
}

fn read_blob(facts: &Facts<'_>, blob: &str) -> Option<Vec<u8>> {
    let undone = facts.plan.undone.get(blob).map(|text| text.as_bytes().to_vec());
    undone.or_else(|| facts.context.repository?.blob(blob))
}

impl<'a> Code<'a> {
    /// The steps after `kept` are the ones that it will be advanced through.
    pub fn new(facts: &Facts<'a>, state: &'a mut CodeState, kept: u32) -> Self {
        let mut written: FxHashMap<u32, Vec<&str>> = FxHashMap::default();
        for (key, history) in &facts.replayed.files {
            let later = history.versions.iter().rev().take_while(|version| version.step > kept);
            later.for_each(|version| written.entry(version.step).or_default().push(key));
        }
        let renames = [facts.context.cache.renames(), facts.changes.renames()].concat();
        Self { state, written, renames }
    }

    pub fn take_news(&mut self) -> GraphNews {
        std::mem::take(&mut self.state.news)
    }

    pub fn graph(&self) -> &CodeGraph {
        &self.state.graph
    }

    /// Brings the graph to just before a step's own edits, or to after them. Returns the files it resolved anew or removed.
    pub fn advance(&mut self, facts: &Facts<'a>, step: u32, include_edits: bool) -> BTreeSet<Arc<str>> {
        let shown = &facts.replayed.steps[step as usize - 1].shown;
        let is_new_base = self.enter_segment(facts, step);
        let keys: Vec<&str> = match is_new_base {
            true => facts.replayed.files.keys().map(|key| &**key).collect(),
            false => {
                self.written.get(&step).into_iter().flatten().copied().chain(shown.keys().map(String::as_str)).collect()
            }
        };
        let histories = keys.into_iter().filter_map(|key| facts.replayed.files.get_key_value(key));
        let due = histories.filter_map(|(key, history)| {
            let index = if include_edits { history.version_at(step) } else { history.version_before_edits(step) };
            let is_met = shown.contains_key(&**key) || history.version_at(step) > 0;
            (index > 0 || history.blob.is_none() && is_met).then_some((&**key, index))
        });
        let contents = self.newer_contents(facts, due);
        let mut resolved = self.update(contents);
        if is_new_base {
            resolved.extend(self.state.graph.files().map(|file| Arc::from(file.path())));
        }
        if !resolved.is_empty() {
            self.correct(facts, facts.plan.segment_at(step));
        }
        resolved
    }

    /// Brings the graph to after any step, earlier or later, in one update.
    pub fn skip_to(&mut self, facts: &Facts<'a>, step: u32) {
        if step == 0 {
            self.state.segment = None;
            return;
        }
        let is_new_base = self.enter_segment(facts, step);
        let segment = facts.plan.segment_at(step);
        let records = &facts.replayed.steps[facts.plan.segments[segment].first_step as usize - 1..step as usize];
        let shown = LazyCell::new(|| {
            records.iter().flat_map(|it| it.shown.keys()).map(String::as_str).collect::<FxHashSet<_>>()
        });
        let due = facts.replayed.files.iter().filter_map(|(key, history)| {
            let index = history.version_at(step);
            (index > 0 || history.blob.is_none() && is_inside(key) && shown.contains(&**key)).then_some((&**key, index))
        });
        let due: FxHashMap<&str, usize> = due.collect();
        let surplus = self.state.loaded.extract_if(|path, _| !due.contains_key(path.as_str()));
        let mut contents = base_contents(facts, segment, surplus.map(|(path, _)| path).collect());
        contents.extend(self.newer_contents(facts, due.into_iter()));
        if !self.update(contents).is_empty() || is_new_base {
            self.correct(facts, segment);
        }
    }

    /// Returns whether the step is in another segment than the graph was, which is then that segment's base.
    fn enter_segment(&mut self, facts: &Facts<'a>, step: u32) -> bool {
        let segment = facts.plan.segment_at(step);
        let wanted = (segment, facts.plan.segments[segment].snapshot.as_ref().map(|it| it.tree.clone()));
        if self.state.segment.as_ref() == Some(&wanted) {
            return false;
        }
        let build = |tree| base::layer::build_graph(tree, &|blob| read_blob(facts, blob), facts.context.cache);
        self.state.graph = wanted.1.as_ref().map(build).unwrap_or_default();
        self.state.segment = Some(wanted);
        self.state.loaded.clear();
        self.state.news.links.everything = true;
        true
    }

    /// Takes each file's path and the index of its version, and gives those that the graph does not hold yet.
    fn newer_contents(&mut self, facts: &Facts<'a>, versions: impl Iterator<Item = (&'a str, usize)>) -> Contents {
        let files = &facts.replayed.files;
        let mut due = Vec::new();
        for (key, index) in versions.filter(|(key, _)| is_inside(key)) {
            let history = &files[key];
            if self.state.loaded.get(key).is_none_or(|(held, stamp)| *held != index || !history.has_stamp(index, stamp))
            {
                self.state.loaded.insert(key.into(), (index, history.stamp(index)));
                due.push((key, index));
            }
        }
        due.sort_unstable();
        let parse = |(key, index): (&str, usize)| {
            (key.to_owned(), text_of(&files[key], index).map(|text| facts.parses.content(key, &text)))
        };
        due.into_par_iter().map(parse).collect()
    }

    /// Returns the files that it resolved anew or removed.
    fn update(&mut self, contents: Contents) -> BTreeSet<Arc<str>> {
        if contents.is_empty() {
            return BTreeSet::new();
        }
        let paths: Vec<String> = contents.iter().map(|(path, _)| path.clone()).collect();
        let Update { resolved_files, links, new_interfaces, changes_layout } = self.state.graph.update(contents);
        let resolved: BTreeSet<_> = paths.iter().map(|path| Arc::from(path.as_str())).chain(resolved_files).collect();
        self.state.news.resolved.extend(resolved.iter().cloned());
        self.state.news.files.extend(paths);
        self.state.news.links.add(links);
        self.state.news.new_interfaces.extend(new_interfaces);
        self.state.news.changes_layout |= changes_layout;
        resolved
    }

    fn correct(&mut self, facts: &Facts<'a>, segment: usize) {
        let context = facts.context;
        let snapshot = facts.plan.segments[segment].snapshot.as_ref();
        let file = |path: &str| match self.state.loaded.get(path) {
            Some(&(index, _)) => text_of(&facts.replayed.files[path], index),
            None => Some(facts.plan.text_of(snapshot?.tree.get(path)?, context.repository)?.to_string()),
        };
        let content = |blob: &str| context.cache.content(blob);
        let locator =
            Locator { repository: context.repository_id, renames: &self.renames, content: &content, file: &file };
        self.state.news.links.everything |= locator.correct(&mut self.state.graph, context.corrections);
    }
}

/// These files as a segment's base has them.
fn base_contents(facts: &Facts<'_>, segment: usize, paths: Vec<String>) -> Contents {
    let tree = facts.plan.segments[segment].snapshot.as_ref().map(|it| &it.tree);
    let in_base: Vec<_> = paths.iter().filter_map(|path| tree?.get_key_value(path)).collect();
    let contents = base::layer::contents(&in_base, &|blob| read_blob(facts, blob), facts.context.cache);
    let mut contents: FxHashMap<String, Content> = contents.into_iter().collect();
    paths.into_iter().map(|path| (path.clone(), contents.remove(&path))).collect()
}
