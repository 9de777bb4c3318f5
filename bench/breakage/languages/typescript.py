"""TypeScript, checked by tsc."""

import re
import shutil
from pathlib import Path, PurePosixPath
from random import Random

import tree_sitter_typescript
from running_server import ROOT
from tree_sitter import Node

from breakage.edits import Edit, insert, replace
from breakage.kinds import required
from breakage.language import Change, Error, Language, MissingChecker, errors_or_failure, run_checker
from breakage.syntax import Function, Parameter, Usage, ancestors, child_of_type, items, part, text, words

SIGNATURES = ("method_signature", "abstract_method_signature")


class TypeScript(Language):
    name, suffix, grammar = "typescript", ".ts", tree_sitter_typescript.language_typescript()
    identifiers = (
        "identifier",
        "property_identifier",
        "private_property_identifier",
        "shorthand_property_identifier",
        "super",
    )
    function_nodes = (
        "function_declaration",
        "function_signature",
        "method_definition",
        "arrow_function",
        "function_expression",
        *SIGNATURES,
    )
    type_nodes = ("class_declaration", "abstract_class_declaration", "interface_declaration")
    required_parameter, optional_parameter = "{}: number", "added?: number"
    variadic_parameter = "...added: number[]"
    other_types = {"string": "number", "number": "string", "boolean": "string"}  # noqa: RUF012
    constructor_words = ("super",)
    overloads_are_one_function = True
    interface_error = r"^TS(?:2415|2416|2417|2420|2430|2515|2654|2655|2720):"
    arity_error = r"^TS(2554|2555|2556|2575):"

    def function(self, path: str, node: Node) -> Function | None:
        named, outer = node, node
        if node.parent and node.parent.type == "variable_declarator" and node.parent.parent:
            named, outer = node.parent, node.parent.parent
        if outer.parent and outer.parent.type == "export_statement":
            outer = outer.parent
        name, listed, home = part(named, "name"), part(node, "parameters"), outer.parent
        if not name or not listed or not home or child_of_type(node, "get", "set"):
            return None
        owner = text(part(home.parent, "name")) if home.parent and home.parent.type in self.type_nodes else ""
        if not owner and home.type != "program":
            return None
        parameters = [parameter(it) for it in items(listed)]
        separator = [it for it in [outer.next_sibling] if it and it.type in (";", ",")]
        return Function(
            *(path, node, name, listed, [outer, *separator], owner, [it for it in parameters if it.name != "this"]),
            receiver=[it.text for it in parameters if it.name == "this"],
            is_constructor=text(name) == "constructor",
            is_abstract=node.type in SIGNATURES and (home.type == "interface_body" or node.type != "method_signature"),
            # Calls are checked against a variable's declared type, and not against its value.
            has_plain_signature=named is node or not part(named, "type"),
        )

    def usage(self, name: Node, parent: Node) -> Usage | None:
        if parent.type in ("import_specifier", "export_specifier"):
            is_original = name == part(parent, "name")
            return Usage("import", parent, parent, alias=text(part(parent, "alias"))) if is_original else None
        is_qualified = name == part(parent, "property")
        whole = parent if is_qualified else name
        callee = whole.parent if whole.parent and whole.parent.type == "non_null_expression" else whole
        if (call := callee.parent) and callee in (part(call, "function"), part(call, "constructor")):
            return Usage("call", call, call, is_qualified)
        if name in [part(parent, it) for it in ("name", "pattern", "key", "parameter", "left")] or name.type == "super":
            return None
        return Usage("mention", whole, whole, is_qualified)

    def changes(self) -> dict[str, Change]:
        return {
            "default removed": remove_default,
            "default added": add_default,
            "moved": lambda function, _: move(function, is_reexported=False),
            "moved and re-exported": lambda function, _: move(function, is_reexported=True),
            "visibility reduced": reduce_visibility,
            "visibility widened": widen_visibility,
            "made async": make_async,
            "method added to an interface": add_method,
        }

    def checker_version(self) -> str:
        return run_checker([tsc(), "--version"], ROOT).stdout

    def check(self, folder: Path, scratch: Path) -> list[Error]:
        options = "--noEmit --pretty false --strict --skipLibCheck --target esnext --module preserve --typeRoots none"
        files = sorted(it.relative_to(folder) for it in folder.rglob("*.ts"))
        done = run_checker([tsc(), *options.split(), *files], folder)
        found = re.findall(r"^(\S+)\((\d+),\d+\): error (.*)", done.stdout, re.MULTILINE)
        return errors_or_failure(done, [Error(path, int(line), message) for path, line, message in found])


