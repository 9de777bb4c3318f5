"""Reviews consecutive commits of real projects. They compiled or passed their tests, so a broken use is suspect."""

import argparse
import json
from collections import Counter
from pathlib import Path

from clones import borrowed, git_output
from common import clone, row, table
from running_server import Server, temporary_home

PROJECTS = {"cli": "Go", "agentv": "TypeScript", "click": "Python"}


def latest_commits(repository: Path, count: int) -> list[str]:
    """Those of the main line; or, if that is too short, those that were merged into it as well."""
    listing = ["rev-list", "--min-parents=1", f"--max-count={count}", "HEAD"]
    main_line = git_output(repository, *listing, "--first-parent").split()
    return main_line if len(main_line) == count else git_output(repository, *listing, "--topo-order").split()


def review_commits(home: Server, repository: Path, count: int) -> tuple[Counter[str], list[str]]:
    """The totals, and a line for each broken use and each review that failed."""
    totals, remarks = Counter[str](), []
    for commit in latest_commits(repository, count):
        arguments = ["--repo", repository, "--base", f"{commit}^", "--head", commit, "--format", "json"]
        done = home.run("review", *arguments, review_linters="none")
        if done.returncode:
            totals["failed"] += 1
            remarks.append(f"{commit[:10]} was not reviewed: {done.stderr.strip()[-300:]}")
            continue
        uses = json.loads(done.stdout).get("uses", [])
        totals.update(["reviewed", *(it["fit"] for it in uses)])
        totals["with uses"] += bool(uses)
        for use in (it for it in uses if it["fit"] == "broken"):
            source = git_output(repository, "show", f"{commit}:{use['path']}").split("\n")[use["line"] - 1]
            place = f"{commit[:10]} {use['path']}:{use['line']}"
            remarks.append(f"{place}: {use['kind']} of {use['name']}: {use['fault']}\n    {source.strip()}")
    return totals, remarks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=PROJECTS, help="folders in SIGHTLINE_BENCH_CLONES")
    parser.add_argument("--commits", type=int, default=200)
    options = parser.parse_args()

    remarks = []
    table("Project", "Commits", "Not reviewed", "With uses", "Uses", "`fits`", "`unknown`", "`broken`")
    for name in options.projects:
        if origin := clone(name):
            with temporary_home() as home:
                totals, its_remarks = review_commits(home, borrowed(origin, home.home / name), options.commits)
            fits = [totals[it] for it in ("fits", "unknown", "broken")]
            cells = [totals["reviewed"], totals["failed"], totals["with uses"], sum(fits), *fits]
            row(f"{name} ({PROJECTS[name]})" if name in PROJECTS else name, *(f"{it:,}" for it in cells))
            remarks += [f"{name} {it}" for it in its_remarks]
    print("", *remarks, sep="\n")


main()
