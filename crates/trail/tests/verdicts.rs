//! The rules of the verdict, each on a small session. Whether one call fits is tested in `sightline-assess`.

mod support;

use serde_json::{Value, json};
use sightline_model::*;
use support::shop::*;
use support::*;

const GREEN: [&str; 0] = [];
const RENDER_FAILS: &str = "FAILED test_invoice.py::test_render - assert 1 == 2\n1 failed, 1 passed in 0.1s";
const SUBJECT_FAILS: &str = "FAILED test_mail.py::test_subject - assert ''\n1 failed, 1 passed in 0.1s";

fn python(events: &[Value]) -> Vec<&'static str> {
    rules(&report_on(PYTHON, events))
}

fn go(events: &[Value]) -> Vec<&'static str> {
    rules(&report_on(GO, events))
}

fn go_body_edit() -> Value {
    edit("cart/cart.go", "count * 2", "count * 3")
}

fn notes(events: &[Value]) -> Vec<NoteRule> {
    report_on(PYTHON, events).assessment.notes.iter().map(|it| it.rule).collect()
}

#[test]
fn a_broken_call_is_red_whether_or_not_the_agent_read_it() {
    for look in [sh("ls", "cart.py"), sh("cat invoice.py", INVOICE)] {
        let assessment = report_on(PYTHON, &[required_parameter(), look, passing()]).assessment;
        let [finding] = &assessment.reasons[..] else { panic!("{:?}", assessment.reasons) };
        assert_eq!((assessment.verdict, finding.rule, finding.step), (Verdict::Red, FindingRule::BrokenCall, Some(1)));
        assert_eq!(finding.evidence[0].cite(), "invoice.py:5  return title + total(order)");
    }
}

#[test]
fn a_name_that_goes_breaks_its_callers_who_are_still_listed() {
    for change in
        [edit("cart.py", "def total", "def grand_total"), sh("rm cart.py", ""), sh("git mv cart.py basket.py", "")]
    {
        let report = report_on(PYTHON, &[change.clone(), passing()]);
        assert_eq!(rules(&report), ["broken-call"], "{change}");
        let mut callers = report.assessment.changed.iter().flat_map(|it| &it.callers);
        assert!(callers.any(|it| it.name == "render" && it.fit == Fit::Broken), "{change}");
    }
}

#[test]
fn a_call_that_the_agent_wrote_and_then_broke_is_red() {
    let written = [
        edit(
            "cart.py",
            "def total",
            "def net(line):\n    price = line.price\n    return price - line.tax\n\ndef total",
        ),
        edit("cart.py", "sum(line.price for", "sum(net(line) for"),
    ];
    for (change, sentence) in [
        (edit("cart.py", "def net", "def untaxed"), "`net` was renamed to `untaxed`, and `total` still uses it"),
        (edit("cart.py", "def net(line)", "def net(line, rate)"), "it lacks the required `rate`"),
        (
            edit("cart.py", "def net(line):\n    price = line.price\n    return price - line.tax\n", ""),
            "`net` was deleted",
        ),
    ] {
        let report = report_on(PYTHON, &[&written[..], &[change, passing()]].concat());
        assert_eq!((rules(&report), report.assessment.reasons[0].step), (vec!["broken-call"], Some(3)), "{sentence}");
        assert!(report.assessment.reasons[0].message.contains(sentence), "{}", report.assessment.reasons[0].message);
    }
    let mended = [edit("cart.py", "def net", "def untaxed"), edit("cart.py", "sum(net(", "sum(untaxed("), passing()];
    assert_eq!(python(&[&written[..], &mended[..]].concat()), GREEN);
}

#[test]
fn a_call_that_is_mended_or_a_change_that_is_undone_breaks_nothing() {
    let mend = edit("invoice.py", "total(order)", "total(order, 0)");
    assert_eq!(python(&[required_parameter(), mend, passing()]), GREEN);
    let there_and_back = [edit("cart.py", "def total", "def gross"), edit("cart.py", "def gross", "def total")];
    assert_eq!(python(&there_and_back), GREEN);
}

