"""Where sessions come from, and what their logs keep out of line."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from running_server import ROOT, SHOP, commit, eventually, git

BREAK = {"file_path": "cart.py", "old_string": "total(self)", "new_string": "total(self, rate)"}
HARMLESS = {"file_path": "cart.py", "old_string": "return 1", "new_string": "return 2"}


def fixture(name, shop):
    return (ROOT / "fixtures" / name).read_text().replace("/home/dev/shop", str(shop))


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


class ClaudeLog:
    def __init__(self, cwd):
        self.cwd, self.lines = str(cwd), []
        self.user("Add tax to the total.")

    def add(self, kind, parent=None, **fields):
        number = len(self.lines)
        place = {"uuid": f"u-{number}", "parentUuid": parent or (f"u-{number - 1}" if number else None)}
        place["timestamp"] = f"2026-03-02T09:15:{number:02}Z"
        self.lines.append({"type": kind, "sessionId": "s-1", "cwd": self.cwd, "version": "9.0.0", **place, **fields})
        return self

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def call(self, tool, arguments, result="Done."):
        call = f"t-{len(self.lines)}"
        block = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        self.add("assistant", message={"role": "assistant", "content": [block]})
        return self.user([{"type": "tool_result", "tool_use_id": call, "content": result}])

    def text(self):
        return "".join(json.dumps(line) + "\n" for line in self.lines)

    def report(self, home, *options):
        return json.loads(home.output("report", put(home.home / "s-1.jsonl", self.text()), "--json", *options))


def rules(report):
    return [finding["rule"] for finding in report["reasons"]]


def was_shown(report, caller):
    return next(it["shown"] for it in report["changed"][0]["callers"] if it["name"] == caller)


def numbered(text):
    return "".join(f"{number}\t{line}\n" for number, line in enumerate(text.splitlines(), 1))


def test_the_end_of_a_long_output_is_taken_from_its_side_file(make_home, shop):
    home = make_home()
    side_file = put(home.home / "s-1/tool-results/b1.txt", "." * 40_000 + "\n1 failed, 9 passed in 2.00s\n")
    preview = (
        f"<persisted-output>\nOutput too large (40KB). Full output saved to: {side_file}\n....\n</persisted-output>"
    )
    log = ClaudeLog(shop).call("Edit", HARMLESS).call("Bash", {"command": "pytest -q | cat"}, preview)
    assert log.report(home)["test_after_last_edit"] == "failed"
    home.output("import", "s-1.jsonl")
    assert home.start().report("s-1")["test_after_last_edit"] == "failed"


def test_hits_that_are_read_back_from_a_side_file_were_seen(make_home, shop):
    kept = "/home/dev/.claude/projects/shop/s-1/tool-results/b1.txt"
    log = ClaudeLog(shop).call("Bash", {"command": "grep -rn total ."}, f"Full output saved to: {kept}\n")
    log.call("Read", {"file_path": kept}, "1\t./invoice.py:5:    return order.total()").call("Edit", BREAK)
    report = log.report(make_home())
    assert (was_shown(report, "render"), was_shown(report, "checkout")) == (True, False)


@pytest.mark.parametrize("after_id", [".", ""])
def test_a_background_run_ends_with_its_notification(make_home, shop, after_id):
    started = f"Command running in background with ID: b1{after_id}"
    log = ClaudeLog(shop).call("Edit", HARMLESS).call("Bash", {"command": "pytest", "run_in_background": True}, started)
    assert log.report(make_home())["test_after_last_edit"] != "passed"
    ending = "<task-id>b1</task-id>\n<status>completed</status>\n<summary>It completed (exit code 0)</summary>"
    report = log.user(f"<task-notification>\n{ending}\n</task-notification>").report(make_home())
    assert (report["test_after_last_edit"], len(report["turns"])) == ("passed", 1)


def test_a_file_given_with_the_prompt_was_seen_and_is_no_call(make_home, shop):
    file = {"filePath": f"{shop}/invoice.py", "content": SHOP["invoice.py"], "startLine": 1, "totalLines": 6}
    given = {"type": "file", "filename": file["filePath"], "content": {"type": "text", "file": file}}
    report = ClaudeLog(shop).add("attachment", attachment=given).call("Edit", BREAK).report(make_home())
    assert (was_shown(report, "render"), report["tool_calls"]) == (True, 1)


def test_a_prompt_typed_during_a_turn_starts_the_next(make_home, shop):
    log = ClaudeLog(shop).call("Edit", HARMLESS)
    log.lines.append(
        {"type": "queue-operation", "operation": "remove", "content": "Wait.", "reason": "absorbed_mid_turn"}
    )
    turns = log.call("Edit", BREAK).report(make_home())["turns"]
    assert [turn["prompt"] for turn in turns] == ["Add tax to the total.", "Wait."]


def test_what_a_rewound_turn_read_is_forgotten_and_its_edits_are_in_doubt(make_home, shop):
    def rewound(tool, arguments, result):
        log = ClaudeLog(shop).call("Read", {"file_path": "cart.py"}, numbered(SHOP["cart.py"]))
        return log.user("Look first.").call(tool, arguments, result).user("Just do it.", parent="u-2")

    reading = rewound("Read", {"file_path": "invoice.py"}, numbered(SHOP["invoice.py"]))
    assert not was_shown(reading.call("Edit", BREAK).report(make_home()), "render")
    report = rewound("Edit", BREAK, "Done.").report(make_home())
    assert (report["verdict"], "not-in-log" in rules(report)) == ("amber", True)


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("mcp__files__edit_file", {"path": "cart.py", "edits": [{"oldText": "(self)", "newText": "(self, a)"}]}, "broken-call"),
        ("mcp__symbols__replace_symbol_body", {"relative_path": "cart.py", "body": "def total(self, a): ..."}, "not-in-log"),
        ("Transmute", {"file": "cart.py", "changes": []}, "not-in-log"),
        ("PowerShell", {"command": "Set-Content cart.py @'\nclass Cart:\n    def total(self, a): ...\n'@"}, "broken-call"),
        ("PowerShell", {"command": "(gc .\\cart.py) -replace '1','2' | Set-Content .\\cart.py"}, "not-in-log"),
    ],
)  # fmt: skip
def test_an_edit_by_any_tool_is_replayed_or_said_to_be_missing(make_home, shop, tool, arguments, rule):
    assert rule in rules(ClaudeLog(shop).call(tool, arguments).report(make_home()))


def test_a_harmless_record_is_quiet_and_doctor_lists_what_was_not_understood(make_home, shop):
    home = make_home()
    log = ClaudeLog(shop).add("weather", sky="clear").call("Read", {"file_path": "cart.py"}, numbered(SHOP["cart.py"]))
    report = log.report(home)
    assert (report["verdict"], report["warnings"]) == ("green", [])
    put(home.home / ".claude/projects/shop/s-1.jsonl", log.add("rewrite", diff="-a\n+b").text())
    line = next(it for it in home.output("doctor").splitlines() if "claude-code" in it)
    assert line.startswith("note  claude-code: 9.0.0, newer than the tested 2.")
    assert line.endswith("may hide edits: records of the type `rewrite`; passed over as harmless: `weather`")


def test_a_session_above_its_repositories_is_judged_in_the_first_that_it_edits(make_home, shop):
    other = shop.with_name("depot")
    commit(other, {"rates.py": "def postage():\n    return 1\n"})
    log = ClaudeLog(shop.parent).call("Read", {"file_path": "depot/rates.py"}, "1\tdef postage():")
    home = make_home(discover="true")
    file = put(home.home / ".claude/projects/above/s-1.jsonl", log.text())
    home.start()
    eventually(lambda: [it["repository"] for it in home.get("/api/sessions")] == ["depot"])
    log.call("Edit", BREAK | {"file_path": "shop/cart.py"})
    file.write_text(log.call("Edit", HARMLESS | {"file_path": "depot/rates.py"}).text())
    eventually(lambda: {"broken-call", "not-in-log"} <= set(rules(home.report("s-1"))))
    assert rules(log.report(home)) == rules(home.report("s-1"))
    assert [it["name"] for it in log.report(home, "--repo", other)["changed"]] == ["postage"]


def test_a_deleted_session_whose_log_grows_comes_back_whole_and_a_long_line_stops_nothing(make_home, shop):
    home = make_home(discover="true")
    log = ClaudeLog(shop).call("Edit", BREAK)
    file = put(home.home / ".claude/projects/shop/s-1.jsonl", log.text())
    home.start()
    eventually(lambda: home.get("/api/sessions"))
    home.get("/api/sessions/s-1", method="DELETE")
    known = len(log.text())
    with file.open("a") as lines:
        lines.write("x" * (65 << 20) + "\n" + log.call("Bash", {"command": "ls"}).text()[known:])
    eventually(lambda: home.get("/api/sessions") and home.report("s-1")["tool_calls"] == 2)
    report = home.report("s-1")
    assert report["verdict"] == "red"
    assert report["warnings"] == ["line 4 was skipped: it is longer than the limit of 64 MiB"]


def test_a_compressed_log_is_read_within_the_same_limits(make_home, shop):
    home = make_home()
    (home.home / "log.jsonl.gz").write_bytes(gzip.compress(fixture("codex.jsonl", shop).encode()))
    assert json.loads(home.output("report", "log.jsonl.gz", "--json"))["verdict"] == "red"
    (home.home / "bomb.jsonl.gz").write_bytes(gzip.compress(b"x" * (1 << 20)) * 4000)
    refused = home.run("report", "bomb.jsonl.gz")
    assert refused.returncode == 2
    assert "bomb.jsonl.gz: line 1 is longer than the limit of 64 MiB" in refused.stderr


def cursor_database(file, shop):
    chat = json.loads(fixture("cursor-editor.json", shop))
    rows = {None: None, "composerData:empty": "{}", "composerData:cut": '{"name": "Ha'}
    for number, bubble in enumerate(chat["bubbles"]):
        if "after" in bubble:
            rows |= {"composer.content.1": bubble.pop("before"), "composer.content.2": bubble.pop("after")}
        rows[f"bubbleId:editor-story:{number}"] = json.dumps(bubble).encode()
    headers = [{"bubbleId": str(number)} for number in range(len(chat["bubbles"]))]
    about = {"fullConversationHeadersOnly": headers, "workspaceIdentifier": {"uri": {"path": str(shop)}}}
    rows["composerData:editor-story"] = json.dumps(about)
    file.parent.mkdir(parents=True)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows.items())


def test_editors_sessions_are_found_where_they_are_kept(make_home, shop):
    home = make_home(discover="true")
    home.environment["XDG_CONFIG_HOME"] = str(home.home / "settings")
    code = home.home / "settings/Code/User"
    cursor_database(home.home / "settings/Cursor/User/globalStorage/state.vscdb", shop)
    put(code / "workspaceStorage/a1/workspace.json", json.dumps({"folder": shop.as_uri()}))
    put(code / "workspaceStorage/a1/chatSessions/chat-story.jsonl", fixture("copilot-chat.jsonl", shop))
    home.start()
    task = code / "globalStorage/rooveterinaryinc.roo-cline/tasks/task-story"
    put(task / "api_conversation_history.json", fixture("cline.json", shop))
    eventually(lambda: len(home.get("/api/sessions")) == 3)
    for session, agent in [("editor-story", "cursor"), ("chat-story", "copilot-chat"), ("task-story", "cline")]:
        # A session may be listed before its last records are in.
        eventually(lambda session=session: home.report(session)["tool_calls"] == 5)
        report = home.report(session)
        assert (report["format"], report["tool_calls"], rules(report)) == (agent, 5, ["broken-call"])


def test_each_chat_of_an_aider_history_is_a_session_and_undo_takes_an_edit_back(make_home, shop):
    first = fixture("aider.md", shop)
    second = first.replace("09:15", "11:00") + "\n#### /undo  \n> Removed: 1a2b3c4 Add tax  \n"
    history, home = put(shop / ".aider.chat.history.md", first + second), make_home()
    report = json.loads(home.output("report", history, "--json"))
    assert (report["session_id"], report["edited_files"]) == ("aider-20260302091500", ["cart.py", "checkout.py"])
    assert [it["fit"] for it in report["changed"][0]["callers"]] == ["broken", "fits"]
    assert report["changed"][0]["why"]["text"] == "The total needs the tax rate."
    assert "left out 1 other session, such as aider-20260302110000" in report["warnings"][0]
    assert json.loads(home.output("report", history, "--json", "--session", "aider-20260302110000"))["changed"] == []


def test_the_logs_on_a_checkpoint_branch_are_imported_each_at_its_longest(make_home, shop):
    home = make_home()
    assert "has no logs on a branch `entire/checkpoints/v1`" in home.run("import", "--repo", shop).stderr
    lines = fixture("codex.jsonl", "/elsewhere/shop").splitlines(keepends=True)
    about = json.dumps({"session_id": "one", "created_at": "2026-03-02T10:00:00Z"})
    git(shop, "switch", "--quiet", "--orphan", "entire/checkpoints/v1")
    checkpoints = {
        "aa/01/0/full.jsonl": "".join(lines[:4]),
        "aa/01/0/metadata.json": about,
        "bb/02/0/full.jsonl": "".join(lines[:6]).rstrip(),
        "bb/02/0/full.jsonl.001": "".join(lines[6:]),
        "bb/02/0/metadata.json": about,
        "cc/03/0/full.jsonl": fixture("cursor.jsonl", "/elsewhere/shop"),
        "cc/03/0/metadata.json": json.dumps({"session_id": "two", "created_at": "2026-03-03T10:00:00Z"}),
    }
    commit(shop, checkpoints)
    git(shop, "switch", "--quiet", "main")
    git(home.home, "clone", "--quiet", shop, "clone")
    imported = [json.loads(line) for line in home.output("import", "--repo", "clone", "--json").splitlines()]
    assert [(it["format"], it["tool_calls"]) for it in imported] == [("cursor", 5), ("codex", 5)]
    assert imported[0]["session_id"] == "two"
    assert "broken-call" in rules(home.start().report(imported[1]["session_id"]))


def test_otlp_log_events_become_steps(server, shop):
    def event(name, **attributes):
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
        pairs += [{"key": key, "value": {"stringValue": "otlp-events"}} for key in ["session.id", "user.email"]]
        return {"body": {"stringValue": f"claude_code.{name}"}, "attributes": pairs}

    edit = json.dumps(BREAK | {"file_path": f"{shop}/cart.py"})
    events = [
        event("user_prompt", prompt="Add tax."),
        event("tool_result", tool_name="Edit", success="true", tool_input=edit),
    ]
    server.post("/v1/logs", {"resourceLogs": [{"scopeLogs": [{"logRecords": events}]}]})
    report = server.report("otlp-events")
    assert (report["format"], report["tool_calls"], report["verdict"]) == ("claude-code", 1, "red")
    assert server.request("/v1/logs", b"{")[0] == 400


def test_cursors_hooks_get_a_version_a_title_and_what_was_read(make_home, shop):
    home = make_home()
    settings = put(home.home / ".cursor/hooks.json", "{}")
    home.output("connect", "cursor", "--write")
    assert json.loads(settings.read_text())["version"] == 1
    home.start()

    def hook(event, **fields):
        call = {"conversation_id": "c-1", "hook_event_name": event, "workspace_roots": [str(shop)], **fields}
        return home.output("hook", "cursor", "--guide", stdin=json.dumps(call))

    assert json.loads(hook("beforeSubmitPrompt", prompt="Add tax.")) == {"continue": True}
    length = json.dumps({"content_length": len(SHOP["invoice.py"])})
    hook("postToolUse", tool_name="Read", tool_input={"file_path": f"{shop}/invoice.py"}, tool_output=length)
    hook("afterFileEdit", file_path=f"{shop}/cart.py", edits=[BREAK])
    assert hook("stop", status="aborted") == ""
    report = eventually(lambda: home.get("/api/sessions") and home.report("c-1")["changed"] and home.report("c-1"))
    assert (report["title"], was_shown(report, "render")) == ("Add tax.", True)


def test_the_users_own_codex_hook_keeps_its_place_and_undo_leaves_no_empty_file(make_home):
    home = make_home()
    file = home.home / ".codex/hooks.json"
    home.output("connect", "codex", "--write")
    home.output("connect", "codex", "--undo")
    assert list(file.parent.iterdir()) == []

    home.output("connect", "codex", "--write")
    settings, own = json.loads(file.read_text()), {"hooks": [{"type": "command", "command": "notify"}]}
    settings["hooks"]["Stop"].append(own)
    file.write_text(json.dumps(settings))
    for options in [["--write", "--guide"], ["--undo"], ["--write"]]:
        home.output("connect", "codex", *options)
        groups = json.loads(file.read_text())["hooks"]["Stop"]
        assert (len(groups), groups[1], bool(groups[0]["hooks"])) == (2, own, options != ["--undo"])


def test_connect_keeps_what_the_user_wrote_around_and_in_its_entries(make_home):
    home = make_home()
    own = '{"hooks": [{"type": "command", "command": "sightline hook gemini-cli; notify"}]}'
    original = f'{{\n  "hooks": {{"AfterTool": [{own}]}},\n  "mcpServers": {{\n    // "old": {{}}\n  }}\n}}\n'
    file = put(home.home / ".gemini/settings.json", original)
    home.output("connect", "gemini-cli", "--write")
    file.write_text(file.read_text().replace('"env": {', '"env": {"SIGHTLINE_TOKEN": "mine",'))
    home.output("connect", "gemini-cli", "--write", "--guide")
    assert '"mine"' in file.read_text()
    home.output("connect", "gemini-cli", "--undo")
    assert "".join(file.read_text().split()) == "".join(original.split())

    put(home.home / ".codex/config.toml", '[mcp_servers]\nsightline = "x"\n')
    assert "`mcp_servers.sightline` is not a table" in home.run("connect", "codex", "--write").stderr


@pytest.mark.parametrize(
    ("name", "known", "unknown"),
    [
        ("copilot-chat.jsonl", '"kind": 1', '"kind": 9'),
        ("copilot-chat.jsonl", '"kind": "textEditGroup"', '"kind": "hologram", "edits": []'),
        ("cline.json", "</replace_in_file>", ""),
        ("cursor-editor.json", "relativeWorkspacePath", "place"),
    ],
)
def test_an_edit_in_a_shape_that_is_not_known_is_said_to_be_missing(make_home, shop, name, known, unknown):
    home = make_home()
    log = put(home.home / name, fixture(name, shop).replace(known, unknown))
    assert "not-in-log" in rules(json.loads(home.output("report", log, "--json", "--repo", shop)))
