"""Finds, from a log's own text, an edit that brought a call into line with a changed definition."""

import functools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import claude_log
import tree_sitter
from breakage.language import Language
from breakage.languages import LANGUAGES
from breakage.syntax import Span, descendants, items, part, text
from claude_log import FileEdit, Record


@dataclass(frozen=True)
class Definition:
    owner: str
    name: str
    # The numbers of arguments that it accepts.
    counts: range


@dataclass(frozen=True)
class Call:
    span: Span
    count: int
    source: str


@dataclass(frozen=True)
class SignatureChange:
    edit: FileEdit
    old: Definition
    new: Definition

    def __str__(self) -> str:
        if self.old.name != self.new.name:
            return f"{self.old.name} became {self.new.name}"
        return f"{self.old.name} went from {self.old.counts.start} required parameters to {self.new.counts.start}"


@dataclass(frozen=True)
class Case:
    change: SignatureChange
    # Those that the edit mended, by their lines in the file as it is left.
    calls: list[Call]
    altered_log: list[Record]
    # If not, the session itself wrote the function or the call, before it changed them.
    is_older_than_session: bool


def best_case(records: list[Record]) -> Case | None:
    """The first whose call is older than the session, or else the first."""
    first = None
    for case in cases(records):
        if case.is_older_than_session:
            return case
        first = first or case
    return first


def cases(records: list[Record]) -> Iterator[Case]:
    edits = [it for it in claude_log.edits(records) if language_of(it.path)]
    first_texts = {it.path: it.before for it in reversed(edits)}
    for change in (change for edit in edits for change in signature_changes(edit)):
        name, home = change.old.name, change.edit.path
        for edit in (it for it in edits if it is not change.edit and name in it.old):
            if language_of(edit.path) is not language_of(home) or not (mended := mended_by(edit, change)):
                continue
            altered = claude_log.without(records, edit)
            left = claude_log.edits(altered)
            texts = {it.path: it.after for it in left if language_of(it.path)} | {edit.path: edit.before}
            # The change may have been cut off, or undone, or the function may have moved.
            namesakes = [it for path, source in texts.items() for it in definitions(path, source) if it.name == name]
            broken = [call for call in mended if not any(call.count in it.counts for it in namesakes)]
            if broken and change.edit.call_id in {it.call_id for it in left}:
                at_first = [it for it in definitions(home, first_texts[home]) if it.name == name]
                older = [it for it in broken if it.source in first_texts[edit.path]]
                older = [call for call in older if any(call.count in it.counts for it in at_first)]
                yield Case(change, broken, altered, bool(older))


def signature_changes(edit: FileEdit) -> Iterator[SignatureChange]:
    before, after = definitions(edit.path, edit.before), definitions(edit.path, edit.after)
    gone, added = [it for it in before if it not in after], [it for it in after if it not in before]
    for old in gone:
        for new in (it for it in added if it.owner == old.owner):
            if new.name == old.name or len(gone) == len(added) == 1:
                yield SignatureChange(edit, old, new)


def mended_by(edit: FileEdit, change: SignatureChange) -> list[Call]:
    """The calls that fit only the old definition and that the edit rewrote, if it also adds one that fits the new."""
    old, new = change.old, change.new

    def fitting(source: str, definition: Definition) -> list[Call]:
        return [it for it in calls(edit.path, source, definition.name) if it.count in definition.counts]

    if len(fitting(edit.after, new)) <= len(fitting(edit.before, new)):
        return []
    starts = [edit.before.count("\n", 0, it.start()) + 1 for it in re.finditer(re.escape(edit.old), edit.before)]
    replaced = {line for start in starts for line in range(start, start + edit.old.count("\n") + 1)}
    stale = [it for it in fitting(edit.before, old) if old.name != new.name or it.count not in new.counts]
    return [it for it in stale if replaced.intersection(range(it.span.first, it.span.last + 1))]


def language_of(path: str) -> Language | None:
    return next((it for it in LANGUAGES.values() if path.endswith(it.suffix)), None)


def parsed(path: str, source: str) -> tuple[Language, tree_sitter.Node]:
    language = language_of(path)
    assert language
    parser = tree_sitter.Parser(tree_sitter.Language(language.grammar))
    return language, parser.parse(source.encode(errors="replace")).root_node


@functools.lru_cache(maxsize=256)
def definitions(path: str, source: str) -> list[Definition]:
    language, root = parsed(path, source)
    nodes = [it for it in descendants(root, language.function_nodes) if it.type in language.function_nodes]
    found = []
    for function in filter(None, (language.function(path, it) for it in nodes)):
        least = sum(not (it.is_optional or it.is_variadic) for it in function.parameters)
        most = sys.maxsize - 1 if any(it.is_variadic for it in function.parameters) else len(function.parameters)
        found.append(Definition(function.owner, function.name, range(least, most + 1)))
    return found


@functools.lru_cache(maxsize=256)
def calls(path: str, source: str, name: str) -> list[Call]:
    """None in a file that does not parse, and none that spreads its arguments."""
    language, root = parsed(path, source)
    found = []
    for match in re.finditer(rb"\b%b\b" % re.escape(name.encode()), source.encode(errors="replace")):
        node = root.named_descendant_for_byte_range(*match.span())
        if root.has_error or not node or not node.parent or node.type not in language.identifiers:
            continue
        usage = language.usage(node, node.parent)
        if usage and usage.role == "call" and (listed := part(usage.last, "arguments")):
            arguments = items(listed)
            if not any(re.search("spread|splat|variadic", it.type) for it in arguments):
                found.append(Call(Span.of(path, node, listed), len(arguments), text(usage.last)))
    return found
