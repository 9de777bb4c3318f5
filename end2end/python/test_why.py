"""From a line, a symbol or a commit to the step that wrote it."""

import datetime
import json
import random
import re
import uuid

import pytest
from running_server import commit, git

REFUND = """def refund(order, amount):
    if amount > order.total:
        raise ValueError('larger than the order')
    return ledger.book(order.customer, -amount)
"""
REASON = "Support needs `refund` in refunds.py, because a charge cannot be taken back today."


def now(**offset):
    return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(**offset)).isoformat()


def work(server, session, folder, *events, **offset):
    time = now(**(offset or {"seconds": -5}))
    stamped = [{"session_id": session, "cwd": str(folder), "timestamp": time, **it} for it in events]
    assert server.post("/api/events", [{**it, "seq": seq} for seq, it in enumerate(stamped)])["rejected"] == []
    return server.report(session)


def write(path, content, **more):
    return {"tool_name": "write", "input": {"path": path, "content": content}, **more}


def edit(path, old, new, **more):
    return {"tool_name": "edit", "input": {"path": path, "old_string": old, "new_string": new}, **more}


def why(server, folder, subject, *flags):
    return json.loads(server.output("why", subject, "--repo", folder, *(flags or ["--json"])))


@pytest.fixture
def refunds(server, shop):
    """The session that wrote refunds.py, on a branch of that name."""
    session = f"refunds-{uuid.uuid4()}"
    usage = {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 1_000_000}}
    work(
        server,
        session,
        shop,
        {"prompt": "Let support refund orders"},
        write("refunds.py", REFUND, reply=REASON, **usage),
    )
    git(shop, "switch", "--quiet", "--create", "refunds")
    return session, commit(shop, {"refunds.py": "import ledger\n" + REFUND})


def test_a_line_a_symbol_and_a_commit_lead_to_the_step(server, shop, refunds):
    session, made = refunds
    expected = {
        "session_id": session,
        "step": 1,
        "commit": made,
        "request": "Let support refund orders",
        "reason": REASON,
    }
    for subject in ["refunds.py:3", f"{shop}/refunds.py:3:9", "./refunds.py#L3-L4", "refund", made[:9], "refunds.py"]:
        assert expected.items() <= why(server, shop, subject).items(), subject
    assert REASON in server.output("why", "refunds.py:3", "--repo", shop)
    asked = server.graphql(f'{{ why(subject: "refunds.py:3", repository: "{shop}") {{ sessionId reason }} }}')
    assert asked["why"] == {"sessionId": session, "reason": REASON}
    for name in ["refunds.py:3", "HEAD"]:
        assert f"{session}#1" in server.post(f"/api/tools/symbol?repo={shop}", {"name": name})
    assert [it["id"] for it in server.get(f"/api/search?q={made}")["sessions"]] == [session]
    [hunk] = json.loads(server.output("review", "--repo", shop, "--base", "main", "--format", "json"))["hunks"]
    assert (hunk["session_id"], hunk["step"], hunk["reason"]["text"]) == (session, 1, REASON)


def test_what_no_session_wrote_or_does_not_exist_is_said(server, shop, refunds):
    assert why(server, shop, "refunds.py:1")["session_id"] is None
    assert "No stored session explains" in server.output("why", "refunds.py:1", "--repo", shop)
    for subject, message in [
        ("refunds.py:99", "has no line 99"),
        ("refunds.py:3-2", "line 3 comes after line 2"),
        ("gone.py:1", "gone.py"),
        ("../x:1", "../x"),
        ("nil", "nil"),
    ]:
        done = server.run("why", subject, "--repo", shop)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_session_that_began_after_a_commit_did_not_write_it(server, shop):
    commit(shop, {"refunds.py": REFUND})
    work(server, "too-late", shop, write("other.py", REFUND), write("refunds.py", REFUND + "x = 1\n"), minutes=5)
    assert why(server, shop, "refunds.py:2")["session_id"] is None
    review = server.output("review", "--repo", shop, "--base", "HEAD~1", "--head", "HEAD", "--format", "json")
    assert json.loads(review)["sessions"] == []


def test_lines_that_are_not_committed_have_their_author_too(server, shop):
    work(server, "uncommitted", shop, write("refunds.py", REFUND))
    (shop / "refunds.py").write_text(REFUND)
    assert server.get("/api/sessions/uncommitted/landing")["standing"] == "uncommitted"
    for _ in ["untracked", "staged"]:
        assert {"session_id": "uncommitted", "commit": None}.items() <= why(server, shop, "refunds.py:2").items()
        git(shop, "add", "refunds.py")


def test_a_file_that_is_on_disk_before_its_event_arrives_was_still_written_by_it(server, shop):
    (shop / "refunds.py").write_text(REFUND)
    event = {"tool_name": "write_file", "input": {"path": "refunds.py", "content": REFUND}, "output": {}}
    report = work(server, "on-disk-already", shop, event)
    assert [it["name"] for it in report["changed"]] == ["refund"]
    assert why(server, shop, "refunds.py:2")["session_id"] == "on-disk-already"


def test_a_squashed_branch_is_merged_and_no_longer_counts_as_waste(server, shop, refunds):
    session, made = refunds

    def unmerged_share():
        groups = server.graphql("{ costs(by: MODEL) { name sessionIds usage { costUsd } unmergedShare } }")["costs"]
        [own] = [it for it in groups if session in it["sessionIds"]]
        assert own["usage"]["costUsd"] == 3 * len(own["sessionIds"])
        return own["unmergedShare"]

    landing = server.get(f"/api/sessions/{session}/landing")
    assert (landing["standing"], [it["id"] for it in landing["commits"]]) == ("committed", [made])
    before = unmerged_share()
    git(shop, "switch", "--quiet", "main")
    git(shop, "merge", "--quiet", "--squash", "refunds")
    commit(shop, {}, "Squashed")
    assert server.get(f"/api/sessions/{session}/landing")["standing"] == "merged"
    assert unmerged_share() < before