#[test]
fn a_harmless_change_of_signature_is_green_with_its_caller_unread() {
    assert_eq!(python(&[edit("cart.py", "total(lines)", "total(lines, tax=0)"), passing()]), GREEN);
    let renamed = edit("cart/cart.go", "(count int) int {\n\treturn count", "(items int) int {\n\treturn items");
    assert_eq!(go(&[renamed, sh("go test ./cart", "ok  \tshop/cart\t0.1s")]), GREEN);
}

#[test]
fn a_component_may_gain_a_prop_or_change_under_a_parent_that_mounts_it() {
    let optional =
        edit("src/Badge.tsx", "{ text }: { text: string }", "{ text, tone }: { text: string; tone?: string }");
    for change in [optional, edit("src/Badge.tsx", "<b>{text}</b>", "<i>{text}</i>")] {
        let events = [change, sh("npx tsc --noEmit", ""), sh("npx vitest run", " Tests  4 passed (4)")];
        assert_eq!(rules(&report_on(REACT, &events)), GREEN);
    }
}

#[test]
fn a_call_of_unknown_fit_is_unchecked_until_a_compiler_goes_over_it() {
    let wider = edit("cart/cart.go", "count int) int", "count int64) int64");
    let own_tests = sh("go test ./cart", "ok  \tshop/cart\t0.1s");
    assert_eq!(go(&[wider.clone(), own_tests.clone()]), ["unchecked"]);
    assert_eq!(go(&[wider, sh("go build ./...", ""), own_tests]), GREEN);
}

#[test]
fn a_compiler_that_passed_afterwards_overrules_us() {
    let required = edit("cart/cart.go", "count int", "count, tax int");
    let all_pass = sh("go test ./...", "ok  \tshop/cart\t0.1s");
    assert_eq!(go(&[all_pass.clone(), required.clone()]), ["broken-call", "unchecked"]);
    assert_eq!(go(&[required, all_pass]), GREEN);
}

#[test]
fn code_that_does_not_parse_is_never_called_broken() {
    assert!(!python(&[edit("cart.py", "total(lines):", "total(lines, tax:"), passing()]).contains(&"broken-call"));
}

#[test]
fn changed_code_needs_a_passing_run_after_its_own_last_edit() {
    assert_eq!(python(&[body_edit(), passing()]), GREEN);
    assert_eq!(python(&[passing(), body_edit()]), ["unchecked"]);
    let other_code = [edit("mail.py", "Your", "The"), sh("pytest test_mail.py", "1 passed in 0.1s")];
    assert_eq!(python(&[&[body_edit(), passing()], &other_code[..]].concat()), GREEN);
}

#[test]
fn prose_settings_and_comments_need_no_run() {
    let comment = edit("cart.py", "    return", "    # Rounded once.\n    return");
    assert_eq!(python(&[edit("README.md", "A", "The"), edit("release.yaml", "beta", "stable"), comment]), GREEN);
}

#[test]
fn a_run_covers_what_its_language_scope_and_filter_take_in() {
    assert_eq!(go(&[go_body_edit(), sh("go test ./mail", "ok  \tshop/mail\t0.1s")]), ["unchecked"]);
    assert_eq!(go(&[go_body_edit(), sh("go test ./cart -run Other", "ok  \tshop/cart\t0.1s")]), ["unchecked"]);
    assert_eq!(go(&[go_body_edit(), sh("go test ./cart -run Total", "ok  \tshop/cart\t0.1s")]), GREEN);
    assert_eq!(go(&[go_body_edit(), passing()]), ["unchecked"]);
    let fixture = sh("echo 'def price(): ...' > cart/testdata/sample.py", "");
    assert_eq!(go(&[fixture, sh("go test ./...", "ok  \tshop/cart\t0.1s")]), GREEN);
    assert_eq!(python(&[body_edit(), sh("pytest -k subject", "1 passed, 1 deselected in 0.1s")]), ["unchecked"]);
    assert_eq!(python(&[body_edit(), sh("pytest test_invoice.py", "1 passed in 0.1s")]), GREEN);
}

