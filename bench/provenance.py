"""Which sessions wrote a commit, with its hash changed and its trailers removed; and how long `why` takes."""

import json
import os
import random
import re
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clones import LOG_BRANCH, borrowed, git_output, longest_logs, read_log
from common import clone, median, row, table
from running_server import Server, temporary_home

PROJECTS = ["cli", "git-sync", "entire-graph", "context-evaluator", "agentv"]
# A shorter line is in many edits by chance.
LEAST_LINE = 12
TIMED_FILES = 20
NEW_TEXT = ["new_string", "newString", "newText", "content"]
OLD_TEXT = ["old_string", "oldString", "oldText"]
EDITED_PATH = ["file_path", "filePath", "path"]


class Changed(NamedTuple):
    file_name: str
    # `+` or `-`.
    sign: str
    line: str

    def reversed(self) -> "Changed":
        return self._replace(sign="-" if self.sign == "+" else "+")


@dataclass
class Case:
    commit: str
    # The sessions of its trailers, and those of them whose own log shows one of its edits.
    named: set[str]
    shown: set[str]


def squeezed(line: str) -> str:
    return "".join(line.split())


def text_at(record: dict[str, object], keys: list[str]) -> str:
    return next((text for key in keys if isinstance(text := record.get(key), str)), "")


