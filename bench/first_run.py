"""A first run on 150 real logs, each with its repository: how soon they are listed and judged, and at what cost."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from clones import borrowed, git_output, longest_logs, read_log
from common import BASELINE, clone, row, table
from running_server import Server, eventually, temporary_home

PROJECTS = ["cli", "git-sync", "entire-graph", "context-evaluator", "agentv"]
LOGS = 150
FIRST_PAGE = 50
# A server lets go of what it has not used for five minutes.
IDLE_SECONDS = 320
PATIENCE_SECONDS = 900
MEGABYTE = 1e6


@dataclass
class Figures:
    first_page: float = 0
    all_listed: float = 0
    all_judged: float = 0
    cpu: float = 0
    data_folder: float = 0
    peak_memory: float = 0
    idle_memory: float = 0


def moved_to(text: str, repository: Path, tops: set[str]) -> str | None:
    """A Claude Code log, as if its session had run in this clone."""
    folders = Counter(re.findall(r'"cwd": ?"(/[^"]+)"', text))
    if not folders or '"parentUuid"' not in text:
        return None
    root = Path(min(folders, key=len))
    while root.name in tops and root.parent != root and root.name != repository.name:
        root = root.parent
    return text.replace(str(root), str(repository))


def lay_out_logs(folder: Path) -> Path:
    """Gives a folder like Claude Code's `projects`. The sample is the same each time."""
    origins = {name: origin for name in PROJECTS if (origin := clone(name))}
    clones = {name: borrowed(origin, folder / name) for name, origin in origins.items()}
    tops = {name: set(git_output(it, "ls-tree", "-d", "--name-only", "HEAD").split()) for name, it in clones.items()}
    places = [(name, place) for name, origin in origins.items() for place in longest_logs(origin)]
    random.Random(1).shuffle(places)
    logs = folder / "projects"
    written: set[str] = set()
    for name, place in places:
        if len(written) == LOGS:
            return logs
        text = moved_to(read_log(origins[name], place), clones[name], tops[name]) or ""
        sessions = set(re.findall(r'"sessionId": ?"([^"]+)"', text))
        # A resumed session's log repeats the earlier one's, and would be listed with it.
        if len(sessions) == 1 and not sessions <= written:
            log = logs / name / f"{len(written)}.jsonl"
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text(text)
            times = re.findall(r'"timestamp": ?"([^"]+)"', text)
            subprocess.run(["touch", f"--date={max(times)}", log], check=True)
            written |= sessions
    sys.exit(f"skipped: the clones hold {len(written)} Claude Code logs, and more than {LOGS} are needed")


def cpu_seconds(process: int) -> float:
    """With that of its children, whether they have ended or not."""
    try:
        fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
        tasks = Path(f"/proc/{process}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def memory(process: int, measure: str) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return int(status[measure].split()[0]) * 1024


def size_of(folder: Path) -> int:
    return sum(it.stat().st_size for it in folder.rglob("*") if it.is_file())


def first_run(server: Server, logs: Path) -> Figures:
    (server.home / ".claude").mkdir()
    (server.home / ".claude/projects").symlink_to(logs)
    figures, started = Figures(), time.monotonic()
    command = [str(server.binary), "serve", "--discover", "--no-open"]
    subprocess.Popen(command, env=server.environment, stdout=subprocess.DEVNULL)
    eventually((server.data / "server.json").exists)
    server.start()
    while not figures.all_judged:
        sessions, now = server.get("/api/sessions"), time.monotonic() - started
        figures.first_page = figures.first_page or now * (len(sessions) >= FIRST_PAGE)
        figures.all_listed = figures.all_listed or now * (len(sessions) >= LOGS)
        is_done = len(sessions) >= LOGS and all(it["counts"] or it["error"] for it in sessions)
        figures.all_judged = now * (is_done and server.metric("sessions_waiting") == 0)
        if now > PATIENCE_SECONDS:
            sys.exit(f"{server.binary} has listed {len(sessions)} sessions, and has not finished")
        time.sleep(0.5)
    postgres = int(next(server.data.glob("*/postmaster.pid")).read_text().split()[0])
    figures.cpu = cpu_seconds(server.pid) + cpu_seconds(postgres)
    figures.data_folder, figures.peak_memory = size_of(server.data), memory(server.pid, "VmHWM")
    verdicts = Counter(it["counts"]["verdict"] if it["counts"] else "set aside" for it in sessions)
    print(f"{server.binary}: {json.dumps(verdicts)}", file=sys.stderr)
    return figures


def measured(logs: Path) -> list[Figures]:
    """Ours, and then the baseline's. They run one after the other, and then idle together."""
    with ExitStack() as stack:
        runs = []
        for binary in [None, *([BASELINE] if BASELINE else [])]:
            server = stack.enter_context(temporary_home())
            server.binary = binary or server.binary
            runs.append((server, first_run(server, logs)))
        time.sleep(IDLE_SECONDS)
        for server, figures in runs:
            figures.idle_memory = memory(server.pid, "VmRSS")
        return [figures for _, figures in runs]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        logs = lay_out_logs(Path(folder).resolve())
        size = size_of(logs)
        ours, *baselines = measured(logs)
    theirs = next(iter(baselines), None)
    table(f"{LOGS} logs, {size / MEGABYTE:.0f} MB", "Now", "Baseline", "Ratio")
    measures = [
        (f"{FIRST_PAGE} are listed", "first_page", 1, "s"),
        ("All are listed", "all_listed", 1, "s"),
        ("All have their verdict", "all_judged", 1, "s"),
        ("CPU, with git's and Postgres's", "cpu", 1, "s"),
        ("The data folder", "data_folder", MEGABYTE, "MB"),
        ("The server's peak memory", "peak_memory", MEGABYTE, "MB"),
        (f"Its memory {IDLE_SECONDS} s later", "idle_memory", MEGABYTE, "MB"),
    ]
    for title, name, scale, unit in measures:
        own, other = getattr(ours, name), getattr(theirs, name, None)
        compared = (f"{other / scale:.0f} {unit}", f"{own / other:.2f}") if other else ("", "")
        row(title, f"{own / scale:.0f} {unit}", *compared)
    print(f"\nThe data folder is {ours.data_folder / size:.2f} times the logs.")


if __name__ == "__main__":
    main()
