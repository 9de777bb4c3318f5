//! Finds the code that a session started from, and where it moved on to other code.

mod commits;
mod evidence;
pub(crate) mod layer;
mod roots;
mod texts;
mod worktree;

use crate::paths::Roots;
use crate::replay::Replayed;
use crate::script::{Script, ScriptStep};
use crate::shell::Action;
use crate::{Context, Error, replay};
use commits::CommitSearch;
use evidence::{Evidence, Files};
use roots::RootSearch;
pub(crate) use roots::touched_paths;
use rustc_hash::{FxHashMap, FxHashSet};
use sightline_model::{Base, BaseSource};
use sightline_model::{Repository, Snapshot, Tree};
use std::collections::BTreeSet;
use std::sync::Arc;
pub use texts::TextCache;
use texts::Texts;

#[derive(Default)]
pub(crate) struct Plan {
    pub roots: Roots,
    pub segments: Vec<Segment>,
    /// The segment with the first edit: the one that `--rev` and the report's `base` are about.
    pub main: usize,
    pub ignored: BTreeSet<String>,
    /// Contents that exist in no repository: working files with the session's edits undone.
    pub undone: FxHashMap<String, Arc<str>>,
    texts: Texts,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Segment {
    pub first_step: u32,
    pub cause: String,
    /// The branch or commit that was checked out.
    target: Option<String>,
    pub root: usize,
    pub base: Base,
    pub snapshot: Option<Snapshot>,
    /// Nothing matched what the agent read, and the base of the segment before stands in.
    pub is_borrowed: bool,
}

/// All that a replay takes from a plan.
#[derive(Default, PartialEq)]
pub(crate) struct Setting {
    roots: Roots,
    ignored: BTreeSet<String>,
    segments: Vec<SegmentSetting>,
}

#[derive(PartialEq)]
struct SegmentSetting {
    first_step: u32,
    root: usize,
    tree: Option<Arc<Tree>>,
    is_borrowed: bool,
}

impl Setting {
    /// The number of the last step that both play the same.
    pub fn steps_alike(&self, other: &Self) -> u32 {
        if (&self.roots, &self.ignored) != (&other.roots, &other.ignored) {
            return 0;
        }
        let same = self.segments.iter().zip(&other.segments).take_while(|(own, other)| own == other).count();
        let differing = [self, other].into_iter().filter_map(|it| it.segments.get(same));
        differing.map(|segment| segment.first_step - 1).min().unwrap_or(u32::MAX)
    }
}

/// What the search for a running session's bases leaves for the next.
#[derive(Default)]
pub(crate) struct Planning {
    roots: RootSearch,
    /// By the first step of its segment.
    searches: FxHashMap<u32, Search>,
}

#[derive(Default)]
struct Search {
    marks: replay::Marks,
    /// For the steps before the first edit to files that are not named.
    early_marks: replay::Marks,
    files: Files,
    /// The commit that was chosen last, and on what grounds.
    choice: Option<(Grounds, BaseSource, Snapshot)>,
}

#[derive(PartialEq)]
struct Grounds {
    evidence: Evidence,
    target: Option<String>,
    root: usize,
    previous_base: Option<Option<String>>,
    kept_commit: Option<String>,
}

impl Search {
    /// Replays a segment with no repository, to learn what its files held. With `resumes`, it leaves marks.
    fn gather(
        &mut self,
        script: &Script<'_>,
        plan: &Plan,
        steps: &[ScriptStep],
        uncommitted: &FxHashSet<Arc<str>>,
        resumes: bool,
    ) -> (Evidence, Replayed) {
        let replay = |marks: &mut replay::Marks, steps: &[ScriptStep]| match resumes {
            true => marks.run(script, plan, None, steps, Vec::new()),
            false => replay::run(script, plan, None, steps, &[]),
        };
        let replayed = replay(&mut self.marks, steps);
        // After an edit to files that are not named, a read may show the session's own work.
        let first_unnamed_edit = replayed.steps.iter().position(|record| record.edits_unknown_files);
        let early = replay(&mut self.early_marks, &steps[..first_unnamed_edit.unwrap_or(0)]);
        let trusted = if first_unnamed_edit.is_some() { &early } else { &replayed };
        let evidence = Evidence::gather(trusted, steps, uncommitted, &mut self.files).with_all_steps(&replayed);
        (evidence, replayed)
    }
}

impl Plan {
    pub fn setting(&self) -> Setting {
        let of_segment = |&Segment { first_step, root, ref snapshot, is_borrowed, .. }: &Segment| SegmentSetting {
            first_step,
            root,
            tree: snapshot.as_ref().map(|it| it.tree.clone()),
            is_borrowed,
        };
        let segments = self.segments.iter().map(of_segment).collect();
        Setting { roots: self.roots.clone(), ignored: self.ignored.clone(), segments }
    }

