"""Every word is kept, served, exported and found."""

import contextlib
import json
import re
import urllib.parse

import pytest
from running_server import ROOT, commit

SAMPLES = ROOT.parent / "shared/sessions"
# A shorter text may as well be a status or a name.
LEAST_MESSAGE = 20
SPEAKERS = [
    "user",
    "assistant",
    "agent",
    "gemini",
    "user.message",
    "assistant.message",
    "user_message",
    "agent_message",
]
TEXT_FIELDS = ["text", "thinking", "content", "message", "reasoning_content", "parts", "data"]
# What some formats put among the words: wrappers, calls, results and the harness's own text.
NOT_SAID = re.compile(
    r"</?(?:user_query|task)>|\[REDACTED\]$|```bash\n.*?```|<(read_file|search_files|replace_in_file|execute_command)>.*"
    r"|^(?:<returncode>|\[\w+ for |<environment_details>|<attempt_completion>|Please always provide|Give exactly).*",
    re.DOTALL,
)


def records(file):
    text, found = file.read_text(encoding="utf-8-sig"), []
    for part in [text, *text.split("\n")]:
        with contextlib.suppress(json.JSONDecodeError):
            found.append(json.loads(part))
    return found


def said_in(value, is_speech=False):
    """The texts that a log gives to the person or the agent, read with no help from Sightline."""
    match value:
        case str() if is_speech:
            yield from (part.strip() for part in NOT_SAID.split(value) if part)
        case list():
            yield from (text for inner in value for text in said_in(inner, is_speech))
        case {"trajectory": steps} if steps and "thought" in steps[0]:
            yield from (step["thought"].strip() for step in steps)
        case {"action": str(action), "args": dict(arguments)}:
            yield from said_in(arguments.get("content" if action == "message" else "thought"), is_speech=True)
        case {"observation": _} | {"type": "tool_use" | "tool_result" | "tool"} | {"parentToolUseID": _}:
            pass
        case dict():
            speaks = any(value.get(field) in SPEAKERS for field in ["role", "type", "source"])
            for field, inner in value.items():
                yield from said_in(inner, (is_speech or speaks) and field in TEXT_FIELDS)


def logs(folder):
    files = folder.glob("*/*" if folder == SAMPLES else "*")
    return sorted(it for it in files if it.suffix in {".json", ".jsonl", ".traj"})


def stored(server, file):
    """The messages of the log's sessions, and their Markdown."""
    done = server.run("import", file, "--json")
    sessions = [urllib.parse.quote(json.loads(line)["session_id"], safe="") for line in done.stdout.splitlines()]
    messages = [it for session in sessions for it in server.get(f"/api/sessions/{session}/messages")]
    return messages, "".join(server.get(f"/api/sessions/{session}/export?format=markdown") for session in sessions)


@pytest.mark.parametrize("folder", [ROOT / "fixtures", SAMPLES], ids=["fixtures", "samples"])
def test_each_message_of_each_log_is_in_the_api_and_the_markdown(make_home, folder):
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    server, lost, checked = make_home().start(), [], 0
    for file in logs(folder):
        messages, markdown = stored(server, file)
        assert [it["number"] for it in messages if it["text"] not in markdown] == [], file
        said = (
            {it for record in records(file) for it in said_in(record) if len(it) >= LEAST_MESSAGE}
            if markdown
            else set()
        )
        checked += len(said)
        # A subagent's task is the input of the step that started it.
        lost += [(str(file), text[:200]) for text in said if text not in markdown]
    assert lost == []
    assert checked > 20


def test_a_huge_output_is_served_in_parts_and_found_in_its_middle(server):
    output = "".join(f"строка {it}: {'needle_in_the_middle' if it == 60_000 else 'ok'}\n" for it in range(120_000))
    call = {"tool_name": "shell", "input": {"command": "./report"}, "output": {"stdout": output, "exit_code": 0}}
    server.post("/api/events", {"session_id": "huge", **call})
    parts = [server.get("/api/sessions/huge/steps/1/output")]
    while parts[-1]["next_offset"]:
        parts.append(server.get(f"/api/sessions/huge/steps/1/output?offset={parts[-1]['next_offset']}"))
    assert len(parts) > 1
    assert "".join(it["text"] for it in parts) == output
    assert [it["session_id"] for it in server.get("/api/search?q=needle_in_the_middle")["steps"]] == ["huge"]
    assert server.request("/api/sessions/huge/steps/2/output")[0] == 404


def test_search_finds_phrases_slips_other_scripts_notes_and_unseen_code(make_home, shop):
    server = make_home().start()
    names = "".join(f"def helper_{it}(): pass\n" for it in range(1400))
    commit(
        shop, {"many.py": names + "def writeCheckpointSummary(): pass\n", "unseen.py": "def reconcile_ledger(): pass\n"}
    )
    fix = {"path": "many.py", "old_string": "helper_0(): pass", "new_string": "helper_0(): return 1"}
    events = [
        {"prompt": "Почему скидка считается дважды? 请修复折扣"},
        {"tool_name": "read", "input": {"path": "many.py"}, "output": {"content": (shop / "many.py").read_text()}},
        {"tool_name": "edit", "input": fix, "action_type": "FIX"},
        {"reply": "The discount is applied twice, once for each currency."},
    ]
    given = {"session_id": "s", "cwd": str(shop), "timestamp": "2026-03-02T09:00:00Z"}
    server.post("/api/events", [{**given, "seq": seq, **it} for seq, it in enumerate(events)])
    server.post(
        "/api/sessions/s/corrections",
        {"kind": "note", "symbol": "helper_0", "text": "Kept for invoices.", "author": "a"},
    )

    def found(sort, **query):
        return server.get(f"/api/search?{urllib.parse.urlencode(query)}")[sort]

    def marked(sort, text):
        return [[it["snippet"][start:end] for start, end in it["marks"]] for it in found(sort, q=text)]

    assert marked("messages", '"applied twice"') == [["applied", "twice"]]
    assert marked("messages", '"twice applied"') == []
    assert marked("messages", "curency") == [["currency"]]
    assert marked("messages", "СКИДКА") == [["скидка"]]
    assert marked("messages", "折扣") == [["折", "扣"]]
    assert marked("notes", "invoices") == [["invoices"]]
    assert found("symbols", q="writeCheckpiontSummary", since="2026-3-2")[0]["name"] == "writeCheckpointSummary"
    assert found("symbols", q="reconcile_ledger")[0]["path"] == "unseen.py"
    assert [it["step"]["number"] for it in found("steps", entity="function", action="edit", repo="shop")] == [2]
    assert found("steps", entity="class", action="edit") == []
