"""Whether the graph's time grows in step with a repository of many languages.

A tenth is a thousand source files, the same number from each package at hand. The whole is ten copies of it, so every
name that a language shares between files is defined ten times.
"""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from itertools import chain, islice, zip_longest
from pathlib import Path

from common import CORPUS, row, table
from languages import FOLDER, PACKAGES

SUFFIXES = {".py", ".ts", ".go", ".rs", ".java", ".cs", ".kt", ".php", ".c", ".h", ".cc"}
MANIFESTS = ["Cargo.toml", "go.mod", "package.json"]
RUNS = 5


def seconds_for(folder: Path) -> float:
    started = time.monotonic()
    subprocess.run(
        [os.environ["SIGHTLINE_BINARY"], "graph", folder],
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return time.monotonic() - started


def main() -> None:
    roots = [*sorted(CORPUS.iterdir()), *(FOLDER / it.name for it in PACKAGES if not it.is_held_out)]
    by_package = [
        sorted(it for it in root.rglob("*") if it.suffix in SUFFIXES and "target" not in it.parts) for root in roots
    ]
    files = list(islice(filter(None, chain.from_iterable(zip_longest(*by_package))), 1000))
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch)
        for file in files:
            copy = whole / "0" / file.relative_to(CORPUS.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        for manifest in (it for root in roots for name in MANIFESTS for it in root.glob(name)):
            shutil.copy(manifest, whole / "0" / manifest.relative_to(CORPUS.parent))
        for number in range(1, 10):
            shutil.copytree(whole / "0", whole / str(number))
        pairs = [(seconds_for(whole), seconds_for(whole / "0")) for _ in range(RUNS)]
    all_seconds, tenth_seconds = (statistics.median(it) for it in zip(*pairs, strict=True))
    table("A mixed repository", "Time", "A tenth of it", "Ratio")
    row(
        f"{10 * len(files):,} files",
        f"{all_seconds:.1f} s",
        f"{tenth_seconds:.2f} s",
        f"{all_seconds / tenth_seconds:.1f}",
    )


if __name__ == "__main__":
    main()
