"""Go, checked by the standard library's go/types through `check_types.go`."""

import hashlib
import json
import re
import subprocess
import tempfile
from pathlib import Path, PurePosixPath
from random import Random

import tree_sitter_go
from tree_sitter import Node

from breakage.edits import Edit, insert, replace
from breakage.language import CACHE, Change, Error, Language, errors_or_failure, installed, run_checker
from breakage.syntax import Function, Parameter, Usage, ancestors, descendants, items, part, text, words

DRIVER = Path(__file__).with_name("check_types.go")
CONDA_PACKAGE = "go-nocgo=1.26.3"
# Without it, go/types would pass over every call that has an argument from there.
DEBIAN_PACKAGES = {"github.com/spf13/pflag": "golang-github-spf13-pflag-dev"}
LIBRARIES = CACHE / "bench/breakage/go-libraries"


class Go(Language):
    name, suffix, grammar = "go", ".go", tree_sitter_go.language()
    identifiers = ("identifier", "field_identifier")
    function_nodes = ("function_declaration", "method_declaration", "method_elem")
    type_nodes = ("type_spec", "method_declaration")
    required_parameter, variadic_parameter = "{} int", "added ...int"
    other_types = {"string": "int", "int": "string", "bool": "string", "byte": "string", "[]byte": "int"}  # noqa: RUF012
    interface_error = r"(\w+)(?:\[.*?\])? does not (?:implement|satisfy)|cannot have dynamic type \*?(?:\w+\.)?(\w+)"
    arity_error = r"^(not enough|too many) arguments"

    def type_name(self, node: Node) -> str:
        around = part(node, "receiver") or node
        return next((text(it) for it in descendants(around) if it.type == "type_identifier"), "")

    def function(self, path: str, node: Node) -> Function | None:
        name, listed = part(node, "name"), part(node, "parameters")
        owner = next((self.type_name(it) for it in [node, *ancestors(node)] if it.type in self.type_nodes), "")
        if not name or not listed:
            return None
        parameters = [it for declaration in items(listed) for it in parameters_of(declaration)]
        return Function(path, node, name, listed, [node], owner, parameters, is_abstract=node.type == "method_elem")

    def usage(self, name: Node, parent: Node) -> Usage | None:
        is_qualified = name == part(parent, "field")
        whole = parent if is_qualified else name
        if whole.parent and whole == part(whole.parent, "function"):
            return Usage("call", whole.parent, whole.parent, is_qualified)
        is_assigned = parent.parent is not None and parent == part(parent.parent, "left") and not is_qualified
        if is_assigned or name in parent.children_by_field_name("name"):
            return None
        return Usage("mention", whole, whole, is_qualified)

    def changes(self) -> dict[str, Change]:
        return {
            "moved": move,
            "visibility reduced": unexport,
            "result count changed": add_result,
            "method added to an interface": lambda it, _: [
                insert(it.path, it.node.start_byte, f"Added{it.name}() int; ")
            ],
        }

    def prepare(self, folder: Path) -> None:
        for module, debian_package in DEBIAN_PACKAGES.items():
            if module in (folder / "go.mod").read_text() and not (LIBRARIES / "usr/share/gocode/src" / module).exists():
                LIBRARIES.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory() as download:
                    subprocess.run(["apt-get", "download", "-qq", debian_package], cwd=download, check=True)
                    subprocess.run(["dpkg-deb", "-x", next(Path(download).iterdir()), LIBRARIES], check=True)

    def checker_version(self) -> str:
        return run_checker([go(), "version"], DRIVER.parent).stdout + DRIVER.read_text()

    def check(self, folder: Path, scratch: Path) -> list[Error]:
        program = CACHE / "bench/breakage" / f"go-{hashlib.sha256(self.checker_version().encode()).hexdigest()[:12]}"
        if not program.exists():
            built = run_checker([go(), "build", "-o", program, DRIVER.name], DRIVER.parent, CGO_ENABLED="0")
            errors_or_failure(built, [])
        module = (folder / "go.mod").read_text().split()[1]
        root = run_checker([go(), "env", "GOROOT"], DRIVER.parent).stdout.strip()
        done = run_checker([program, module, LIBRARIES / "usr/share/gocode/src"], folder, GOROOT=root)
        return errors_or_failure(done, [Error(**json.loads(it)) for it in done.stdout.splitlines()])


def go() -> str:
    return installed("go", CONDA_PACKAGE)


def parameters_of(declaration: Node) -> list[Parameter]:
    is_variadic = declaration.type == "variadic_parameter_declaration"
    declared = ("..." if is_variadic else "") + text(part(declaration, "type"))
    names = [text(it) for it in declaration.children_by_field_name("name")] or ["_"]
    return [Parameter(f"{it} {declared}", it, declared, is_variadic=is_variadic) for it in names]


def move(function: Function, _: Random) -> list[Edit]:
    """To another file of its package, which is harmless."""
    root, old = function.node.parent, PurePosixPath(function.path)
    if not root or root.type != "source_file" or re.search(r"^//(go:| \+)build", text(root), re.MULTILINE):
        return []
    header = [text(it) for it in root.children if it.type == "package_clause"]
    for spec in (it for it in descendants(root, ("block",)) if it.type == "import_spec"):
        local_name = text(part(spec, "name")) or text(spec).strip('"').split("/")[-1]
        if f"{local_name}." in function.source:
            header.append(f"import {text(spec)}")
    new = old.with_name(f"moved{function.node.start_byte}_{old.name}")
    return [*function.replaced_by(""), insert(str(new), 0, "\n\n".join([*header, function.source]) + "\n")]


def unexport(function: Function, _: Random) -> list[Edit]:
    """The uses in its own file follow the new name."""
    root, hidden = function.node.parent, function.name[0].lower() + function.name[1:]
    # One word in lower case could be a keyword or a built-in.
    if not root or function.owner or hidden.islower() or hidden in words(text(root)):
        return []
    uses = [it for it in descendants(root) if it.type == "identifier" and text(it) == function.name]
    return [Edit(function.path, it.start_byte, it.start_byte + 1, hidden[0]) for it in uses]


def add_result(function: Function, _: Random) -> list[Edit]:
    path, result = function.path, part(function.node, "result")
    if not result:
        return [insert(path, function.parameter_list.end_byte, " (failure error)")]
    listed = items(result) if result.type == "parameter_list" else [result]
    is_named = result.type == "parameter_list" and any(part(it, "name") for it in listed)
    edits = [replace(path, result, f"({', '.join(map(text, listed))}, {'failure ' if is_named else ''}error)")]
    returns = [it for it in descendants(function.node, ("func_literal",)) if it.type == "return_statement"]
    return edits + [insert(path, it.end_byte, ", nil") for it in returns if items(it)]
