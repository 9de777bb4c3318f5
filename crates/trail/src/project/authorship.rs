//! The lines that each edit wrote, and the edits that were taken back.

use super::changes::{Changes, FileDelta};
use crate::conversation::Terms;
use crate::replay::history::{GAP, Stamp};
use crate::replay::{Replayed, StepRecord};
use crate::script::{Script, ScriptStep};
use crate::shell::{Action, Text};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sightline_capture::{FileChange, Origin};
use sightline_model::Writing;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

/// So much of an edit's lines has to be as before it, for it to be undone.
const UNDONE_SHARE: f32 = 0.8;

#[derive(Default)]
pub(super) struct Authorship {
    by_step: BTreeMap<u32, StepLines>,
    /// Each edit that was taken back: its step and path, and the step that did so.
    pub undone: Vec<(u32, String, u32)>,
}

struct StepLines {
    files: Vec<FileLines>,
    terms: Arc<Terms>,
}

struct FileLines {
    path: String,
    stamps: [Stamp; 2],
    added: Vec<Run>,
    removed: Vec<Run>,
}

/// Lines that stand together.
struct Run {
    text: String,
    /// A hash of each line that has a word, whatever its spacing.
    prints: Vec<u64>,
    /// For added lines: the session had not taken them out of some file.
    is_new: bool,
}

impl Run {
    fn of(lines: &[&str]) -> Self {
        let worded = lines.iter().filter(|line| line.contains(char::is_alphanumeric));
        let print = |line: &&str| FxBuildHasher.hash_one(line.split_whitespace().collect::<String>());
        Self { text: lines.join("\n"), prints: worded.map(print).collect(), is_new: true }
    }
}

/// Takes each line of a text, if it belongs to a run.
fn runs(lines: &[Option<&str>]) -> Vec<Run> {
    let stretches = lines.split(Option::is_none).filter(|stretch| !stretch.is_empty());
    stretches.map(|stretch| Run::of(&stretch.iter().flatten().copied().collect::<Vec<_>>())).collect()
}

impl FileLines {
    fn of(delta: &FileDelta<'_>, record: &StepRecord) -> Self {
        let history = delta.history;
        let [before, after] = [delta.before, delta.after].map(|index| history.ids(&history.versions[index]));
        let missing_from = |own: &[_], other: &[_]| {
            let other: FxHashSet<_> = other.iter().collect();
            let line = |id: &_| Some(history.line(*id)).filter(|line| !other.contains(id) && *line != GAP);
            runs(&own.iter().map(line).collect::<Vec<_>>())
        };
        let (added, removed) = match record.unplayed.get(delta.path).filter(|diff| !diff.is_empty()) {
            Some(logged) => (signed_runs(logged, '+', '-'), signed_runs(logged, '-', '+')),
            None => (missing_from(&after, &before), missing_from(&before, &after)),
        };
        Self { path: delta.path.into(), stamps: delta.stamps(), added, removed }
    }

    fn prints(runs: &[Run]) -> impl Iterator<Item = u64> {
        runs.iter().flat_map(|run| &run.prints).copied()
    }
}

/// An edit that the log spells out has the lines around it on both sides.
fn signed_runs(diff: &str, sign: char, other_sign: char) -> Vec<Run> {
    let of_hunk = |hunk: &str| {
        let other: FxHashSet<&str> = hunk.lines().filter_map(|line| line.strip_prefix(other_sign)).collect();
        let own = hunk.lines().filter(|line| !line.starts_with(other_sign));
        runs(&own.map(|line| line.strip_prefix(sign).filter(|line| !other.contains(line))).collect::<Vec<_>>())
    };
    diff.split("@@\n").flat_map(of_hunk).collect()
}

/// False for a step that moves, copies, restores or generates files: the agent did not compose what they hold.
fn composes(step: &ScriptStep) -> bool {
    let by_tool = step.call.edits().any(|edit| edit.change != FileChange::Undo);
    let by_shell = step.effects.iter().any(|effect| match &effect.action {
        Action::Write { text, .. } => !matches!(text, Text::Unknown | Text::File(_)),
        Action::Patch { patch, reverse } => matches!(patch, Text::Literal(_)) && !reverse,
        Action::Script(_) => true,
        _ => false,
    });
    step.call.origin != Origin::Rewind && (by_tool || by_shell)
}

