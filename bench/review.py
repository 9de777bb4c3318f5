"""Reviews of real code: with a mock model of fixed delay, and with none."""

import json
import re
import time
from pathlib import Path
from typing import Any

from common import clone, committed_copy, row, table
from mock_services import Model, remark
from running_server import git, temporary_home

DELAY = 1.0

with temporary_home(review_linters="none") as home:
    model = Model()
    model.pause = lambda _: time.sleep(DELAY)

    def review(folder: Path, base: str, *flags: str, has_model: bool = False) -> Any:
        settings = {"llm_url": f"{model.url}/v1", "llm_key": "the-key", "llm_model": "m"} if has_model else {}
        return json.loads(
            home.output("review", "--repo", folder, "--base", base, *flags, "--format", "json", **settings)
        )

    def changed_lines(folder: Path, base: str, head: str = "HEAD") -> set[tuple[str, str, int]]:
        """As git itself gives them."""
        lines, old, new = set[tuple[str, str, int]](), "", ""
        for line in git(folder, "diff", "-U0", "-M", base, head, "--").split("\n"):
            if match := re.match(r"diff --git a/(.+) b/(.+)", line):
                old, new = match.groups()
            elif match := re.match(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*)", line):
                for side, start, length in [("old", *match.group(1, 2)), ("new", *match.group(3, 4))]:
                    lines |= {(new or old, side, int(start) + at) for at in range(int(length or 1))}
        return lines

    table("Review", "Result")
    flask = committed_copy(home, "flask")
    [helpers] = flask.glob("**/flask/helpers.py")
    original = helpers.read_text()
    for what, replacement in [
        ("Removing", "def other_name() -> bool"),
        ("Adding a required parameter to", "def get_debug_flag(more) -> bool"),
    ]:
        helpers.write_text(original.replace("def get_debug_flag() -> bool", replacement))
        found = {(it["path"], it["line"]) for it in review(flask, "HEAD")["findings"]}
        hits = [
            hit.split(":", 2)
            for hit in git(flask, "grep", "-n", r"get_debug_flag()\($\|[^ ]\| [^-]\)", "--", "*.py").split("\n")
        ]
        calls = {(path, int(line)) for path, line, _ in hits}
        row(
            f"{what} flask's `get_debug_flag`",
            f"{len(calls & found)} of {len(calls)} calls reported, among {len(found)} findings",
        )

    if history := clone("pytest"):
        revs = git(history, "rev-list", "--first-parent", "-2000", "HEAD").split()
        head, lines = next(
            it for it in ((rev, changed_lines(history, f"{rev}^", rev)) for rev in revs) if 400 <= len(it[1]) < 450
        )
        # The slowest way through, short of a question to the graph: remarks to verify, and an item never covered.
        model.skips = ["architecture"]
        model.remarks = [
            remark(it[1:]) for it in git(history, "diff", f"{head}^", head).split("\n") if it.startswith("+    ")
        ][::40]
        started, first = time.monotonic(), review(history, f"{head}^", "--head", head, has_model=True)
        row(
            f"{len(lines)} changed lines of pytest, with a model that takes {DELAY:.0f} s",
            f"{time.monotonic() - started:.2f} s, {first['usage']['calls']} calls",
        )

        base, lines = next(it for it in ((rev, changed_lines(history, rev)) for rev in revs) if len(it[1]) >= 5000)
        model.skips, model.remarks = [], model.remarks[:1]
        first, second = (review(history, base, "--head", "HEAD", has_model=True) for _ in range(2))
        skipped = {it["path"] for it in first["files"] if it["status"] == "skipped"}
        for block in first["blocks"]:
            spans = [
                ("old", *(block.get("removed_lines") or (1, 0))),
                (block["side"], block["start_line"], block["end_line"]),
            ]
            lines_left = {(block["path"], side, line) for side, start, end in spans for line in range(start, end + 1)}
            lines -= lines_left
        total, left = (
            sum(it["added"] + it["removed"] for it in first["files"]),
            sum(path not in skipped for path, _, _ in lines),
        )
        row(
            f"{total} changed lines of pytest",
            f"{left} in no block, {len(skipped)} files skipped; {first['usage']['calls']} calls, then {second['usage']['calls']}",
        )

        commits = git(history, "rev-list", "--no-merges", "-60", "HEAD", "--", "src/*.py").split()
        reviews = [review(history, f"{it}^", "--head", it) for it in commits]
        drastic = sum(
            any(it["signature_changed"] or it["change"] == "DELETE" for it in one["impact"]) for one in reviews
        )
        row(
            f"pytest's latest {len(commits)} code commits; {drastic} change a signature or delete a symbol",
            f"{sum(len(it['findings']) for it in reviews)} graph findings",
        )
