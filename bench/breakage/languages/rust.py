"""Rust, checked by `cargo check`."""

import json
import re
from pathlib import Path
from random import Random

import tree_sitter_rust
from tree_sitter import Node

from breakage.edits import Edit, insert, replace
from breakage.language import Change, Error, Language, errors_or_failure, run_checker
from breakage.syntax import Function, Parameter, Usage, ancestors, child_of_type, items, part, text

# h2 has it for its examples, which the corpus leaves out. It takes minutes to build.
SLOW_DEPENDENCIES = ("tokio-rustls", "webpki-roots")


class Rust(Language):
    name, suffix, grammar = "rust", ".rs", tree_sitter_rust.language()
    identifiers = ("identifier", "field_identifier")
    function_nodes, type_nodes = ("function_item", "function_signature_item"), ("impl_item", "trait_item")
    required_parameter = "{}: u8"
    other_types = {"bool": "u8", "&str": "usize", "String": "usize"} | dict.fromkeys(
        ["usize", "u8", "u32", "u64"], "bool"
    )
    stops_at_broken_import = has_nested_visibility = True
    interface_error = r"^E0(?:046|049|050|053|185|186|195|407)"
    arity_error = r"^E0(057|061|593)"

    def type_name(self, node: Node) -> str:
        return text(part(node, "name") or part(node, "type")).split("<")[0]

    def function(self, path: str, node: Node) -> Function | None:
        name, listed, outer = part(node, "name"), part(node, "parameters"), [node]
        if not name or not listed or any(it.type == "attribute_item" for it in listed.children):
            return None
        while (before := outer[0].prev_sibling) and (before.type == "attribute_item" or text(before).startswith("///")):
            outer.insert(0, before)
        owner = next((self.type_name(it) for it in ancestors(node) if it.type in self.type_nodes), "")
        receiver = [it for it in items(listed) if it.type == "self_parameter" or text(part(it, "pattern")) == "self"]
        others = [it for it in items(listed) if it not in receiver]
        parameters = [Parameter(text(it), text(part(it, "pattern")), text(part(it, "type"))) for it in others]
        is_abstract = node.type == "function_signature_item" and bool(owner)
        return Function(
            path, node, name, listed, outer, owner, parameters, [*map(text, receiver)], is_abstract=is_abstract
        )

    def usage(self, name: Node, parent: Node) -> Usage | None:
        around = {it.type for it in ancestors(name)}
        if "use_declaration" in around:
            whole = parent if name == part(parent, "name") else name
            holder = whole.parent or parent
            if name == part(parent, "alias") or (whole == part(holder, "path") and holder.type != "use_as_clause"):
                return None
            return Usage("import", name, name, alias=text(part(holder, "alias")))
        if around & {"attribute_item", "inner_attribute_item"}:
            return None
        if parent.type == "token_tree":
            before, after = text(name.prev_sibling), name.next_sibling
            is_call = after and text(after).startswith("(") and before != "fn"
            return Usage("call", name, after, before in (".", "::")) if after and is_call else None
        is_qualified = parent.type in ("field_expression", "scoped_identifier") and name == parent.children[-1]
        whole = parent if is_qualified else name
        callee = whole.parent if whole.parent and whole.parent.type == "generic_function" else whole
        if callee.parent and callee == part(callee.parent, "function"):
            return Usage("call", callee.parent, callee.parent, is_qualified)
        is_value = whole.parent is not None and (
            whole.parent.type == "arguments" or whole == part(whole.parent, "value")
        )
        return Usage("mention", whole, whole, is_qualified) if is_value and name.type == "identifier" else None

    def changes(self) -> dict[str, Change]:
        return {
            "moved": lambda function, _: move(function, is_reexported=False),
            "moved and re-exported": lambda function, _: move(function, is_reexported=True),
            "visibility reduced": reduce_visibility,
            "visibility widened": widen_visibility,
            "result count changed": add_result,
            "made async": make_async,
            "method added to an interface": lambda it, _: [
                insert(it.path, it.node.end_byte, f" fn added_{it.name}(&self);")
            ],
        }

    def prepare(self, folder: Path) -> None:
        def is_wanted(section: str) -> bool:
            paths = re.findall(r'^path = "(.*)"', section, re.MULTILINE)
            return all((folder / it).exists() for it in paths) and not any(it in section for it in SLOW_DEPENDENCIES)

        sections = re.split(r"^(?=\[)", (folder / "Cargo.toml").read_text(), flags=re.MULTILINE)
        (folder / "Cargo.toml").write_text("".join(filter(is_wanted, sections)))

    def checker_version(self) -> str:
        return run_checker(["rustc", "--version"], Path.cwd()).stdout

    def check(self, folder: Path, scratch: Path) -> list[Error]:
        done = run_checker(
            [
                *[
                    "cargo",
                    "check",
                    "--quiet",
                    "--tests",
                    "--examples",
                    "--all-features",
                    "--keep-going",
                    "--message-format=json",
                ]
            ],
            folder,
            CARGO_TARGET_DIR=str(scratch / "target"),
            CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS="fallback",
            # A package that denies warnings would fail for a function that is no longer used.
            RUSTFLAGS="--cap-lints=allow --force-warn=unused_must_use",
        )
        errors = []
        for message in (json.loads(line).get("message", {}) for line in done.stdout.splitlines()):
            # A call that is never awaited compiles, with a warning, and never runs.
            objects = message.get("level") == "error" or "implementer of `Future`" in message.get("message", "")
            for span in message["spans"] if objects else []:
                # From inside another crate's macro, out to where this one uses it.
                is_primary = span["is_primary"]
                while span["expansion"] and not span["file_name"].startswith(("src/", "tests/", "examples/")):
                    span = span["expansion"]["span"]
                if is_primary:
                    code = (message["code"] or {}).get("code", "error")
                    errors.append(Error(span["file_name"], span["line_start"], f"{code}: {message['message']}"))
        return errors_or_failure(done, errors)


