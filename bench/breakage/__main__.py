"""Changes signatures at random in real packages, and scores Sightline's answers against each language's compiler."""

import argparse
import sys

from common import CORPUS, row, table
from running_server import temporary_home

from breakage.gate import Trial, breaks_stopped, harmless_stopped, try_each
from breakage.kinds import KINDS, Aspect
from breakage.language import CACHE, MissingChecker
from breakage.languages import LANGUAGES
from breakage.scorer import NAME_VISIBILITY_ARITY, Score, score
from breakage.workspace import Workspace

PACKAGES = {
    "python": ["flask", "rich"],
    "typescript": ["rxjs", "query-core"],
    "go": ["cobra", "goldmark"],
    "rust": ["ignore", "h2"],
    "java": ["jpype"],
}
COLUMNS = [
    "Mutations",
    "`broken` is right",
    "`fits` is right",
    "Breaks found: name, visibility, arity",
    "types",
    "results, async",
    "interfaces",
    "`unknown`",
    "Not judged",
]


def score_language(name: str, count: int, seed: int) -> tuple[Score, list[Trial]]:
    total = Score([], [])
    trials: list[Trial] = []
    for package in PACKAGES[name]:
        with temporary_home() as home:
            kept = CACHE / "bench/breakage" / package
            workspace = Workspace(LANGUAGES[name], CORPUS / package, home.home / package, kept)
            scored = score(workspace, home, count // len(PACKAGES[name]), seed)
            total += scored
            trials += try_each(workspace, home, scored)
    return total, trials


def print_row(title: str, it: Score) -> None:
    apart = [it.recall(aspect) for aspect in (Aspect.TYPES, Aspect.RESULTS, Aspect.INTERFACES)]
    precisions = [it.precision("broken"), it.precision("fits")]
    cells = [len(it.mutations), *precisions, it.recall(*NAME_VISIBILITY_ARITY), *apart, it.unknown(), it.not_judged()]
    row(title, *map(str, cells))


def print_gate(trials: dict[str, list[Trial]]) -> None:
    table("`--fail-on high` stops", "Breaks", "of name, visibility, arity", "Harmless changes")
    for title, its in [*trials.items(), ("all", [it for each in trials.values() for it in each])]:
        shares = [breaks_stopped(its, *Aspect), breaks_stopped(its, *NAME_VISIBILITY_ARITY), harmless_stopped(its)]
        row(title, *map(str, shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--language", choices=PACKAGES, action="append", help="may be repeated; by default all")
    parser.add_argument(
        "--count", type=int, default=140, help="drawn for each language; those never called are dropped"
    )
    parser.add_argument("--by-kind", action="store_true", help="also a row for each kind of mutation")
    parser.add_argument("--show-errors", action="store_true", help="list each wrong answer and each missed break")
    options = parser.parse_args()

    scores: dict[str, Score] = {}
    trials: dict[str, list[Trial]] = {}
    table("Language", *COLUMNS)
    for name in options.language or PACKAGES:
        try:
            scores[name], trials[name] = score_language(name, options.count, options.seed)
            print_row(name, scores[name])
        except MissingChecker as missing:
            print(f"skipped: {missing}", file=sys.stderr)
    total = sum(scores.values(), Score([], []))
    print_row("all", total)
    print_gate(trials)
    if options.by_kind:
        table("Kind", *COLUMNS)
        for kind in KINDS:
            comparisons = [it for it in total.comparisons if it.cause.startswith(f"{kind}:")]
            print_row(kind, Score([it for it in total.mutations if it.kind == kind], comparisons))
    if options.show_errors:
        for name, it in scores.items():
            print("".join(f"\n{name}: {disagreement}" for disagreement in it.disagreements()))
            for trial in (trial for trial in trials[name] if trial.is_stopped != bool(trial.broken)):
                print(f"{name}: the gate {'stops' if trial.is_stopped else 'passes'} {trial.mutation}")


main()
