"""What a hook costs the agent."""

import itertools
import json
import os
import signal
import statistics
import subprocess
from datetime import datetime

from common import SESSIONS, committed_copy, median, row, table
from running_server import temporary_home


def gaps_between_calls() -> list[float]:
    gaps = []
    for log in [*SESSIONS.glob("claude-code/*.jsonl"), *SESSIONS.glob("codex/*.jsonl")]:
        marks = ['"type":"tool_use"', '"type":"function_call"', '"type":"custom_tool_call"']
        calls = [
            line for line in log.read_text().split("\n") if any(mark in line.replace('": "', '":"') for mark in marks)
        ]
        times = [
            datetime.fromisoformat(it["timestamp"]).timestamp() for it in map(json.loads, calls) if "timestamp" in it
        ]
        gaps += [(later - earlier) * 1000 for earlier, later in itertools.pairwise(times)]
    return gaps


with temporary_home() as server:
    folder, gap = committed_copy(server, "rich"), statistics.median(gaps_between_calls())
    text = (folder / "rich/panel.py").read_text()
    call = {
        "tool_name": "Read",
        "tool_input": {"file_path": "rich/panel.py"},
        "tool_response": {"file": {"content": text}},
    }
    payload = json.dumps({"session_id": "hooks", "cwd": str(folder), "hook_event_name": "PostToolUse", **call}).encode()

    def run(*command: str) -> None:
        subprocess.run(command, input=payload, env=server.environment, check=True)

    table(
        f"A hook call of {len(payload) // 1000} kB",
        "Time",
        "`node -e 0`",
        "Ratio",
        f"Of the median gap between calls, {gap / 1000:.1f} s",
    )
    for state in ["down", "up", "stuck"]:
        if state != "down":
            os.kill(server.start().pid, signal.SIGSTOP if state == "stuck" else signal.SIGCONT)
        pairs = [
            (median(1, run, server.binary, "hook", "claude-code"), median(1, run, "node", "-e", "0")) for _ in range(60)
        ]
        hook, node = map(statistics.median, zip(*pairs, strict=True))
        row(f"Server {state}", f"{hook:.1f} ms", f"{node:.1f} ms", f"{hook / node:.2f}", f"{hook / gap:.2%}")
    os.kill(server.pid, signal.SIGCONT)
