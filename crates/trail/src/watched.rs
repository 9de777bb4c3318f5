//! Ties what the file watcher saw to the tool call during which it happened.

use crate::paths;
use crate::script::{Script, ScriptStep};
use crate::shell::Action;
use rustc_hash::FxHashMap;
use sightline_capture::{Happening, Observation, Operation, Origin, Transcript};
use sightline_model::NodeId;
use std::sync::Arc;

/// File times are coarser than a log's, and a result is logged a moment after the last write.
const SLACK_MS: i64 = 100;
/// A call that names the file needs less from the clock.
const NAMED_SLACK_MS: i64 = 5000;

/// How a call can explain a change, from weakest to strongest.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Claim {
    /// It ran a program that may write anywhere.
    Possible,
    /// It had git bring in, put back or stash code, which replay follows by itself.
    Git,
    Named,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    Call,
    /// It was so before the session began.
    Earlier,
    Unattributed,
}

/// A file's new text, and the step at which it takes effect: after it for its own work, else before it.
#[derive(PartialEq)]
pub(crate) struct Sighted {
    pub step: u32,
    pub cause: Cause,
    pub path: String,
    pub text: Option<Arc<str>>,
}

fn claim(step: &ScriptStep, file: &str) -> Option<Claim> {
    let covers = |path: &str| {
        let fixed = path.split(['*', '?', '{']).next().unwrap_or(path);
        let path = paths::resolve(&step.cwd, path);
        if fixed.len() < path.len() && path.starts_with(fixed) {
            file.starts_with(fixed)
        } else {
            paths::within(file, &path).is_some()
        }
    };
    let named = |is_named: bool| is_named.then_some(Claim::Named);
    let by_tool = step.call.operations.iter().filter_map(|operation| match operation {
        Operation::Edit(edit) => {
            let moved =
                matches!(&edit.change, sightline_capture::FileChange::Patch { moved_to: Some(to), .. } if covers(to));
            named(moved || covers(&edit.path))
        }
        Operation::Continue { .. } | Operation::Delegate { .. } => Some(Claim::Possible),
        _ => None,
    });
    let by_shell = step.effects.iter().filter_map(|effect| match &effect.action {
        Action::Write { path, .. } | Action::Remove(path) => named(covers(path)),
        Action::Copy { from, to, remove } => named(covers(to) || *remove && covers(from)),
        Action::Restore(_) | Action::Stash | Action::Unstash | Action::Switch { .. } => Some(Claim::Git),
        Action::View(_) | Action::Search { .. } | Action::List(_) | Action::Diff { .. } => None,
        _ => Some(Claim::Possible),
    });
    let is_unknown_tool = step.call.operations.is_empty() && step.call.origin == Origin::Tool;
    by_tool.chain(by_shell).max().or(is_unknown_tool.then_some(Claim::Possible))
}

/// When each step began and ended, in Unix milliseconds.
struct Clock {
    spans: Vec<Option<(i64, i64)>>,
    /// For each step, the latest end up to it and the earliest beginning from it on. Both rise, so they can be searched.
    ended_by: Vec<i64>,
    begun_from: Vec<i64>,
}

impl Clock {
    fn of(script: &Script<'_>) -> Self {
        let start = |step: &ScriptStep| Some(step.call.time?.as_millisecond());
        let span = |(index, step): (usize, &ScriptStep)| {
            let until_next = || script.steps.get(index + 1).and_then(start).unwrap_or(i64::MAX / 2);
            let began = start(step)?;
            Some((
                began,
                match (step.call.duration_ms, &step.call.output) {
                    (Some(duration), _) => began.saturating_add(duration.min(1 << 40) as i64),
                    (None, None) => until_next(),
                    (None, Some(_)) => until_next().min(began + NAMED_SLACK_MS),
                },
            ))
        };
        let spans: Vec<_> = script.steps.iter().enumerate().map(span).collect();
        let mut ended_by: Vec<i64> = spans.iter().map(|span| span.map_or(i64::MIN, |(_, ended)| ended)).collect();
        let mut begun_from: Vec<i64> = spans.iter().map(|span| span.map_or(i64::MAX, |(began, _)| began)).collect();
        for index in 1..spans.len() {
            ended_by[index] = ended_by[index].max(ended_by[index - 1]);
            let mirrored = spans.len() - 1 - index;
            begun_from[mirrored] = begun_from[mirrored].min(begun_from[mirrored + 1]);
        }
        Self { spans, ended_by, begun_from }
    }

    /// The indices of the steps that may have run within `NAMED_SLACK_MS` of a time.
    fn around(&self, time: i64) -> std::ops::Range<usize> {
        let first = self.ended_by.partition_point(|&ended| ended < time - NAMED_SLACK_MS);
        first..self.begun_from.partition_point(|&began| began <= time + NAMED_SLACK_MS)
    }