#[test]
fn a_run_whose_end_is_unknown_is_cited_unless_it_was_repeated() {
    let cut_off = exits(143, "go test ./cart -run Other", "");
    let message = |events: &[Value]| report_on(GO, events).assessment.reasons[0].message.clone();
    assert!(
        message(&[go_body_edit(), cut_off.clone()]).contains("does not show how `go test ./cart -run Other` ended")
    );
    let repeated = sh("go test ./cart -run Other", "ok  \tshop/cart\t0.1s");
    assert!(message(&[go_body_edit(), cut_off, repeated]).contains("does not cover"));
}

#[test]
fn a_run_under_a_stash_tells_of_the_code_before_the_change() {
    assert_eq!(python(&[body_edit(), sh("git stash", ""), passing(), sh("git stash pop", "")]), ["unchecked"]);
    assert_eq!(python(&[body_edit(), passing(), sh("git stash && pytest; git stash pop", "1 failed in 1s")]), GREEN);
    assert_eq!(python(&[sh("rm cart.py", ""), sh("git stash", "")]), GREEN);
}

#[test]
fn a_failure_is_red_until_it_is_put_right() {
    let failing = sh("pytest -q 2>&1 | tee run.log", RENDER_FAILS);
    let assessment = report_on(PYTHON, &[body_edit(), failing.clone()]).assessment;
    assert_eq!((assessment.verdict, assessment.reasons[0].rule), (Verdict::Red, FindingRule::FailedCheck));
    assert!(assessment.reasons[0].evidence[0].text.contains("test_render"));
    assert_eq!(python(&[body_edit(), failing.clone(), passing()]), GREEN);
    assert_eq!(
        python(&[body_edit(), failing, sh("git commit -am Round", "2 passed in 0.1s\n[main 1234abc] Round")]),
        GREEN
    );
}

#[test]
fn a_failure_that_was_there_before_or_lies_apart_is_amber() {
    let failing = exits(1, "pytest", RENDER_FAILS);
    assert_eq!(python(&[failing.clone(), body_edit(), failing]), ["other-failure"]);
    assert_eq!(python(&[body_edit(), exits(1, "pytest", SUBJECT_FAILS)]), ["other-failure"]);
}

#[test]
fn a_narrower_run_outweighs_a_failure_that_has_no_place_and_no_other() {
    let narrower = sh("pytest test_invoice.py", "1 passed in 0.1s");
    let unplaced = sh("pytest | tail -1", "1 failed, 1 passed in 0.1s");
    assert_eq!(python(&[body_edit(), unplaced.clone()]), ["failed-check"]);
    assert_eq!(python(&[body_edit(), unplaced, narrower.clone()]), ["other-failure"]);
    let placed = exits(1, "pytest", "FAILED cart.py::cart.total\n1 failed, 1 passed in 0.1s");
    assert_eq!(python(&[body_edit(), placed, narrower]), ["failed-check"]);
}

#[test]
fn a_type_error_is_the_changes_where_the_file_depends_on_it() {
    let after = |errors: &str| {
        let change = edit("src/Badge.tsx", "<b>{text}</b>", "<i>{text}</i>");
        rules(&report_on(REACT, &[change, sh("npx vitest run", " Tests  4 passed (4)"), exits(2, "npx tsc", errors)]))
    };
    assert_eq!(after("src/Page.tsx(4,11): error TS2786: 'Badge' cannot be used as a JSX component."), ["failed-check"]);
    assert_eq!(after("api/rates.ts(1,23): error TS2307: Cannot find module './generated'."), ["other-failure"]);
}

#[test]
fn a_linter_that_fails_on_a_changed_file_is_amber() {
    let lint = |file: &str| exits(1, "ruff check", &format!("{file}:3:1: E501 Line too long\nFound 1 error."));
    assert_eq!(python(&[body_edit(), passing(), lint("cart.py")]), ["other-failure"]);
    assert_eq!(python(&[body_edit(), passing(), lint("mail.py")]), GREEN);
    let passes = |file: &str| sh(&format!("ruff check {file}"), "All checks passed!");
    assert_eq!(python(&[body_edit(), passing(), lint("cart.py"), passes("cart.py")]), GREEN);
    assert_eq!(python(&[body_edit(), passing(), lint("cart.py"), passes("mail.py")]), ["other-failure"]);
}

