"""Python, checked by mypy."""

import os
import re
import sys
import zlib
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from random import Random

import tree_sitter_python
from tree_sitter import Node

from breakage.edits import Edit, insert
from breakage.kinds import required
from breakage.language import Change, Error, Language, errors_or_failure, run_checker
from breakage.syntax import Function, Parameter, Usage, ancestors, child_of_type, descendants, items, part, text, words

PLAIN_DECORATORS = {"staticmethod", "classmethod", "abstractmethod"}
IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")


class Python(Language):
    name, suffix, grammar = "python", ".py", tree_sitter_python.language()
    function_nodes, type_nodes = ("function_definition",), ("class_definition",)
    required_parameter, optional_parameter, variadic_parameter = "{}: int", "added: int = 0", "*added: int"
    other_types = {"str": "int", "int": "str", "float": "str", "bool": "str", "bytes": "int"}  # noqa: RUF012
    constructor_words = ("__init__", "cls")
    overloads_are_one_function = True
    interface_error = r'\[override\]|abstract class "(\w+)"'
    arity_error = r"\[call-arg\]|gets multiple values|Too many positional"
    partial_suppression = "type: ignore"

    def function(self, path: str, node: Node) -> Function | None:
        outer = node.parent if node.parent and node.parent.type == "decorated_definition" else node
        decorators = {text(it).lstrip("@").split(".")[-1] for it in outer.children if it.type == "decorator"}
        owner = next((text(part(it, "name")) for it in ancestors(node) if it.type == "class_definition"), "")
        name, listed = part(node, "name"), part(node, "parameters")
        if not name or not listed or decorators & {"property", "setter", "cached_property"}:
            return None
        if text(name).startswith("__") and text(name) != "__init__":
            return None
        parameters = [parameter(it) for it in items(listed)]
        receivers = 1 if owner and "staticmethod" not in decorators else 0
        return Function(
            *(path, node, name, listed, [outer], owner, parameters[receivers:]),
            receiver=[it.text for it in parameters[:receivers]],
            is_constructor=text(name) == "__init__",
            is_abstract="abstractmethod" in decorators,
            has_plain_signature=decorators <= PLAIN_DECORATORS,
        )

    def usage(self, name: Node, parent: Node) -> Usage | None:
        if statement := next((it for it in ancestors(name) if it.type in IMPORTS), None):
            is_imported = statement.type == "import_from_statement" and parent.type == "dotted_name"
            if not is_imported or not parent.parent or part(statement, "module_name") in (parent, parent.parent):
                return None
            return Usage("import", statement, statement, alias=text(part(parent.parent, "alias")))
        is_qualified = name == part(parent, "attribute")
        whole = parent if is_qualified else name
        if whole.parent and whole == part(whole.parent, "function"):
            return Usage("call", whole.parent, whole.parent, is_qualified)
        if name in (part(parent, "name"), part(parent, "left")) or "parameter" in parent.type:
            return None
        return Usage("mention", whole, whole, is_qualified)

    def changes(self) -> dict[str, Change]:
        return {
            "deleted": lambda it, _: it.replaced_by("pass" if it.outer[0].start_point[1] else ""),
            "default removed": remove_default,
            "default added": add_default,
            "made keyword-only": make_keyword_only,
            "moved": lambda function, _: move(function, is_reexported=False),
            "moved and re-exported": lambda function, _: move(function, is_reexported=True),
            "result count changed": add_result,
            "made async": lambda it, _: (
                [] if child_of_type(it.node, "async") else [insert(it.path, it.node.start_byte, "async ")]
            ),
            "method added to an interface": add_abstract_method,
        }

    def checker_version(self) -> str:
        return version("mypy")

    def check(self, folder: Path, scratch: Path) -> list[Error]:
        for file in folder.rglob("*.py"):
            # mypy trusts its cache when the size and the second of the last change are the same.
            os.utime(file, (0, zlib.crc32(file.read_bytes()) // 4))
        options = "--config-file= --check-untyped-defs --no-site-packages --ignore-missing-imports --show-error-end"
        options += " --explicit-package-bases --enable-error-code=truthy-bool --enable-error-code=unused-awaitable"
        command: list[str | Path] = [
            sys.executable,
            "-m",
            "mypy",
            *options.split(),
            "--cache-dir",
            scratch / "mypy",
            ".",
        ]
        done = run_checker(command, folder, MYPYPATH="src")
        found = re.findall(r"^(.+?):(\d+)(?::\d+:(\d+):\d+)?: error: (.*)", done.stdout, re.MULTILINE)
        errors = [Error(path, int(line), message, int(last or 0)) for path, line, last, message in found]
        # Status 2 is for an error that kept it from checking types.
        return errors_or_failure(done, errors if done.returncode < 2 else [])


def parameter(node: Node) -> Parameter:
    source = text(node)
    name = re.split(r"[:=]", source)[0].strip("*/ ")
    return Parameter(source, name, text(part(node, "type")), bool(part(node, "value")), source[0] in "*/")


def remove_default(function: Function, _: Random) -> list[Edit]:
    first = next((it for it in function.parameters if it.is_optional), None)
    return [function.with_parameter(first, first.name + (first.type and f": {first.type}"))] if first else []


def add_default(function: Function, _: Random) -> list[Edit]:
    values = {"str": '""', "int": "0", "float": "0.0", "bool": "False"}
    return [function.with_parameter(it, f"{it.text} = {values.get(it.type)}") for it in required(function)[-1:]]


def make_keyword_only(function: Function, random: Random) -> list[Edit]:
    if not function.parameters or any(it.is_variadic for it in function.parameters):
        return []
    first = random.choice(function.parameters)
    return [function.with_parameter(first, "*", first.text)]


def move(function: Function, is_reexported: bool) -> list[Edit]:
    root, old = function.outer[0].parent, PurePosixPath(function.path)
    if not root or root.type != "module":
        return []
    module = f"moved_{old.stem}_{function.name}"
    defined = {
        text(part(it, "name") or part(it, "left"))
        for it in descendants(root, ("block",))
        if it.type.endswith(("definition", "assignment"))
    }
    needed = sorted(defined & words(function.source) - {function.name})
    header = [text(it) for it in root.children if it.type in IMPORTS]
    header += [f"from .{old.stem.removesuffix('__init__')} import {it}" for it in needed]
    left = f"from .{module} import {function.name}" if is_reexported else ""
    source = "\n".join([*header, "", "", function.source, ""])
    return [*function.replaced_by(left), insert(str(old.with_stem(module)), 0, source)]


def add_result(function: Function, _: Random) -> list[Edit]:
    declared = part(function.node, "return_type")
    if not declared or not re.fullmatch(r"(\w+\.)?[tT]uple\[[^|]*,.*[^.,\s]\]", text(declared)):
        return []
    edits = [insert(function.path, declared.end_byte - 1, ", int")]
    for statement in descendants(function.node, ("function_definition",)):
        for value in items(statement) if statement.type == "return_statement" else []:
            if value.type in ("tuple", "expression_list") and items(value):
                edits.append(insert(function.path, items(value)[-1].end_byte, ", 0"))
            else:
                edits += [insert(function.path, value.start_byte, "(*"), insert(function.path, value.end_byte, ", 0)")]
    return edits


def add_abstract_method(function: Function, _: Random) -> list[Edit]:
    """To find room, it is written over the body of an abstract method, which has little in it."""
    outer, body = function.outer[0], part(function.node, "body")
    colon = next(it for it in reversed(function.node.children) if it.type == ":")
    if not body or body.end_point[0] - colon.end_point[0] < 2:
        return []
    decorator = next(text(it) for it in outer.children if text(it).endswith("abstractmethod"))
    indent = " " * outer.start_point[1]
    spare_lines = "\n" * (body.end_point[0] - colon.end_point[0] - 2)
    added = f" ...{spare_lines}\n{indent}{decorator}\n{indent}def added_{function.name}(self) -> int: ..."
    return [Edit(function.path, colon.end_byte, body.end_byte, added)]
