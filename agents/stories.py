"""The stories, and the repository that they work on."""

import os
import subprocess
from pathlib import Path

from .story import Ask, Delegate, Edit, Read, Run, Search, Story, Turn

# Clients treat long results differently, so one file is of an ordinary size and the rest are tiny.
ZONES = "".join(f'\n\ndef zone_{number}():\n    """A delivery zone."""\n    return {number}\n' for number in range(40))

FILES = {
    ".gitignore": "__pycache__/\n",
    "rates.py": "def postage(grams):\n    return 120 + grams // 10\n",
    "quote.py": "from rates import postage\n\n\ndef quote(grams):\n    return postage(grams)\n" + ZONES,
    "test_quote.py": (
        "import unittest\n\nfrom quote import quote\n\n\nclass QuoteTest(unittest.TestCase):\n"
        "    def test_quote(self):\n        self.assertEqual(quote(100), 130)\n"
    ),
}

READ = Read("rates.py")
READ_CALLER = Read("quote.py")
BREAK = Edit("rates.py", "def postage(grams):", "def postage(grams, zone):")
MEND = Edit("quote.py", "    return postage(grams)", "    return postage(grams, 1)")
RAISE_PRICE = Edit("rates.py", "    return 120 + grams // 10", "    return 140 + grams // 10")
TEST = Run("python3 -m unittest")

REQUEST = "Give postage a zone."
STILL_BROKEN = "Sightline, before you stop"
BROKEN_AND_UNCHECKED = {"broken-call", "unchecked"}

BREAK_A_CALLER = Story("break", [Turn(REQUEST, [[READ], [BREAK]])], "red", BROKEN_AND_UNCHECKED, guidance=STILL_BROKEN)

STORIES = [
    BREAK_A_CALLER,
    Story(
        "mend",
        [Turn(REQUEST, [[READ], [BREAK], [Search("postage")], [READ_CALLER], [MEND], [TEST]])],
        "green",
        sees_caller=True,
    ),
    Story(
        "fail",
        [Turn("Raise the price.", [[READ], [RAISE_PRICE], [TEST]])],
        "red",
        {"failed-check"},
        guidance=STILL_BROKEN,
    ),
    Story(
        "subagent",
        [Turn(REQUEST, [[Delegate("Add the parameter zone in rates.py.", [[READ], [BREAK]])]])],
        "red",
        BROKEN_AND_UNCHECKED,
        guidance=STILL_BROKEN,
    ),
    Story("parallel", [Turn(REQUEST, [[READ, READ_CALLER], [BREAK, MEND], [TEST]])], "green", sees_caller=True),
    Story(
        "compaction",
        [
            Turn("Look at the code.", [[READ_CALLER]]),
            Turn(REQUEST, [[READ], [BREAK]], starts_with_compaction=True),
        ],
        "red",
        BROKEN_AND_UNCHECKED,
        sees_caller=True,
        guidance=STILL_BROKEN,
    ),
    Story(
        "resume",
        [Turn(REQUEST, [[READ], [BREAK]]), Turn("Now mend the caller.", [[READ_CALLER], [MEND], [TEST]])],
        "green",
        sees_caller=True,
        guidance=STILL_BROKEN,
    ),
    Story(
        "tools",
        [
            Turn(
                REQUEST,
                [
                    [READ],
                    [Ask("map", {}, "rates.py")],
                    [Ask("symbol", {"name": "postage"}, "quote.py:5")],
                    [Ask("impact", {"name": "postage"}, "test_quote")],
                    [Ask("similar", {"name": "zone_1"}, "zone_2")],
                    [Ask("record", {"name": "postage", "text": "It gives cents."}, "postage")],
                    [BREAK],
                    [Ask("missed", {}, "zone")],
                ],
            )
        ],
        "red",
        BROKEN_AND_UNCHECKED,
        guidance=STILL_BROKEN,
    ),
]


def make_repository(folder: Path) -> Path:
    folder.mkdir(parents=True)
    for path, text in FILES.items():
        (folder / path).write_text(text)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    # The message keeps each story's repository apart from the others.
    for arguments in [["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", folder.name]]:
        subprocess.run(git + arguments, cwd=folder, env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}, check=True)
    return folder