def tsc() -> str:
    if not (program := shutil.which("tsc", path=ROOT / "node_modules/.bin") or shutil.which("tsc")):
        raise MissingChecker("there is no tsc; `npm ci` installs it")
    return program


def parameter(node: Node) -> Parameter:
    pattern, declared = text(part(node, "pattern")), text(part(node, "type")).lstrip(": ")
    is_optional = node.type == "optional_parameter" or bool(part(node, "value"))
    return Parameter(text(node), pattern.lstrip("."), declared, is_optional, pattern.startswith("..."))


def remove_default(function: Function, _: Random) -> list[Edit]:
    first = next((it for it in function.parameters if it.is_optional), None)
    if not first or not first.type:
        return []
    modifiers = first.text.partition(first.name)[0]
    declared = f"({first.type})" if "=>" in first.type else first.type
    return [function.with_parameter(first, f"{modifiers}{first.name}: {declared} | undefined")]


def add_default(function: Function, _: Random) -> list[Edit]:
    values = {"string": "''", "number": "0", "boolean": "false"}
    last = required(function)[-1:] if part(function.node, "body") else []
    return [function.with_parameter(it, f"{it.text} = {values.get(it.type, 'undefined as never')}") for it in last]


def move(function: Function, is_reexported: bool) -> list[Edit]:
    root, old = function.outer[0].parent, PurePosixPath(function.path)
    if not root or function.outer[0].type != "export_statement":
        return []
    module = f"moved_{old.stem}_{function.name}"
    exported = set(re.findall(r"^export (?:abstract )?\w+ (\w+)", text(root), re.MULTILINE))
    needed = sorted(exported & words(function.source) - {function.name})
    header = [text(it) for it in root.children if it.type == "import_statement"]
    header += [f"import {{ {it} }} from './{old.stem}';" for it in needed]
    left = f"import {{ {function.name} }} from './{module}'; export {{ {function.name} }};" if is_reexported else ""
    source = "\n".join([*header, "", function.source, ""])
    return [*function.replaced_by(left), insert(str(old.with_stem(module)), 0, source)]


def reduce_visibility(function: Function, _: Random) -> list[Edit]:
    edits = []
    for it in function.declarations:
        modifier = child_of_type(it.node, "accessibility_modifier")
        if (export := child_of_type(it.outer[0], "export")) and not child_of_type(it.outer[0], "default"):
            edits.append(Edit(it.path, export.start_byte, export.end_byte + 1, ""))
        elif it.owner and not it.is_abstract and text(modifier) != "private" and not it.name.startswith("#"):
            edits.append(
                replace(it.path, modifier, "private") if modifier else insert(it.path, it.node.start_byte, "private ")
            )
    return edits


def widen_visibility(function: Function, _: Random) -> list[Edit]:
    edits = []
    for it in function.declarations:
        modifier = child_of_type(it.node, "accessibility_modifier")
        if modifier and text(modifier) != "public":
            edits.append(replace(it.path, modifier, "public"))
        elif not it.owner and it.outer[0].type != "export_statement":
            edits.append(insert(it.path, it.outer[0].start_byte, "export "))
    return edits


def make_async(function: Function, _: Random) -> list[Edit]:
    node, declared = function.node, part(function.node, "return_type")
    if not part(node, "body") or child_of_type(node, "async", "*") or (declared and declared.type != "type_annotation"):
        return []
    start = function.name_node if node.type == "method_definition" else node
    edits = [insert(function.path, start.start_byte, "async ")]
    if declared and not (result := text(declared).lstrip(": ")).startswith("Promise<"):
        edits.append(replace(function.path, declared, f": Promise<{result}>"))
    return edits


def add_method(function: Function, _: Random) -> list[Edit]:
    in_class = any(it.type == "class_body" for it in ancestors(function.node))
    added = f"{'abstract ' if in_class else ''}added_{function.name}(): number; "
    return [insert(function.path, function.node.start_byte, added)]
