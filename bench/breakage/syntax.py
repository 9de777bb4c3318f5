"""What the mutator knows of source code. It is read with tree-sitter, and owes nothing to Sightline."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from breakage.edits import Edit

Role = Literal["call", "import", "mention"]


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def part(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def descendants(node: Node, but_not_inside: tuple[str, ...] = ()) -> Iterator[Node]:
    waiting = node.children[::-1]
    while waiting:
        yield (child := waiting.pop())
        if child.type not in but_not_inside:
            waiting += child.children[::-1]


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def child_of_type(node: Node, *types: str) -> Node | None:
    return next((it for it in node.children if it.type in types), None)


def items(node: Node) -> list[Node]:
    return [it for it in node.named_children if not it.is_extra]


def words(source: str) -> set[str]:
    return set(re.findall(r"\w+", source))


@dataclass(frozen=True)
class Span:
    path: str
    first: int
    last: int

    @classmethod
    def of(cls, path: str, first: Node, last: Node | None = None) -> "Span":
        return cls(path, first.start_point[0] + 1, (last or first).end_point[0] + 1)

    def holds(self, path: str, line: int) -> bool:
        return path == self.path and self.first <= line <= self.last


@dataclass(frozen=True)
class Parameter:
    text: str
    name: str
    type: str = ""
    is_optional: bool = False
    # Also Python's bare `*` and `/`, which have no name.
    is_variadic: bool = False


@dataclass
class Function:
    path: str
    node: Node
    name_node: Node
    parameter_list: Node
    # With its decorators, attributes or `export`.
    outer: list[Node]
    owner: str
    parameters: list[Parameter]
    receiver: list[str] = field(default_factory=list)
    is_constructor: bool = False
    is_abstract: bool = False
    # False under a decorator, whose result the checker may take to accept anything.
    has_plain_signature: bool = True
    # The other declarations of the same function, where overloads are one function.
    overloads: list["Function"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return text(self.name_node)

    @property
    def declarations(self) -> list["Function"]:
        return [self, *self.overloads]

    @property
    def span(self) -> Span:
        return Span.of(self.path, self.outer[0], self.outer[-1])

    @property
    def source(self) -> str:
        return "\n".join(text(node) for it in self.declarations for node in it.outer)

    def with_parameters(self, parameters: list[str]) -> Edit:
        inside = self.parameter_list.start_byte + 1, self.parameter_list.end_byte - 1
        listed = ", ".join(self.receiver + parameters)
        # Go would take a line's end after the last parameter for a semicolon.
        spare_lines = "\n" * (text(self.parameter_list).count("\n") - listed.count("\n"))
        return Edit(self.path, *inside, spare_lines + listed)

    def with_parameter(self, old: Parameter, *new: str) -> Edit:
        return self.with_parameters([part for it in self.parameters for part in (new if it is old else [it.text])])

    def replaced_by(self, source: str) -> list[Edit]:
        return [
            Edit(self.path, it.outer[0].start_byte, it.outer[-1].end_byte, source if it is self else "")
            for it in self.declarations
        ]


@dataclass(frozen=True)
class Usage:
    """How a name is used. A compiler may report a fault anywhere from `first` to `last`."""

    role: Role
    first: Node
    last: Node
    is_qualified: bool = False
    alias: str = ""


@dataclass(frozen=True)
class Site:
    """A place where a name is used, whatever it refers to."""

    path: str
    line: int
    name_end: int
    role: Role
    is_qualified: bool
    alias: str
    span: Span
    # The outermost function around it, or else its statement.
    scope: Span


@dataclass(frozen=True)
class TypeDeclaration:
    """A class, interface or `impl`; in Go also each method, for its receiver."""

    name: str
    span: Span
    header_words: frozenset[str]
