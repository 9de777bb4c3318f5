//! What reaches backwards. A new record mostly adds a step, but it can also alter what an earlier step comes to.
//! Every such way is a `Cause` here: whatever the walk reads for a step has to be compared in this file.

use super::{Earlier, Facts};
use crate::Context;
use crate::reasoning::Reading;
use crate::replay::history::History;
use crate::replay::{Replayed, is_inside};
use rustc_hash::FxHashSet;
use sightline_assess::Gap;
use sightline_model::Rename;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

/// Why steps are walked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    /// No earlier step has changed.
    #[default]
    NewSteps,
    /// A result came, a record came late, the session was rewound, or its base is another.
    Call,
    /// The agent has said what it concluded, or its summary explains an earlier step.
    Words,
    /// A later read showed more of a file, what an edit had really left, or how a name is used. Or a stash came back.
    LaterRead,
    /// A commit has taken in an earlier change.
    Commit,
    /// An earlier step turns out to have been another kind: a run under a stash, or an edit that hides something.
    Hindsight,
    /// A correction, or imported coverage.
    People,
}

/// How many steps stand as they were, and why the next does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LookBack {
    pub steps_kept: u32,
    pub cause: Cause,
}

/// What the last walk read, beside the script.
#[derive(Default)]
pub(super) struct Inputs {
    pub replayed: Replayed,
    readings: Vec<Arc<Reading>>,
    /// By step, the commit of each file that it changed.
    commits: Vec<(u32, Option<String>)>,
    gaps: Vec<Gap>,
    people: u64,
}

impl Inputs {
    pub fn of(facts: &Facts<'_>) -> Self {
        let commits = facts.changes.all().flat_map(|(number, files)| {
            let step = facts.script.step(number);
            files.iter().map(move |file| (number, facts.commit_of(step, file.path).map(str::to_owned)))
        });
        Self {
            replayed: facts.replayed.clone(),
            readings: facts.readings.to_vec(),
            commits: commits.collect(),
            gaps: facts.gaps.iter().filter(|gap| gap.step.is_some()).cloned().collect(),
            people: print_of_remarks(facts.context, facts.changes.renames()),
        }
    }

    pub fn look_back(&self, before: &Self, facts: &Facts<'_>, earlier: &Earlier<'_>) -> LookBack {
        let steps = &facts.script.steps;
        let common = steps.len().min(earlier.steps.len()) as u32;
        let at_index = |index: Option<usize>| index.map(|index| index as u32 + 1);
        let words = steps.iter().zip(earlier.steps).position(|(now, before)| !now.is_told_like(before));
        let readings = self.readings.iter().zip(&before.readings).position(|(now, before)| now != before);
        let records = self.replayed.steps.iter().zip(&before.replayed.steps).position(|(now, before)| now != before);
        let first_steps = [
            (Some(common + 1), Cause::NewSteps),
            ((self.people != before.people).then_some(1), Cause::People),
            (Some(earlier.steps_played_alike + 1), Cause::Call),
            (at_index(words), Cause::Words),
            (at_index(readings), Cause::Words),
            (facts.vocabulary.first_step_to_reread(), Cause::LaterRead),
            (self.first_step_on_other_text(before, facts), Cause::LaterRead),
            (self.first_version_that_differs(before), Cause::LaterRead),
            (first_difference(&self.commits, &before.commits, |it| Some(it.0)), Cause::Commit),
            (at_index(records), Cause::Hindsight),
            (first_difference(&self.gaps, &before.gaps, |gap| gap.step), Cause::Hindsight),
            (facts.first_explained_anew, Cause::Words),
        ];
        let found = first_steps.into_iter().filter_map(|(step, cause)| Some((step?.max(1), cause)));
        let (step, cause) = found.min_by_key(|&(step, _)| step).unwrap_or((1, Cause::NewSteps));
        LookBack { steps_kept: step - 1, cause }
    }

