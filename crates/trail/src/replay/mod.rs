//! Plays the steps on a model of the working tree, and records each file's versions and what was seen of them.

pub(crate) mod apply;
mod commands;
mod edits;
pub(crate) mod history;
mod marks;
mod output;
mod reads;
mod runs;
mod snapshots;

use crate::base::Plan;
use crate::paths;
use crate::script::{Script, ScriptStep};
use crate::watched::{Cause, Sighted};
pub(crate) use edits::agree;
use history::{Author, History, Looseness, Sighting, Version};
pub(crate) use marks::Marks;
pub(crate) use reads::without_number;
pub(crate) use runs::RunRecord;
use sightline_capture::Operation;
use sightline_model::Repository;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A clone shares each file and each step, until one of the two alters it.
#[derive(Clone, Default)]
pub(crate) struct Replayed {
    /// By path in the repository; a file outside it has a key that starts with `/`.
    pub files: BTreeMap<Arc<str>, Arc<History>>,
    pub steps: Vec<Arc<StepRecord>>,
    pub edited_files: BTreeSet<Arc<str>>,
    pub shell_edited_files: BTreeSet<Arc<str>>,
    pub unattributed_files: BTreeSet<String>,
    /// Text that edits expected to find, in files that were still as the session found them.
    pub expected_text: Vec<(Arc<str>, Arc<str>)>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct StepRecord {
    /// The 0-based lines shown, in each file's version after the step.
    pub shown: BTreeMap<String, Vec<usize>>,
    /// Places that the output named without quoting them, by 1-based line.
    pub mentioned: Vec<(String, u32)>,
    /// The edits that could not be replayed, as the log has them.
    pub unplayed: BTreeMap<String, String>,
    /// A command edited files, and the log does not say which.
    pub edits_unknown_files: bool,
    pub runs: Vec<RunRecord>,
    pub commit: Option<CommitRecord>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct CommitRecord {
    pub id: Option<String>,
    pub branch: Option<String>,
    pub message: String,
}

impl Replayed {
    /// The first step that showed, named or changed a file.
    pub fn first_use(&self, path: &str) -> Option<u32> {
        let history = self.files.get(path)?;
        let meets_it = |it: &Arc<StepRecord>| it.shown.contains_key(path) || it.mentioned.iter().any(|it| it.0 == path);
        let met = self.steps.iter().position(meets_it).map(|index| index as u32 + 1);
        let written = history.versions.get(1).map(|version| version.step);
        met.into_iter().chain(written).chain(history.sightings().map(|(_, it)| it.step)).min()
    }
}

pub(crate) fn is_inside(key: &str) -> bool {
    !key.starts_with('/')
}

struct Replay<'a> {
    script: &'a Script<'a>,
    plan: &'a Plan,
    repository: Option<&'a dyn Repository>,
    segment: usize,
    step: &'a ScriptStep,
    record: StepRecord,
    progress: Progress,
}

/// All that a replay carries from one step to the next.
#[derive(Clone, Default)]
struct Progress {
    stash: Vec<(String, Version)>,
    done: Replayed,
}

pub(crate) fn run(
    script: &Script<'_>,
    plan: &Plan,
    repository: Option<&dyn Repository>,
    steps: &[ScriptStep],
    sighted: &[Sighted],
) -> Replayed {
    play(script, plan, repository, steps, sighted, None, |_, _| {})
}

/// Plays those of the steps that `start` has not, and tells `after_step` how far each one has got.
fn play(
    script: &Script<'_>,
    plan: &Plan,
    repository: Option<&dyn Repository>,
    steps: &[ScriptStep],
    sighted: &[Sighted],
    start: Option<Progress>,
    mut after_step: impl FnMut(u32, &Progress),
) -> Replayed {
    let progress = start.unwrap_or_default();
    let (played, due) = steps.split_at(progress.done.steps.len());
    let Some(step) = played.last().or(due.first()) else { return Replayed::default() };
    let segment = plan.segment_at(step.number);
    let mut replay = Replay { script, plan, repository, segment, step, record: StepRecord::default(), progress };
    let sighted_by = |step: u32| sighted.partition_point(|it| it.step <= step);
    for step in due {
        replay.step = step;
        replay.play(&sighted[sighted_by(step.number - 1)..sighted_by(step.number)]);
        replay.progress.done.steps.push(std::mem::take(&mut replay.record).into());
        after_step(step.number, &replay.progress);
    }
    replay.note_later(&sighted[sighted_by(replay.step.number)..]);
    // What is stashed and never brought back has been taken back by the agent.
    for (key, _) in std::mem::take(&mut replay.progress.stash) {
        if let Some(version) = replay.history(&key).versions.iter_mut().rfind(|it| it.author == Author::Outside) {
            version.author = Author::Agent;
        }
    }
    replay.progress.done
}

impl Replay<'_> {
    fn play(&mut self, sighted: &[Sighted]) {
        let step = self.step;
        if self.plan.segment_at(step.number) != self.segment {
            self.enter_next_segment();
        }
        sighted.iter().filter(|it| it.cause != Cause::Call).for_each(|it| self.take_in(it));
        for operation in step.call.operations.iter().filter(|_| step.succeeded()) {
            match operation {
                Operation::Edit(edit) => self.edit(edit, &step.cwd, true),
                Operation::Read { path, first_line, total_lines, numbered } => {
                    self.read_tool(&paths::resolve(&step.cwd, path), *first_line, *total_lines, *numbered);
                }
                _ => {}
            }
        }
        for (position, effect) in step.effects.iter().enumerate() {
            if step.has_run(effect) {
                self.command(effect);
            }
            step.runs().iter().filter(|run| run.effect == position).for_each(|run| self.record_run(run));
        }
        sighted.iter().filter(|it| it.cause == Cause::Call).for_each(|it| self.take_in(it));
        // The output of a poll was added to the step that started the command.
        if let Some(earlier) = step.reads_output_of {
            self.scan_output(self.script.step(earlier));
        } else if step.continues.is_none()
            && !step.call.operations.iter().any(|it| matches!(it, Operation::Read { .. } | Operation::Definition(_)))
            && !self.read_by_shell()
        {
            self.scan_output(step);
        }
    }

