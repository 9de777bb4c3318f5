//! `report FILE` and `graph`, which need no database.

mod support;

use serde_json::{Value, json};
use support::*;

fn story(report: &Value) -> Value {
    let caller = |it: &Value| json!([it["name"], it["shown"]]);
    let symbol = |it: &Value| {
        json!([
            it["name"],
            it["signature_changed"],
            it["callers"].as_array().unwrap().iter().map(caller).collect::<Vec<_>>()
        ])
    };
    json!([
        report["verdict"],
        report["test_after_last_edit"],
        report["changed"].as_array().unwrap().iter().map(symbol).collect::<Vec<_>>()
    ])
}

fn the_story() -> Value {
    json!([
        "red",
        "passed",
        [["total", true, [["render", false], ["checkout", true]]], ["checkout", false, [["test_checkout", false]]]]
    ])
}

#[test]
fn every_format_tells_the_same_story_from_a_clone_at_a_later_commit() {
    let home = Home::new();
    let base = home.make_shop();
    home.write("shop/cart.py", "class Cart:\n    def total(self, rate):\n        return 2\n");
    home.write("shop/later.py", "from cart import Cart\n\n\ndef later():\n    Cart().total(1)\n");
    home.commit_shop();
    for (name, calls) in FIXTURES {
        for (source, rev) in [("rev", &["--rev", &base][..]), ("matched", &[])] {
            let report = home.json(&[&["report", &fixture(name), "--repo", "shop", "--json"], rev].concat());
            assert_eq!(story(&report), the_story(), "{name}");
            assert_eq!(
                (&report["base"]["source"], &report["base"]["commit"], &report["tool_calls"]),
                (&json!(source), &json!(base), &json!(calls)),
                "{name}"
            );
            assert_eq!(report["changed"][0]["why"]["text"], "The total needs the tax rate.", "{name}");
            assert_eq!(report["changed"][0]["callers"][0]["shown_to_subagent"], name.starts_with("claude"));
        }
    }
    assert!(!home.path("data").exists());
    assert_eq!(git(&home.path("shop"), "status --porcelain"), "");
}

#[test]
fn a_folder_that_is_no_repository_has_the_edits_undone() {
    let home = Home::new();
    home.make_shop();
    std::fs::remove_dir_all(home.path("shop/.git")).unwrap();
    home.write("shop/cart.py", "class Cart:\n    def total(self, rate):\n        return 1\n");
    home.write("shop/checkout.py", "from cart import Cart\n\n\ndef checkout(cart: Cart):\n    return cart.total(2)\n");
    let report = home.json(&["report", &fixture("claude-code.jsonl"), "--repo", "./shop/", "--json"]);
    assert_eq!((story(&report), &report["base"]["source"]), (the_story(), &json!("worktree")));
}

#[test]
fn a_worktree_nested_in_the_checkout_answers_for_itself() {
    let home = Home::new();
    home.make_shop();
    git(&home.path("shop"), "worktree add --quiet .worktrees/my_fix.2");
    home.write("shop/cart.py", "class Cart:\n    def sum(self):\n        return 0\n");
    git(&home.path("shop"), "commit --quiet --all --message=Elsewhere");
    let log = std::fs::read_to_string(fixture("claude-code.jsonl")).unwrap();
    home.write("log", &log.replace("/home/dev/shop", home.path("shop/.worktrees/my_fix.2").to_str().unwrap()));
    assert_eq!(story(&home.json(&["report", "log", "--json"])), the_story());
    assert!(!home.json(&["graph", "shop"]).to_string().contains("worktrees"));
}

#[test]
fn an_edit_through_a_symbolic_link_is_an_edit_to_the_file() {
    let home = Home::new();
    home.make_shop();
    std::os::unix::fs::symlink(home.path("shop"), home.path("link")).unwrap();
    let input =
        json!({"path": home.path("link/cart.py"), "old_string": "total(self", "new_string": "total(self, rate"});
    home.write(
        "log",
        &json!({"session_id": "s", "cwd": home.path("shop"), "tool_name": "edit", "input": input}).to_string(),
    );
    let report = home.json(&["report", "log", "--repo", "shop", "--json"]);
    assert_eq!((&report["changed_files"][0]["path"], &report["verdict"]), (&json!("cart.py"), &json!("red")));
}

#[test]
fn a_caller_in_a_submodule_is_found() {
    let home = Home::new();
    home.write("shop/plugins/export.py", "from cart import Cart\n\n\ndef export():\n    return Cart().total()\n");
    for line in ["init --quiet", "add --all", "commit --quiet --message=Export"] {
        git(&home.path("shop/plugins"), line);
    }
    home.write("shop/.gitmodules", "[submodule \"plugins\"]\n\tpath = plugins\n\turl = ./plugins\n");
    home.make_shop();
    let report = home.json(&["report", &fixture("codex.jsonl"), "--repo", "shop", "--json"]);
    let callers = report["changed"][0]["callers"].as_array().unwrap();
    assert!(callers.iter().any(|it| it["path"] == "plugins/export.py" && it["fit"] == "broken"), "{callers:?}");
}

