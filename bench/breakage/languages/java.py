"""Java, checked by javac."""

import re
from pathlib import Path, PurePosixPath
from random import Random

import tree_sitter_java
from tree_sitter import Node

from breakage.edits import Edit, insert, replace
from breakage.language import Change, Error, Language, errors_or_failure, installed, run_checker
from breakage.syntax import Function, Parameter, Usage, ancestors, child_of_type, items, part, text

CONDA_PACKAGE = "openjdk=17"
ACCESS = ("private", "", "protected", "public")


class Java(Language):
    name, suffix, grammar = "java", ".java", tree_sitter_java.language()
    identifiers = ("identifier", "type_identifier", "super", "this")
    function_nodes = ("method_declaration", "constructor_declaration")
    type_nodes = ("class_declaration", "interface_declaration", "enum_declaration")
    required_parameter, variadic_parameter = "int {}", "int... added"
    other_types = {"String": "int", "int": "String", "long": "String", "boolean": "String"}  # noqa: RUF012
    constructor_words = ("super", "this")
    calls_methods_unqualified = has_nested_visibility = True
    interface_error = r"does not override|cannot (?:override|implement)"
    arity_error = r"^(?!.*mismatch).*differ in length"

    def function(self, path: str, node: Node) -> Function | None:
        name, listed = part(node, "name"), part(node, "parameters")
        owner = next((it for it in ancestors(node) if it.type in self.type_nodes), None)
        if not name or not listed or not owner:
            return None
        return Function(
            *(path, node, name, listed, [node], self.type_name(owner), [parameter(it) for it in items(listed)]),
            is_constructor=node.type == "constructor_declaration",
            is_abstract=not part(node, "body") and "native" not in modifiers(node),
        )

    def usage(self, name: Node, parent: Node) -> Usage | None:
        if parent.type == "method_invocation" and name == part(parent, "name"):
            return Usage("call", parent, parent, bool(part(parent, "object")))
        if parent.type == "explicit_constructor_invocation" and name == part(parent, "constructor"):
            return Usage("call", parent, parent)
        if parent.type == "method_reference" and name == parent.children[-1]:
            return Usage("mention", parent, parent, is_qualified=True)
        if parent.parent and parent.parent.type == "import_declaration" and name == part(parent, "name"):
            return Usage("import", parent, parent)
        created = name
        while (above := created.parent) and above.type in ("generic_type", "scoped_type_identifier"):
            if created != above.children[0 if above.type == "generic_type" else -1]:
                return None
            created = above
        if above and above.type == "object_creation_expression" and created == part(above, "type"):
            return Usage("call", above, part(above, "arguments") or above)
        return None

    def changes(self) -> dict[str, Change]:
        return {
            "moved": move,
            "visibility reduced": lambda it, random: change_access(it, ACCESS[: ACCESS.index(access(it))], random),
            "visibility widened": lambda it, random: change_access(it, ACCESS[ACCESS.index(access(it)) + 1 :], random),
            "result count changed": remove_result,
            "method added to an interface": lambda it, _: [
                insert(it.path, it.node.end_byte, f" abstract int added_{it.name}();")
            ],
        }

    def checker_version(self) -> str:
        return run_checker([javac(), "-version"], Path.cwd()).stdout

    def check(self, folder: Path, scratch: Path) -> list[Error]:
        # By default it stops after the first phase that has an error, and after a hundred errors.
        options = "-XDshould-stop.ifError=FLOW -XDshould-stop.ifNoError=FLOW -Xmaxerrs 100000 -nowarn -proc:none"
        options += " -encoding UTF-8 -J-Duser.language=en -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC"
        files = sorted(it.relative_to(folder) for it in folder.rglob("*.java"))
        done = run_checker([javac(), *options.split(), "-d", scratch / "classes", *files], folder)
        # The source line and its caret come between the message and its details.
        found = re.findall(r"^(\S+):(\d+): error: (.*)\n.*\n.*\^\n((?: .*\n)*)", done.stderr, re.MULTILINE)
        errors = [Error(path, int(line), " ".join(f"{message} {more}".split())) for path, line, message, more in found]
        return errors_or_failure(done, errors)


def javac() -> str:
    return installed("javac", CONDA_PACKAGE)


def parameter(node: Node) -> Parameter:
    name = text(part(node, "name") or child_of_type(node, "variable_declarator"))
    return Parameter(text(node), name, text(part(node, "type")), is_variadic=node.type == "spread_parameter")


def modifiers(node: Node) -> dict[str, Node]:
    listed = child_of_type(node, "modifiers")
    return {it.type: it for it in listed.children} if listed else {}


def access(function: Function) -> str:
    return next((it for it in ACCESS if it in modifiers(function.node)), "")


def change_access(function: Function, choices: tuple[str, ...], random: Random) -> list[Edit]:
    node = function.node
    if not choices or function.is_abstract or (node.parent and node.parent.type == "interface_body"):
        return []
    new, old = random.choice(choices), modifiers(node).get(access(function))
    return [replace(function.path, old, new) if old else insert(function.path, node.start_byte, f"{new} ")]


def move(function: Function, _: Random) -> list[Edit]:
    """A static method, to a new class of its package."""
    if "static" not in modifiers(function.node):
        return []
    root, name = list(ancestors(function.node))[-1], f"Moved{function.owner}{function.node.start_byte}"
    header = [text(it) for it in root.children if it.type in ("package_declaration", "import_declaration")]
    source = "\n".join([*header, f"public class {name} {{", function.source, "}", ""])
    return [*function.replaced_by(""), insert(str(PurePosixPath(function.path).with_stem(name)), 0, source)]


def remove_result(function: Function, _: Random) -> list[Edit]:
    result = part(function.node, "type")
    return [replace(function.path, result, "void")] if result and text(result) != "void" else []
