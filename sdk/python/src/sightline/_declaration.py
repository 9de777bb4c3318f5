"""What a user says that a tool does, turned into the shapes that the server reads."""

from __future__ import annotations

import difflib
import os
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Union, get_args

from ._safely import warn
from ._values import plain

ActionType = Literal["ANALYZE", "SEARCH", "REFACTOR", "FIX", "EDIT", "TEST", "RUN"]
# The name of an argument, or a function from all the arguments to the value.
Subject = Union[str, Callable[[Mapping[str, Any]], Any]]

# The server parses no larger file.
MAX_FILE_BYTES = 2 << 20
_EDITS = ("REFACTOR", "FIX", "EDIT")


@dataclass(frozen=True)
class Declaration:
    action_type: str | None = None
    reads: Subject | None = None
    edits: Subject | None = None
    runs: Subject | None = None
    searches: Subject | None = None


_declared: dict[str, Declaration] = {}


def declare(
    tool_name: str,
    *,
    action_type: ActionType | None = None,
    reads: Subject | None = None,
    edits: Subject | None = None,
    runs: Subject | None = None,
    searches: Subject | None = None,
) -> None:
    """Says what a tool does that an adapter records and that you cannot decorate. The keywords are `track`'s."""
    _declared[tool_key(tool_name)] = Declaration(checked_action(action_type), reads, edits, runs, searches)


def declaration_of(tool_name: str) -> Declaration:
    return _declared.get(tool_key(tool_name), Declaration())


def tool_key(name: str) -> str:
    """Frameworks respell names: `Read File` becomes `read_file`."""
    return re.sub(r"[\W_]+", "", str(name)).lower()


def checked_action(action_type: object) -> str | None:
    spelled = str(action_type).strip().upper()
    if spelled in get_args(ActionType):
        return spelled
    if action_type is not None:
        warn("ignoring the action type %r, which is not one of %s", action_type, ", ".join(get_args(ActionType)))
    return None


class Effect:
    """One call of a declared tool. Made before the tool runs, to see the files that it is about to edit."""

    def __init__(self, declared: Declaration, arguments: Any, cwd: str, may_be_late: bool) -> None:
        self._cwd, self._may_be_late = cwd, may_be_late
        self._input: dict[str, Any] = {}
        self._before: dict[str, _File] | None = None
        named = arguments if isinstance(arguments, Mapping) else {"input": arguments}

        def value(subject: Subject) -> Any:
            return plain(named[subject] if isinstance(subject, str) else subject(named))

        if declared.edits is not None:
            paths = value(declared.edits) or []
            paths = [paths] if isinstance(paths, str) else paths
            self._before = {path: _File(Path(cwd, path)) for path in map(os.path.normpath, paths)}
        elif declared.reads is not None:
            lines = {name: plain(named[name]) for name in ("start_line", "end_line", "limit") if name in named}
            self._input = {"path": value(declared.reads), **lines}
        elif declared.runs is not None:
            command = value(declared.runs)
            command = shlex.join(map(str, command)) if isinstance(command, list) else command
            self._input = {"command": command, "cwd": plain(named.get("cwd"))}
        elif declared.searches is not None:
            self._input = {"pattern": value(declared.searches)}

    def applied_to(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The event's fields, with the tool's own arguments where the server takes no hint from their names."""
        if self._before is None and not self._input:
            return fields
        output = fields.get("output")
        if isinstance(output, list) and all(isinstance(line, str) for line in output):
            output = "\n".join(line.removesuffix("\n") for line in output)
        if "path" in self._input and isinstance(output, str):
            output = {"content": output}
        fields = {**fields, "input": {**self._input, "arguments": fields.get("input")}, "output": output}
        if self._before is not None:
            self._add_edits(self._before, fields)
        return fields

    def _add_edits(self, before: dict[str, _File], fields: dict[str, Any]) -> None:
        after = {path: _File(Path(self._cwd, path)) for path in before}
        diffs = {path: _diff(path, before[path], after[path]) for path in before if before[path] != after[path]}
        if not diffs and self._may_be_late and not fields.get("error"):
            diffs = dict.fromkeys(before, "")
        if not diffs:
            return
        if len(diffs) == 1 and not any(diffs.values()):
            # With a path and no text, the server knows that the file changed and that it cannot tell how.
            fields["input"]["path"] = next(iter(diffs))
            fields["action_type"] = fields["action_type"] if fields.get("action_type") in _EDITS else "EDIT"
        else:
            fields["input"]["patch"] = "".join(diff or f"--- a/{path}\n+++ b/{path}\n" for path, diff in diffs.items())
        if fields.get("error"):
            # To the server an error means that nothing changed.
            fields["output"] = fields.pop("error")


class _File:
    def __init__(self, path: Path) -> None:
        status = path.stat() if path.exists() else None
        self.exists = status is not None
        is_small = status is not None and path.is_file() and status.st_size <= MAX_FILE_BYTES
        content = path.read_bytes() if is_small else None
        self._identity = content if content is not None else status and (status.st_size, status.st_mtime_ns)
        self.lines: list[str] | None = None if self.exists else []
        if content is not None and b"\0" not in content:
            self.lines = re.findall(r"[^\n]*\n|[^\n]+", content.decode("utf-8-sig", "replace"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _File) and self._identity == other._identity


def _diff(path: str, before: _File, after: _File) -> str:
    """Empty for a file that is binary or too large."""
    if before.lines is None or after.lines is None:
        return ""
    header = (
        f"--- {f'a/{path}' if before.exists else '/dev/null'}\n+++ {f'b/{path}' if after.exists else '/dev/null'}\n"
    )
    hunks = list(difflib.unified_diff(before.lines, after.lines))[2:]
    return header + "".join(it if it.endswith("\n") else f"{it}\n\\ No newline at end of file\n" for it in hunks)
