//! The lines that each edit wrote, and the edits that were taken back.

use super::changes::{Changes, FileDelta, are_as_known};
use super::restoring::ShownVersions;
use crate::conversation::Terms;
use crate::paths;
use crate::replay::history::{GAP, Stamp};
use crate::replay::{Replayed, StepRecord};
use crate::script::{Script, ScriptStep};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sightline_capture::{Call, FileChange, FileEdit, Origin};
use sightline_model::Writing;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

/// So much of an edit's lines has to be as before it, for it to be undone.
const UNDONE_SHARE: f32 = 0.8;

#[derive(Default)]
pub(super) struct Authorship {
    by_step: BTreeMap<u32, StepLines>,
    shown_versions: ShownVersions,
    /// Each edit that was taken back: its step and path, and the step that did so.
    pub undone: Vec<(u32, String, u32)>,
}

struct StepLines {
    /// An edit that could not be replayed leaves its file's lines alone, so the stamps do not tell it from another.
    call: Arc<Call>,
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
    /// The call's own text accounts for its words. Other lines came with the edit, by a program or by a person.
    is_spelled_out: bool,
    /// git had shown it from another version.
    is_restored: bool,
    /// For added lines: the step composed them, and the session had not taken them out of some file.
    is_new: bool,
}

/// Takes each line of a text, if it belongs to a run.
fn runs<'a>(lines: impl Iterator<Item = Option<&'a str>>, is_spelled_out: impl Fn(&str) -> bool) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let mut is_open = false;
    for line in lines {
        let Some(line) = line else {
            is_open = false;
            continue;
        };
        let is_spelled_out = is_spelled_out(line);
        let has_word = line.contains(char::is_alphanumeric);
        let print = has_word.then(|| FxBuildHasher.hash_one(line.split_whitespace().collect::<String>()));
        match runs.last_mut().filter(|run| is_open && (!has_word || run.is_spelled_out == is_spelled_out)) {
            Some(run) => {
                run.text.extend(["\n", line]);
                run.prints.extend(print);
            }
            None => runs.push(Run {
                text: line.into(),
                prints: Vec::from_iter(print),
                is_spelled_out,
                is_restored: false,
                is_new: true,
            }),
        }
        is_open = true;
    }
    runs
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl FileLines {
    fn of(delta: &FileDelta<'_>, step: &ScriptStep, record: &StepRecord) -> Self {
        let path = delta.path.into();
        if let Some(logged) = record.unplayed.get(delta.path).filter(|diff| !diff.is_empty()) {
            let [added, removed] = [('+', '-'), ('-', '+')].map(|(sign, other)| signed_runs(logged, sign, other));
            return Self { path, stamps: delta.stamps(), added, removed };
        }
        let history = delta.history;
        let [before, after] = [delta.before, delta.after].map(|index| history.lines(&history.versions[index]));
        // The version after a step also has what a formatter or a person did to the file just then.
        let edited = as_edit_tools_left(delta, step);
        // The commit that a resumed log names as its start may have the file already.
        let is_created = matches!(own_edits(delta, step).next(), Some(FileChange::Write { creates: true, .. }));
        let before = if is_created && delta.before == 0 { Vec::new() } else { before };
        let after = edited.as_ref().map_or(after, |text| text.lines().collect());
        let mut gone = vec![None; before.len()];
        let mut come = vec![None; after.len()];
        for operation in capture_diff_slices(Algorithm::Patience, &before, &after) {
            if !matches!(operation, DiffOp::Equal { .. }) {
                operation.old_range().for_each(|at| gone[at] = Some(before[at]).filter(|line| *line != GAP));
                operation.new_range().for_each(|at| come[at] = Some(after[at]).filter(|line| *line != GAP));
            }
        }
        let removed = runs(gone.iter().copied(), |_| true);
        let old_words: FxHashSet<&str> = gone.iter().flatten().flat_map(|line| words(line)).collect();
        let given = given_text(step);
        let given_words: FxHashSet<&str> = words(&given).collect();
        // A command may have an escape before a word.
        let is_known = |word: &str| given_words.contains(word) || old_words.contains(word) || given.contains(word);
        let added = runs(come.into_iter(), |line| edited.is_some() || words(line).all(is_known));
        Self { path, stamps: delta.stamps(), added, removed }
    }

    fn prints(runs: &[Run]) -> impl Iterator<Item = u64> {
        runs.iter().flat_map(|run| &run.prints).copied()
    }
}

fn own_edits<'a>(delta: &FileDelta<'_>, step: &'a ScriptStep) -> impl Iterator<Item = &'a FileChange> {
    let is_of_file = |edit: &&FileEdit| Path::new(&paths::resolve(&step.cwd, &edit.path)).ends_with(delta.path);
    step.call.edits().filter(is_of_file).map(|edit| &edit.change)
}