    pub fn segment_at(&self, step: u32) -> usize {
        self.segments.partition_point(|segment| segment.first_step <= step).saturating_sub(1)
    }

    /// The report's base comes first.
    pub fn snapshots(&self) -> Vec<Snapshot> {
        [&self.segments[self.main]]
            .into_iter()
            .chain(&self.segments)
            .filter_map(|segment| segment.snapshot.clone())
            .collect()
    }

    pub fn starts_segment(&self, step: u32) -> bool {
        self.segments.iter().any(|segment| segment.first_step == step)
    }

    /// The path in the repository; or, for an ignored file or one outside it, a key that starts with `/`.
    pub fn key(&self, path: &str) -> String {
        match self.roots.locate(path) {
            Some((_, relative)) if !self.ignored.contains(relative) => relative.to_owned(),
            _ => format!("/{}", path.trim_start_matches('/')),
        }
    }

    pub fn text_of(&self, blob: &str, repository: Option<&dyn Repository>) -> Option<Arc<str>> {
        self.undone.get(blob).cloned().or_else(|| self.texts.get(blob, repository?))
    }
}

/// `git checkout X` restores a file or switches branch; git's answer, or else the spelling, tells which.
pub(crate) fn names_a_file(target: &str, output: &str) -> bool {
    let extension = target.rsplit_once('.').map(|(_, extension)| extension);
    let looks_like_one = extension.is_some_and(|it| it.len() <= 5 && it.starts_with(char::is_alphabetic));
    output.contains("Updated ") || looks_like_one && !output.contains("Switched to") && !output.contains("HEAD is now")
}

pub(crate) fn plan(script: &Script<'_>, context: &Context<'_>, planning: Option<&mut Planning>) -> Result<Plan, Error> {
    let resumes = planning.is_some();
    let mut unused = Planning::default();
    let planning = planning.unwrap_or(&mut unused);
    let mut earlier_searches = std::mem::take(&mut planning.searches);
    let given = match context.repository.zip(context.rev) {
        Some((repository, rev)) => Some(repository.resolve(rev).ok_or_else(|| Error::UnknownRev(rev.into()))?),
        None => None,
    };
    let roots = planning.roots.run(script, context.repository, given.as_deref());
    let mut plan = Plan { roots, texts: Texts::new(context.cache.texts()), ..Plan::default() };
    divide(script, &mut plan);
    plan.segments[0].base.branch = script.transcript.branch.clone().filter(|branch| branch != "HEAD");
    let Some(repository) = context.repository else { return Ok(plan) };

    let mut searches = Vec::new();
    let mut uncommitted = FxHashSet::default();
    for (index, segment) in plan.segments.iter().enumerate() {
        let end = plan.segments.get(index + 1).map_or(script.steps.len(), |next| next.first_step as usize - 1);
        let steps = &script.steps[segment.first_step as usize - 1..end];
        let mut search = earlier_searches.remove(&segment.first_step).unwrap_or_default();
        let (evidence, replayed) = search.gather(script, &plan, steps, &uncommitted, resumes);
        if end < script.steps.len() {
            uncommitted.extend(replayed.files.into_iter().filter(|(_, it)| it.is_uncommitted()).map(|(key, _)| key));
        }
        searches.push((search, evidence));
    }
    let touched: Vec<&str> = searches.iter().flat_map(|(_, evidence)| &evidence.touched).map(|it| &**it).collect();
    plan.ignored = repository.ignored(&touched).into_iter().collect();
    for (index, (mut search, mut evidence)) in searches.into_iter().enumerate() {
        evidence.forget(&plan.ignored);
        let (source, snapshot) = match given.as_ref().filter(|_| index == plan.main) {
            Some(commit) => (BaseSource::Rev, snapshot_of(repository, commit)),
            None => choose_again(script, &mut plan, index, context, evidence, &mut search.choice),
        };
        planning.searches.insert(plan.segments[index].first_step, search);
        let previous = index.checked_sub(1).map(|before| &plan.segments[before]).filter(|_| snapshot.is_none());
        let borrowed = previous.and_then(|it| Some((it.base.source, it.snapshot.clone()?)));
        plan.segments[index].is_borrowed = borrowed.is_some();
        let (source, snapshot) = borrowed.map_or((source, snapshot), |(source, snapshot)| (source, Some(snapshot)));
        let segment = &mut plan.segments[index];
        segment.base.source = if snapshot.is_some() { source } else { BaseSource::None };
        (segment.base.commit, segment.snapshot) = (snapshot.as_ref().and_then(|it| it.commit.clone()), snapshot);
    }
    if plan.segments[plan.main].snapshot.is_none() {
        plan.warnings.push(
            "no commit in the repository, nor its working tree, matches what the agent read; pass --rev to name one"
                .into(),
        );
    }
    Ok(plan)
}

/// A commit that was chosen stays, for as long as the grounds do.
fn choose_again(
    script: &Script<'_>,
    plan: &mut Plan,
    index: usize,
    context: &Context<'_>,
    evidence: Evidence,
    choice: &mut Option<(Grounds, BaseSource, Snapshot)>,
) -> (BaseSource, Option<Snapshot>) {
    let Some(repository) = context.repository else { return (BaseSource::None, None) };
    // The first of those kept repeats the report's base.
    let kept = context.kept_bases.get(index + 1).or(context.kept_bases.first());
    let grounds = Grounds {
        evidence,
        target: plan.segments[index].target.clone(),
        root: plan.segments[index].root,
        previous_base: index.checked_sub(1).map(|before| plan.segments[before].base.commit.clone()),
        kept_commit: kept.and_then(|it| it.commit.clone()),
    };
    let has_same_start = plan.segments[index].first_step <= script.steps_alike;
    if let Some((_, source, snapshot)) = choice.as_ref().filter(|it| has_same_start && it.0 == grounds) {
        return (*source, Some(snapshot.clone()));
    }
    let (source, snapshot) = choose(script, plan, index, repository, &grounds.evidence, kept);
    *choice = snapshot.clone().filter(|it| it.commit.is_some()).map(|snapshot| (grounds, source, snapshot));
    (source, snapshot)
}

fn snapshot_of(repository: &dyn Repository, commit: &str) -> Option<Snapshot> {
    Some(Snapshot { commit: Some(commit.into()), tree: repository.tree(commit)? })
}

/// Starts a segment after each checkout, pull, merge or rebase, and where edits move to another worktree.
fn divide(script: &Script<'_>, plan: &mut Plan) {
    plan.segments.push(Segment { first_step: 1, cause: "the start of the session".into(), ..Segment::default() });
    let mut main = None;
    let mut has_edits = false;
    let switches = crate::watched::switches(script);
    for step in &script.steps {
        let last = &plan.segments[plan.segments.len() - 1];
        if let Some((_, commit)) = switches.iter().rfind(|it| it.0 == step.number && last.first_step < step.number) {
            let cause = "a checkout by someone else".into();
            let target = Some((*commit).to_owned());
            plan.segments.push(Segment {
                first_step: step.number,
                cause,
                target,
                root: last.root,
                ..Segment::default()
            });
            has_edits = false;
        }
        for (root, _) in step.edited_paths.iter().filter_map(|path| plan.roots.locate(path)) {
            let last = plan.segments.len() - 1;
            if plan.segments[last].root != root && has_edits && plan.segments[last].first_step < step.number {
                let cause = format!("a move to the worktree {}", plan.roots.folders[root]);
                plan.segments.push(Segment { first_step: step.number, cause, root, ..Segment::default() });
            } else {
                plan.segments[last].root = root;
            }
            (main, has_edits) = (main.or(Some(plan.segments.len() - 1)), true);
        }
        let switch = step.effects_that_ran().find_map(|effect| match &effect.action {
            Action::Switch { command, target } if !target.as_ref().is_some_and(|it| names_a_file(it, step.text())) => {
                Some((command, target, plan.roots.locate(&effect.cwd)?.0))
            }
            _ => None,
        });
        let changed_nothing = || step.text().contains("Already up to date") || step.text().contains("Already on ");
        if let Some((command, target, root)) =
            switch.filter(|_| !changed_nothing() && (step.number as usize) < script.steps.len())
        {
            plan.segments.push(Segment {
                first_step: step.number + 1,
                cause: command.clone(),
                target: target.clone(),
                root,
                ..Segment::default()
            });
            has_edits = false;
        }
    }
    plan.main = main.unwrap_or(0);
}

/// Reads may be scrubbed or cut, and trees start dirty, so agreement is a share and not all or nothing.
const AGREES: f64 = 0.98;
const MATCHES: f64 = 0.7;

fn choose(
    script: &Script<'_>,
    plan: &mut Plan,
    index: usize,
    repository: &dyn Repository,
    evidence: &Evidence,
    kept: Option<&Snapshot>,
) -> (BaseSource, Option<Snapshot>) {
    let segment = &plan.segments[index];
    let time =
        script.steps.get(segment.first_step as usize - 1).and_then(|step| step.call.time).map(|time| time.as_second());
    let recorded = script.transcript.commit.clone().filter(|_| index == 0 && segment.root == 0);
    let checked_out =
        segment.target.clone().filter(|it| it.len() >= 7 && it.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let named: Vec<String> = recorded
        .iter()
        .chain(&checked_out)
        .chain(&evidence.named_commits)
        .filter_map(|rev| repository.resolve(rev))
        .collect();
    let judge = evidence.judge(repository);
    if let Some(commit) = named.iter().find(|commit| judge.commit(commit, plan) >= AGREES) {
        return (BaseSource::Log, snapshot_of(repository, commit));
    }
    let previous = index.checked_sub(1).map(|before| &plan.segments[before]).filter(|it| it.snapshot.is_some());
    if let Some(previous) = previous.filter(|_| evidence.is_empty() && segment.target.is_none()) {
        return (previous.base.source, previous.snapshot.clone());
    }
    let kept = kept.map(|it| (judge.tree(&it.tree, plan), it));
    // No commit can fit better, so git need not be asked for more.
    if let Some((_, kept)) = kept.filter(|(share, kept)| *share >= 1.0 && kept.commit.is_some()) {
        return (BaseSource::Matched, Some(kept.clone()));
    }
    let branch = segment.target.as_deref().or(script.transcript.branch.as_deref());
    let has_grounds = !evidence.is_empty() || segment.target.is_some();
    let search = CommitSearch { repository, evidence, plan, time, branch };
    let best = has_grounds.then(|| search.best_commit()).flatten();
    let best = best.as_deref().map(|commit| (judge.commit(commit, plan), commit));
    let best_share = best.map_or(0.0, |(share, ..)| share);
    if let Some(commit) = named.iter().find(|commit| judge.commit(commit, plan) >= best_share.max(MATCHES)) {
        return (BaseSource::Log, snapshot_of(repository, commit));
    }
    let kept = kept.filter(|&(share, _)| share >= MATCHES);
    match (kept, best) {
        (Some((share, kept)), _) if kept.commit.is_some() && share >= best_share => {
            return (BaseSource::Matched, Some(kept.clone()));
        }
        (_, Some((share, commit))) if share >= MATCHES && kept.is_none_or(|it| share >= it.0) => {
            return (BaseSource::Matched, snapshot_of(repository, commit));
        }
        _ => {}
    }
    // The files on disk now may hold edits that cannot be undone: those that the watcher saw, those of commands, and
    // whatever has been committed since.
    let at_the_time = time.and_then(|it| repository.commit_before(it)).filter(|commit| {
        let has_moved_on = kept.is_none() && repository.resolve("HEAD").as_ref() != Some(commit);
        !script.transcript.observations.is_empty() || evidence.is_empty() && (evidence.has_shell_edits || has_moved_on)
    });
    if let Some(commit) = at_the_time.filter(|commit| evidence.is_empty() || judge.commit(commit, plan) >= MATCHES) {
        return (BaseSource::Matched, snapshot_of(repository, &commit));
    }
    let on_disk = worktree::with_edits_undone(script, plan, repository).map(|tree| (judge.tree(&tree, plan), tree));
    let on_disk = on_disk.filter(|&(share, _)| share >= MATCHES && kept.is_none_or(|it| share > it.0));
    let on_disk = on_disk.map(|(_, tree)| Snapshot { commit: None, tree: tree.into() });
    (BaseSource::Worktree, on_disk.or(kept.map(|(_, it)| it.clone())))
}
