"""`cargo xtask bench breakage` in small: one mutation of each kind, judged by each language's real checker."""

import sys

import pytest
from running_server import ROOT

sys.path.append(str(ROOT / "bench"))

from breakage.answer_key import Truth
from breakage.gate import breaks_stopped, harmless_stopped, try_each
from breakage.kinds import changes
from breakage.language import MissingChecker
from breakage.languages import LANGUAGES
from breakage.scorer import NAME_VISIBILITY_ARITY, score
from breakage.workspace import Workspace


@pytest.mark.parametrize("name", LANGUAGES)
def test_fits_agree_with_the_compiler(name, make_home):
    home, language = make_home(), LANGUAGES[name]
    try:
        workspace = Workspace(language, ROOT / "fixtures/breakage" / name, home.home / name, home.home / "kept")
    except MissingChecker as missing:
        pytest.skip(str(missing))
    assert not workspace.errors_before

    result = score(workspace, home, count=len(changes(language)), seed=1)

    # The checker gave both answers, so agreement is not for want of questions.
    assert {Truth.BROKEN, Truth.FITS} <= {it.truth for it in result.comparisons}
    faults = [it for it in result.disagreements() if it.is_wrong or it.aspect in NAME_VISIBILITY_ARITY]
    assert not faults, "\n".join(map(str, faults))
    assert result.precision("broken").whole and result.precision("fits").whole

    trials = try_each(workspace, home, result)
    breaks, harmless = breaks_stopped(trials, *NAME_VISIBILITY_ARITY), harmless_stopped(trials)
    assert breaks.part == breaks.whole > 0 and harmless.part == 0 < harmless.whole, trials
