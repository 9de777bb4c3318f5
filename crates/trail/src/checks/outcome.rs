//! The runs of one step: its commands and its output, put together. Where they leave doubt, the outcome is unknown.

use super::command::{CheckCommand, Runner, Sieve, Target};
use super::dialects::MACHINE_FAULTS;
use super::reading::{Reading, pattern, read, undecorated};
use crate::shell::{Action, Effect, Text};
use regex::Regex;
use sightline_assess::{Compiled, Run};
use sightline_capture::Output;
use sightline_model::text::{one_line, shorten};
use sightline_model::{Check, CheckKind, Ecosystem, TestRun, TestStatus};
use std::sync::LazyLock;

/// Its scope and its failing files are still as the log spells them.
#[derive(Clone)]
pub(crate) struct FoundRun {
    /// The position of the effect that started it.
    pub effect: usize,
    pub command: CheckCommand,
    pub run: Run,
    pub counts: TestRun,
}

/// The command of a run that a commit's hook started.
pub(crate) const IN_COMMIT_HOOK: &str = "git commit";

static MACHINE_FAULT: LazyLock<Regex> = LazyLock::new(|| pattern(MACHINE_FAULTS));
/// Only lines that sum up a run count: elsewhere "3 errors" may be a linter's, or a test's own output.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^(?:[= ]*[0-9]+ (?:pass|fail|error)[a-z]*(?:$|,| in | \().*| *Tests:? +[0-9].*|test result: .*| *Summary \[.*)",
    )
});
static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9]+) (pass|fail|error)"));
static GO_PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:ok|FAIL|\?) *\t(\S+)"));
static NOTHING_RAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^Ran 0 tests|\[no test files\]|\[no tests to run\]|no tests ran|^running 0 tests|No tests? (?:files )?found|^ *0 pass$|[0-9]+ (?:skipped|deselected) in ",
    )
});
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?:vet: )?([^\s:(]+\.[a-z]+)[:(][0-9]+|(?i)(?-u:\b)(?:error|cannot|failed)(?-u:\b)")
});

pub(crate) fn runs_in(effects: &[Effect], output: &Output, command_line: &str) -> Vec<FoundRun> {
    let may_start_checks = |effect: &Effect| {
        matches!(
            effect.action,
            Action::Check(_) | Action::Opaque | Action::Script(_) | Action::Commit(_) | Action::Push
        )
    };
    let Some(last_program) = effects.iter().rposition(may_start_checks) else { return Vec::new() };
    let text = undecorated(&output.text);
    let mut readings = read(&text);
    readings.extend(end_of_go_run(&text, &readings, effects));
    let step = Outcomes { output, text: &text, readings: &readings };
    let commands: Vec<(usize, &CheckCommand)> =
        effects.iter().enumerate().filter_map(|(at, it)| Some((at, it.check()?))).collect();
    let mut runs: Vec<FoundRun> =
        commands.iter().filter_map(|&(at, command)| step.run(at, command, commands.len())).collect();

    // A tool's own output is its alone. Anything else may have started whatever is left.
    let is_open =
        |effect: &Effect| may_start_checks(effect) && effect.check().is_none_or(|it| it.runner == Runner::Task);
    let starter = effects.iter().rposition(is_open).map(|at| (at.max(last_program), &effects[at]));
    let is_claimed = |reading: &&Reading| commands.iter().any(|(_, command)| claims(command, reading));
    for (reading, (at, effect)) in readings.iter().filter(|it| !is_claimed(it)).zip(starter.into_iter().cycle()) {
        runs.extend(step.run(at, &command_behind(effect, reading, command_line), usize::MAX));
    }
    runs
}

/// `go test ./... | tail`, or `| grep -v ^ok`, may leave no more than the packages that have no tests. A failure would
/// have ended in `FAIL`.
fn end_of_go_run(text: &str, readings: &[Reading], effects: &[Effect]) -> Option<Reading> {
    let is_read =
        readings.iter().any(|it| it.dialect.kind == CheckKind::Test && it.dialect.language == Some(Ecosystem::Go));
    let has_lost_lines = |effect: &Effect| match effect.sieve {
        Sieve::LastLines(count) => text.lines().count() >= count,
        sieve => sieve == Sieve::KeepsFailures && !text.lines().any(|line| line.starts_with("ok")),
    };
    let has_failed = text.lines().any(|line| line == "FAIL");
    let is_its_end = !is_read && GO_PACKAGE.is_match(text) && effects.iter().any(has_lost_lines);
    let sample = if has_failed { "--- FAIL: " } else { "--- PASS: " };
    read(sample).pop().filter(|_| is_its_end).map(|reading| Reading { excerpt: Vec::new(), ..reading })
}