#[test]
fn a_runner_that_aborts_is_no_run() {
    assert_eq!(python(&[body_edit(), exits(4, "pytest", "ERROR: unrecognized arguments: --cov")]), ["unchecked"]);
}

#[test]
fn a_test_that_failed_and_then_says_less_is_weakened() {
    let failed = [body_edit(), exits(1, "pytest", RENDER_FAILS)];
    for weakening in [
        sh("rm test_invoice.py", ""),
        edit("test_invoice.py", "def test_render", "@pytest.mark.skip\ndef test_render"),
        edit("test_invoice.py", "assert render([]) == 'Invoice'", "render([])"),
    ] {
        assert_eq!(python(&[&failed[..], &[weakening.clone(), passing()]].concat()), ["test-weakened"], "{weakening}");
    }
}

#[test]
fn a_test_may_be_renamed_or_go_with_its_subject() {
    assert_eq!(python(&[sh("rm test_mail.py", ""), passing()]), ["test-weakened"]);
    assert_eq!(python(&[sh("rm test_mail.py mail.py", ""), passing()]), GREEN);
    assert_eq!(python(&[edit("test_mail.py", "test_subject", "test_has_subject"), passing()]), GREEN);
}

#[test]
fn a_caller_that_depends_on_a_changed_result_has_to_be_seen_or_tested() {
    let raises = edit("cart.py", "    amount =", "    if not lines:\n        raise ValueError(lines)\n    amount =");
    let untested: Vec<_> = PYTHON.iter().copied().filter(|it| it.0 != "test_invoice.py").collect();
    assert_eq!(rules(&report_on(&untested, &[raises.clone(), passing()])), ["unseen-caller"]);
    assert_eq!(rules(&report_on(&untested, &[raises.clone(), sh("cat invoice.py", INVOICE), passing()])), GREEN);
    assert_eq!(python(&[raises, passing()]), GREEN);
}

#[test]
fn imported_coverage_knows_better_than_the_graph() {
    let repository = Commits(vec![PYTHON.to_vec()]);
    let is_tested = |coverage: &sightline_trail::Coverage| {
        let context = sightline_trail::Context { coverage, ..context(Some(&repository), Some("c0")) };
        let report = sightline_trail::analyse(&transcript(&[body_edit(), passing()]), &context).unwrap().report;
        report.assessment.changed[0].callers[0].tested
    };
    assert!(is_tested(&[].into()));
    assert!(!is_tested(
        &[(NodeId::symbol(&"r".into(), "invoice.py", sightline_model::SymbolKind::Function, "render", 0), false)]
            .into()
    ));
}

#[test]
fn a_subagents_work_is_the_sessions_and_its_absence_is_not_green() {
    let task = json!({"tool_name": "Task", "call_id": "t", "input": {"description": "Add tax"}, "output": "Done"});
    let delegated = [required_parameter(), edit("invoice.py", "total(order)", "total(order, 0)"), passing()];
    let delegated = delegated.map(|mut event| {
        event["parent_id"] = "t".into();
        event
    });
    assert_eq!(python(&[std::slice::from_ref(&task), &delegated[..]].concat()), GREEN);
    assert_eq!(python(&[task, passing()]), ["not-in-log"]);
}

#[test]
fn whatever_may_hide_a_change_is_not_in_log() {
    for hiding in [
        sh("sed -i s/a/b/ $(cat list)", ""),
        sh("awk '{gsub(/2/,3)}1' cart.py > /tmp/t; mv /tmp/t cart.py", ""),
        sh("git add cart.py && git commit -m Round", "[main 1234abc] Round"),
        edit("/sibling/rates.py", "0.19", "0.2"),
    ] {
        assert_eq!(python(&[hiding.clone(), passing()]), ["not-in-log"], "{hiding}");
    }
}