    fn key(&self, path: &str) -> String {
        self.plan.key(path)
    }

    /// Whether the path lies in the worktree that is being modelled, and not in another of the same repository.
    fn is_in_current_root(&self, path: &str) -> bool {
        self.plan.roots.locate(path).is_none_or(|(root, _)| root == self.plan.segments[self.segment].root)
    }

    fn base_has(&self, key: &str) -> Option<bool> {
        Some(self.plan.segments[self.segment].snapshot.as_ref().filter(|_| is_inside(key))?.tree.contains_key(key))
    }

    fn history(&mut self, key: &str) -> &mut History {
        if !self.progress.done.files.contains_key(key) {
            let segment = &self.plan.segments[self.segment];
            let blob = segment.snapshot.as_ref().and_then(|snapshot| snapshot.tree.get(key));
            let history = match blob.and_then(|blob| self.plan.text_of(blob, self.repository)) {
                Some(text) => {
                    let mut history = History::known(Some(&text));
                    history.blob = blob.cloned();
                    history
                }
                None => History::unknown(),
            };
            self.progress.done.files.insert(key.into(), history.into());
        }
        Arc::make_mut(self.progress.done.files.get_mut(key).expect("it was just inserted"))
    }

    /// Whether a file is there, if that is known.
    fn exists(&self, key: &str) -> Option<bool> {
        match self.progress.done.files.get(key) {
            Some(history)
                if history.versions.len() > 1
                    || history.length_is_known
                    || history.original_lines().next().is_some() =>
            {
                Some(history.current().exists)
            }
            _ => self.base_has(key),
        }
    }

    fn show(&mut self, key: &str, positions: Vec<usize>) {
        if !positions.is_empty() {
            let sighting = Sighting { step: self.step.number, by_subagent: self.step.call.subagent.is_some() };
            if !self.step.call.is_rewound {
                self.history(key).see(&positions, sighting);
            }
            self.record.shown.entry(key.to_owned()).or_default().extend(positions);
        }
    }

    /// Files take the new base's content, but uncommitted work comes along within one worktree.
    fn enter_next_segment(&mut self) {
        let old = &self.plan.segments[self.segment];
        let step = self.step.number;
        self.segment = self.plan.segment_at(step);
        let new = &self.plan.segments[self.segment];
        let (Some(before), Some(after)) = (&old.snapshot, &new.snapshot) else {
            let loose = self.progress.done.files.values_mut().filter(|history| history.looseness != Looseness::Firm);
            return loose.for_each(|history| Arc::make_mut(history).looseness = Looseness::Firm);
        };
        for (key, history) in self.progress.done.files.iter_mut().filter(|(key, _)| is_inside(key)) {
            let is_same_base = before.tree.get(&**key) == after.tree.get(&**key);
            if !(old.root == new.root && (history.is_uncommitted() || is_same_base)
                || is_same_base && !history.was_edited())
            {
                let text = after.tree.get(&**key).and_then(|blob| self.plan.text_of(blob, self.repository));
                let history = Arc::make_mut(history);
                history.write(step, Author::Outside, text.as_deref(), true);
                history.committed = history.versions.len() - 1;
            }
        }
    }
}
