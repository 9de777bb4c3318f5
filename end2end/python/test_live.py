"""Hooks, following logs, the file watcher and `connect`, each in a home of its own."""

import json
import os
import signal
import subprocess
import time

import pytest
from running_server import ROOT, SHOP, commit, eventually, git, story


def hook(home, session, cwd, event, *flags, agent="claude-code", **fields):
    payload = {"session_id": session, "cwd": str(cwd), "hook_event_name": event, **fields}
    done = home.run("hook", agent, *flags, stdin=json.dumps(payload))
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def bash(name, command):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": name}


def report_when(server, session, holds):
    def check():
        status, _, report = server.request(f"/api/sessions/{session}/report")
        return status == 200 and holds(report) and report

    return eventually(check)


def test_a_hook_call_made_while_the_server_is_down_or_stuck_arrives_later(make_home, shop):
    home, secret = make_home(), "sk-" + "a1B2" * 10
    hook(home, "s", shop, "PostToolUse", **bash("a", f"echo {secret}"), tool_response={"stdout": secret})
    assert secret not in "".join(file.read_text() for file in (home.data / "spool").iterdir())
    os.kill(home.start().pid, signal.SIGSTOP)
    hook(home, "s", shop, "PostToolUse", **bash("b", "ls"), tool_response={"stdout": ""})
    assert hook(home, "s", shop, "Stop", "--guide", "red") == {}
    os.kill(home.pid, signal.SIGCONT)
    assert report_when(home, "s", lambda report: report["tool_calls"] == 2)["format"] == "claude-code"


@pytest.mark.parametrize("arguments", [["claude-code"], ["no-such-agent"], [], ["codex", "--what"]])
def test_a_hook_exits_with_0_whatever_it_is_given(server, arguments):
    done = server.run("hook", *arguments, stdin="not JSON")
    assert (done.returncode, done.stdout) == (0, "")


def test_a_hook_forwards_to_a_server_elsewhere(server, make_home, shop):
    laptop = make_home(url=server.url, token=server.token)
    hook(laptop, "far", shop, "PostToolUse", **bash("a", "ls"), tool_response={"stdout": ""})
    assert report_when(server, "far", lambda report: report["tool_calls"] == 1)


def test_the_watcher_tells_the_agents_edit_from_a_persons_and_from_earlier_work(server, shop):
    (shop / "checkout.py").write_text(SHOP["checkout.py"] + "\n\ndef dirty():\n    pass\n")
    hook(server, "watched", shop, "UserPromptSubmit", prompt="Run the script.")
    hook(server, "watched", shop, "PostToolUse", **bash("look", "ls"), tool_response={"stdout": ""})
    report_when(server, "watched", lambda report: report["tool_calls"])

    def persons_edit_is_seen():
        with (shop / "notes.py").open("a") as notes:
            notes.write("x = 1\n")
        time.sleep(0.5)
        return server.report("watched")["unattributed_files"] == ["notes.py"]

    eventually(persons_edit_is_seen)
    time.sleep(1.5)
    hook(server, "watched", shop, "PreToolUse", **bash("a", "./generate"))
    (shop / "cart.py").write_text(SHOP["cart.py"].replace("1", "2"))
    hook(server, "watched", shop, "PostToolUse", **bash("a", "./generate"), tool_response={"stdout": ""})
    report = report_when(server, "watched", lambda report: report["changed"])
    assert [(it["path"], it["name"]) for it in report["changed"]] == [("cart.py", "total")]
    assert report["unattributed_files"] == ["notes.py"]