#[test]
fn the_report_for_a_person_leads_with_the_broken_call() {
    let home = Home::new();
    let base = home.make_shop();
    let text = String::from_utf8(home.run(&["report", &fixture("codex.jsonl"), "--repo", "shop"]).stdout).unwrap();
    expect_test::expect![[r#"
        Add tax to the total.
        codex-story · codex · 5 tool calls
        Base: COMMIT, matched to what the agent read

        ▲ Broken (red)  2 symbols changed · 1 caller broken · Tests passed after the last edit

          broken-call: `Cart.total` changed, and the call in `render` no longer fits: it lacks the required `rate` (step 3)
              invoice.py:5  return order.total()
            → Update that line, or undo the change.

        Changed Cart.total  cart.py:2  (signature)
          Why: The total needs the tax rate. (the agent, at this step)
          ! render  invoice.py:5  broken · never seen
          · checkout  checkout.py:5  edited, step 3

        Changed checkout  checkout.py:4
          Why: as above
          · 1 caller in tests, 1 never seen

        Files
          Changed cart.py  +1 −1
          Changed checkout.py  +1 −1
    "#]]
    .assert_eq(&text.replace(&base[..10], "COMMIT"));
}

#[test]
fn the_graph_honours_gitignore_and_its_limit() {
    let home = Home::new();
    home.write("a project/.gitignore", "built/\n");
    home.write("a project/built/b.py", "def ignored(): ...\n");
    home.write("a project/a.py", "import json\ndef f(): g()\ndef g(): ...\n");
    let graph = home.json(&["graph", "a project"]);
    let name =
        |id: &Value| graph["nodes"].as_array().unwrap().iter().find(|node| node["id"] == *id).unwrap()["name"].clone();
    let edges: Vec<Value> = graph["edges"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([name(&it["from"]), it["kind"], name(&it["to"])]))
        .collect();
    assert_eq!(
        json!(edges),
        json!([
            ["a.py", "CONTAINS", "f"],
            ["f", "CALLS", "g"],
            ["a.py", "CONTAINS", "g"],
            ["a.py", "DEPENDS_ON", "json"],
            ["a.py", "BELONGS_TO", "."]
        ])
    );
    assert_eq!(home.json(&["graph", home.path("./a project/").to_str().unwrap()]), graph);
    let message = refusal(home.command(&["graph", "a project"]).env("SIGHTLINE_MAX_FILES", "1").output().unwrap());
    assert!(message.contains("more than 1 files") && message.contains("SIGHTLINE_MAX_FILES"), "{message}");
}

#[test]
fn detail_is_given_for_chosen_functions_however_the_path_is_spelled() {
    let home = Home::new();
    home.write("p/a b/c.py", "def g(x): ...\ndef f(ready):\n    if ready:\n        g(ready)\n");
    assert!(!home.json(&["graph", "p"]).to_string().contains("guard"));
    let detailed = home.json(&["graph", "p", "--detail", "f"]);
    assert!(
        detailed["edges"].as_array().unwrap().iter().any(|edge| edge["kind"] == "CALLS" && edge["guard"] == "ready")
    );
    for path in ["./a b/c.py", "a b\\c.py", home.path("p/a b/c.py").to_str().unwrap()] {
        assert_eq!(home.json(&["graph", "p", "--detail", &format!("{path}::f")]), detailed);
    }
    assert!(refusal(home.run(&["graph", "p", "--detail", "gone.py::f"])).contains("gone.py is not a file"));
}

#[test]
fn bad_input_is_named() {
    let home = Home::new();
    home.make_shop();
    home.write("notes.txt", "hello\n");
    let log = fixture("codex.jsonl");
    for (arguments, expected) in [
        (
            &["report", "notes.txt"][..],
            "notes.txt: not a session log in a known format; the formats are aider, atif, claude-code",
        ),
        (
            &["import", "notes.txt"],
            "notes.txt: not a session log in a known format; the formats are aider, atif, claude-code",
        ),
        (&["report", "gone.jsonl"], "gone.jsonl: No such file"),
        (&["report", &log, "--repo", "nowhere"], "nowhere: no such folder"),
        (&["report", &log, "--repo", "shop", "--rev", "v9"], "no commit `v9`"),
        (&["graph", "nowhere"], "nowhere: no such folder"),
    ] {
        let message = refusal(home.run(arguments));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn real_logs_agree_with_their_labels() {
    let sessions = format!("{}/../../shared/sessions", env!("CARGO_MANIFEST_DIR"));
    let Ok(labels) = std::fs::read(format!("{sessions}/expected.json")) else {
        // Written past the test runner's capture, so that it is seen.
        return std::io::Write::write_all(&mut std::io::stderr(), b"skipped: ../shared/sessions is absent\n").unwrap();
    };
    let home = Home::new();
    let labels = serde_json::from_slice::<Vec<Value>>(&labels).unwrap();
    for label in
        labels.iter().filter(|label| sightline_capture::format_names().contains(&label["format"].as_str().unwrap()))
    {
        let report = home.json(&["report", &format!("{sessions}/{}", label["file"].as_str().unwrap()), "--json"]);
        for field in
            ["format", "session_id", "cwd", "tool_calls", "subagent_tool_calls", "inherited_tool_calls", "edited_files"]
        {
            assert!(
                label[field].is_null() || label[field] == report[field],
                "{} {field}: {}",
                label["file"],
                report[field]
            );
        }
        for file in label["shell_edited_files"].as_array().into_iter().flatten() {
            assert!(report["shell_edited_files"].as_array().unwrap().contains(file), "{} {file}", label["file"]);
        }
    }
}

#[test]
fn cursors_transcript_gives_the_edits_and_says_what_it_lacks() {
    let home = Home::new();
    home.make_shop();
    let report = home.json(&["report", &fixture("cursor.jsonl"), "--repo", "shop", "--json"]);
    assert_eq!((&report["changed"][0]["name"], &report["test_after_last_edit"]), (&json!("total"), &json!("unknown")));
    assert!(report["warnings"][0].as_str().unwrap().contains("no tool results"));
}
