"""C and C++, through libclang. The bodies of macros, and what the preprocessor leaves out, are unseen."""

import ctypes
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from clang import cindex

from . import Row

Kind = cindex.CursorKind
CLASSES = {Kind.CLASS_DECL, Kind.STRUCT_DECL, Kind.CLASS_TEMPLATE, Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION}
FUNCTIONS = {Kind.FUNCTION_DECL, Kind.CXX_METHOD, Kind.FUNCTION_TEMPLATE, Kind.CONSTRUCTOR, Kind.DESTRUCTOR}
REFERENCES = {Kind.DECL_REF_EXPR, Kind.TYPE_REF, Kind.TEMPLATE_REF}
TEMPLATES = {Kind.FUNCTION_TEMPLATE, Kind.CLASS_TEMPLATE, Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION}
FUNCTIONS |= {Kind.CONVERSION_FUNCTION}


class RangeList(ctypes.Structure):
    _fields_ = (("count", ctypes.c_uint), ("ranges", ctypes.POINTER(cindex.SourceRange)))


def is_constructor(cursor: Any) -> bool:
    owner = cursor.semantic_parent
    return bool(owner.kind in CLASSES and plain_name(cursor) == plain_name(owner) and cursor.kind in FUNCTIONS)


def plain_name(cursor: Any) -> str:
    return str(cursor.spelling if cursor.spelling.startswith("operator") else cursor.spelling.split("<")[0])


def group_of(cursor: Any) -> str:
    if is_constructor(cursor):
        return group_of(cursor.semantic_parent)
    parts, scope = [], cursor
    while scope.kind != Kind.TRANSLATION_UNIT:
        parts.append(plain_name(scope))
        scope = scope.semantic_parent
    is_shared = cursor.linkage == cindex.LinkageKind.EXTERNAL
    place = "" if is_shared else Path(cursor.canonical.location.file.name).name
    return f"{place} {cursor.kind in CLASSES} {'::'.join(filter(None, reversed(parts)))}"


def overridden_by(cursor: Any) -> list[str]:
    found, count = ctypes.POINTER(cindex.Cursor)(), ctypes.c_uint()
    cindex.conf.lib.clang_getOverriddenCursors(cursor, ctypes.byref(found), ctypes.byref(count))
    bases = [found[position] for position in range(count.value)]
    for base in bases:
        base._tu = cursor.translation_unit
    return [group_of(base) for base in bases]


@cache
def lines_of(file: str) -> list[str]:
    return Path(file).read_text(errors="replace").split("\n")


def described_call(cursor: Any) -> Row:
    """Its line, name, form and target."""
    target = cursor.referenced
    callee = next(cursor.get_children(), cursor)
    if target is None or target.kind not in FUNCTIONS:
        return [cursor.location.line, cursor.spelling or callee.spelling, "plain", ""]
    name = plain_name(target)
    if is_constructor(target):
        # Copies, conversions and `Cart cart;` run one too, and nothing there reads as a call.
        line = cursor.location.line
        written = rf"\b{name}\b(<.*>)?( \w+)?[({{]|new [\w:]*{name}\b"
        is_named = re.search(written, lines_of(cursor.location.file.name)[line - 1])
        is_copy = target.is_copy_constructor() or target.is_move_constructor()
        return [line, name, "constructor" if is_named and not is_copy else "mention", group_of(target)]
    # Inside a macro, a place is that of the macro's own name.
    start = callee.location
    is_named = lines_of(cursor.location.file.name)[start.line - 1][start.column - 1 :].startswith(name)
    is_argument = re.search(rf"\b{re.escape(name)}\s*\(", lines_of(cursor.location.file.name)[start.line - 1])
    is_written = (is_named or is_argument) and not name.startswith(("operator", "~"))
    form = "receiver" if target.kind == Kind.CXX_METHOD else "plain"
    return [start.line, name, form if is_written else "mention", group_of(target)]


def rows_under(cursor: Any, path: str, hides_constructors: bool = False) -> Iterator[Row]:
    extent = [cursor.extent.start.line, cursor.extent.end.line]
    worth_mentioning = FUNCTIONS | CLASSES if hides_constructors else FUNCTIONS
    if cursor.kind == Kind.MACRO_DEFINITION:
        yield ["unseen", path, *extent]
    elif cursor.kind in FUNCTIONS | CLASSES and (cursor.is_definition() or cursor.is_pure_virtual_method()):
        name = plain_name(cursor)
        kind = "implicit" if name.startswith(("operator", "~")) else "class" if cursor.kind in CLASSES else "function"
        bases = overridden_by(cursor) if cursor.kind == Kind.CXX_METHOD else []
        yield ["declaration", path, name, kind, cursor.location.line, *extent, group_of(cursor), bases]
    elif cursor.kind == Kind.CALL_EXPR:
        yield ["call", path, *described_call(cursor)]
    elif cursor.kind in REFERENCES and cursor.referenced and cursor.referenced.kind in worth_mentioning:
        yield ["call", path, cursor.location.line, cursor.spelling, "mention", group_of(cursor.referenced)]
    # Which constructors run is left open in a template, and is inside the library for `make_shared<T>()`.
    hides_constructors |= cursor.kind in TEMPLATES or cursor.spelling in ("make_shared", "make_unique")
    for child in cursor.get_children():
        yield from rows_under(child, path, hides_constructors)


def skipped_lines(unit: Any, file: str) -> Iterator[tuple[int, int]]:
    list_skipped = cindex.conf.lib.clang_getSkippedRanges
    list_skipped.argtypes, list_skipped.restype = [cindex.TranslationUnit, cindex.File], ctypes.POINTER(RangeList)
    skipped = list_skipped(unit, unit.get_file(file)).contents
    return ((skipped.ranges[at].start.line, skipped.ranges[at].end.line) for at in range(skipped.count))


def rows(root: Path, flags: list[str]) -> Iterator[Row]:
    """A source file that does not compile here, as one for another system, is left out."""
    builtins = subprocess.run(["clang", "-print-resource-dir"], check=True, capture_output=True, text=True).stdout
    arguments = [*flags, f"-I{root}", f"-I{root}/include", f"-isystem{builtins.strip()}/include"]
    seen: set[str] = set()
    for source in sorted(it for it in root.rglob("*") if it.suffix in (".c", ".cc", ".cpp")):
        options = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
        unit = cindex.Index.create().parse(str(source), arguments, options=options)
        if any(it.severity >= cindex.Diagnostic.Error for it in unit.diagnostics):
            continue
        new: dict[str, str] = {}
        for cursor in unit.cursor.get_children():
            file = cursor.location.file.name if cursor.location.file else ""
            if file.startswith(str(root)) and (path := str(Path(file).resolve().relative_to(root))) not in seen:
                new[path] = file
                yield from rows_under(cursor, path)
        for path, file in new.items():
            yield ["file", path]
            yield from (["unseen", path, *lines] for lines in skipped_lines(unit, file))
        seen |= new.keys()
