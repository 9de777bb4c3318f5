//! What a session saw and changed, as its replay finds it.

mod support;

use serde_json::{Value, json};
use sightline_model::*;
use support::shop::*;
use support::*;

fn shop() -> Commits {
    Commits(vec![PYTHON.to_vec()])
}

fn report(events: &[Value]) -> Report {
    report_on(PYTHON, events)
}

fn rounding_edit() -> Value {
    edit("cart.py", "amount, 2", "amount, 3")
}

fn changed(report: &Report) -> Vec<String> {
    report.assessment.changed.iter().map(|it| format!("{} {}:{}", it.change.as_str(), it.path, it.name)).collect()
}

#[test]
fn a_line_counts_as_seen_only_if_it_came_back() {
    let traceback = "Traceback:\n  File \"/shop/invoice.py\", line 5, in render\n    return title + total(order)\n";
    let cases = [
        (true, sh("cd /shop && sed -n 3,4p invoice.py", "def render(order):\n    title = 'Invoice'\n")),
        (true, sh("for f in cart.py invoice.py; do cat $f; done", &format!("{CART}{INVOICE}"))),
        (true, sh("python main.py", traceback)),
        (true, sh("git show HEAD:invoice.py", INVOICE)),
        (false, sh("cat invoice.py", "from cart import total\n…40 tokens truncated…\n")),
        (false, sh("cat invoice.py > /tmp/copy", "")),
        (false, sh("grep -rl total .", "./invoice.py\n")),
        (false, sh("flake8", "invoice.py:5:1: E501 line too long")),
    ];
    for (shown, look) in cases {
        assert_eq!(report(&[look.clone(), rounding_edit()]).assessment.changed[0].callers[0].shown, shown, "{look}");
    }
}

#[test]
fn edits_through_the_shell_are_replayed() {
    let edited = CART.replace("amount, 2", "amount, 3");
    for command in [
        "sed -i.bak -e 's/amount, 2/amount, 3/' cart.py".to_owned(),
        "grep -rl round . | xargs sed -i 's/2/3/'".into(),
        "find . -name '*.py' -exec sed -i 's/, 2)/, 3)/' {} +".into(),
        "perl -pi -e 's/(amount), 2/$1, 3/' *.py".into(),
        format!("cat > cart.py <<'EOF'\n{edited}EOF"),
        format!("cat <<EOF | tee /tmp/new.py\n{edited}EOF\nmv /tmp/new.py cart.py"),
        "head -2 cart.py > /tmp/t && echo '    return round(amount, 3)' >> /tmp/t && cp /tmp/t cart.py".into(),
        "python3 - <<'EOF'\np = 'cart.py'\ns = open(p).read().replace(\"amount, 2\", \"amount, 3\")\nopen(p, 'w').write(s)\nEOF".into(),
        "git apply <<'EOF'\n--- a/cart.py\n+++ b/cart.py\n@@ -3 +3 @@\n-    return round(amount, 2)\n+    return round(amount, 3)\nEOF".into(),
    ] {
        let analysis = analysed(Some(&shop()), Some("c0"), &[sh(&command, "")]);
        assert_eq!(changed(&analysis.report), ["MODIFY cart.py:total"], "{command}");
        assert!(analysis.report.shell_edited_files.contains(&"cart.py".into()), "{command}");
        assert!(analysis.contents.values().any(|text| **text == edited), "{command}");
    }
}

#[test]
fn what_is_undone_or_never_ran_is_no_change() {
    let refused = json!({"tool_name": "shell", "input": {"command": "rm cart.py"}, "error": "permission denied"});
    for events in [
        vec![rounding_edit(), sh("git checkout cart.py", "Updated 1 path")],
        vec![sh("echo 'def f(): ...' > x.py", ""), sh("rm x.py", "")],
        vec![refused],
        vec![sh("grep -q total cart.py || echo x >> cart.py", "")],
    ] {
        assert_eq!(report(&events).assessment.changed_files, []);
    }
}