    /// `settled` says of a step that its write to the file has been seen already.
    fn explain(
        &self,
        script: &Script<'_>,
        time: i64,
        file: &str,
        settled: impl Fn(u32) -> bool,
    ) -> Option<(Claim, u32)> {
        let claims = self.around(time).filter_map(|index| {
            let step = &script.steps[index];
            let distance = self.spans[index]
                .map(|(began, ended)| (began - time).max(time - ended).max(0))
                .filter(|&it| it <= NAMED_SLACK_MS)?;
            let claim = claim(step, file).filter(|&it| it == Claim::Named || distance <= SLACK_MS)?;
            // An edit tool writes once, so it gets the benefit of the doubt once: the next write may be a person's revert.
            let has_no_known_end = step.call.duration_ms.is_none() && step.effects.is_empty();
            let is_doubtful = claim == Claim::Named && (distance > SLACK_MS || has_no_known_end);
            (!(is_doubtful && settled(step.number))).then_some((distance <= SLACK_MS, claim, -distance, step.number))
        });
        claims.max().map(|(_, claim, _, step)| (claim, step))
    }

    /// Takes observations in the order of time.
    fn writes<'t>(&self, script: &Script<'_>, observations: &'t [Observation]) -> Vec<Write<'t>> {
        let mut settled: FxHashMap<String, Vec<u32>> = FxHashMap::default();
        let write = |observation: &'t Observation| {
            let Happening::File { path, text } = &observation.happening else { return None };
            let path = paths::resolve(&observation.root, path);
            let settled = settled.entry(path.clone()).or_default();
            let claimed = self.explain(script, observation.time, &path, |step| settled.contains(&step));
            let had_begun =
                |step: &u32| self.spans[*step as usize - 1].is_some_and(|it| it.0 - SLACK_MS <= observation.time);
            settled.extend(claimed.map(|(_, step)| step).filter(had_begun));
            Some(Write { observation, path, text: text.clone(), claimed })
        };
        observations.iter().filter_map(write).collect()
    }

    /// The step that was first to begin after a time; one past the last if none did.
    fn step_after(&self, time: i64) -> u32 {
        self.spans.iter().position(|span| span.is_some_and(|(began, _)| began > time)).unwrap_or(self.spans.len())
            as u32
            + 1
    }
}

struct Write<'t> {
    observation: &'t Observation,
    path: String,
    text: Option<Arc<str>>,
    /// The step that explains it best.
    claimed: Option<(Claim, u32)>,
}

/// Those of the observations that one of this session's calls could have caused.
pub fn could_have_caused(transcript: &Transcript, observations: &[Observation]) -> Vec<NodeId> {
    let script = Script::of(transcript);
    let writes = Clock::of(&script).writes(&script, observations);
    writes.iter().filter(|it| it.claimed.is_some()).map(|it| it.observation.id()).collect()
}

/// In the order of their steps.
pub(crate) fn sighted(script: &Script<'_>) -> Vec<Sighted> {
    if script.transcript.observations.is_empty() {
        return Vec::new();
    }
    let clock = Clock::of(script);
    let began = script.transcript.items.iter().find_map(|item| item.time()).map(|time| time.as_millisecond());
    let writes = clock.writes(script, &script.transcript.observations).into_iter();
    let sighted = writes.filter_map(|Write { observation, path, text, claimed }| {
        let (cause, step) = match claimed {
            Some((Claim::Git, _)) => return None,
            Some((claim, step)) if claim == Claim::Named || !observation.is_contested => (Cause::Call, step),
            _ if began.is_some_and(|began| observation.time < began) => (Cause::Earlier, 1),
            _ => (Cause::Unattributed, clock.step_after(observation.time)),
        };
        Some(Sighted { step, cause, path, text })
    });
    let mut sighted: Vec<_> = sighted.collect();
    sighted.sort_by_key(|it| it.step);
    sighted
}

/// Where someone else moved HEAD: the first step on the new code, and its commit.
pub(crate) fn switches<'t>(script: &Script<'t>) -> Vec<(u32, &'t str)> {
    if !script.transcript.observations.iter().any(|it| matches!(it.happening, Happening::Switch { .. })) {
        return Vec::new();
    }
    let clock = Clock::of(script);
    let switch = |observation: &'t Observation| match &observation.happening {
        Happening::Switch { commit }
            if clock.explain(script, observation.time, "", |_| false).is_none_or(|it| it.0 != Claim::Git) =>
        {
            Some((clock.step_after(observation.time), commit.as_str()))
        }
        _ => None,
    };
    script.transcript.observations.iter().filter_map(switch).collect()
}

/// The first commit after a step that took in a file, whoever made it.
pub(crate) fn commit_of<'t>(script: &Script<'t>, step: &ScriptStep, path: &str) -> Option<&'t str> {
    let began = step.call.time?.as_millisecond();
    script.transcript.observations.iter().find_map(|observation| match &observation.happening {
        Happening::Commit { commit, paths } if observation.time >= began && paths.iter().any(|it| it == path) => {
            Some(commit.as_str())
        }
        _ => None,
    })
}
