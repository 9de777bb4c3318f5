//! Recognises test runners, and reads their outcome from what they print as well as from the exit code.

use super::programs::Words;
use crate::paths;
use regex::Regex;
use sightline_capture::Output;
use sightline_model::{TestRun, TestStatus};
use std::sync::LazyLock;

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct TestCommand {
    /// The files and folders that it runs tests from.
    pub paths: Vec<String>,
    /// Only tests whose name matches are run.
    pub filter: Option<String>,
    pub decides_exit_code: bool,
    /// A task such as `make check`, which is a test run only if its output shows one.
    pub needs_evidence: bool,
}

const RUNNERS: [&str; 16] = [
    "pytest",
    "py.test",
    "unittest",
    "tox",
    "nox",
    "nosetests",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "rspec",
    "phpunit",
    "ctest",
    "gotestsum",
    "bats",
    "test",
];
const WITH_TEST_VERB: [&str; 29] = [
    "go",
    "cargo",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "deno",
    "mise",
    "make",
    "just",
    "task",
    "turbo",
    "nx",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "dotnet",
    "mix",
    "swift",
    "rake",
    "rails",
    "bazel",
    "playwright",
    "manage.py",
    "django-admin",
    "django",
    "flutter",
    "zig",
];

/// After these, a runner's name or the word "test" is only an argument.
const OTHER_VERBS: &str = "add build clean clippy doc fmt generate get i info init install link lint list ls mod outdated remove rm show tree uninstall up update upgrade use vet view which why";

impl TestCommand {
    pub(super) fn recognise(program: &str, rest: &[String], cwd: &str, decides_exit_code: bool) -> Option<Self> {
        let valued = [
            "-run",
            "-k",
            "-t",
            "-m",
            "-p",
            "-n",
            "-C",
            "-tags",
            "-count",
            "-timeout",
            "--filter",
            "--grep",
            "--cwd",
            "--prefix",
            "--package",
        ];
        let words = Words::split(rest, if program == "go" { &valued[..1] } else { &valued });
        let (mut program, mut operands) =
            (program, words.operands.iter().copied().filter(|it| *it != "run" && !it.starts_with('+')).peekable());
        if program.starts_with("python") || matches!(program, "bash" | "sh") {
            program = sightline_model::text::file_name(operands.next()?);
        }
        let is_test_task = |task: &&str| {
            task.split([':', '-', '_']).any(|part| matches!(part, "test" | "tests" | "nextest" | "spec"))
                || RUNNERS.contains(task)
        };
        let is_runner = RUNNERS.contains(&program)
            || program.replace(['_', '-'], "").starts_with("runtests")
            || program == "node" && words.value(&["--test"]).is_some();
        let has_verb = WITH_TEST_VERB.contains(&program);
        let is_test = is_runner
            || has_verb
                && operands.clone().take(3).any(|it| is_test_task(&it))
                && !operands.peek().is_some_and(|verb| OTHER_VERBS.split(' ').any(|other| other == *verb));
        let may_be_test =
            has_verb && operands.clone().take(1).any(|task| matches!(task, "check" | "ci" | "verify" | "validate"));
        let runs_nothing =
            words.value(&["--version", "--help", "-h", "--collect-only", "--no-run", "--list", "-list"]).is_some();
        if runs_nothing || !is_test && !may_be_test {
            return None;
        }
        let is_path =
            |operand: &&str| operand.contains(['/', '.']) || matches!(*operand, "tests" | "testing") || is_runner;
        let paths = operands
            .filter(is_path)
            .map(|it| paths::resolve(cwd, it.split("::").next().unwrap_or(it).trim_end_matches("...")));
        let node_id = words.operands.iter().find_map(|operand| operand.rsplit_once("::")).map(|(_, name)| name);
        let filter =
            words.value(&["-run", "-k"]).or(node_id).or(rest.iter().find_map(|word| word.strip_prefix("-run=")));
        Some(Self {
            paths: paths.collect(),
            filter: filter.map(str::to_owned),
            decides_exit_code,
            needs_evidence: !is_test,
        })
    }

