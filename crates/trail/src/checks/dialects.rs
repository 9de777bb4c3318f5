//! What each runner, compiler and linter prints. The patterns match from the start of a line.

use sightline_model::{CheckKind, Ecosystem};

pub(super) struct Dialect {
    pub kind: CheckKind,
    pub language: Option<Ecosystem>,
    /// Shows that something passed. For tests, it is at least one test.
    pub passed: &'static str,
    pub failed: &'static str,
    /// Names what failed, in the groups `test`, `file` and `package`. Each alternative is a pattern of its own.
    pub failures: &'static [&'static str],
    /// `passed` sums up the whole run, so it holds however little else of the output is left.
    pub sums_up: bool,
}

const fn tests(
    language: Ecosystem,
    passed: &'static str,
    failed: &'static str,
    failures: &'static [&'static str],
) -> Dialect {
    Dialect { kind: CheckKind::Test, language: Some(language), passed, failed, failures, sums_up: true }
}

const fn other(
    kind: CheckKind,
    language: Ecosystem,
    passed: &'static str,
    failed: &'static str,
    failures: &'static [&'static str],
) -> Dialect {
    Dialect { kind, ..tests(language, passed, failed, failures) }
}

/// For a tool that says nothing when all is well.
const NEVER: &str = r"\z.";

