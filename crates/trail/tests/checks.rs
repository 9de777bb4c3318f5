//! Runs of tests, builds, type checkers and linters, as they are read from a command and its output.

mod support;

use sightline_model::CheckKind::{Build, Lint, Test, Types};
use sightline_model::TestStatus::{Failed, Passed, Unknown};
use sightline_model::{Check, Ecosystem};
use std::sync::Arc;
use support::shop::*;
use support::*;

fn checks(files: &Files, exit_code: i32, command: &str, output: &str) -> Vec<Arc<Check>> {
    report_on(files, &[exits(exit_code, command, output)]).assessment.checks
}

#[test]
fn a_run_is_known_by_its_output_as_well_as_its_command() {
    for (kind, status, exit_code, command, output) in [
        (Test, Passed, 0, "uv run --extra dev pytest", "3 passed in 1s"),
        (Test, Passed, 0, "with-secrets --env ci -- .venv/bin/pytest", "3 passed in 1s"),
        (Test, Passed, 0, "./ci/everything", "3 passed in 1s"),
        (Test, Passed, 0, "go test ./... 2>&1 | tail", "?  a [no test files]\nok  \tb\t0.1s"),
        (Test, Passed, 0, "go test ./... | grep -v ^ok | tail", "?   \ta\t[no test files]"),
        (Test, Passed, 0, "go test ./... >/dev/null && echo 'ALL PASS'; ls", "ALL PASS\ncart"),
        (Test, Passed, 0, "mise run check", "[test] ok  \tb\t0.1s"),
        (Test, Passed, 0, "git commit -m Round", " 12 pass\n 0 fail\n[main 1234abc] Round"),
        (Test, Passed, 0, "pytest --color=yes", "\x1b[32m3 passed\x1b[0m in 1s\r\n"),
        (Test, Failed, 0, "pytest --color=yes | tail", "\x1b[31m1 failed\x1b[0m, 2 passed in 1s"),
        (Test, Failed, 0, "npx jest | tail", "Test Suites: 1 failed, 1 passed\nTests: 3 passed, 3 total"),
        (Test, Failed, 1, "docker compose exec web ./manage.py test", "FAILED (failures=1)"),
        (Test, Failed, 0, "cargo test | head", "test b ... FAILED"),
        (Test, Failed, 1, "./mvnw verify", "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0"),
        (Build, Passed, 0, "go vet ./...", ""),
        (Build, Failed, 0, "go build ./... | head", "# shop/cart\ncart/cart.go:4:9: undefined: tax"),
        (Types, Passed, 0, "python -m mypy .", "Success: no issues found in 3 source files"),
        (Types, Failed, 2, "npm run typecheck", "src/a.ts(1,2): error TS2554: Expected 2 arguments"),
        (Lint, Passed, 0, "golangci-lint run", "0 issues."),
        (Build, Failed, 1, "dotnet build", "/a/Use.cs(3,9): error CS7036: There is no argument given [/a/a.csproj]"),
        (Test, Passed, 0, "dotnet test | tail", "Test summary: total: 5, failed: 0, succeeded: 5, skipped: 0"),
        (Build, Failed, 1, "./gradlew compileKotlin", "e: file:///a/Use.kt:3:5 No value passed for parameter 'zone'"),
        (Build, Failed, 0, "make | tail", "src/use.c:4:3: error: too few arguments to function 'postage'"),
        (Build, Passed, 0, "cmake --build build", "[100%] Built target shop"),
        (Test, Passed, 0, "./build/shop_tests | tail", "All tests passed (3 assertions in 1 test case)"),
        (Test, Failed, 1, "composer test", "FAILURES!\nTests: 3, Assertions: 3, Failures: 1."),
        (Types, Passed, 0, "vendor/bin/phpstan analyse", " [OK] No errors"),
    ] {
        let found: Vec<_> = checks(PYTHON, exit_code, command, output).iter().map(|it| (it.kind, it.status)).collect();
        assert_eq!(found, [(kind, status)], "{command}");
    }
}

#[test]
fn output_that_is_cut_short_or_in_an_unknown_form_is_never_a_pass() {
    for (exit_code, command, output) in [
        (0, "pytest | head -1", "collecting"),
        (0, "go test ./... | head -1", "ok  \tb\t0.1s"),
        (0, "go test ./... | grep ok", "ok  \tb\t0.1s"),
        (0, "go test ./... >/dev/null && echo 'ALL PASS'; ls", "cart"),
        (0, "go test ./... | wc -l && echo 'ALL PASS'", "3\nALL PASS"),
        (143, "go test ./...", "ok  \tb\t0.1s"),
        (0, "python -m unittest", "Ran 0 tests in 0s\n\nOK"),
        (0, "go test ./... -run Nothing", "ok  \tb\t0.1s [no tests to run]"),
        (0, "make test", "\x1b[32mAll is well\x1b[0m"),
        (127, "pytest", "pytest: command not found"),
    ] {
        let statuses: Vec<_> = checks(PYTHON, exit_code, command, output).iter().map(|it| it.status).collect();
        assert_eq!(statuses, [Unknown], "{command}");
    }
}

#[test]
fn naming_a_runner_or_showing_its_old_output_is_no_run() {
    for (command, output) in [
        ("npm i -D vitest", "added 1 package"),
        ("pytest --version", "pytest 8.3.2"),
        ("which pytest", "/usr/bin/pytest"),
        ("cat old.log", "3 passed in 1s"),
        ("make check", "lint is clean"),
    ] {
        assert_eq!(checks(PYTHON, 0, command, output), [], "{command}");
    }
}

#[test]
fn a_run_has_its_language_scope_filter_and_failures() {
    let output = "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.1s";
    let [check] = &checks(GO, 1, "cd cart && go test -race -run Total .", output)[..] else { panic!() };
    assert_eq!((check.language, check.filter.as_deref()), (Some(Ecosystem::Go), Some("Total")));
    assert_eq!((check.scope[0].path.as_str(), check.scope[0].includes_subfolders), ("cart", false));
    assert_eq!(check.failing_tests, ["TestTotal"]);

    let build = checks(GO, 1, "cd cart && go build", "# shop/cart\n./cart.go:4:9: undefined: tax");
    assert_eq!(build[0].failing_files, ["cart/cart.go"]);
}

#[test]
fn a_command_that_an_earlier_failure_stopped_did_not_run() {
    let found = checks(REACT, 2, "npx tsc && npx vitest run", "src/Page.tsx(4,11): error TS2741: Property is missing");
    assert_eq!(found.iter().map(|it| (it.kind, it.status)).collect::<Vec<_>>(), [(Types, Failed)]);
}

#[test]
fn a_commit_that_its_hook_refused_is_none() {
    assert_eq!(report_on(PYTHON, &[body_edit(), sh("git commit -am Round | tail", "1 failed in 1s")]).commits, []);
}
