//! What a log leaves out that could be a change, and what the agent did to git.

use crate::base::Plan;
use crate::paths;
use crate::replay::history::{Author, History};
use crate::replay::{Replayed, is_inside};
use crate::script::{LooseEnd, Script, ScriptStep};
use crate::shell::{Action, UNKNOWN};
use rustc_hash::FxHashSet;
use sightline_assess::{Gap, GapKind, needs_a_run};
use sightline_model::BaseSource;
use sightline_model::text::one_line;
use std::sync::Arc;

const SCRATCH_FOLDERS: [&str; 7] =
    ["/tmp/", "/var/folders/", "/Temp/", "/scratchpad/", "/.claude/", "/.codex/", "/.cache/"];

pub(super) fn of(script: &Script<'_>, plan: &Plan, replayed: &Replayed) -> Vec<Gap> {
    let transcript = script.transcript;
    let lost = transcript.lost_calls.max(transcript.lost_lines);
    let unknown = transcript.doubtful_records.iter().map(|it| GapKind::UnknownRecords { of_type: it.clone() });
    let of_session = unknown.chain((lost > 0).then_some(GapKind::LostRecords { count: lost }));
    let mut gaps: Vec<Gap> = of_session.map(|kind| Gap { step: None, kind }).collect();
    let parents: FxHashSet<u32> = script.steps.iter().filter_map(|step| step.parent).collect();
    let has_orphans = script.steps.iter().any(|step| step.call.subagent.is_some() && step.parent.is_none());
    for (step, record) in script.steps.iter().zip(&replayed.steps) {
        let mut kinds = of_call(step, plan, replayed, has_orphans || parents.contains(&step.number));
        if record.edits_unknown_files {
            kinds.push(GapKind::UnknownFiles { command: one_line(step.command_line(), 80) });
        }
        // A change that is known to be hidden explains a later commit well enough.
        if kinds.is_empty() && gaps.iter().all(|gap| gap.step.is_none()) {
            kinds.extend(unexplained_commit(script, plan, replayed, step));
        }
        gaps.extend(kinds.into_iter().map(|kind| Gap { step: Some(step.number), kind }));
    }
    gaps.extend(outside_edits(plan, replayed));
    gaps.extend(edits_already_in_the_base(script, plan, replayed));
    gaps
}

fn of_call(step: &ScriptStep, plan: &Plan, replayed: &Replayed, has_subagent_steps: bool) -> Vec<GapKind> {
    let gap = |end: &LooseEnd| match end {
        LooseEnd::Delegation { task } => (!has_subagent_steps).then(|| GapKind::SubagentLog { task: task.clone() }),
        LooseEnd::UnansweredEdit { path } => {
            let key = plan.key(&paths::resolve(&step.cwd, path));
            let is_shown_later = replayed.steps[step.number as usize..].iter().any(|it| it.shown.contains_key(&key));
            (is_inside(&key) && needs_a_run(&key) && !is_shown_later).then_some(GapKind::UnansweredEdit { path: key })
        }
        LooseEnd::UnknownTool => Some(GapKind::UnknownTool { name: step.call.tool.clone() }),
    };
    step.loose_ends.iter().filter_map(gap).collect()
}

/// A commit of code that no step of the session wrote.
fn unexplained_commit(script: &Script<'_>, plan: &Plan, replayed: &Replayed, step: &ScriptStep) -> Option<GapKind> {
    let commit = replayed.steps[step.number as usize - 1].commit.as_ref()?;
    let earlier = replayed.steps[..step.number as usize - 1].iter().rposition(|it| it.commit.is_some());
    let steps = &script.steps[earlier.map_or(0, |at| at + 1)..step.number as usize];
    let effects = || steps.iter().flat_map(|step| &step.effects);
    // A merge, a rebase or a reset commits what was there already.
    let reuses_commits =
        effects().any(|it| matches!(it.action, Action::Switch { .. } | Action::RewriteHistory(_) | Action::Unstash));
    let mut folders = step.effects.iter().filter(|it| it.commit_message().is_some()).map(|it| &it.cwd);
    let is_here = folders.any(|cwd| is_inside(&plan.key(cwd)) && !cwd.contains(UNKNOWN));
    let was_edited = |key: &str| {
        let mut versions =
            replayed.files.iter().filter(|(path, _)| is_inside(path) && paths::within(path, key).is_some());
        versions
            .any(|(_, history)| history.versions.iter().any(|it| it.author == Author::Agent && it.step <= step.number))
    };
    let staged = effects().flat_map(|it| if let Action::Stage(files) = &it.action { &files[..] } else { &[] });
    let staged: Vec<String> = staged.map(|path| plan.key(path)).filter(|key| is_inside(key)).collect();
    let may_hold_code = |key: &&String| needs_a_run(key) || !sightline_model::text::file_name(key).contains('.');
    let formatted = effects().flat_map(|it| if let Action::Format(files) = &it.action { &files[..] } else { &[] });
    let was_formatted = |key: &String| formatted.clone().any(|path| plan.key(path) == *key);
    let is_empty = step.command_line().contains("--allow-empty") && !step.text().contains(" changed");
    let is_unexplained = match staged.is_empty() {
        true => !was_edited("") && !is_empty,
        false => {
            staged.iter().any(|it| may_hold_code(&it) && !was_formatted(it))
                && !staged.iter().any(|key| was_edited(key))
        }
    };
    let subject =
        commit.message.lines().next().filter(|it| !it.is_empty()).or(commit.id.as_deref()).unwrap_or("a commit");
    (is_here && is_unexplained && !reuses_commits).then(|| GapKind::UnexplainedCommit { subject: subject.into() })
}

/// The shell's edits cannot be undone on the files on disk, so against those they seem to change nothing.
fn edits_already_in_the_base(script: &Script<'_>, plan: &Plan, replayed: &Replayed) -> Vec<Gap> {
    if plan.segments[plan.main].base.source != BaseSource::Worktree {
        return Vec::new();
    }
    let seems_unchanged = |key: &String| {
        let history = replayed.files.get(key.as_str());
        history.is_some_and(|it| it.current().exists && it.lines(&it.versions[0]) == it.lines(it.current()))
    };
    let keys = replayed.shell_edited_files.iter().map(|shown| plan.key(&paths::resolve(&script.cwd, shown)));
    let hidden = keys.filter(|key| is_inside(key) && needs_a_run(key) && seems_unchanged(key));
    hidden.map(|path| Gap { step: None, kind: GapKind::UnknownContent { path } }).collect()
}

fn outside_edits(plan: &Plan, replayed: &Replayed) -> Vec<Gap> {
    let in_scratch = |path: &str| SCRATCH_FOLDERS.iter().any(|folder| path.contains(folder));
    let gap = |(key, history): (&Arc<str>, &Arc<History>)| {
        let edit = history.versions.iter().find(|it| it.author == Author::Agent)?;
        let is_ignored = [&**key, &key[1..]].iter().any(|path| plan.roots.locate(path).is_some());
        // Where the checkout itself lies in such a folder, a file that was there before is somebody's code.
        let is_old = history.original_lines().next().is_some() || !edit.is_exact;
        let is_scratch = in_scratch(key) && !(in_scratch(&plan.roots.folders[0]) && is_old);
        let kind = GapKind::OutsideEdit { path: if paths::is_on_drive(&key[1..]) { &key[1..] } else { key }.into() };
        (!is_ignored && !is_scratch && history.current().exists).then_some(Gap { step: Some(edit.step), kind })
    };
    replayed.files.iter().filter(|(key, _)| !is_inside(key) && needs_a_run(key)).filter_map(gap).collect()
}