#[rustfmt::skip]
pub(super) static ALL: &[Dialect] = {
    use CheckKind::*;
    use Ecosystem::*;
    &[
        Dialect {
            sums_up: false,
            ..tests(
                Go,
                r"ok\s+\S+\s+(?:[0-9.]+s|\(cached\))[^\[\n]*$|\s*--- PASS: |DONE [1-9][0-9]* tests(?:, [0-9]+ skipped)? in ",
                r"\s*--- FAIL: |FAIL\s+\S+\s+(?:[0-9.]+s|\[build failed\])|FAIL\s+\S+ \[setup failed\]|DONE [0-9]+ tests.* (?:failure|error)",
                &[r"\s*--- FAIL: (?<test>\S+)", r"FAIL\s+(?<package>\S+)\s+[0-9\[]", r"(?:vet: )?(?<file>\S+\.go):[0-9]+:[0-9]+: .*[^)\n]$"],
            )
        },
        tests(
            Python,
            r"[= ]*(?:[0-9]+ [a-z]+, )*[1-9][0-9]* passed(?:, [0-9]+ [a-z]+)* in [0-9.]+ ?s",
            r"[= ]*(?:[0-9]+ [a-z]+, )*[1-9][0-9]* (?:failed|errors?)(?:, [0-9]+ [a-z]+)* in [0-9.]+ ?s|FAILED \S+\.py::|\S+\.py::\S+ FAILED",
            &[r"(?:FAILED|ERROR) (?<file>[^\s:]+\.py)(?:::(?<test>\S+))?", r"(?<file>[^\s:]+\.py)::(?<test>\S+) FAILED"],
        ),
        tests(
            Python,
            r"Ran [1-9][0-9]* tests? in [0-9.]+s\s+OK",
            r"FAILED \((?:failures|errors)=",
            &[r"(?:FAIL|ERROR): (?<test>\w+) \("],
        ),
        tests(
            TypeScript,
            r"\s*Tests:?\s+(?:[0-9]+ [a-z]+[, |]+)*[1-9][0-9]* passed|\s*[1-9][0-9]* (?:passing|passed) \([0-9.]+m?s?\)|(?:#|ℹ) pass [1-9]|ok \| [1-9]",
            r"\s*(?:Tests|Test Suites|Test Files):?\s+[1-9][0-9]* failed|\s*[1-9][0-9]* (?:failing|failed)$|(?:#|ℹ) fail [1-9]|FAILED \| |\s*FAIL +\S+\.[cm]?[jt]sx?\b",
            &[r"\s*FAIL +(?:\S+ +)?(?<file>\S+\.[cm]?[jt]sx?)(?: > (?<test>.+))?", r"\s*● (?<test>.+ › .+)"],
        ),
        tests(
            TypeScript,
            r"\s*[1-9][0-9]* pass\n(?:\s*[0-9]+ (?:skip|todo|filtered out)\n)*\s*0 fail$",
            r"\s*[1-9][0-9]* fail$|\(fail\) ",
            &[r"\(fail\) (?<test>.+?)(?: \[[0-9.]+m?s\])?$", r"error: Cannot find module .* from '(?<file>[^']+)'", r"\s+at .*\((?<file>[^\s:]+)(?::[0-9]+)+\)\n\(fail\)"],
        ),
        Dialect {
            sums_up: false,
            ..tests(
                Rust,
                r"test result: ok\. [1-9]|\s*Summary \[.*\] +[1-9][0-9]* tests? run: [0-9]+ passed",
                r"test result: FAILED|test \S+ \.\.\. FAILED|\s*FAIL \[|error: test failed",
                &[r"test (?<test>\S+) \.\.\. FAILED", r"---- (?<test>\S+) stdout ----", r"\s*FAIL \[.*\] .* (?<test>\S+)$"],
            )
        },
        tests(
            Java,
            r"(?:\[(?:INFO|WARNING)\] )?Tests run: [1-9][0-9]*, Failures: 0, Errors: 0, Skipped: [0-9]+$|OK \([1-9][0-9]* tests?\)",
            r"(?:\[[A-Z]+\] )?Tests run: [0-9]+, +Failures: (?:[1-9]|0, Errors: [1-9])|[0-9]+ tests? completed, [1-9][0-9]* failed",
            &[r"\[ERROR\] +(?<test>\w+\.\w+):[0-9]+", r"\w+ > (?<test>\w+)(?:\(\))? FAILED"],
        ),
        tests(
            CSharp,
            r"\s*Passed! |Test Run Successful\.|Test summary: total: [1-9][0-9]*, failed: 0,|Test run summary: Passed!",
            r"\s*Failed! |Test Run Failed\.|Test summary: total: [0-9]+, failed: [1-9]|Test run summary: Failed!",
            &[r"\s*[Ff]ailed (?<test>\S+) [\[(]"],
        ),
        tests(
            Ruby,
            r"[1-9][0-9]* (?:examples?|runs, [0-9]+ assertions), 0 failures(?:$|, 0 errors|, [0-9]+ pending)",
            r"[0-9]+ (?:examples?|runs, [0-9]+ assertions), (?:[1-9]|0 failures, [1-9][0-9]* errors?)",
            &[r"rspec (?<file>\S+\.rb):[0-9]+ # (?<test>.+)"],
        ),
        tests(
            Php,
            r"OK \([1-9][0-9]* tests?, [0-9]+ assertions?\)|OK, but .*!$|\s*Tests: +(?:[0-9]+ [a-z]+, )*[1-9][0-9]* passed \([0-9]+ assertions?\)",
            r"(?:FAILURES|ERRORS)!$|\s*Tests: +.*[1-9][0-9]* failed.* \([0-9]+ assertions?\)",
            &[r"[0-9]+\) \S+::(?<test>\w+)", r"\s*FAILED +\S+ > (?<test>.+?) *$"],
        ),
        tests(Elixir, r"(?:[0-9]+ doctests?, )?[1-9][0-9]* tests?, 0 failures", r"(?:[0-9]+ doctests?, )?[0-9]+ tests?, [1-9]", &[]),
        tests(
            C,
            r"100% tests passed|\[  PASSED  \] [1-9]|All tests passed \([1-9]|\[doctest\] Status: SUCCESS!",
            r"[0-9]{1,2}% tests passed|\[  FAILED  \] |test cases: +[0-9]+ \|.* [1-9][0-9]* failed|\[doctest\] Status: FAILURE!",
            &[r"\[  FAILED  \] (?<test>\w+\.\w+)", r"\s*[0-9]+ - (?<test>\S+) \(Failed\)"],
        ),
        tests(Swift, r"\s*Executed [1-9][0-9]* tests?, with 0 failures", r"\s*Executed [0-9]+ tests?, with [1-9]", &[]),
        tests(Dart, r"[0-9:]+ \+[1-9].*: All tests passed!", r"[0-9:]+ \+.*: Some tests failed", &[]),
        // The Test Anything Protocol.
        Dialect { language: None, sums_up: false, ..tests(C, r"ok [0-9]+ ", r"not ok [0-9]+ ", &[r"not ok [0-9]+ (?:- )?(?<test>.+)"]) },

        other(
            Build, Go, NEVER,
            r"# \S+.*\n(?:# .*\n)?(?:vet: )?\S+\.go:[0-9]+:",
            &[r"(?:vet: )?(?<file>\S+\.go):[0-9]+:[0-9]+: "],
        ),
        other(
            Build, Rust,
            r"\s*Finished `?(?:dev|release|test)`? ",
            r"error: could not compile|error\[E[0-9]+\]",
            &[r"error.*\n\s*--> (?<file>\S+\.rs):"],
        ),
        other(
            Build, Java,
            r"(?:\[INFO\] )?BUILD SUCCESS",
            r"\[ERROR\] COMPILATION ERROR|\S+\.(?:java|kt):[0-9:]+ error: |e: \S+\.kts?:",
            &[r"(?:\[ERROR\] )?(?<file>\S+\.(?:java|kt)):(?:\[|[0-9:]+ error)", r"e: (?:file://)?(?<file>\S+\.kts?):"],
        ),
        other(
            Build, CSharp,
            r"\s*Build succeeded",
            r"\s*\S+\.cs\([0-9,]+\): error ",
            &[r"\s*(?<file>\S+\.cs)\([0-9,]+\): error "],
        ),
        other(
            Build, C, NEVER,
            r"\S+\.[ch](?:c|h|pp|xx)?:[0-9:]+ (?:fatal )?error: |.*: undefined reference to `",
            &[r"(?<file>\S+\.[ch](?:c|h|pp|xx)?):[0-9:]+ (?:fatal )?error: "],
        ),
        other(Build, Swift, r"Build complete!", r"\S+\.swift:[0-9:]+ error: [^-]", &[r"(?<file>\S+\.swift):[0-9:]+ error: "]),
        other(
            Types, Php,
            r"\s*\[OK\] No errors|\s*No errors found!",
            r"\s*\[ERROR\] Found [1-9][0-9]* errors?|ERROR: \w+ - \S+\.php:",
            &[r"\s*Line +(?<file>\S+\.php)", r"ERROR: \w+ - (?<file>\S+\.php):"],
        ),
        Dialect {
            sums_up: false,
            ..other(
                Types, TypeScript,
                r"[$>] (?:vue-)?tsc\b|svelte-check found 0 errors",
                r"\S+(?:\([0-9,]+\):|:[0-9:]+ -) error TS[0-9]+|svelte-check found [1-9]",
                &[r"(?<file>[^\s(:]+)(?:\([0-9,]+\):|:[0-9:]+ -) error TS"],
            )
        },
        other(
            Types, Python,
            r"Success: no issues found|0 errors, [0-9]+ warnings",
            r"Found [0-9]+ errors? in [0-9]+ files? \(|[1-9][0-9]* errors?, [0-9]+ warnings?, ",
            &[r"\s*(?<file>\S+\.pyi?):[0-9:]+(?: -)? error: "],
        ),
        other(Lint, Go, r"0 issues\.", r"[1-9][0-9]* issues?:?$|\S+\.go:[0-9:]+ .* \([a-z0-9_]+\)$", &[r"(?<file>\S+\.go):[0-9:]+ .* \([a-z0-9_]+\)$"]),
        other(
            Lint, Python,
            r"All checks passed!",
            r"\S+\.py:[0-9]+:[0-9]+: [A-Z]+[0-9]+|[A-Z]+[0-9]+ .*\n\s*--> \S+\.py:",
            &[r"(?<file>\S+\.py):[0-9]+:[0-9]+: [A-Z]+[0-9]+", r"\s*--> (?<file>\S+\.py):"],
        ),
        other(
            Lint, TypeScript,
            r"Checked [0-9]+ files? in ",
            r"\s*× Some (?:errors|warnings) were emitted|✖ [0-9]+ problems? \([1-9]",
            &[r"(?: at )?(?<file>[^\s:]+\.\w+)(?::[0-9:]+)? (?:lint|format|parse|assist|organizeImports).*━", r"(?<file>/\S+\.\w+)\n(?:.* warning .*\n)*\s+[0-9:]+\s+error "],
        ),
    ]
};

/// A run that says one of these did not get a fair try.
pub(super) const MACHINE_FAULTS: &str = concat!(
    r"(?i)operation not permitted|command not found|no space left on device|read-only file system|gpg failed|cannot auto-sign",
    r"|no such host|could not resolve host|network is unreachable|ENOTFOUND|EADDRINUSE|address already in use",
    r"|missing go\.sum entry|cannot connect to the docker daemon|out of memory",
);
