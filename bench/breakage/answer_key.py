"""What the compiler says of each use in a round. Sightline has no part in it.

The compiler runs three times:

1. with an impossible signature for each function, to learn which calls are its own. One with none is dropped;
2. with the mutations. A use with a new error is broken;
3. with the mutations, and every other use misspelt. It fits if the compiler objects to the spelling, since it then
   sees that use. Otherwise the use is not judged: its receiver has no type, or its code is inactive, or an earlier
   error hides it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from breakage.edits import Edit, insert
from breakage.kinds import Aspect, impossible_signature
from breakage.language import Error
from breakage.mutator import ABOUT_INTERFACES, Mutation
from breakage.package import Package
from breakage.syntax import Site
from breakage.workspace import Workspace


class Truth(Enum):
    BROKEN = auto()
    # It cannot work, but it is the import that the compiler reports, and that counts as the break.
    BEHIND_BROKEN_IMPORT = auto()
    FITS = auto()
    NOT_JUDGED = auto()


@dataclass(eq=False)
class Place:
    """The uses of one mutation's name on one line."""

    mutation: Mutation
    sites: list[Site]
    is_bound: bool = False
    errors: list[Error] = field(default_factory=list)
    truth: Truth = Truth.NOT_JUDGED

    @property
    def site(self) -> Site:
        return max(self.sites, key=lambda it: (it.role == "call", it.span.last - it.span.first))


@dataclass
class AnswerKey:
    mutations: list[Mutation]
    places: list[Place]
    interface_errors: list[Error] = field(default_factory=list)
    # At no use of a changed name: mostly what follows from another error, and imports that are no longer needed.
    other_errors: list[Error] = field(default_factory=list)

    @property
    def edits(self) -> list[Edit]:
        return [edit for it in self.mutations for edit in it.edits]

    def is_in_changed_function(self, package: Package, path: str, line: int) -> bool:
        spans = (own.span for it in self.mutations for own in it.function.declarations)
        return path not in package.files or any(it.holds(path, line) for it in spans)


def answer_key(workspace: Workspace, mutations: list[Mutation]) -> AnswerKey:
    key = keep_those_with_callers(workspace, mutations)
    place_errors(workspace.package, key, workspace.new_errors(key.edits))
    doubtful = [it for mutation in key.mutations for it in follow_broken_imports(workspace.package, key, mutation)]
    find_what_fits(workspace, key, [it for it in key.places if it.truth is Truth.NOT_JUDGED and it not in doubtful])
    return key


def place_at(places: Iterable[Place], path: str, line: int, last_line: int = 0) -> Place | None:
    """The place whose name is on that line, or else the smallest call or import around it."""

    def distance(place: Place) -> tuple[bool, bool, int]:
        site = place.site
        # mypy gives whole expressions, and the links of a chain all start on its first line.
        is_exact = site.span.first == line and last_line in (site.line, site.span.last)
        return not is_exact, site.line != line, site.span.last - site.span.first

    return min((it for it in places if it.site.span.holds(path, line)), key=distance, default=None)


def keep_those_with_callers(workspace: Workspace, mutations: list[Mutation]) -> AnswerKey:
    language, by_line = workspace.package.language, defaultdict[tuple[Mutation, str, int], list[Site]](list)
    for mutation in mutations:
        for site in mutation.sites:
            by_line[mutation, site.path, site.line].append(site)
    places = [Place(mutation, sites) for (mutation, _, _), sites in by_line.items()]
    probe = [edit for it in mutations if it.sites for edit in impossible_signature(language, it.function)]
    for error in workspace.new_errors(probe):
        place = place_at(places, error.path, error.line, error.last_line)
        if place and not re.search(language.interface_error, error.message):
            place.is_bound = True
    called = {it.mutation for it in places if it.is_bound and it.site.role == "call"}
    kept = [it for it in mutations if it in called or it.kind in ABOUT_INTERFACES]
    return AnswerKey(kept, [it for it in places if it.mutation in kept])


def place_errors(package: Package, key: AnswerKey, errors: list[Error]) -> None:
    for error in errors:
        if error.path in package.files and re.search(package.language.interface_error, error.message):
            key.interface_errors.append(error)
        elif key.is_in_changed_function(package, error.path, error.line):
            continue
        elif place := place_at(key.places, error.path, error.line, error.last_line) or source_of_value(key, error):
            place.errors.append(error)
            place.truth = Truth.BROKEN
        else:
            key.other_errors.append(error)


def source_of_value(key: AnswerKey, error: Error) -> Place | None:
    """A changed result may fail only where it is used. That is put down to the last call before, in that function."""
    calls = [it for it in key.places if it.is_bound and it.mutation.aspect is Aspect.RESULTS]
    before = [it for it in calls if it.site.scope.holds(error.path, error.line) and it.site.line <= error.line]
    return max(before, key=lambda it: it.site.line, default=None)


def follow_broken_imports(package: Package, key: AnswerKey, mutation: Mutation) -> list[Place]:
    """Marks the uses behind them. Returns those that may be behind a broken re-export, and cannot be judged."""
    places = [it for it in key.places if it.mutation is mutation]
    importers = {it.site.path for it in places if it.site.role == "import" and it.errors}
    if not importers:
        return []
    is_gone_for_all = mutation.aspect is Aspect.NAME or not package.language.has_nested_visibility
    callers = {it.site.path for it in places if it.is_bound} if is_gone_for_all else set()
    doubtful = []
    for place in places:
        site = place.site
        is_bare_use = site.role != "import" and not site.is_qualified
        if site.path in importers and is_bare_use and (place.is_bound or site.role == "mention"):
            place.truth = Truth.BEHIND_BROKEN_IMPORT
        elif place.errors or site.path == mutation.function.path:
            continue
        elif site.path in callers and (place.is_bound or site.role == "import"):
            place.truth = Truth.BEHIND_BROKEN_IMPORT
        elif site.role != "call":
            doubtful.append(place)
    return doubtful


def find_what_fits(workspace: Workspace, key: AnswerKey, quiet: list[Place]) -> None:
    package, language = workspace.package, workspace.package.language
    if language.partial_suppression:
        quiet = [it for it in quiet if language.partial_suppression not in package.lines(it.site.span)]
    imports = [it for it in quiet if it.site.role == "import" and language.stops_at_broken_import]
    probed = [it for it in quiet if it not in imports]
    probe = [insert(it.site.path, it.site.name_end, f"_misspelt{number}") for number, it in enumerate(probed)]
    for error in workspace.new_errors(key.edits + probe):
        for number in re.findall(r"_misspelt(\d+)", error.message)[:1]:
            probed[int(number)].truth = Truth.FITS
    # Where a misspelt import would stop the compiler, it is seen if a use that relies on it is.
    seen = {(it.mutation, it.site.path) for it in key.places if it.is_bound and it.truth is not Truth.NOT_JUDGED}
    for place in imports:
        if (place.mutation, place.site.path) in seen:
            place.truth = Truth.FITS
