//! Tells a step as a sentence.

use super::Facts;
use crate::script::ScriptStep;
use crate::shell::Action;
use sightline_capture::{Operation, Origin};
use sightline_model::text::{count, file_name, one_line, shorten};
use sightline_model::*;

fn code(text: &str) -> String {
    format!("`{}`", one_line(&text.replace('`', "'"), 70))
}

fn and_more(first: &str, total: usize) -> String {
    if total > 1 { format!("{} and {} more", code(first), total - 1) } else { code(first) }
}

fn command(step: &ScriptStep) -> Option<&str> {
    step.call
        .operations
        .iter()
        .find_map(|it| if let Operation::Shell { command, .. } = it { Some(command.as_str()) } else { None })
}

pub(super) fn row(facts: &Facts<'_>, step: &ScriptStep, detail: &StepDetail) -> Step {
    let (kind, sentence, note) = tell(facts, step, detail);
    // A search that finds nothing exits with 1.
    let found_nothing = kind == ActionKind::Search && step.output().is_some_and(|it| it.exit_code == Some(1));
    let outcome = match (step.output(), detail.tests.map(|run| run.status)) {
        (None, _) => Outcome::Unanswered,
        (_, Some(TestStatus::Failed)) => Outcome::Failed,
        (Some(output), _) if output.failed && !found_nothing && step.continues.is_none() => Outcome::Failed,
        _ => Outcome::Ok,
    };
    let seconds = step.call.duration_ms.filter(|&ms| ms >= 2000 && !kind.is_edit()).map(|ms| ms / 1000);
    let duration = seconds.map(|it| if it < 120 { format!("{it} s") } else { format!("{} min", it / 60) });
    Step {
        number: step.number,
        id: StepId::default(),
        turn: step.turn as u32 + 1,
        kind: step.call.declared_kind.unwrap_or(kind),
        outcome,
        sentence,
        note: note.or(duration).unwrap_or_default(),
        parent: step.parent,
        inherited: step.call.inherited,
        after_compaction: step.after_compaction,
    }
}

fn tell(facts: &Facts<'_>, step: &ScriptStep, detail: &StepDetail) -> (ActionKind, String, Option<String>) {
    if step.call.origin == Origin::Rewind {
        let files = count(step.call.edits().count(), "file");
        return (ActionKind::Edit, format!("Rewound by the user, who may have had {files} put back"), None);
    } else if let Some(first) = detail.changes.first() {
        let files: Vec<ChangedFile> = facts.changes.at(step.number).iter().map(|file| file.summary()).collect();
        let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
        let note = if added + removed > 0 { format!("+{added} −{removed}") } else { "content unknown".into() };
        let mut sentence =
            format!("{} {}", first.change.past_tense(), and_more(&first.target.name, detail.changes.len()));
        sentence.extend(detail.tests.map(|run| format!(", ran tests{}", test_result(run))));
        return (ActionKind::Edit, sentence, Some(note));
    } else if let Some(run) = detail.tests.filter(|_| facts.replayed.steps[step.number as usize - 1].commit.is_none()) {
        return (ActionKind::Test, format!("Ran tests{}", test_result(run)), None);
    } else if let Some(commit) = &facts.replayed.steps[step.number as usize - 1].commit {
        let subject = one_line(commit.message.lines().next().unwrap_or_default(), 70);
        return (
            ActionKind::Run,
            format!("Committed {}", subject.replace('`', "'")).trim_end().into(),
            commit.id.clone(),
        );
    }
    let read = |path: &str| {
        let files: std::collections::BTreeSet<&str> =
            detail.targets.iter().map(|target| target.path.as_str()).collect();
        let what = match detail.targets.first() {
            Some(first) if detail.targets.len() > 8 => and_more(file_name(&first.path), files.len()),
            Some(first) => and_more(&first.name, detail.targets.len()),
            None => code(file_name(path)),
        };
        let verb = match step.call.origin {
            Origin::Attachment => "Was given",
            _ if step.succeeded() || !detail.targets.is_empty() => "Read",
            _ => "Tried to read",
        };
        (
            ActionKind::Analyze,
            format!("{verb} {what}"),
            (detail.targets.len() > 8).then(|| count(detail.targets.len(), "symbol")),
        )
    };
    let search = |pattern: &str| {
        let hits = step.text().lines().filter(|line| {
            !matches!(line.trim(), "" | "--") && !line.starts_with("Found ") && !line.starts_with("No ")
        });
        (
            ActionKind::Search,
            format!("Searched for {}", code(pattern)),
            Some(count(hits.count(), "hit")).filter(|_| step.effects.len() <= 1),
        )
    };
    let plain = |kind: ActionKind, sentence: String| (kind, sentence, None);
    let by_tool = step.call.operations.iter().find_map(|operation| {
        Some(match operation {
            Operation::Read { path, .. } => read(path),
            Operation::Search { pattern, .. } => search(pattern),
            Operation::Definition(definition) => {
                plain(ActionKind::Analyze, format!("Analysed {}", code(&definition.name)))
            }
            Operation::Inspect { path, .. } if step.call.origin == Origin::Attachment => {
                plain(ActionKind::Analyze, format!("Was given {}", code(file_name(path))))
            }
            Operation::Inspect { path, .. } => {
                plain(ActionKind::Analyze, format!("Looked at {}", code(file_name(path))))
            }
            Operation::Edit(edit) if step.succeeded() => {
                plain(ActionKind::Run, format!("Wrote {}, outside the project", code(file_name(&edit.path))))
            }
            Operation::Edit(edit) => {
                plain(ActionKind::Edit, format!("Tried to change {}", code(file_name(&edit.path))))
            }
            Operation::Delegate { task, .. } => {
                plain(ActionKind::Run, format!("Subagent: {}", one_line(&task.replace('`', "'"), 70)))
            }
            Operation::Note(note) => plain(ActionKind::Run, one_line(&note.replace('`', "'"), 90)),
            Operation::Continue { .. } => plain(
                ActionKind::Run,
                step.continues.map_or("Waited for a command".into(), |it| format!("Waited for step {it}")),
            ),
            Operation::Shell { .. } => return None,
        })
    });
    let only_looks = step
        .effects
        .iter()
        .all(|it| matches!(it.action, Action::View(_) | Action::Search { .. } | Action::List(_) | Action::Diff { .. }));
    let by_shell = || {
        step.effects.first().filter(|_| only_looks).map(|effect| match &effect.action {
            Action::View(view) => read(&view.path),
            Action::Search { pattern, .. } => search(pattern),
            Action::List(folder) => plain(ActionKind::Search, format!("Listed {}", code(&relative(folder, step)))),
            _ => plain(ActionKind::Analyze, "Read a diff".into()),
        })
    };
    by_tool.or_else(by_shell).unwrap_or_else(|| match (command(step), &step.why) {
        (Some(command), _) => plain(
            ActionKind::Run,
            format!(
                "{} {}",
                if step.output().is_some() { "Ran" } else { "Started" },
                code(&relative(without_cd(command), step))
            ),
        ),
        (None, Some(why)) if step.call.origin == Origin::Reasoning => {
            plain(ActionKind::Analyze, format!("Said: {}", one_line(&why.text.replace('`', "'"), 90)))
        }
        _ => plain(ActionKind::Run, format!("Used {}", code(&step.call.tool))),
    })
}

