"""Changes to source text. None moves a line, so errors from different runs of a compiler can be compared."""

from collections.abc import Iterable
from dataclasses import dataclass

from tree_sitter import Node

Files = dict[str, bytes]


@dataclass(frozen=True)
class Edit:
    """Offsets are bytes of the unchanged file. An edit of a path that does not exist makes the file."""

    path: str
    start: int
    end: int
    text: str


def replace(path: str, node: Node, text: str) -> Edit:
    return Edit(path, node.start_byte, node.end_byte, text)


def insert(path: str, offset: int, text: str) -> Edit:
    return Edit(path, offset, offset, text)


def changed_files(files: Files, edits: Iterable[Edit]) -> Files:
    changed: Files = {}
    for edit in sorted(edits, key=lambda it: (it.start, it.end), reverse=True):
        before, text = changed.get(edit.path, files.get(edit.path, b"")), edit.text.encode()
        padding = b"\n" * (before.count(b"\n", edit.start, edit.end) - text.count(b"\n"))
        changed[edit.path] = before[: edit.start] + text + padding + before[edit.end :]
    return changed