def edited_lines(value: object) -> Iterator[Changed]:
    """The lines that tools added or removed, from a log's own text and with no help from Sightline."""
    if isinstance(value, dict):
        name = Path(text_at(value, EDITED_PATH)).name
        new, old = (set(map(squeezed, text_at(value, keys).splitlines())) for keys in [NEW_TEXT, OLD_TEXT])
        is_read = "numLines" in value
        if name and not is_read:
            yield from (Changed(name, "+" if line in new else "-", line) for line in new ^ old)
        for inner in value.values():
            yield from edited_lines(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from edited_lines(inner)
    elif isinstance(value, str) and value.startswith("*** Begin Patch"):
        yield from changed_lines(value, r"\*\*\* (?:Add|Update) File: (.*)")


def changed_lines(patch: str, header: str) -> Iterator[Changed]:
    name = ""
    for line in patch.splitlines():
        if found := re.match(header, line):
            name = Path(found[1]).name
        elif line.startswith(("+", "-")):
            yield Changed(name, line[0], squeezed(line[1:]))


def records(log: str) -> Iterator[object]:
    for text in [log] if log.startswith("{\n") else log.split("\n"):
        try:
            yield json.loads(text)
        except json.JSONDecodeError:
            continue


def import_logs(server: Server, origin: Path, repository: Path) -> dict[str, set[Changed]]:
    """Gives the edited lines of each session, by the id that the trailers know it by."""
    folder = server.home / f"{repository.name}-logs"
    folder.mkdir()
    edits = {}
    for place in longest_logs(origin):
        session = json.loads(git_output(origin, "show", f"{LOG_BRANCH}:{place}/metadata.json"))["session_id"]
        log = read_log(origin, place)
        (folder / f"{session}.jsonl").write_text(log)
        edits[session] = {it for record in records(log) for it in edited_lines(record) if len(it.line) >= LEAST_LINE}
    command = [str(server.binary), "import", str(folder), "--repo", str(repository)]
    subprocess.run(command, env=server.environment, capture_output=True, check=False)
    return edits


def own_id(session: str) -> str:
    """Entire once put dates before the agent's own id, and Sightline adds to an id that two logs have."""
    found = re.search(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", session)
    return found[0] if found else session


def shows_an_edit(logged: set[Changed], committed: set[Changed]) -> bool:
    """A line that the commit moves counts if the log both removes and adds it."""
    return any(it.reversed() in logged or it.reversed() not in committed for it in logged & committed)


def cases(origin: Path, repository: Path, edits: dict[str, set[Changed]]) -> Iterator[Case]:
    places = git_output(origin, "ls-tree", "-r", "--name-only", LOG_BRANCH).split()

    @cache
    def sessions_of(checkpoint: str) -> set[str]:
        own = re.compile(rf"{checkpoint[:2]}/{checkpoint[2:]}/\d+/metadata.json")
        found = [it for it in places if own.fullmatch(it)]
        return {json.loads(git_output(origin, "show", f"{LOG_BRANCH}:{it}"))["session_id"] for it in found}

    for entry in git_output(repository, "log", "--no-merges", "--format=%H%n%B%x00", "HEAD").split("\0")[:-1]:
        commit = entry.split()[0]
        named = {it for key in re.findall(r"(?m)^Entire-Checkpoint: (\w+)", entry) for it in sessions_of(key)}
        if named & set(edits):
            try:
                patch = git_output(repository, "show", "--format=", "-U0", commit)
            except subprocess.CalledProcessError:
                print(f"skipped: the clone lacks a file of {commit}", file=sys.stderr)
                continue
            changed = set(changed_lines(patch, r"(?:---|\+\+\+) [ab]/(.*)"))
            if shown := {it for it in named if shows_an_edit(edits.get(it, set()), changed)}:
                yield Case(commit, set(map(own_id, named)), set(map(own_id, shown)))


def disguised(repository: Path, commit: str) -> str:
    """The same change at the same times, under another hash and with no message."""
    tree, parents, authored, committed = git_output(
        repository, "show", "-s", "--format=%T%n%P%n%aI%n%cI", commit
    ).splitlines()
    people = {f"GIT_{role}_{part}": "bench" for role in ["AUTHOR", "COMMITTER"] for part in ["NAME", "EMAIL"]}
    environment = os.environ | people | {"GIT_AUTHOR_DATE": authored, "GIT_COMMITTER_DATE": committed}
    command = ["git", "-C", str(repository), "commit-tree", tree, "-m", "Work", *(["-p", parents] if parents else [])]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout.strip()


def score(server: Server, repository: Path, all_cases: list[Case]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in all_cases:
        answer = json.loads(server.output("why", disguised(repository, case.commit), "--repo", repository, "--json"))
        found = {own_id(it["session_id"]) for it in answer["sessions"]}
        counts.update(commits=1, named=len(found), right=len(found & case.named))
        counts.update(shown=len(case.shown), found=len(found & case.shown))
        if found - case.named or case.shown - found:
            print(f"{case.commit}: wrong {found - case.named}, missed {case.shown - found}", file=sys.stderr)
    return counts


def score_row(name: str, counts: Counter[str]) -> None:
    precision, recall = counts["right"] / max(counts["named"], 1), counts["found"] / max(counts["shown"], 1)
    shares = f"{precision:.3f} of {counts['named']}", f"{recall:.3f} of {counts['shown']}"
    row(name, str(counts["sessions"]), str(counts["commits"]), *shares)


def time_why(server: Server, repository: Path) -> None:
    git_output(repository, "checkout", "--quiet", "HEAD", "--", ".")
    touched = Counter(git_output(repository, "log", "--format=", "--name-only", "HEAD").splitlines())
    files = [it for it, _ in touched.most_common() if (repository / it).is_file() and (repository / it).stat().st_size]
    chance = random.Random(1)
    pairs = []
    for path in files[: TIMED_FILES // 2] + chance.sample(files, TIMED_FILES // 2):
        line = chance.randint(1, len((repository / path).read_bytes().splitlines()))
        asked = median(5, server.run, "why", f"{path}:{line}", "--repo", repository)
        pairs.append((asked, median(5, git_output, repository, "blame", "--", path)))
    table(f"{TIMED_FILES} files of {repository.name}", "`why`", "`git blame`", "Within twice as long, or 100 ms more")
    within = sum(asked <= max(2 * blamed, blamed + 100) for asked, blamed in pairs)
    medians = [f"{statistics.median(times):.0f} ms" for times in zip(*pairs, strict=True)]
    row(f"Median, with {len(server.get('/api/sessions'))} sessions stored", *medians, f"{within} of {len(pairs)}")


def main() -> None:
    with temporary_home() as server:
        server.start()
        table("Repository", "Sessions", "Commits", "Precision", "Recall")
        total: Counter[str] = Counter()
        repositories = []
        for name, origin in {name: origin for name in PROJECTS if (origin := clone(name))}.items():
            repository = borrowed(origin, server.home / name)
            edits = import_logs(server, origin, repository)
            counts = score(server, repository, list(cases(origin, repository, edits))) + Counter(sessions=len(edits))
            score_row(name, counts)
            total += counts
            repositories.append(repository)
        score_row("all", total)
        if repositories:
            time_why(server, repositories[0])


if __name__ == "__main__":
    main()
