"""Call edges in C#, Kotlin, PHP, C, C++ and more of Rust, against keys that their compilers make here. See `keys`.

Arguments, if any, name the packages to score.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from common import CORPUS, SESSIONS, clone, row, table
from keys import Row, assemble, makers, with_clang, with_rust_analyzer

KIT = SESSIONS.with_name("callgraph")
FOLDER = CORPUS.with_name("languages")
PHAN_VERSION = "5.4.3"


@dataclass
class Package:
    language: str
    # Of its clone, or its crate.
    name: str
    # A commit and a folder in it, or a crate's version.
    source: str
    # The resolver was not developed on it.
    is_held_out: bool
    # For its compiler.
    flags: list[str] = field(default_factory=list)


SERILOG_FEATURES = ["FEATURE_DEFAULT_INTERFACE", "FEATURE_SPAN", "FEATURE_ITUPLE", "FEATURE_ASYNCDISPOSABLE"]
PACKAGES = [
    Package("C#", "serilog", "60935b4d:src/Serilog", False, SERILOG_FEATURES),
    Package("C#", "markdig", "fc705234:src/Markdig", True, ["NET", "NET8_0_OR_GREATER", "NETCOREAPP3_1_OR_GREATER"]),
    Package("Kotlin", "kotlinpoet", "1.18.1:kotlinpoet/src/commonMain", False),
    Package("Kotlin", "okhttp", "parent-4.12.0:okhttp/src/main/kotlin", False),
    Package("Kotlin", "Exposed", "1.1.1:exposed-core/src/main/kotlin", False),
    Package("Kotlin", "koin", "4.2.1:projects/core/koin-core/src/commonMain", False),
    Package("Kotlin", "kotlinx.serialization", "v1.9.0:core/commonMain", False),
    Package("Kotlin", "mordant", "3.0.2:mordant/src/commonMain", True),
    Package("PHP", "Twig", "v3.8.0:src", False),
    Package("PHP", "composer", "2.7.7:src", True),
    Package("C", "lua", "v5.4.6:", False),
    Package("C", "libwebp", "v1.3.2:", True),
    Package("C++", "leveldb", "1.23:", False, ["-xc++", "-std=c++17", "-DLEVELDB_PLATFORM_POSIX"]),
    Package("C++", "ninja", "v1.11.1:src", True, ["-xc++", "-std=c++17"]),
    Package("Rust", "clap_builder", "4.6.10", False),
    Package("Rust", "petgraph", "0.8.3", False),
    Package("Rust", "pulldown-cmark", "0.13.6", True),
    Package("Rust", "toml_edit", "0.25.22+spec-1.1.0", False),
    Package("Rust", "walrus", "0.27.3", True),
]


def unpacked(name: str, source: str) -> Path | None:
    folder = FOLDER / name
    if not folder.exists() and (origin := clone(name)):
        archive = subprocess.run(["git", "-C", origin, "archive", source], check=True, stdout=subprocess.PIPE).stdout
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder if folder.exists() else None


def unpacked_crate(name: str, version: str) -> Path:
    folder = FOLDER / name
    if not folder.exists():
        # It downloads the crate on the way.
        subprocess.run(["cargo", "info", f"{name}@{version}"], check=True, capture_output=True, cwd=FOLDER)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        shutil.copytree(next(home.glob(f"registry/src/*/{name}-{version}")), folder)
    return folder


def rows_of(package: Package, root: Path) -> Iterable[Row]:
    if package.language == "PHP":
        return makers.with_phan(root, unpacked("phan", PHAN_VERSION) or sys.exit("the keys for PHP need Phan's clone"))
    others = {"C#": makers.with_roslyn, "Kotlin": makers.with_kotlinc, "Rust": with_rust_analyzer.rows}
    return others.get(package.language, with_clang.rows)(root, package.flags)


def scored(key: Path, *graph_command: str | Path) -> list[str]:
    graph = FOLDER / "graph.json"
    graph.write_bytes(subprocess.run(graph_command, check=True, stdout=subprocess.PIPE).stdout)
    command: list[str | Path] = [sys.executable, KIT / "score", key, graph, "--min-confidence", "0.8"]
    words = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    figures = dict(zip(words[::2], words[1::2], strict=True))
    return [
        f"{int(figures['right']) + int(figures['missed']):,}",
        figures["precision"],
        figures["recall"],
        figures["unjudged"],
    ]


def key_of(package: Package, root: Path) -> Path:
    key = FOLDER / f"{package.name}.json.gz"
    if not key.exists():
        key.write_bytes(gzip.compress(json.dumps(assemble(rows_of(package, root))).encode()))
    return key


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    table(
        "Language", "Package", "Pairs", "Precision", "Recall", "Unjudged", "codegraph: precision", "recall", "unjudged"
    )
    for package in (it for it in PACKAGES if it.name in sys.argv[1:] or len(sys.argv) == 1):
        if root := (unpacked_crate if package.language == "Rust" else unpacked)(package.name, package.source):
            key = key_of(package, root)
            ours = scored(key, os.environ["SIGHTLINE_BINARY"], "graph", root)
            theirs = scored(key, sys.executable, KIT / "rivals", "codegraph", root)
            row(package.language, package.name + ", held out" * package.is_held_out, *ours, *theirs[1:])


if __name__ == "__main__":
    main()