impl StepLines {
    fn of<'a>(deltas: &[FileDelta<'a>], record: &StepRecord, changes: &Changes<'a>) -> Self {
        let files: Vec<FileLines> = deltas.iter().map(|delta| FileLines::of(delta, record)).collect();
        let mut terms = Terms::default();
        changes.symbols(deltas).iter().for_each(|change| terms.add_symbol(&change.symbol().name));
        for file in &files {
            let is_code = sightline_assess::needs_a_run(&file.path);
            terms.add_file(&file.path);
            file.added.iter().for_each(|run| terms.add_added(&run.text, is_code));
            file.removed.iter().for_each(|run| terms.add_removed(&run.text));
        }
        Self { files, terms: terms.into() }
    }
}

/// By its print, how many more times a line has been added than removed.
type Balance = FxHashMap<u64, i32>;

/// An edit that has not been taken back.
struct Standing {
    step: u32,
    /// The lines whose balance it altered, each with the balance before and after.
    altered: Vec<(u64, i32, i32)>,
}

impl Standing {
    fn is_undone(&self, balance: &Balance) -> bool {
        let is_as_before =
            |&&(print, before, after): &&(u64, i32, i32)| (balance[&print] - before) * (after - before) <= 0;
        self.altered.iter().filter(is_as_before).count() as f32 >= UNDONE_SHARE * self.altered.len() as f32
    }
}

impl Authorship {
    pub fn update(&mut self, script: &Script<'_>, replayed: &Replayed, changes: &Changes<'_>) {
        let is_same =
            |(now, known): (&FileDelta<'_>, &FileLines)| now.path == known.path && now.stamps() == known.stamps;
        self.by_step.retain(|&step, known| {
            changes.at(step).len() == known.files.len() && changes.at(step).iter().zip(&known.files).all(is_same)
        });
        for (step, deltas) in changes.all() {
            self.by_step
                .entry(step)
                .or_insert_with(|| StepLines::of(deltas, &replayed.steps[step as usize - 1], changes));
        }
        self.follow_lines(script);
    }

    /// Tells new lines from those that are moved or put back, and finds what each step takes back.
    fn follow_lines(&mut self, script: &Script<'_>) {
        self.undone.clear();
        let mut balance = Balance::default();
        let mut standing: FxHashMap<&str, Vec<Standing>> = FxHashMap::default();
        for (&step, StepLines { files, .. }) in &mut self.by_step {
            let balance_of = |file: &FileLines| -> Vec<(u64, i32)> {
                let prints = FileLines::prints(&file.added).chain(FileLines::prints(&file.removed));
                prints.map(|print| (print, balance.get(&print).copied().unwrap_or(0))).collect()
            };
            let before: Vec<_> = files.iter().map(balance_of).collect();
            for print in files.iter().flat_map(|file| FileLines::prints(&file.removed)) {
                *balance.entry(print).or_default() -= 1;
            }
            let is_composed = composes(script.step(step));
            for run in files.iter_mut().flat_map(|file| &mut file.added) {
                let was_taken_out = |print: &u64| balance.get(print).is_some_and(|&count| count < 0);
                run.is_new = is_composed && !run.prints.iter().all(was_taken_out);
                run.prints.iter().for_each(|&print| *balance.entry(print).or_default() += 1);
            }
            for (file, before) in files.iter().zip(before) {
                let earlier = standing.entry(&file.path).or_default();
                let count = self.undone.len();
                if !file.added.iter().any(|run| run.is_new) {
                    let taken_back = earlier.extract_if(.., |edit| edit.is_undone(&balance));
                    self.undone.extend(taken_back.map(|edit| (edit.step, file.path.clone(), step)));
                }
                let with_after = before.into_iter().map(|(print, before)| (print, before, balance[&print]));
                let altered: Vec<_> = with_after.filter(|(_, before, after)| before != after).collect();
                if self.undone.len() == count && !altered.is_empty() {
                    earlier.push(Standing { step, altered });
                }
            }
        }
    }

    /// Of each step that changed a file, in order.
    pub fn terms(&self) -> impl Iterator<Item = (u32, &Arc<Terms>)> {
        self.by_step.iter().map(|(&step, lines)| (step, &lines.terms))
    }

    pub fn writings(&self, step: &ScriptStep) -> Vec<Writing> {
        // What a fork inherits is its parent's.
        let files =
            self.by_step.get(&step.number).filter(|_| !step.call.inherited).into_iter().flat_map(|it| &it.files);
        let texts = |runs: &[Run]| runs.iter().filter(|run| run.is_new).map(|run| run.text.clone()).collect();
        let writings = files.map(|file| Writing {
            path: file.path.clone(),
            added: texts(&file.added),
            removed: texts(&file.removed),
        });
        writings.filter(|it| !it.added.is_empty() || !it.removed.is_empty()).collect()
    }
}