def move(function: Function, is_reexported: bool) -> list[Edit]:
    """Into a new module inside its own."""
    if function.owner:
        return []
    module, modifier = f"moved_{function.name}", child_of_type(function.node, "visibility_modifier")
    left = f" {text(modifier)} use self::{module}::{function.name};" if is_reexported else ""
    first, node = function.outer[0], function.node
    if text(modifier) not in ("", "pub", "pub(crate)") or "#[cfg" in function.source:
        return []
    opening, visibility = f"pub mod {module} {{ use super::*; ", "" if modifier else "pub(super) "
    if first == node:
        openings = [insert(function.path, node.start_byte, opening + visibility)]
    else:
        openings = [
            insert(function.path, first.start_byte, opening),
            insert(function.path, node.start_byte, visibility),
        ]
    return [*openings, insert(function.path, node.end_byte, f" }}{left}")]


def reduce_visibility(function: Function, random: Random) -> list[Edit]:
    modifier = child_of_type(function.node, "visibility_modifier")
    narrower = ["", "", "pub(crate)"] if text(modifier) == "pub" else [""]
    return [replace(function.path, modifier, random.choice(narrower))] if modifier else []


def widen_visibility(function: Function, _: Random) -> list[Edit]:
    modifier = child_of_type(function.node, "visibility_modifier")
    if text(modifier) == "pub" or any(it.type == "trait_item" or part(it, "trait") for it in ancestors(function.node)):
        return []
    return [
        replace(function.path, modifier, "pub") if modifier else insert(function.path, function.node.start_byte, "pub ")
    ]


def add_result(function: Function, _: Random) -> list[Edit]:
    result = part(function.node, "return_type")
    if not result or result.type != "tuple_type":
        return []
    return [insert(function.path, items(result)[-1].end_byte, ", u8")]


def make_async(function: Function, _: Random) -> list[Edit]:
    keyword = child_of_type(function.node, "fn")
    if not keyword or child_of_type(function.node, "function_modifiers"):
        return []
    return [insert(function.path, keyword.start_byte, "async ")]