fn claims(command: &CheckCommand, reading: &Reading) -> bool {
    let dialect = reading.dialect;
    let is_same_language = command.language.zip(dialect.language).is_none_or(|(a, b)| a == b);
    // Whatever compiles prints the compiler's errors.
    let is_its_compiler =
        dialect.kind == CheckKind::Build && (command.compiles > Compiled::Nothing || command.kind == CheckKind::Test);
    // A package manager's task may run another language's tests.
    (is_same_language || command.runner == Runner::Task) && dialect.kind == command.kind
        || is_same_language && is_its_compiler
}

fn command_behind(effect: &Effect, reading: &Reading, command_line: &str) -> CheckCommand {
    let script = match &effect.action {
        Action::Script(Text::File(path)) if sightline_code::is_test_path(path) => Some(path),
        _ => None,
    };
    let line = match &effect.action {
        Action::Commit(_) => IN_COMMIT_HOOK.into(),
        Action::Push => "git push".into(),
        Action::Check(task) => task.line.clone(),
        _ => one_line(command_line, 300),
    };
    CheckCommand {
        line,
        kind: reading.dialect.kind,
        language: reading.dialect.language,
        cwd: effect.cwd.clone(),
        targets: script
            .map(|path| Target { written: path.clone(), path: path.clone(), includes_subfolders: false })
            .into_iter()
            .collect(),
        sieve: effect.sieve,

        ..CheckCommand::default()
    }
}

struct Outcomes<'a> {
    output: &'a Output,
    text: &'a str,
    readings: &'a [Reading],
}

