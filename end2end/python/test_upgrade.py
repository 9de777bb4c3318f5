"""An earlier release's data folder, hooks, SDK and `watch`, against this server.

SIGHTLINE_TEST_EARLIER names a checkout of that release, with its binary built as `target/debug/sightline`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from running_server import ROOT, eventually, story

EARLIER = Path(os.environ.get("SIGHTLINE_TEST_EARLIER", "none")).resolve()
pytestmark = pytest.mark.skipif(not EARLIER.exists(), reason="SIGHTLINE_TEST_EARLIER names no earlier release")
SDK_PROGRAM = """
import sightline, sys
with sightline.session(sys.argv[1]) as session:
    session.record("shell", {"command": "ls"}, "done")
"""


def earlier(home):
    home.binary = EARLIER / "target/debug/sightline"
    return home


def call_hook(home, session):
    call = {"session_id": session, "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": "a"}
    home.output("hook", "claude-code", stdin=json.dumps({**call, "tool_input": {"command": "ls"}}))


def use_sdk(home, session):
    environment = {**home.environment, "PYTHONPATH": str(EARLIER / "sdk/python/src")}
    subprocess.run([sys.executable, "-c", SDK_PROGRAM, session], env=environment, check=True)


def calls_in(server, session):
    return eventually(lambda: server.request(f"/api/sessions/{session}/report")[2].get("tool_calls"))


def test_its_data_folder_opens_whole(make_home, shop):
    home = make_home(team="true")
    current = home.binary
    earlier(home).start()
    (home.home / "log.json").write_text(json.dumps(story("kept", shop)))
    home.output("import", "log.json", *EARLIER.glob("fixtures/c*.json*"), "--repo", shop)
    home.post("/api/sessions/kept/corrections", {"kind": "note", "symbol": "total", "text": "In cents."})
    token = home.output("token", "add", "reader", "--role", "viewer")
    steps = {it["id"]: it["steps"] for it in home.get("/api/sessions")}
    home.stop()
    call_hook(home, "spooled-hook")
    use_sdk(home, "spooled-sdk")

    home.binary = current
    home.start()
    assert {session: home.get(f"/api/sessions/{session}", token=token)["steps"] for session in steps} == steps
    assert home.report("kept")["verdict"] == "red"
    assert [it["entry"]["text"] for it in home.get("/api/sessions/kept/corrections")] == ["In cents."]
    assert [calls_in(home, session) for session in ["spooled-hook", "spooled-sdk"]] == [1, 1]


def test_its_hooks_sdk_and_watch_deliver(make_home, shop):
    team = make_home(team="true").start()
    laptop = earlier(make_home(url=team.url, token=team.output("token", "add", "laptop", "--role", "ingest")))
    call_hook(laptop, "hooked")
    use_sdk(laptop, "recorded")
    log = laptop.home / "log.jsonl"
    log.write_text((ROOT / "fixtures/claude-code.jsonl").read_text().replace("/home/dev/shop", str(shop)))
    with subprocess.Popen([laptop.binary, "watch", log], env=laptop.environment) as watch:
        try:
            assert [calls_in(team, session) for session in ["hooked", "recorded", "claude-story"]] == [1, 1, 7]
            eventually(lambda: "invoice.py" in json.dumps(team.report("claude-story")["reasons"]))
        finally:
            watch.terminate()
