"""Sets Sightline's answers beside the compiler's, and counts where they agree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from running_server import Server

from breakage.answer_key import AnswerKey, Place, Truth, answer_key, place_at
from breakage.kinds import Aspect
from breakage.language import Error
from breakage.mutator import Mutation, draw, pack
from breakage.package import Package
from breakage.syntax import Span, words
from breakage.workspace import Workspace

Use = dict[str, Any]
NAME_VISIBILITY_ARITY = (Aspect.NAME, Aspect.VISIBILITY, Aspect.ARITY)


@dataclass(frozen=True)
class Comparison:
    cause: str
    # None for a use that belongs to no mutation, as far as names can tell.
    aspect: Aspect | None
    path: str
    line: int
    source: str
    truth: Truth
    message: str
    # `broken`, `fits`, `unknown`, or `absent` when Sightline does not list the use.
    fit: str
    fault: str

    @property
    def is_wrong(self) -> bool:
        return self.truth is not Truth.NOT_JUDGED and self.fit == ("broken" if self.truth is Truth.FITS else "fits")

    @property
    def is_missed(self) -> bool:
        return self.truth is Truth.BROKEN and self.fit != "broken"

    def __str__(self) -> str:
        label = f"wrong {self.fit}" if self.is_wrong else f"missed {self.aspect.value if self.aspect else 'break'}"
        return (
            f"{label} | {self.cause}\n  {self.path}:{self.line}: {self.source}\n"
            f"  compiler: {self.message or self.truth.name.lower()}\n  ours: {self.fit} {self.fault}"
        )


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Share":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    def __str__(self) -> str:
        return f"{self.part / self.whole:.1%} of {self.whole:,}" if self.whole else "-"


@dataclass
class Score:
    mutations: list[Mutation]
    comparisons: list[Comparison]

    def __add__(self, other: "Score") -> "Score":
        return Score(self.mutations + other.mutations, self.comparisons + other.comparisons)

    def precision(self, fit: str) -> Share:
        return Share.of(
            not it.is_wrong for it in self.comparisons if it.fit == fit and it.truth is not Truth.NOT_JUDGED
        )

    def recall(self, *aspects: Aspect) -> Share:
        return Share.of(
            it.fit == "broken" for it in self.comparisons if it.truth is Truth.BROKEN and it.aspect in aspects
        )

    def unknown(self) -> Share:
        return Share.of(it.fit == "unknown" for it in self.comparisons if it.fit != "absent")

    def not_judged(self) -> Share:
        return Share.of(it.truth is Truth.NOT_JUDGED for it in self.comparisons if it.fit in ("broken", "fits"))

    def disagreements(self) -> list[Comparison]:
        return [it for it in self.comparisons if it.is_wrong or it.is_missed]


def score(workspace: Workspace, home: Server, count: int, seed: int) -> Score:
    package, total = workspace.package, Score([], [])
    for mutations in pack(package, draw(package, count, seed)):
        key = answer_key(workspace, mutations)
        if key.mutations:
            uses = workspace.review(home, key.edits).get("uses", [])
            total += Score(key.mutations, [*compare_uses(package, key, uses), *compare_types(package, key, uses)])
    return total


def compare_uses(package: Package, key: AnswerKey, uses: list[Use]) -> Iterator[Comparison]:
    by_place: dict[Place, list[Use]] = defaultdict(list)
    for use in uses:
        path, line = use["path"], use["line"]
        if use["kind"] == "implementation" or key.is_in_changed_function(package, path, line):
            continue
        if place := place_at(key.places, path, line):
            by_place[place].append(use)
        else:
            yield compare_by_line(package, key, use)
    for place in key.places:
        site, aspect = place.site, place.mutation.aspect
        # An added or removed parameter can leave the count right and the types wrong.
        if aspect is Aspect.ARITY and not any(
            re.search(package.language.arity_error, it.message) for it in place.errors
        ):
            aspect = Aspect.TYPES
        ours = by_place[place]
        yield compared(package, str(place.mutation), aspect, site.path, site.line, place.truth, place.errors, ours)


def compare_types(package: Package, key: AnswerKey, uses: list[Use]) -> Iterator[Comparison]:
    """A type that no longer implements its interface is one break, however many errors it causes."""
    by_type: dict[str | Span, list[Error]] = defaultdict(list)
    for error in key.interface_errors:
        match = re.search(package.language.interface_error, error.message)
        named = next(filter(None, match.groups()), None) if match else None
        around = package.type_at(error.path, error.line)
        by_type[named or (around.span if around else Span(error.path, error.line, error.line))].append(error)
    ours: dict[str | Span, list[Use]] = defaultdict(list)
    for use in (it for it in uses if it["kind"] == "implementation"):
        path, line = use["path"], use["line"]
        around = package.type_at(path, line)
        on_its_line = [it for it, errors in by_type.items() if any((e.path, e.line) == (path, line) for e in errors)]
        matches = on_its_line or [it for it in by_type if around and it in (around.name, around.span)]
        if around and not matches:
            # The compiler names the type that is used, which may have the method by embedding or inheritance.
            heirs = {it.name for it in package.family(around.name)}
            matches = [it for it in by_type if it in heirs]
        for subject in matches:
            ours[subject].append(use)
        if not matches:
            yield compare_by_line(package, key, use)
    for subject, errors in by_type.items():
        first = errors[0]
        said = words(first.message + package.lines(Span(first.path, first.line, first.line + 1)))
        causes = [str(it) for it in key.mutations if {it.function.name, it.function.owner} & said]
        cause = "; ".join(causes) or "an interface"
        yield compared(package, cause, Aspect.INTERFACES, first.path, first.line, Truth.BROKEN, errors, ours[subject])


def compare_by_line(package: Package, key: AnswerKey, use: Use) -> Comparison:
    """Where no probe has been. Without an error, `broken` is taken as wrong, and `fits` is given no credit."""
    path, line = use["path"], use["line"]
    errors = [it for it in key.other_errors + key.interface_errors if (it.path, it.line) == (path, line)]
    truth = Truth.BROKEN if errors else Truth.FITS if use["fit"] == "broken" else Truth.NOT_JUDGED
    return compared(package, f"{use['kind']} of {use['name']}", None, path, line, truth, errors, [use])


def compared(
    package: Package,
    cause: str,
    aspect: Aspect | None,
    path: str,
    line: int,
    truth: Truth,
    errors: list[Error],
    uses: list[Use],
) -> Comparison:
    """Of several uses on one line, the worst speaks for it, as an error does for the compiler."""
    absent: Use = {"fit": "absent", "fault": None}
    worst = min(uses, key=lambda it: ["broken", "unknown", "fits"].index(it["fit"]), default=absent)
    source, message = package.lines(Span(path, line, line)).strip(), errors[0].message[:300] if errors else ""
    return Comparison(cause, aspect, path, line, source, truth, message, worst["fit"], worst["fault"] or "")
