"""What the inbox and the page of a change are given, where a browser would add nothing to the test."""

import json
import urllib.parse
import uuid

import pytest
from running_server import commit, git, story
from test_live import hook
from test_why import REFUND, edit, work, write


def page(server, name, **keys):
    return server.get(f"/api/pages/{name}?{urllib.parse.urlencode(keys)}")


def cards(server, **keys):
    change = page(server, "changes", **keys)
    positions = ",".join(str(position) for position in range(change["hunks"]))
    found = page(server, "changes/hunks", **keys, version=change["version"], hunks=positions)
    return {card["name"]: card for card in found}


@pytest.fixture
def session(server, shop):
    name = f"refunds-{uuid.uuid4()}"
    git(shop, "switch", "--quiet", "--create", "refunds")
    work(server, name, shop, {"prompt": "Let support refund orders"}, write("refunds.py", REFUND))
    return name


def repository_of(server, session):
    return page(server, "changes", session=session)["heading"]["repository"]


def test_a_note_on_a_line_reaches_the_agent_once_by_a_hook_and_always_by_mcp(make_home, shop):
    home = make_home().start()
    home.post("/api/events", story("s", shop))
    line = {"path": "cart.py", "number": 2, "is_removed": False, "quote": "    def total(self, rate):", "branch": None}
    entry = {"kind": "line_note", "line": line, "text": "Give it a default."}
    remark = {"repository": repository_of(home, "s"), "session": "s", "author": "QA", "entry": entry}
    assert home.post("/api/forms/remark", remark) == home.post("/api/forms/remark", remark)
    assert [note["was_told"] for note in page(home, "changes", session="s")["notes"]] == [False]

    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": ""}}
    told = [json.dumps(hook(home, "s", shop, "PostToolUse", "--guide", "red", tool_use_id=it, **call)) for it in "ab"]
    assert ["Give it a default." in it and "cart.py:2" in it for it in told] == [True, False]
    assert [note["was_told"] for note in page(home, "changes", session="s")["notes"]] == [True]
    assert "Give it a default." in home.post(f"/api/tools/missed?repo={shop}", {"session": "s"})


def test_a_branch_is_found_with_work_on_disk_and_after_it_was_merged_and_deleted(server, shop, session):
    branch = {"repository": repository_of(server, session), "branch": "refunds"}
    (shop / "refunds.py").write_text(REFUND)
    assert "with uncommitted work" in page(server, "changes", **branch)["heading"]["facts"]
    commit(shop, {})
    git(shop, "switch", "--quiet", "main")
    commit(shop, {"elsewhere.py": "X = 1\n"})
    git(shop, "merge", "--quiet", "--no-ff", "--no-edit", "refunds")
    git(shop, "branch", "--delete", "refunds")
    assert page(server, "inbox/branch", **branch) == {"commits": 1, "standing": "merged", "can_be_reviewed": True}
    found = cards(server, **branch)
    assert list(found) == ["refund"]
    assert found["refund"]["origins"][0]["session"]["id"] == session


def test_binary_generated_and_huge_files_are_folded_with_the_reason(server, shop, session):
    files = {"logo.png": "\0PNG", "package-lock.json": "{}\n", "rates.csv": "1,2,3\n" * 400_000, "refunds.py": REFUND}
    made = {"repository": repository_of(server, session), "commit": commit(shop, files)}
    change = page(server, "changes", **made)
    assert [card["name"] for card in change["opening"]] == ["refund"]
    assert "3 files" in change["folded"]
    found = cards(server, **made)
    assert "binary" in found["logo.png"]["omission"]
    assert "2400 kB" in found["rates.csv"]["omission"]
    assert "generated" in found["package-lock.json"]["gist"]


def test_a_review_holds_through_a_read_and_lapses_at_an_edit_that_the_reviewer_had_not_seen(server, shop, session):
    def is_reviewed():
        reviewed = page(server, "inbox", tray="reviewed", repository=repository_of(server, session))
        return len(reviewed["groups"]) == 1

    def add(seq, event):
        server.post("/api/events", {"session_id": session, "seq": seq, "cwd": str(shop), **event})
        server.report(session)

    seen = page(server, "changes", session=session)["sessions"][0]["progress"]
    mark = {"sessions": [seen], "is_reviewed": True, "author": "QA"}
    server.post("/api/forms/reviewed", mark)
    add(10, {"tool_name": "read", "input": {"path": "cart.py"}})
    assert is_reviewed()
    add(11, edit("refunds.py", "larger", "more"))
    assert not is_reviewed()
    server.post("/api/forms/reviewed", mark)
    assert not is_reviewed()


def test_the_text_of_an_ignored_file_is_not_in_a_change(server, shop):
    commit(shop, {".gitignore": "local.cfg\n"})
    name = f"ignored-{uuid.uuid4()}"
    work(server, name, shop, write("local.cfg", "door = open\n"), write("refunds.py", REFUND))
    assert list(cards(server, session=name)) == ["refund"]


def test_a_session_with_no_step_has_the_time_of_its_words(server, shop):
    name = f"asked-{uuid.uuid4()}"
    server.post("/api/events", {"session_id": name, "cwd": str(shop), "timestamp": 1_700_000_000, "prompt": "Why?"})
    server.report(name)
    assert server.get(f"/api/sessions/{name}")["ended"] == 1_700_000_000_000


@pytest.mark.parametrize("asked", ["branch=--all", "branch=a%00b", "commit=--output%3Dx", "commit=none", "branch="])
def test_a_branch_or_commit_that_is_not_there_is_refused_by_name(server, session, asked):
    status, _, answer = server.request(f"/api/pages/changes?repository={repository_of(server, session)}&{asked}")
    assert status in (400, 404), answer
    assert asked.split("=")[0] in answer["error"]
