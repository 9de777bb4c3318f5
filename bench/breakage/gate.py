"""Whether `review --fail-on high` stops each mutation, when it is the one change in the checkout."""

from dataclasses import dataclass

from running_server import Server

from breakage.answer_key import Truth
from breakage.kinds import Aspect
from breakage.scorer import Score, Share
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
        if broken or {it.truth for it in own} == {Truth.FITS}:
            trials.append(Trial(str(mutation), broken, workspace.fails_gate(home, mutation.edits)))
    return trials


def breaks_stopped(trials: list[Trial], *aspects: Aspect) -> Share:
    return Share.of(it.is_stopped for it in trials if it.broken.intersection(aspects))


def harmless_stopped(trials: list[Trial]) -> Share:
    return Share.of(it.is_stopped for it in trials if not it.broken)
