"""What the benchmarks share: timing, tables, repositories and made-up sessions."""

import http.client
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from running_server import ROOT, Server, commit

CORPUS = Path(os.environ["SIGHTLINE_BENCH_CORPUS"])
SESSIONS = Path(os.environ["SIGHTLINE_BENCH_SESSIONS"])
# An earlier release's binary, to measure against in the same run.
BASELINE = Path(named).resolve() if (named := os.environ.get("SIGHTLINE_BENCH_BASELINE")) else None
# Enough for `events` never to come back to a file, whose reads would then contradict its edits.
MOST_FILES = 220
Event = dict[str, Any]


def timed(work: Callable[..., object], *arguments: object) -> float:
    """Milliseconds."""
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def median(runs: int, work: Callable[..., object], *arguments: object) -> float:
    return statistics.median(timed(work, *arguments) for _ in range(runs))


def p95(values: list[float]) -> float:
    return sorted(values)[int(len(values) * 0.95)]


def table(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def clone(name: str) -> Path | None:
    """A repository with its history, from the folder that SIGHTLINE_BENCH_CLONES names."""
    folder = Path(os.environ.get("SIGHTLINE_BENCH_CLONES", "clones")).resolve() / name
    if not folder.exists():
        print(f"skipped: no clone called {name} in SIGHTLINE_BENCH_CLONES", file=sys.stderr)
    return folder if folder.exists() else None


def committed_copy(server: Server, package: str, more: dict[str, str] | None = None) -> Path:
    folder = Path(shutil.copytree(CORPUS / package, server.home / package, ignore=shutil.ignore_patterns(".git")))
    commit(folder, more or {})
    return folder


def session(name: str, folder: Path, steps: int, start: int = 0) -> list[Event]:
    """Of ten steps, six read, one searches, two edit and one tests; the files differ every ten."""
    files = [it for it in sorted(folder.glob("*/**/*.py")) if 4000 < it.stat().st_size < 20_000][:MOST_FILES]
    texts = {file: file.read_text().splitlines(keepends=True) for file in files}
    events = []
    for seq in range(start, start + steps):
        file = files[seq // 10 % len(files)]
        path, lines, first = str(file.relative_to(folder)), texts[file], seq % 10 * 15
        line = next(
            (it for it in lines if it.startswith("        return ") and lines.count(it) == 1), lines[-1]
        ).rstrip()
        old, new = (
            (line, f"{line} or {seq}") if seq % 10 == 7 else (f"{line} or {seq - 1}", f"{line} or {seq} and None")
        )
        calls = {
            6: ("grep", {"pattern": "return"}, f"{path}:1:{lines[0]}"),
            7: ("edit", {"path": path, "old_string": old, "new_string": new}, None),
            8: ("edit", {"path": path, "old_string": old, "new_string": new}, None),
            9: ("shell", {"command": "pytest -q"}, {"stdout": "3 passed in 0.1s", "exit_code": 0}),
        }
        read = ("read", {"path": path, "start_line": first + 1}, {"content": "".join(lines[first : first + 15])})
        tool, given, output = calls.get(seq % 10, read)
        events.append(
            {"session_id": name, "seq": seq, "cwd": str(folder), "tool_name": tool, "input": given, "output": output}
        )
    return events


class Connection:
    """Kept open, as an agent's client keeps it."""

    def __init__(self, server: Server) -> None:
        self.headers = {
            "Authorization": f"Bearer {server.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self.connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=600)

    def send(self, path: str, body: object = None) -> bytes:
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        self.connection.request("GET" if body is None else "POST", path, data, self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return answer


def in_browser(server: Server, job: str, *arguments: object) -> list[float]:
    command = ["node", ROOT / "bench/browser.mjs", server.url, server.token, job, json.dumps(arguments)]
    return list(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))