#[test]
fn an_edit_that_cannot_be_replayed_is_unknown_until_a_diff_shows_it() {
    let opaque = sh("awk '{gsub(/2/,3)}1' cart.py > /tmp/t; mv /tmp/t cart.py", "");
    let unknown = report(&[opaque.clone(), passing()]).assessment;
    assert_eq!((unknown.changed_files[0].content_known, unknown.verdict), (false, Verdict::Amber));
    let diff = sh(
        "git diff",
        "--- a/cart.py\n+++ b/cart.py\n@@ -3 +3 @@\n-    return round(amount, 2)\n+    return round(amount, 3)\n",
    );
    let recovered = report(&[opaque, passing(), diff]);
    assert_eq!(
        (changed(&recovered), recovered.assessment.verdict),
        (vec!["MODIFY cart.py:total".into()], Verdict::Green)
    );
}

#[test]
fn an_edit_matches_after_a_formatter_has_run() {
    let report = report(&[edit("cart.py", "return round(\n        amount,\n        2,\n    )", "return amount")]);
    assert_eq!(
        (changed(&report), report.assessment.changed_files[0].content_known),
        (vec!["MODIFY cart.py:total".into()], true)
    );
}

#[test]
fn a_copy_is_the_agents_and_a_dirty_file_is_not() {
    let dirty = format!("{INVOICE}\ndef draft():\n    return 'by a person'\n");
    let report = report(&[
        sh("cat invoice.py", &dirty),
        sh("cp cart.py basket.py", ""),
        edit("invoice.py", "'Invoice'", "'Bill'"),
    ]);
    assert_eq!(changed(&report), ["ADD basket.py:total", "MODIFY invoice.py:render"]);
    assert_eq!(report.unattributed_files, ["invoice.py"]);
}

#[test]
fn pulled_code_is_kept_apart_and_commits_get_verdicts() {
    let pulled = "from cart import total\n\ndef render(order):\n    heading = 'Pulled from upstream'\n    return heading + total(order)\n";
    let mut repository = shop();
    repository.0.push(PYTHON.to_vec());
    repository.0[1][1] = ("invoice.py", pulled);
    let message = "Round further, so that `total` keeps its cents";
    let commit = sh(&format!("git commit -am '{message}'"), &format!("[main 1234abc] {message}"));
    let events = [
        sh("cat invoice.py", INVOICE),
        sh("git pull", "Updating"),
        sh("cat invoice.py", pulled),
        rounding_edit(),
        commit,
    ];
    let report = analysed(Some(&repository), None, &events).report;
    assert_eq!((report.base.source, report.base.commit.as_deref()), (BaseSource::Matched, Some("c1")));
    assert_eq!(changed(&report), ["MODIFY cart.py:total"]);
    assert_eq!(report.segments[0].incoming_files, ["invoice.py"]);
    assert_eq!(
        (report.commits[0].commit.as_deref(), report.commits[0].assessment.verdict),
        (Some("1234abc"), Verdict::Amber)
    );
    assert_eq!(report.assessment.changed[0].why.as_ref().unwrap().source, WhySource::CommitMessage);
}

#[test]
fn each_turn_has_its_own_verdict() {
    let report =
        report(&[json!({"prompt": "Round further"}), rounding_edit(), json!({"prompt": "Test it"}), passing()]);
    assert_eq!(
        report.turns.iter().map(|turn| turn.assessment.verdict).collect::<Vec<_>>(),
        [Verdict::Amber, Verdict::Green]
    );
    assert_eq!(report.assessment.verdict, Verdict::Green);
}

#[test]
fn with_no_repository_the_log_alone_is_used_and_callers_are_unknown() {
    let report = analysed(None, None, &[sh("cat cart.py", CART), rounding_edit(), passing()]).report;
    assert_eq!((changed(&report), report.base.source), (vec!["MODIFY cart.py:total".into()], BaseSource::None));
    assert_eq!((report.assessment.changed[0].callers_complete, report.assessment.verdict), (false, Verdict::Amber));
}