    /// Whether a test of that name passes the filter.
    pub fn selects(&self, name: &str) -> bool {
        let words = |filter: &str| {
            filter
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|it| it.len() > 3)
                .any(|it| name.contains(it))
        };
        self.filter.as_deref().is_none_or(words)
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[A-Za-z]"));
/// The tag that task runners put before each line.
static TASK_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\[[a-z][\w:.-]*\] "));
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)^\s*--- FAIL|^\s*FAIL(?:ED)?\b|^ERROR[: ].*(?:collecting|\.py)|^panic: |test result: FAILED|^test .* \.\.\. FAILED|^\(fail\)|^not ok |BUILD FAIL",
        r"|^error: could not compile|^error: test failed|^\s*Failed!|(?:Failures|Errors): [1-9]|^# fail [1-9]",
    ))
});
static SUCCESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^ok\s|^PASS\b|^OK\b|test result: ok|BUILD SUCCESS|^\s*Passed!|Failures: 0|^# fail 0|\b0 failures|100% tests passed",
    )
});
/// Only lines that sum up a run count: elsewhere "3 errors" may be a linter's, or a test's own output.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^(?:[=\s]*\d+ (?:pass|fail|error)\w*\b(?:$|,| in | \().*|\s*Tests:?\s+\d.*|test result: .*|\s*Summary \[.*|\d+ (?:examples|runs|tests)?,.*)",
    )
});
/// A suite that cannot be loaded has no failing test to count.
static FAILED_SUITE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*Test (?:Suites:|Files)\s+\d+ failed"));
static NOTHING_RAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^Ran 0 tests|\[no test files\]|\[no tests to run\]|no tests ran|^running 0 tests|No tests? (?:files )?found",
    )
});
static PACKAGE_PASSED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ok\s[^\[\n]*$"));
static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) (pass|fail|error)"));

/// `None` if the output shows that this was no test run.
pub(crate) fn outcome(command: &TestCommand, output: &Output) -> Option<TestRun> {
    let plain = COLOUR.replace_all(&output.text, "").replace('\r', "");
    let text = TASK_TAG.replace_all(&plain, "");
    let (mut passed, mut failed) = (None, None);
    let summaries: Vec<&str> = SUMMARY.find_iter(&text).map(|line| line.as_str()).collect();
    for count in summaries.iter().flat_map(|line| COUNT.captures_iter(line)) {
        let total: &mut Option<u32> = if &count[2] == "pass" { &mut passed } else { &mut failed };
        *total = Some(total.unwrap_or(0).saturating_add(count[1].parse().unwrap_or(0)));
    }
    let says_failed = failed.map_or(FAILURE.is_match(&text), |failed| failed > 0) || FAILED_SUITE.is_match(&text);
    let ran_nothing = NOTHING_RAN.is_match(&text) && passed.unwrap_or(0) == 0 && !PACKAGE_PASSED.is_match(&text);
    let says_passed = passed.is_some_and(|passed| passed > 0) || SUCCESS.is_match(&text);
    let status = match output.exit_code.filter(|_| command.decides_exit_code) {
        _ if command.needs_evidence && !says_failed && !says_passed => return None,
        _ if ran_nothing && !says_failed => TestStatus::Unknown,
        // Timed out, killed, or not found.
        Some(124..) if !says_failed => TestStatus::Unknown,
        // A test may print anything; a runner that exits with 0 has the last word.
        Some(0) if says_passed || !says_failed => TestStatus::Passed,
        _ if says_failed => TestStatus::Failed,
        // Something else on the line may be what failed.
        _ if says_passed => TestStatus::Passed,
        None => TestStatus::Unknown,
        Some(_) if text.contains("No module named pytest") => TestStatus::Unknown,
        Some(_) => TestStatus::Failed,
    };
    Some(TestRun { status, passed, failed })
}
