"""A session's tokens beside ccusage's, one log at a time."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from clones import longest_logs, read_log
from common import SESSIONS, clone, row, table
from provenance import PROJECTS
from running_server import Server, temporary_home

RIVAL = "ccusage@20.0.24"
LOGS_OF_A_PROJECT = 15
FOLDERS = {"claude": ".claude/projects/one", "codex": ".codex/sessions"}
COUNTS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheCreationTokens",
}
Counts = dict[str, int]


def logs() -> Iterator[tuple[str, str]]:
    for folder in ["claude-code", "codex"]:
        yield from ((it.name, it.read_text()) for it in sorted((SESSIONS / folder).glob("*.jsonl")))
    for origin in filter(None, map(clone, PROJECTS)):
        places = longest_logs(origin)
        chosen = random.Random(1).sample(places, min(LOGS_OF_A_PROJECT, len(places)))
        yield from ((f"{origin.name}/{place}", read_log(origin, place)) for place in chosen)


def agent_of(log: str) -> str | None:
    if '"type":"session_meta"' in log.partition("\n")[0]:
        return "codex"
    return "claude" if '"parentUuid"' in log else None


def compare(server: Server, rival: Path, agent: str, log: str) -> tuple[Counts, Counts]:
    """Ours and the rival's, which sees a home with this one log in it."""
    with TemporaryDirectory() as home:
        file = Path(home, FOLDERS[agent], "log.jsonl")
        file.parent.mkdir(parents=True)
        file.write_text(log)
        command = [str(rival), agent, "daily", "--json", "--offline"]
        printed = subprocess.check_output(command, env={"PATH": os.environ["PATH"], "HOME": home})
        imported = [json.loads(it)["session_id"] for it in server.run("import", file, "--json").stdout.splitlines()]
    theirs = json.loads(printed)["totals"] or {}
    usages = [server.report(session)["usage"] or {} for session in imported]
    # Another log may be of the same session, or of a subagent of it.
    for session in imported:
        server.get(f"/api/sessions/{session}", method="DELETE")
    ours = {name: sum(usage.get(name, 0) for usage in usages) for name in COUNTS}
    return ours, {name: theirs.get(their_name, 0) for name, their_name in COUNTS.items()}


def agree(ours: Counts, theirs: Counts) -> bool:
    return all(abs(ours[name] - theirs[name]) <= theirs[name] / 100 for name in COUNTS)


def main() -> None:
    pairs: dict[str, list[tuple[Counts, Counts]]] = {agent: [] for agent in FOLDERS}
    with temporary_home() as server:
        subprocess.run(["npm", "install", "--silent", "--prefix", server.home, RIVAL], check=True)
        server.start()
        for name, log in logs():
            if agent := agent_of(log):
                pair = compare(server, server.home / "node_modules/.bin/ccusage", agent, log)
                pairs[agent].append(pair)
                if not agree(*pair):
                    print(f"{name}: ours {pair[0]}, theirs {pair[1]}", file=sys.stderr)
    table("Agent", "Logs", "All four counts within 1%", "Tokens", "Of ccusage's")
    for agent, own in pairs.items():
        ours, theirs = (sum(sum(counts.values()) for counts in side) for side in zip(*own, strict=True))
        row(agent, str(len(own)), str(sum(agree(*pair) for pair in own)), f"{ours:,}", f"{ours / theirs:.4f}")


if __name__ == "__main__":
    main()
