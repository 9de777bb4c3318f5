"""Takes out of real sessions the edit that mended a caller, and sees whether the report is red at that caller."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import claude_log
from clones import borrowed, session_logs
from common import clone, row, table
from mended_calls import Case, best_case
from running_server import Server, temporary_home

PROJECTS = ["cli", "git-sync", "entire-graph", "context-evaluator", "agentv"]
GROUPS = {True: "The call is older than the session", False: "The session wrote the call or the function"}


def is_red_at_caller(report: Any, case: Case) -> bool:
    reasons = [it for it in report["reasons"] if it.get("rule") == "broken-call"]
    places = [place for it in reasons for place in [it, *it.get("evidence", [])] if place.get("line")]
    # The log's paths are absolute, and the report's are the repository's.
    return report["verdict"] == "red" and any(
        call.span.path.endswith(f"/{it['path']}") and call.span.first <= it["line"] <= call.span.last
        for call in case.calls
        for it in places
    )


def why_missed(home: Server, repository: Path, log: Path, case: Case) -> str | None:
    log.write_text("".join(f"{json.dumps(it)}\n" for it in case.altered_log))
    done = home.run("report", log, "--repo", repository, "--json")
    if done.returncode:
        return f"no report: {done.stderr.strip()[-300:]}"
    report = json.loads(done.stdout)
    rules = sorted({it.get("rule", "no rule") for it in report["reasons"]})
    return None if is_red_at_caller(report, case) else f"{report['verdict']} {rules}, base {report['base']['source']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=PROJECTS, help="folders in SIGHTLINE_BENCH_CLONES")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the altered logs here")
    options = parser.parse_args()

    tried, caught, misses = Counter[bool](), Counter[bool](), []
    for name, origin in ((it, origin) for it in options.projects if (origin := clone(it))):
        with temporary_home() as home:
            repository, folder = borrowed(origin, home.home / name), (options.keep or home.home).resolve()
            folder.mkdir(parents=True, exist_ok=True)
            for place, text in session_logs(origin):
                if '"oldString"' not in text or not (case := best_case(claude_log.read(text))):
                    continue
                log, call = folder / f"{name}_{place.replace('/', '_')}.jsonl", case.calls[0]
                fault = why_missed(home, repository, log, case)
                tried[case.is_older_than_session] += 1
                caught[case.is_older_than_session] += not fault
                if fault:
                    misses.append(
                        f"missed {log.name}: {fault}\n  {case.change}, in {case.change.edit.path}\n"
                        f"  {call.span.path}:{call.span.first}: {call.source.splitlines()[0]}\n"
                        f"  {GROUPS[case.is_older_than_session]}"
                    )

    table("One mending edit taken out", "Sessions", "Red at that caller")
    rows = [(title, tried[it], caught[it]) for it, title in GROUPS.items()] + [("All", tried.total(), caught.total())]
    for title, sessions, red in rows:
        row(title, str(sessions), f"{red} ({red / sessions:.0%})" if sessions else "-")
    print("", *misses, sep="\n")


main()