/// Agents spell out whole paths, whose start is the same in every row.
fn relative(text: &str, step: &ScriptStep) -> String {
    let shorten = |word: &str| match crate::paths::within(word.trim_end(), &step.cwd).filter(|_| step.cwd.len() > 1) {
        Some(rest) => format!("{}{}", if rest.is_empty() { "." } else { rest }, &word[word.trim_end().len()..]),
        None => word.to_owned(),
    };
    text.split_inclusive([' ', '\n']).map(shorten).collect()
}

fn without_cd(command: &str) -> &str {
    command.split_once("&&").filter(|(first, _)| first.starts_with("cd ")).map_or(command, |(_, rest)| rest)
}

fn test_result(run: TestRun) -> String {
    let counts = [(run.failed, "failed"), (run.passed, "passed")];
    let counts: Vec<String> =
        counts.iter().filter_map(|(number, word)| Some(format!("{} {word}", number.filter(|&it| it > 0)?))).collect();
    match run.status {
        TestStatus::Failed if run.failed.unwrap_or(0) == 0 => ": failed".into(),
        _ if !counts.is_empty() => format!(": {}", counts.join(", ")),
        TestStatus::Passed => ": passed".into(),
        _ => ", outcome unknown".into(),
    }
}

/// Gives the detail the call's input and output, or parts of them. Returns the whole call, if anything was left out.
pub(super) fn add_call(step: &ScriptStep, detail: &mut StepDetail) -> Option<WholeCall> {
    const MAX_ARGUMENT_CHARACTERS: usize = 1500;
    let whole = WholeCall { input: input(step, usize::MAX), output: step.whole_text().into_owned() };
    detail.input = preview(&input(step, MAX_ARGUMENT_CHARACTERS));
    detail.output = preview(&whole.output);
    detail.whole_output_bytes = (detail.output != whole.output.trim_end()).then_some(whole.output.len());
    (detail.whole_output_bytes.is_some() || detail.input != whole.input.trim_end()).then_some(whole)
}

/// The command, or the arguments one to a line.
fn input(step: &ScriptStep, longest_argument: usize) -> String {
    let show = |value: &serde_json::Value| value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
    match (command(step).filter(|_| step.call.operations.len() == 1), &step.call.input) {
        (Some(command), _) => command.to_owned(),
        (_, serde_json::Value::Object(arguments)) => arguments
            .iter()
            .map(|(name, value)| format!("{name}: {}\n", shorten(&show(value), longest_argument)))
            .collect(),
        (_, serde_json::Value::Null) => String::new(),
        (_, other) => show(other),
    }
}

/// The start and the end of a long text.
fn preview(text: &str) -> String {
    const HALF: usize = 2500;
    if text.len() <= 2 * HALF + 200 {
        return text.trim_end().into();
    }
    let head = &text[..text.floor_char_boundary(HALF)];
    let tail = &text[text.ceil_char_boundary(text.len() - HALF)..];
    format!(
        "{head}\n… {} left out …\n{}",
        count(text[head.len()..text.len() - tail.len()].lines().count(), "line"),
        tail.trim_end()
    )
}