def test_agent_trace_has_what_its_schema_requires(server, shop, refunds):
    session, made = refunds
    record = why(server, shop, made, "--agent-trace")
    assert re.fullmatch(r"\d+\.\d+\.\d+", record["version"])
    assert str(uuid.UUID(record["id"])) == record["id"]
    assert datetime.datetime.fromisoformat(record["timestamp"]).tzinfo
    assert record["vcs"] == {"type": "git", "revision": made}
    by_agent = {"type": "ai", "model_id": "anthropic/claude-sonnet-4-5"}
    conversations = [
        {"contributor": {"type": "unknown"}, "ranges": [{"start_line": 1, "end_line": 1}]},
        {
            "contributor": by_agent,
            "ranges": [{"start_line": 2, "end_line": 5}],
            "url": f"{server.url}/sessions/{session}?step=1",
        },
    ]
    assert record["files"] == [{"path": "refunds.py", "conversations": conversations}]


def test_an_agent_is_told_what_was_tried_objected_to_and_removed(server, shop):
    commit(shop, {"refunds.py": REFUND})
    guard, cached = "    if amount > order.total:", "    if amount > refund_cache[order.id]:"
    work(
        server,
        "reverted",
        shop,
        {"prompt": "Speed up refunds"},
        edit("refunds.py", guard, cached, reply="`refund` is slow because it sums the order each time."),
        {"prompt": "No, a cache would go stale. Revert that."},
        edit("refunds.py", cached, guard),
        {"reply": "The cache is gone, as it could go stale."},
    )

    def ask(tool, **arguments):
        return server.post(f"/api/tools/{tool}?repo={shop}", arguments)

    history = ask("symbol", name="refund")
    assert re.search(r"Tried and reverted.*\n.*reverted#1, undone at step 2.*sums the order.*would go stale", history)
    assert "+" + cached in ask("symbol", name="reverted#1")
    for arguments in [{"text": "refund_cache[order"}, {"name": "refund_cache"}]:
        assert re.search("added in refunds.py.*removed in refunds.py.*The cache is gone", ask("similar", **arguments))


def test_missed_never_answers_about_a_session_from_elsewhere(server, shop):
    git(shop, "worktree", "add", "--quiet", shop.parent / "other")
    work(server, "elsewhere", shop.parent / "other", write("refunds.py", REFUND))
    assert "No session of yours" in server.post(f"/api/tools/missed?repo={shop}", {})
    for session in ["one-agent", "another-agent"]:
        work(server, session, shop, write(f"{session}.py", REFUND))
    assert "Several sessions are running" in server.post(f"/api/tools/missed?repo={shop}", {})


def function(name):
    """Every line has the function's name, by which the test knows who wrote it."""
    calls = "".join(f"    {name}_step{it}({name}_first, '{name} text', {name}_last)\n" for it in range(3))
    return f"def {name}({name}_first, {name}_last):\n{calls}\n\n"


def reformatted(text):
    if "(\n" in text:
        return re.sub(r"(?s)\(\n(.*?),\n\)", lambda it: f"({' '.join(it[1].split())})", text).replace('"', "'")
    return re.sub(
        r"\((.*)\)", lambda it: "(\n" + "".join(f"\t{part},\n" for part in it[1].split(", ")) + ")", text
    ).replace("'", '"')


@pytest.mark.parametrize("seed", range(6))
def test_lines_keep_their_authors_through_rebases_squashes_and_formatters(server, tmp_path, seed):
    chance, folder, path = random.Random(seed), tmp_path.resolve() / "code", "first.py"
    commit(folder, {path: "".join(function(f"person{it}") for it in "abcdef")}, f"Start {folder}")
    git(folder, "switch", "--quiet", "--create", "work")
    for number in range(8):
        text, name = (folder / path).read_text(), f"agent{seed}x{number}"
        place = chance.choice(re.findall(r"def \w+\(", text))
        work(server, name, folder, edit(path, place, function(name) + place))
        text = text.replace(place, function(name) + place)
        commit(folder, {path: reformatted(text) if chance.random() < 0.2 else text})
        match chance.choice(["format", "rebase", "squash", "amend", "move", "person"]):
            case "format":
                commit(folder, {path: reformatted((folder / path).read_text())})
            case "rebase":
                git(folder, "switch", "--quiet", "main")
                commit(folder, {f"notes{number}.txt": "Notes\n"})
                git(folder, "rebase", "--quiet", "main", "work")
            case "squash":
                git(folder, "reset", "--quiet", "--soft", "HEAD~2" if number else "HEAD~1")
                commit(folder, {}, "Squashed")
            case "amend":
                git(folder, "commit", "--quiet", "--amend", "--message", "Amended")
            case "move":
                moved = f"moved{number}/code.py"
                commit(folder, {path: None, moved: (folder / path).read_text()})
                path = moved
            case "person":
                commit(folder, {path: (folder / path).read_text() + function(f"person{number}")})
    lines = (folder / path).read_text().splitlines()
    for stretch in why(server, folder, path)["lines"]:
        for line in lines[stretch["start_line"] - 1 : stretch["end_line"]]:
            if author := re.search(r"agent\d+x\d+|person", line):
                assert author[0] == (stretch["origin"] or {"session_id": "person"})["session_id"], (line, stretch)
