"""Whether `review --fail-on high` stops each mutation, when it is the one change in the checkout."""

import re
from dataclasses import dataclass

from running_server import Server

from breakage.answer_key import Truth
from breakage.kinds import Aspect
from breakage.mutator import Mutation
from breakage.scorer import Comparison, Score, Share
from breakage.workspace import Workspace


@dataclass(frozen=True)
class Trial:
    mutation: str
    # What the compiler objects to. Empty for a harmless change.
    broken: frozenset[Aspect | None]
    is_stopped: bool


def try_each(workspace: Workspace, home: Server, scored: Score) -> list[Trial]:
    """A mutation that breaks nothing, but has a use that the compiler does not see, is left out."""
    trials = []
    for mutation in scored.mutations:
        own = [it for it in scored.comparisons if str(mutation) in it.cause]
        broken = frozenset(it.aspect for it in own if it.truth is Truth.BROKEN)
        if broken == {Aspect.INTERFACES} and not breaks_an_interface(workspace, mutation, own):
            own = [it for it in own if it.aspect is not Aspect.INTERFACES]
            broken = frozenset()
        # Warnings are given only where nothing else fails, so the compiler is shown this change alone.
        if not broken and mutation.kind == "made async" and workspace.new_errors(mutation.edits):
            broken = frozenset([Aspect.RESULTS])
        if broken or {it.truth for it in own} == {Truth.FITS}:
            trials.append(Trial(str(mutation), broken, workspace.fails_gate(home, mutation.edits)))
    return trials


def breaks_an_interface(workspace: Workspace, mutation: Mutation, own: list[Comparison]) -> bool:
    """Such errors are put down to every mutation of the type that they name, so the compiler may be asked again."""
    if any(it.aspect is Aspect.INTERFACES and it.cause == str(mutation) for it in own):
        return True
    pattern = workspace.package.language.interface_error
    return any(re.search(pattern, it.message) for it in workspace.new_errors(mutation.edits))


def breaks_stopped(trials: list[Trial], *aspects: Aspect) -> Share:
    return Share.of(it.is_stopped for it in trials if it.broken.intersection(aspects))


def harmless_stopped(trials: list[Trial]) -> Share:
    return Share.of(it.is_stopped for it in trials if not it.broken)
