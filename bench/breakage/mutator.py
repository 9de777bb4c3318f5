"""Draws mutations at random, and packs them into rounds that one run of a compiler can answer."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from random import Random

from breakage.edits import Edit
from breakage.kinds import KINDS, Aspect, changes
from breakage.package import Package
from breakage.syntax import Function, Site

ABOUT_INTERFACES = ("method added to an interface", "implementing method changed")


@dataclass(eq=False)
class Mutation:
    kind: str
    function: Function
    edits: list[Edit]
    sites: list[Site]

    @property
    def aspect(self) -> Aspect:
        return KINDS[self.kind]

    def __str__(self) -> str:
        name = ".".join(filter(None, [self.function.owner, self.function.name]))
        return f"{self.kind}: {name} ({self.function.path}:{self.function.span.first})"


def draw(package: Package, count: int, seed: int) -> list[Mutation]:
    """The kinds take turns. Each takes a function that it has not had, and that it applies to."""
    random, available = Random(seed), changes(package.language)
    abstract = {it.name for it in package.functions if it.is_abstract}
    sites = {id(it): package.sites_of(it) for it in package.functions}
    called = [it for it in package.functions if any(site.role == "call" for site in sites[id(it)])]
    waiting = {kind: random.sample(called, len(called)) for kind in KINDS if kind in available}
    mutations: list[Mutation] = []
    while len(mutations) < count and any(waiting.values()):
        for kind, functions in waiting.items():
            while functions and len(mutations) < count:
                function = functions.pop()
                if suits(kind, function, abstract) and (edits := available[kind](function, random)):
                    its_sites = [] if KINDS[kind] is Aspect.INTERFACES else sites[id(function)]
                    mutations.append(Mutation(kind, function, edits, its_sites))
                    break
    return mutations


def suits(kind: str, function: Function, abstract_names: set[str]) -> bool:
    if kind == "method added to an interface":
        return function.is_abstract
    if kind == "implementing method changed" and (
        not function.owner or function.is_abstract or function.name not in abstract_names
    ):
        return False
    if KINDS[kind] in (Aspect.NAME, Aspect.VISIBILITY):
        return not function.is_constructor
    if KINDS[kind] is Aspect.RESULTS and function.is_constructor:
        return False
    return function.has_plain_signature and not function.overloads


def pack(package: Package, mutations: list[Mutation]) -> list[list[Mutation]]:
    """No two mutations of a round are used in one function, so each error has one cause."""
    rounds: dict[str, list[tuple[list[Mutation], set[Hashable]]]] = defaultdict(list)
    for mutation in mutations:
        claims, candidates = claims_of(package, mutation), rounds[company(package, mutation)]
        if not (chosen := next((it for it in candidates if it[1].isdisjoint(claims)), None)):
            candidates.append(chosen := ([], set()))
        chosen[0].append(mutation)
        chosen[1].update(claims)
    return [members for candidates in rounds.values() for members, _ in candidates]


def company(package: Package, mutation: Mutation) -> str:
    """Keeps apart the mutations whose effects reach beyond the functions that use them."""
    is_imported = any(it.role == "import" for it in mutation.sites)
    if package.language.stops_at_broken_import and mutation.aspect is Aspect.NAME and is_imported:
        return f"may stop the compiler: {mutation.kind == 'moved and re-exported'}"
    return "changes inferred types" if mutation.aspect is Aspect.RESULTS else "local"


def claims_of(package: Package, mutation: Mutation) -> set[Hashable]:
    function = mutation.function
    claims: set[Hashable] = {it.scope for it in mutation.sites}
    claims |= {package.scope(it.path, it.name_node) for it in function.declarations}
    if function.is_constructor:
        return claims
    owners = {it.owner for it in package.functions if it.name == function.name and it.owner}
    if function.owner and (len(owners) > 1 or function.is_abstract):
        # Errors about interfaces are matched by type, so a type may have one cause for them.
        claims |= {("type", it) for it in owners}
    return claims | {function.name}
