"""Answer keys for call edges, made by compilers, in the form that the call-edge kit's scorer reads.

Each maker gives rows of JSON. A group is a string that overloads share, as do a class and its constructors.

    ["file", path]
    ["unseen", path, first line, last line]
    ["declaration", path, name, kind, the name's line, first line, last line, group, [groups that it overrides]]
    ["call", path, line, name, form, the target's group, or "" if the checker does not know it]

A call of the form "mention" is neither required nor wrong: a function that is only named, or a call that no name shows.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

Row = list[Any]


def reachable(start: str, links: dict[str, set[str]]) -> set[str]:
    found: set[str] = set()
    waiting = [start]
    while waiting:
        new = links[waiting.pop()] - found
        found |= new
        waiting.extend(new)
    return found


def assemble(rows: Iterable[Row]) -> dict[str, Any]:
    by_sort: dict[str, list[Row]] = defaultdict(list)
    for sort, *fields in rows:
        by_sort[sort].append(fields)
    declarations: dict[tuple[object, ...], Row] = {}
    numbers: dict[str, int] = {}
    bases: dict[str, set[str]] = defaultdict(set)
    overriders: dict[str, set[str]] = defaultdict(set)
    for *fields, group, overridden in by_sort["declaration"]:
        declarations.setdefault(tuple(fields), [*fields, numbers.setdefault(group, len(declarations))])
        for base in overridden:
            bases[group].add(base)
            overriders[base].add(group)
    sites: dict[str, list[Row]] = {path: [] for [path] in by_sort["file"]}
    for path, line, name, form, group in sorted(set(map(tuple, by_sort["call"]))):
        family = sorted(numbers[it] for it in reachable(group, bases) | reachable(group, overriders) if it in numbers)
        if group in numbers and form == "mention":
            sites[path].append([line, name, form, "optional", [numbers[group], *family]])
        elif form != "mention":
            sites[path].append([line, name, form, numbers.get(group, "external" if group else "unknown"), family])
    return {"declarations": list(declarations.values()), "unseen": by_sort["unseen"], "calls": sites}
