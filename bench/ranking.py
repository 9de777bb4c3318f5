"""How many of a pull request's accepted comments lie in the quarter of its lines that a review ranks riskiest.

The pull requests and their comments are those of alibaba/aacr-bench, whose authors labelled them.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import clone, row, table
from running_server import Server, git, temporary_home

# The weights were never chosen by these.
HELD_OUT = {"cline", "Checkmate", "gemini-cli", "gofr", "ollama", "waveterm", "browser-use"}
SHARE = 0.25
Record = dict[str, Any]


@dataclass
class Reviewed:
    repository: str
    # Riskiest first, each with the number of lines that it changes.
    blocks: list[tuple[Record, int]]
    comments: list[Record]


def changed_lines(folder: Path, base: str, head: str) -> dict[str, list[set[int]]]:
    """By path: the removed lines' old numbers, and the added lines' new ones."""
    found: dict[str, list[set[int]]] = {}
    sides: list[set[int]] = []
    for line in git(folder, "-c", "core.quotePath=false", "diff", "-U0", "-M", f"{base}...{head}").split("\n"):
        if line.startswith("diff --git "):
            sides = found.setdefault(line.rpartition(" b/")[2], [set(), set()])
        elif line.startswith("@@ "):
            for side, span in zip(sides, line.split(" ")[1:3], strict=True):
                start, _, length = span[1:].partition(",")
                side.update(range(int(start), int(start) + int(length or 1)))
    return found


def lines_of(block: Record, side: str) -> set[int]:
    if side == "left":
        first, last = block["removed_lines"] or (1, 0)
    else:
        first, last = (block["start_line"], block["end_line"]) if block["side"] == "new" else (1, 0)
    return set(range(first, last + 1))


def review(home: Server, request: Record) -> Reviewed | None:
    name = request["githubPrUrl"].split("/")[4]
    base, head = request["source_commit"], request["target_commit"]
    if not (folder := clone(name)):
        return None
    try:
        changed = changed_lines(folder, base, head)
    except subprocess.CalledProcessError:
        print(f"skipped: the clone lacks the commits of {request['githubPrUrl']}", file=sys.stderr)
        return None
    blocks = json.loads(home.output("review", "--repo", folder, "--base", base, "--head", head, "--format", "json"))

    def size(block: Record) -> int:
        removed, added = changed.get(block["path"], [set(), set()])
        return len(removed & lines_of(block, "left")) + len(added & lines_of(block, "right"))

    return Reviewed(name, [(block, size(block)) for block in blocks["blocks"]], request["comments"])


def held(request: Reviewed, order: Callable[[Record], Any]) -> float:
    """A comment counts with the first block that it touches. A block across the line counts by the part before it."""
    room = SHARE * sum(size for _, size in request.blocks)
    waiting, total = request.comments, 0.0
    for block, size in sorted(request.blocks, key=lambda it: order(it[0])):
        own = [
            it
            for it in waiting
            if it["path"] == block["path"]
            and lines_of(block, it["side"]) & {*range(it["from_line"], it["to_line"] + 1)}
        ]
        waiting = [it for it in waiting if it not in own]
        total += len(own) * min(1.0, max(0.0, room) / max(size, 1))
        room -= size
    return total


def summarise(name: str, requests: list[Reviewed]) -> None:
    comments = sum(len(it.comments) for it in requests)
    orders: list[Callable[[Record], Any]] = [lambda _: 0, lambda block: (block["path"], block["start_line"])]
    shares = [sum(held(it, order) for it in requests) / max(comments, 1) for order in orders]
    row(name, str(len(requests)), str(comments), *(f"{share:.1%}" for share in shares))


if __name__ == "__main__" and (dataset := clone("aacr-bench")):
    with temporary_home(review_linters="none") as home:
        every = json.loads(git(dataset, "show", "HEAD:dataset/positive_samples.json"))
        reviewed = [it for request in every if (it := review(home, request))]
    table("Repositories", "Pull requests", "Comments", "In the riskiest quarter", "In the first, by file")
    summarise("Used to choose the weights", [it for it in reviewed if it.repository not in HELD_OUT])
    summarise("Held out", [it for it in reviewed if it.repository in HELD_OUT])
    summarise("All", reviewed)