impl Outcomes<'_> {
    /// `None` for a command that an earlier failure kept from running. `commands` is how many checks the step has.
    fn run(&self, effect: usize, command: &CheckCommand, commands: usize) -> Option<FoundRun> {
        let own: Vec<&Reading> = self.readings.iter().filter(|it| claims(command, it)).collect();
        let failed: Vec<&Reading> = own.iter().copied().filter(|it| it.has_failed).collect();
        let status = self.status(command, &own, commands == 1);
        if status == TestStatus::Unknown
            && own.is_empty()
            && commands > 1
            && self.readings.iter().any(|it| it.has_failed)
        {
            return None;
        }
        let gather = |pick: fn(&Reading) -> &Vec<String>| -> Vec<String> {
            let mut all: Vec<String> = Vec::new();
            for item in failed.iter().filter(|_| status == TestStatus::Failed).flat_map(|it| pick(it)) {
                all.extend((!all.contains(item)).then(|| item.clone()));
            }
            all
        };
        let language = own.iter().find_map(|it| it.dialect.language).or(command.language);
        let mut check = Check {
            kind: command.kind,
            command: command.line.clone(),
            status,
            language,
            filter: command.filter.as_ref().map(|it| it.text().into()),
            failing_tests: gather(|it| &it.failing_tests),
            failing_files: gather(|it| &it.failing_files),
            ..Check::default()
        };
        let mut excerpt = gather(|it| &it.excerpt);
        if status != TestStatus::Passed && excerpt.is_empty() {
            let last_lines: Vec<&str> = self.text.lines().rev().filter(|it| !it.trim().is_empty()).take(2).collect();
            excerpt = last_lines.into_iter().rev().map(|line| shorten(line.trim(), 200)).collect();
        }
        if status == TestStatus::Failed && failed.is_empty() {
            check.failing_files =
                COMPLAINT.captures_iter(self.text).filter_map(|it| Some(it.get(1)?.as_str().into())).take(50).collect();
            check.failing_files.dedup();
        }
        let run = Run {
            compiled: compiled(command, &check),
            filter: command.filter.clone(),
            failing_packages: gather(|it| &it.failing_packages),
            packages: self.packages(command, language),
            blames_the_machine: status == TestStatus::Failed && MACHINE_FAULT.is_match(self.text),
            excerpt,
            check: check.into(),
            ..Run::default()
        };
        Some(FoundRun { effect, command: command.clone(), counts: self.counts(status), run })
    }

    fn status(&self, command: &CheckCommand, own: &[&Reading], is_alone: bool) -> TestStatus {
        let is_marked = command.success_mark.as_ref().is_some_and(|mark| self.text.lines().any(|line| line == mark));
        let exit_code = if is_marked { Some(0) } else { self.output.exit_code.filter(|_| command.decides_exit_code) };
        let has_failed = own.iter().any(|it| it.has_failed);
        let is_whole = self.shows_any_failure(command);
        let has_passed = own.iter().any(|it| it.dialect.kind == command.kind && (it.dialect.sums_up || is_whole));
        let is_test = command.kind == CheckKind::Test;
        match exit_code {
            // A test may print anything; a runner that exits with 0 has the last word.
            Some(0) if command.runner != Runner::Task && has_passed => TestStatus::Passed,
            _ if has_failed && !(exit_code == Some(0) && command.runner != Runner::Task) => TestStatus::Failed,
            // Timed out, killed, or not found.
            Some(124..) => TestStatus::Unknown,
            _ if has_passed => TestStatus::Passed,
            Some(0) if is_test && own.iter().any(|it| it.dialect.kind == CheckKind::Test && !it.has_failed) => {
                TestStatus::Passed
            }
            Some(0) if is_test && (command.runner == Runner::Task || NOTHING_RAN.is_match(self.text)) => {
                TestStatus::Unknown
            }
            Some(0) => TestStatus::Passed,
            // A runner that fails with no failing test never got to one.
            _ if is_test || MACHINE_FAULT.is_match(self.text) => TestStatus::Unknown,
            Some(_) if is_alone && COMPLAINT.captures_iter(self.text).any(|it| it.get(1).is_some()) => {
                TestStatus::Failed
            }
            _ if command.runner == Runner::QuietTool && self.is_quiet(command) => TestStatus::Passed,
            _ => TestStatus::Unknown,
        }
    }

    /// Whether a failure, had there been one, would be in the output.
    fn shows_any_failure(&self, command: &CheckCommand) -> bool {
        let is_cut = self.output.is_unfinished
            || self.output.exit_code.is_some_and(|code| code >= 124)
            || self.text.contains("<persisted-output>")
            || self.text.trim_end().lines().next_back().is_some_and(|line| line.contains("truncated"));
        !is_cut
            && match command.sieve {
                Sieve::Whole | Sieve::LastLines(_) | Sieve::KeepsFailures => true,
                Sieve::FirstLines(count) => self.text.lines().count() < count,
                Sieve::MayHideFailures => false,
            }
    }

    fn is_quiet(&self, command: &CheckCommand) -> bool {
        // With another check's output here too, the errors of this one would have been read as its own.
        let has_no_complaint = !self.readings.is_empty() || !self.output.failed && !COMPLAINT.is_match(self.text);
        has_no_complaint && !self.output.is_unfinished && command.sieve != Sieve::MayHideFailures
    }

    fn packages(&self, command: &CheckCommand, language: Option<Ecosystem>) -> Vec<String> {
        let is_task =
            command.runner == Runner::Task && command.kind == CheckKind::Test && language == Some(Ecosystem::Go);
        if !is_task
            || command.sieve != Sieve::Whole
            || self.text.contains("truncated")
            || !self.shows_any_failure(command)
        {
            return command.packages.clone();
        }
        GO_PACKAGE.captures_iter(self.text).map(|it| it[1].to_owned()).collect()
    }

    fn counts(&self, status: TestStatus) -> TestRun {
        let mut counts = TestRun { status, passed: None, failed: None };
        for count in SUMMARY.find_iter(self.text).flat_map(|line| COUNT.captures_iter(line.as_str())) {
            let total = if &count[2] == "pass" { &mut counts.passed } else { &mut counts.failed };
            *total = Some(total.unwrap_or(0).saturating_add(count[1].parse().unwrap_or(0)));
        }
        counts
    }
}

fn compiled(command: &CheckCommand, check: &Check) -> Compiled {
    let is_compiled_language =
        matches!(check.language, Some(Ecosystem::Go | Ecosystem::Rust | Ecosystem::Java | Ecosystem::CSharp));
    let reach = match check.kind {
        CheckKind::Test if is_compiled_language => Compiled::Everything,
        CheckKind::Types => Compiled::Everything,
        CheckKind::Build if is_compiled_language => command.compiles.max(Compiled::AllButTests),
        _ => command.compiles,
    };
    // Tests that ran and failed were compiled first.
    let got_to_tests = !check.failing_tests.is_empty() && check.failing_files.is_empty();
    if check.status == TestStatus::Passed || got_to_tests { reach } else { Compiled::Nothing }
}