/// The file with nothing but the call's own edits, where an edit tool made those.
fn as_edit_tools_left(delta: &FileDelta<'_>, step: &ScriptStep) -> Option<String> {
    let history = delta.history;
    let mut edits = own_edits(delta, step).peekable();
    edits.peek().filter(|change| !matches!(change, FileChange::Patch { moved_to: Some(_), .. }))?;
    edits.try_fold(history.text(&history.versions[delta.before]), |text, change| crate::preview(&text, change))
}

/// The command, and the new text of each edit.
fn given_text(step: &ScriptStep) -> String {
    let of_edits = step.call.edits().flat_map(|edit| match &edit.change {
        FileChange::Write { content: text, .. } | FileChange::Lines { text, .. } => vec![text.as_str()],
        FileChange::Replace { replacements, .. } => replacements.iter().map(|it| it.new.as_str()).collect(),
        FileChange::Patch { hunks, .. } => {
            hunks.iter().flat_map(|it| &it.lines).map(|(_, text)| text.as_str()).collect()
        }
        FileChange::Undo | FileChange::Delete | FileChange::Unknown => Vec::new(),
    });
    of_edits.chain([step.command_line()]).collect::<Vec<_>>().join("\n")
}

/// An edit that the log spells out has the lines around it on both sides.
fn signed_runs(diff: &str, sign: char, other_sign: char) -> Vec<Run> {
    let of_hunk = |hunk: &str| {
        let other: FxHashSet<&str> = hunk.lines().filter_map(|line| line.strip_prefix(other_sign)).collect();
        let own = hunk.lines().filter(|line| !line.starts_with(other_sign));
        runs(own.map(|line| line.strip_prefix(sign).filter(|line| !other.contains(line))), |_| true)
    };
    diff.split("@@\n").flat_map(of_hunk).collect()
}

/// All but what a formatter adds and takes away.
fn signs(runs: &[Run]) -> impl Iterator<Item = char> {
    runs.iter().flat_map(|run| run.text.chars()).filter(|letter| !letter.is_whitespace() && *letter != ',')
}

impl StepLines {
    fn of<'a>(deltas: &[FileDelta<'a>], step: &ScriptStep, record: &StepRecord, changes: &Changes<'a>) -> Self {
        let files: Vec<FileLines> = deltas.iter().map(|delta| FileLines::of(delta, step, record)).collect();
        let mut terms = Terms::default();
        changes.symbols(deltas).iter().for_each(|change| terms.add_symbol(&change.symbol().name));
        for file in &files {
            let is_code = sightline_assess::needs_a_run(&file.path);
            terms.is_to_code |= is_code;
            terms.add_file(&file.path);
            file.added.iter().for_each(|run| terms.add_added(&run.text, is_code));
            file.removed.iter().for_each(|run| terms.add_removed(&run.text));
        }
        let has_same_signs = |file: &FileLines| signs(&file.added).eq(signs(&file.removed));
        terms.is_layout_alone = files.iter().all(|file| !file.added.is_empty() && has_same_signs(file));
        Self { call: step.call.clone(), files, terms: terms.into() }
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
        let steps_before = self.by_step.len();
        let shown_before = std::mem::replace(&mut self.shown_versions, ShownVersions::of(script));
        if let Some(step) = self.shown_versions.first_step_unlike(&shown_before) {
            self.by_step.split_off(&step);
        }
        self.by_step.retain(|&step, known| {
            are_as_known(changes.at(step), known.files.iter().map(|file| (&*file.path, &file.stamps)))
                && script.step(step).call == known.call
        });
        if self.by_step.len() == steps_before && changes.all().count() == steps_before {
            return;
        }
        for (step, deltas) in changes.all() {
            self.by_step.entry(step).or_insert_with(|| {
                let mut lines = StepLines::of(deltas, script.step(step), &replayed.steps[step as usize - 1], changes);
                for run in lines.files.iter_mut().flat_map(|file| &mut file.added) {
                    run.is_restored = self.shown_versions.has_shown(script, step, &run.text);
                }
                lines
            });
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
            let is_rewind = script.step(step).call.origin == Origin::Rewind;
            for run in files.iter_mut().flat_map(|file| &mut file.added) {
                let was_taken_out = |print: &u64| balance.get(print).is_some_and(|&count| count < 0);
                let is_put_back = is_rewind || run.is_restored || run.prints.iter().all(was_taken_out);
                run.is_new = run.is_spelled_out && !is_put_back;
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
