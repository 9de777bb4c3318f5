"""Rust, through rust-analyzer's LSIF dump. It says what each name means; the text says which names are called."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from . import Row

# A file, and a line and column that count from 0.
Place = tuple[str, int, int]

NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\[^']+|\\'|[^'\\])'|#!?\[[^\n]*\]""", re.DOTALL
)
ITEM = re.compile(r"\bfn\s+(\w+)|^[ \t]*(?:pub\S* |unsafe )*(impl|trait)\b|\b(macro_rules)!", re.MULTILINE)
NAME = re.compile(r"(?<![\w$])(fn\s+)?([a-z_]\w*)(?=\s*((?:::<[^()\n]*>)?\()?)")


def definitions(root: Path) -> dict[Place, Place | None]:
    """For each name that rust-analyzer understood: where it is defined, if that is known."""
    dump = subprocess.run(["rust-analyzer", "lsif", root], check=True, capture_output=True).stdout
    items = {it["id"]: it for it in map(json.loads, dump.splitlines())}
    places: dict[int, Place] = {}
    leads_to: dict[int, int] = {}
    for item in items.values():
        if item["label"] == "contains" and (uri := items[item["outV"]].get("uri")):
            path = uri.removeprefix(f"file://{root}/")
            places |= {it: (path, items[it]["start"]["line"], items[it]["start"]["character"]) for it in item["inVs"]}
        elif item["label"] in ("next", "textDocument/definition"):
            leads_to[item["outV"]] = item["inV"]
        elif item["label"] == "item" and items[item["outV"]]["label"] == "definitionResult":
            leads_to[item["outV"]] = item["inVs"][0]
    return {place: places.get(leads_to.get(leads_to.get(leads_to.get(it, -1), -1), -1)) for it, place in places.items()}


def end_of_item(code: str, start: int) -> int:
    depth = 0
    for found in re.compile(r"[][(){};]").finditer(code, start):
        depth += (found[0] in "[({") - (found[0] in "])}")
        if depth <= 0 and found[0] in ";}":
            return found.start()
    return len(code)


def place_at(path: str, code: str, offset: int) -> Place:
    return path, code.count("\n", 0, offset), offset - code.rfind("\n", 0, offset) - 1


def rows(root: Path, _flags: list[str]) -> Iterator[Row]:
    meanings = definitions(root)
    paths = sorted({path for path, _, _ in meanings if (root / path).is_file() and not path.startswith("target/")})
    codes = {it: NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), (root / it).read_text()) for it in paths}
    groups: dict[Place | None, str] = {}
    of_traits: dict[str, list[str]] = defaultdict(list)
    declarations: list[tuple[Row, bool]] = []
    for path, code in codes.items():
        yield ["file", path]
        header, header_end = "", 0
        for item in ITEM.finditer(code):
            end = end_of_item(code, item.end())
            lines = [place_at(path, code, item.start())[1] + 1, place_at(path, code, end)[1] + 1]
            if item[3]:
                yield ["unseen", path, *lines]
            elif item[2] and item.start() > header_end:
                header, header_end = code[item.start() : code.find("{", item.start())], end
            elif name := item[1]:
                owner = header if item.start() < header_end else ""
                # Twins under `cfg` are one declaration.
                group = groups[place_at(path, code, item.start(1))] = f"{path} {owner} {name}"
                of_traits[name] += [group] * ("trait " in owner)
                declarations.append(
                    (["declaration", path, name, "function", lines[0], *lines, group], " for " in owner)
                )
    yield from ([*row, of_traits[row[2]] * implements] for row, implements in declarations)
    for path, code in codes.items():
        for found in (it for it in NAME.finditer(code) if not it[1]):
            place = place_at(path, code, found.start(2))
            target = groups.get(meanings[place], "outside") if place in meanings else ""
            is_local = (defined := meanings.get(place)) is not None and defined[0] == path and target == "outside"
            if found[3] or target not in ("", "outside"):
                yield [
                    "call",
                    path,
                    place[1] + 1,
                    found[2],
                    "plain" if found[3] else "mention",
                    "" if is_local else target,
                ]