#[test]
fn the_graph_at_a_step_is_the_graph_as_it_stood() {
    let analysis = analysed(
        Some(&shop()),
        Some("c0"),
        &[sh("cat cart.py", CART), rounding_edit(), sh("cat .env", "COLOUR=mauve\n")],
    );
    assert!(analysis.contents.values().all(|text| !text.contains("mauve")), "an ignored file is never stored");
    let projection = projection_of(analysis);
    let attention = |name: &str, step: u32| {
        let mut symbols = projection.layer().nodes(step).filter(|node| node.kind.symbol().is_some());
        symbols.find(|node| node.name == name)?.session.as_ref()?.attention
    };
    assert_eq!([attention("total", 1), attention("render", 1)], [Some(Attention::Read), None]);
    assert_eq!([attention("total", 2), attention("render", 2)], [Some(Attention::Edited), Some(Attention::Unseen)]);
    let edges = projection.layer().graph(3).edges;
    let changes = edges.iter().filter(|edge| edge.kind == EdgeKind::LeadsTo);
    assert_eq!(changes.map(|edge| edge.step).collect::<Vec<_>>(), [Some(2)]);
}

#[test]
fn a_read_that_was_cut_short_deletes_nothing() {
    let cut = "from cart import total\n\n[output truncated]\n";
    let report = report(&[edit("invoice.py", "'Invoice'", "'Bill'"), passing(), sh("cat invoice.py", cut)]);
    assert_eq!((changed(&report), rules(&report)), (vec!["MODIFY invoice.py:render".into()], vec![]));
}

#[test]
fn a_signature_that_a_person_changed_is_not_held_against_the_agent() {
    let by_person = CART.replace("amount, 2", "amount, 3").replace("total(lines)", "total(lines, tax)");
    let report = report(&[rounding_edit(), passing(), sh("cat cart.py", &by_person)]);
    assert_eq!((rules(&report), &report.unattributed_files[..]), (vec![], &["cart.py".to_owned()][..]));
}

#[test]
fn a_windows_path_names_its_file_however_it_is_spelt() {
    for path in [r"C:\Work\Shop\cart.py", r"c:\work\shop\cart.py", r"\\?\C:\Work\Shop\cart.py", "C:/Work/Shop/cart.py"]
    {
        let mut event = edit(path, "amount, 2", "amount, 3");
        event["cwd"] = r"C:\Work\Shop".into();
        assert_eq!(changed(&report(&[event])), ["MODIFY cart.py:total"], "{path}");
    }
}

#[test]
fn a_commit_that_holds_the_sessions_own_edit_is_not_its_base() {
    let edited = "def total(lines):\n    amount = sum(line.price for line in lines)\n    return round(amount, 3)\n";
    let mut repository = shop();
    repository.0.push(PYTHON.to_vec());
    repository.0[1][0] = ("cart.py", edited);
    let mut events = [sh("sed -i 's/amount, 2/amount, 3/' cart.py", ""), sh("cat cart.py", edited)];
    let undated = analysed(Some(&repository), None, &events).report;
    assert_eq!((undated.base.source, rules(&undated)), (BaseSource::Worktree, vec!["not-in-log"]));

    events[0]["timestamp"] = (time_of_commit(1) - 300).into();
    let report = analysed(Some(&repository), None, &events).report;
    assert_eq!((report.base.commit.as_deref(), changed(&report)), (Some("c0"), vec!["MODIFY cart.py:total".into()]));
}

#[test]
fn a_function_that_went_by_other_means_is_not_one_that_the_agent_deleted() {
    let pulled = "def gross(items):\n    return sum(items)\n";
    let report =
        report(&[rounding_edit(), sh("cat cart.py", pulled), edit("cart.py", "sum(items)", "max(items)"), passing()]);
    assert!(changed(&report).contains(&"MODIFY cart.py:total".into()), "{:?}", changed(&report));
    assert_ne!(report.assessment.verdict, Verdict::Red);
}