    /// Each file that is not the same allocation in both, as it is now and as it was.
    fn altered_files<'i>(&'i self, before: &'i Self) -> impl Iterator<Item = (&'i str, [Option<&'i History>; 2])> {
        let [now, then] = [self, before].map(|it| &it.replayed.files);
        let is_altered = |(path, history): &(&Arc<str>, &Arc<History>)| {
            then.get(*path).is_none_or(|earlier| !Arc::ptr_eq(earlier, history))
        };
        let paths = now.iter().filter(is_altered).chain(then.iter().filter(|(path, _)| !now.contains_key(*path)));
        paths
            .filter(|(path, _)| is_inside(path))
            .map(move |(path, _)| (&**path, [now, then].map(|it| it.get(path).map(|it| &**it))))
    }

    /// The files of which the agent may have seen more, or less, than at the last walk.
    pub fn files_to_reconsider(&self, before: &Self, steps_kept: u32) -> FxHashSet<String> {
        let records = [self, before].into_iter().flat_map(|it| it.replayed.steps.iter().skip(steps_kept as usize));
        let mentioned = records.flat_map(|record| &record.mentioned).map(|(path, _)| path.clone());
        self.altered_files(before).map(|(path, _)| path.to_owned()).chain(mentioned).collect()
    }

    /// A read shows what an earlier edit, or a formatter after it, really left. And what the agent has stashed counts
    /// as its own doing, until it is brought back.
    fn first_version_that_differs(&self, before: &Self) -> Option<u32> {
        let of_file = |(_, histories): (&str, [Option<&History>; 2])| match histories {
            [Some(now), Some(then)] => now.first_step_unlike(then),
            [now, then] => Some(now.or(then)?.versions.get(1)?.step),
        };
        self.altered_files(before).filter_map(of_file).min()
    }

    /// A file's first version fills in as it is read. One that is just what every base has tells nothing new, and
    /// one that no base has counts from its first use.
    fn first_step_on_other_text(&self, before: &Self, facts: &Facts<'_>) -> Option<u32> {
        let of_file = |(path, [now, then]): (&str, [Option<&History>; 2])| {
            let trees = facts.plan.segments.iter().filter_map(|it| it.snapshot.as_ref());
            let in_bases: Vec<&String> = trees.filter_map(|it| it.tree.get(path)).collect();
            let is_as_in_bases = |history: &History| {
                let is_the_blob = |own: &String| in_bases.iter().all(|&blob| blob == own);
                history.versions[0].exists && history.blob.as_ref().is_some_and(is_the_blob)
            };
            match (now, then) {
                (Some(now), Some(then)) if now.starts_like(then) => None,
                (Some(only), None) | (None, Some(only)) if is_as_in_bases(only) => None,
                _ if in_bases.is_empty() => {
                    [self, before].into_iter().filter_map(|it| it.replayed.first_use(path)).min()
                }
                _ => Some(1),
            }
        };
        self.altered_files(before).filter_map(of_file).min()
    }
}

/// The earliest step among the items from the first that differs on.
fn first_difference<T: PartialEq>(now: &[T], before: &[T], step: impl Fn(&T) -> Option<u32>) -> Option<u32> {
    let same = now.iter().zip(before).take_while(|(now, before)| now == before).count();
    now[same..].iter().chain(&before[same..]).filter_map(step).min()
}

fn print_of_remarks(context: &Context<'_>, own_renames: &[Rename]) -> u64 {
    let remarks: Vec<_> = context.corrections.iter().filter(|it| it.entry.changes_analysis()).collect();
    let names_symbols = remarks.iter().any(|it| !it.entry.symbols().is_empty());
    let renames = names_symbols.then(|| (context.cache.renames(), own_renames));
    let all = (context.session_id, context.repository_id, context.coverage, format!("{remarks:?}{renames:?}"));
    BuildHasherDefault::<DefaultHasher>::default().hash_one(all)
}