def test_discovery_follows_a_log_through_half_a_line_and_a_restart(make_home, tmp_path):
    home, project = make_home(discover="true"), tmp_path.resolve() / "my_shop.v2"
    commit(project, SHOP)
    text = (ROOT / "fixtures/claude-code.jsonl").read_text().replace("/home/dev/shop", str(project))
    log = home.home / ".claude/projects/-my-shop-v2/claude-story.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text(text[: len(text) // 2])
    whole = json.loads(home.output("report", ROOT / "fixtures/claude-code.jsonl", "--json"))["tool_calls"]
    assert report_when(home.start(), "claude-story", lambda report: report["tool_calls"])["tool_calls"] < whole
    home.stop()
    home.start()
    with log.open("a") as growing:
        growing.write(text[len(text) // 2 :])
    report = report_when(home, "claude-story", lambda report: report["tool_calls"] == whole)
    assert (report["verdict"], report["warnings"]) == ("red", [])

    # The same call, now from a hook, is no second step.
    records = [json.loads(line) for line in text.splitlines()]
    parts = [
        part
        for it in records
        if isinstance(it.get("message", {}).get("content"), list)
        for part in it["message"]["content"]
    ]
    call = next(part for part in parts if part["type"] == "tool_use")
    hook(
        home,
        "claude-story",
        project,
        "PostToolUse",
        tool_name=call["name"],
        tool_input=call["input"],
        tool_use_id=call["id"],
    )
    hook(home, "claude-story", project, "PostToolUse", **bash("new", "ls"), tool_response={"stdout": ""})
    assert report_when(home, "claude-story", lambda report: report["tool_calls"] > whole)["tool_calls"] == whole + 1


def test_watch_sends_a_log_and_its_code_to_a_team_server(make_home, shop):
    team = make_home(team="true").start()
    laptop = make_home(url=team.url, token=team.output("token", "add", "laptop", "--role", "ingest"))
    command = [laptop.binary, "watch", ROOT / "fixtures/codex.jsonl", "--repo", shop]
    with subprocess.Popen(command, env=laptop.environment, stderr=subprocess.DEVNULL) as watch:
        try:
            [session] = eventually(lambda: team.get("/api/sessions"))
            report = report_when(team, session["id"], lambda report: report["verdict"] == "red")
        finally:
            watch.kill()
    assert "render" in [caller["name"] for it in report["changed"] for caller in it["callers"]]


def test_watch_reads_plain_text_with_the_users_patterns(server, shop):
    lines = "Task: Look around\n>> cart.py\n$ pytest -q\n1 failed in 0.1s\n"
    server.output("watch", "-", "--session", "text", "--repo", shop, "--pattern", "read=^>> (?<path>.+)", stdin=lines)
    assert [(step["kind"], step["outcome"]) for step in server.steps("text")] == [("ANALYZE", "ok"), ("TEST", "failed")]


def test_plain_text_is_followed_through_a_pause_a_new_run_and_a_restart(server, shop):
    log = shop.parent / "run.log"
    command = [server.binary, "watch", log, "--session", "runs", "--repo", shop]

    def follow(*stages):
        with subprocess.Popen(command, env=server.environment, stderr=subprocess.DEVNULL) as watch:
            try:
                for mode, text, outcomes in stages:
                    with log.open(mode) as file:
                        file.write(text)
                    report_when(
                        server, "runs", lambda _, it=outcomes: [s["outcome"] for s in server.steps("runs")] == it
                    )
            finally:
                watch.kill()

    log.write_text("Task: one\n$ ls\ncart.py\n")
    follow(
        ("a", "", ["ok"]),
        ("a", "$ pytest\n1 passed in 0.1s\n", ["ok", "ok"]),
        ("a", "1 failed in 0.1s\n", ["ok", "failed"]),
        ("w", "Task: two\n$ pytest\n2 passed in 0.1s\n", ["ok", "failed", "ok"]),
    )
    follow(("a", "$ pytest\n3 failed in 0.1s\n", ["ok", "failed", "ok", "failed"]))
    assert [turn["prompt"] for turn in server.report("runs")["turns"]] == ["one", "two"]


def test_piped_text_is_a_new_run_and_its_chatter_is_not_code(server, shop):
    lines = f"Reading invoice.py\n{SHOP['invoice.py']}That looks fine.\nReading cart.py\nMoving on.\n"
    for _ in range(2):
        server.output("watch", "-", "--session", "piped", "--repo", shop, stdin=lines)
    report, nodes = server.report("piped"), server.get("/api/sessions/piped/graph")["nodes"]
    assert (report["tool_calls"], report["unattributed_files"], report["base"]["source"]) == (4, [], "matched")
    assert [it["name"] for it in nodes if it["kind"] in ("function", "method") and it["attention"] == "read"] == [
        "render"
    ]
    assert "no line matched" in server.run("watch", "-", stdin="Hello\n").stderr


def test_a_bundle_leaves_out_the_other_sessions_in_its_checkout(server, make_home, shop):
    for session in ["shared", "private"]:
        hook(server, session, shop, "UserPromptSubmit", prompt=f"The {session} task")
        hook(server, session, shop, "PreToolUse", **bash("a", "./generate"))
        report_when(server, session, lambda report: report["tool_calls"])

    def change_is_contested():
        with (shop / "cart.py").open("a") as cart:
            cart.write("x = 1\n")
        time.sleep(0.5)
        return all(server.report(it)["unattributed_files"] == ["cart.py"] for it in ["shared", "private"])

    eventually(change_is_contested)
    other, bundle = make_home().start(), shop.parent / "bundle.json"
    server.output("export", "shared", "-o", bundle)
    assert "The private task" not in bundle.read_text()
    other.output("import", bundle)
    assert other.report("shared")["unattributed_files"] == ["cart.py"]


def test_connect_leaves_comments_where_they_are(make_home):
    home = make_home()
    own = '{\n  // Mine\n  "hooks": {\n    "AfterTool": [\n      /* loud */\n      {"command": "say"}\n    ]\n  }\n}\n'
    settings = home.home / ".gemini/settings.json"
    settings.parent.mkdir()
    settings.write_text(own)
    home.output("connect", "gemini-cli", "--write")
    assert all(it in settings.read_text() for it in ["// Mine", "/* loud */", "hook gemini-cli", "mcpServers"])
    home.output("connect", "gemini-cli", "--undo")
    assert settings.read_text() == own


def test_guidance_says_when_the_token_may_not_read(make_home, shop):
    team = make_home(team="true").start()
    laptop = make_home(url=team.url, token=team.output("token", "add", "laptop", "--role", "ingest"))
    stop = json.dumps({"session_id": "s", "cwd": str(shop), "hook_event_name": "Stop"})
    done = laptop.run("hook", "claude-code", "--guide", "red", stdin=stop)
    assert (done.returncode, done.stdout, "--guide needs a token" in done.stderr) == (0, "", True)


@pytest.mark.parametrize(
    ("agent", "file"),
    [
        ("claude-code", ".claude/settings.json"),
        ("codex", ".codex/hooks.json"),
        ("gemini-cli", ".gemini/settings.json"),
        ("cursor", ".cursor/hooks.json"),
    ],
)
def test_connect_keeps_what_was_there_and_can_be_undone(make_home, agent, file):
    home, own = make_home(), {"theme": "dark", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say"}]}]}}
    settings = home.home / file
    settings.parent.mkdir()
    settings.write_text("\ufeff" + json.dumps(own, indent=2).replace("\n", "\r\n"))
    assert f"hook {agent}" in home.output("connect", agent)
    home.output("connect", agent, "--write")
    once = settings.read_text()
    home.output("connect", agent, "--write")
    assert settings.read_text() == once
    assert '"say"' in once
    assert f"hook {agent}" in once
    home.output("connect", agent, "--undo")
    # Cursor reads no hooks without a version, so that stays.
    assert json.loads(settings.read_text(encoding="utf-8-sig")) == own | ({"version": 1} if agent == "cursor" else {})

    settings.write_text("{broken")
    done = home.run("connect", agent, "--write")
    assert (done.returncode, file in done.stderr, settings.read_text()) == (2, True, "{broken")


class GuidedAgent:
    """Calls the hooks as Claude Code does, and gives what they tell it before and after each call."""

    def __init__(self, server, session, shop):
        self.server, self.session, self.shop, self.calls = server, session, shop, 0
        self.read("checkout.py")
        report_when(server, session, lambda report: report["tool_calls"])

    def hook(self, event, **fields):
        return hook(self.server, self.session, self.shop, event, "--guide", "red", **fields)

    def use(self, tool, response=None, **arguments):
        self.calls += 1
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call-{self.calls}"}
        answers = [self.hook("PreToolUse", **call), self.hook("PostToolUse", **call, tool_response=response or {})]
        return [it.get("hookSpecificOutput", {}).get("additionalContext", "") for it in answers]

    def read(self, path):
        file = {"filePath": str(self.shop / path), "content": SHOP[path], "startLine": 1}
        return self.use("Read", {"type": "text", "file": file}, file_path=str(self.shop / path))

    def edit(self, path, old, new):
        return self.use("Edit", file_path=str(self.shop / path), old_string=old, new_string=new)

    def run_tests(self):
        return self.use("Bash", {"stdout": "1 passed in 0.01s"}, command="pytest")


def test_an_agent_is_told_once_of_a_broken_call_and_again_when_it_moves_on(server, shop):
    agent = GuidedAgent(server, "guided", shop)
    before, after = agent.edit("cart.py", "(self)", "(self, rate)")
    assert ("invoice.py:5" in before, "checkout.py:5" in before, after) == (True, True, "")
    assert agent.edit("checkout.py", "total()", "total(2)") == ["", ""]
    assert agent.read("invoice.py") == ["", ""]
    _, reminder = agent.run_tests()
    assert ("still broken" in reminder, "invoice.py:5" in reminder, "checkout.py" in reminder) == (True, True, False)
    assert agent.run_tests() == ["", ""]
    assert "render" in agent.hook("Stop")["reason"]
    assert agent.hook("Stop") == {}
    assert "Cart.total" in agent.hook("SessionStart", source="compact")["hookSpecificOutput"]["additionalContext"]
    assert server.run("report", "guided", "--fail-on", "red").returncode == 1

    agent.edit("invoice.py", "total()", "total(2)")
    agent.run_tests()
    assert agent.hook("Stop") == {}
    assert server.run("report", "guided", "--fail-on", "amber").returncode == 0


def test_an_agent_is_told_of_a_call_that_the_shell_broke(server, shop):
    agent = GuidedAgent(server, "shell", shop)
    assert "invoice.py:5" in agent.use("Bash", {"stdout": ""}, command="sed -i 's/def total/def gross/' cart.py")[1]


def test_an_agent_is_not_told_of_a_harmless_change(server, shop):
    agent = GuidedAgent(server, "harmless", shop)
    assert agent.edit("cart.py", "(self)", "(self, rate=1)") == ["", ""]
    assert agent.run_tests() == ["", ""]
    assert agent.hook("Stop") == {}


def test_a_local_and_a_remote_server_each_get_their_own_calls(make_home, shop):
    remote, laptop = make_home().start(), make_home().start()
    call = {"cwd": str(shop), "hook_event_name": "PostToolUse", **bash("a", "ls"), "tool_response": {"stdout": ""}}
    for number in range(3):
        payload = json.dumps({**call, "session_id": f"far-{number}"})
        laptop.output("hook", "claude-code", stdin=payload, url=remote.url, token=remote.token)
        laptop.output("hook", "claude-code", stdin=json.dumps({**call, "session_id": f"near-{number}"}))
    eventually(lambda: not list((laptop.data / "spool").iterdir()))
    for server, name in [(remote, "far"), (laptop, "near")]:
        assert {it["id"] for it in server.get("/api/sessions")} == {f"{name}-{number}" for number in range(3)}


def test_report_and_review_with_no_arguments_are_about_this_checkout(make_home, shop):
    home = make_home(review_linters="none")
    assert "no agent's log or stored session is about" in home.run("report", "--repo", shop).stderr
    log = (ROOT / "fixtures/claude-code.jsonl").read_text()
    (home.home / ".claude/projects/shop").mkdir(parents=True)
    for written, (session, folder) in enumerate([("older", shop), ("latest", shop), ("elsewhere", home.home)]):
        file = home.home / f".claude/projects/shop/{session}.jsonl"
        file.write_text(log.replace("claude-story", session).replace("/home/dev/shop", str(folder)))
        os.utime(file, (written, written))
    git(shop, "switch", "--create", "tax")
    commit(shop, {"cart.py": SHOP["cart.py"].replace("(self)", "(self, rate)")})

    def here(*arguments):
        command = [home.binary, *arguments]
        return json.loads(
            subprocess.run(command, env=home.environment, cwd=shop, capture_output=True, check=True).stdout
        )

    assert here("report", "--json")["session_id"] == "latest"
    assert "invoice.py" in [it["path"] for it in here("review", "--format", "json")["findings"]]
    assert not (home.data / "postgres").exists()
    home.start().post("/api/events", story("stored", shop))
    home.report("stored")
    assert here("report", "--json")["session_id"] == "stored"