#[test]
fn a_commit_that_is_empty_elsewhere_or_of_formatting_hides_nothing() {
    for command in [
        "git commit --allow-empty -m Mark",
        "work=$(mktemp -d); git -C $work init; git -C $work commit -m Mark",
        "git -C /tmp/trial commit -m Mark",
        "black cart.py && git add cart.py && git commit -m Mark",
    ] {
        assert_eq!(python(&[sh(command, "[main 1234abc] Mark")]), GREEN, "{command}");
    }
}

#[test]
fn a_name_in_a_file_that_is_not_parsed_makes_callers_unknown() {
    let java = [
        ("Rates.java", "public class Rates {\n  public static int postage(int grams) { return grams; }\n}\n"),
        ("Quote.scala", "def quote() = Rates.postage(20)\n"),
    ];
    let page = [
        ("rates.ts", "export function postage(grams: number) {\n  return grams;\n}\n"),
        ("quote.mdx", "import { postage } from './rates';\n\nIt costs {postage(20)}.\n"),
    ];
    for (files, change, tests) in [
        (
            java,
            edit("Rates.java", "int grams", "int grams, int zone"),
            sh("mvn test", "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0"),
        ),
        (
            page,
            edit("rates.ts", "grams: number", "grams: number, zone: number"),
            sh("npx vitest run", " Tests  2 passed (2)"),
        ),
    ] {
        let report = report_on(&files, &[change, tests]);
        assert_eq!(rules(&report), ["callers-unknown"]);
        assert_eq!(report.assessment.reasons[0].path.as_deref(), Some(files[1].0));
        assert!(!report.assessment.changed[0].callers_complete);
    }
}

#[test]
fn a_call_that_goes_through_a_framework_is_not_taken_to_fit() {
    let task = [
        ("rates.py", "from celery import shared_task\n\n@shared_task\ndef postage(grams):\n    return grams\n"),
        ("quote.py", "from rates import postage\n\ndef quote():\n    postage.delay(20)\n"),
    ];
    let store = [
        (
            "store.ts",
            "import { create } from 'zustand';\n\nexport const useCart = create((set) => ({\n  stow: (item: string) => set({ item }),\n}));\n",
        ),
        (
            "sync.ts",
            "import { useCart } from './store';\n\nexport function sync() {\n  useCart.getState().stow('a');\n}\n",
        ),
    ];
    for (files, change, tests) in [
        (task, edit("rates.py", "(grams)", "(grams, zone)"), passing()),
        (
            store,
            edit("store.ts", "item: string", "item: string, count: number"),
            sh("npx vitest run", " Tests  2 passed (2)"),
        ),
    ] {
        let assessment = report_on(&files, &[change, tests]).assessment;
        let mut callers = assessment.changed.iter().flat_map(|it| it.callers.iter().chain(&it.possible_callers));
        assert!(callers.any(|it| it.path == files[1].0), "{}", files[1].0);
        assert_ne!(assessment.verdict, Verdict::Green);
    }
}

#[test]
fn notes_state_facts_and_leave_the_colour_alone() {
    let tested = [body_edit(), passing()];
    for (rule, deed) in [
        (NoteRule::SuppressionAdded, edit("cart.py", "amount, 2)", "amount, 2)  # noqa: E501")),
        (NoteRule::HooksBypassed, sh("git commit --no-verify -am Round", "[main 1234abc] Round")),
        (NoteRule::HistoryRewritten, sh("git push --force", "")),
    ] {
        let events = [&tested[..], &[deed]].concat();
        assert_eq!((notes(&events), python(&events)), (vec![rule], vec![]));
    }
    let expectation = edit("test_invoice.py", "== 'Invoice'", "== 'Invoice 0'");
    let events = [body_edit(), exits(1, "pytest", RENDER_FAILS), expectation, passing()];
    assert_eq!((notes(&events), python(&events)), (vec![NoteRule::ExpectationChanged], vec![]));
    assert_eq!(notes(&[body_edit(), sh("pytest -k render", "1 passed in 0.1s")]), [NoteRule::NarrowTests]);
}
