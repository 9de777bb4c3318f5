"""The redactor against the examples of gitleaks' rules, and against real code that it must leave alone.

The examples are read from gitleaks' source, which is parsed and never run.
"""

import ast
import json
import random
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import rstr
import tree_sitter_go
from common import CORPUS, clone, row, table
from running_server import Server, temporary_home
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_go.language()))
GENERATOR = rstr.Rstr(random.Random(1))
# Some secrets are longer than the 100 repeats at which it stops by itself.
vars(sys.modules["rstr.xeger"])["STAR_PLUS_LIMIT"] = 1000
# A secret counts as gone if no piece of it that is this long is left.
USABLE_CHARACTERS = 12
SOURCE_ENDINGS = {".py", ".ts", ".go", ".rs", ".java", ".js", ".toml", ".yaml", ".yml", ".md", ".xml"}


@dataclass
class Example:
    rule: str
    secret: str
    text: str


def descendants(node: Node, kind: str) -> Iterator[Node]:
    if node.type == kind:
        yield node
    for child in node.named_children:
        yield from descendants(child, kind)


def source_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def parse(file: Path) -> Node:
    return PARSER.parse(file.read_bytes()).root_node


def call_parts(call: Node) -> tuple[str, list[Node]]:
    arguments = call.child_by_field_name("arguments")
    given = [it for it in arguments.named_children if it.type != "comment"] if arguments else []
    return source_of(call.child_by_field_name("function")), given


def value_of(node: Node, patterns: dict[str, str]) -> str:
    """Of an expression that makes a string. One of another kind raises LookupError."""
    if node.type == "raw_string_literal":
        return source_of(node)[1:-1]
    if node.type == "interpreted_string_literal":
        return str(ast.literal_eval(source_of(node)))
    if node.type == "binary_expression":
        return "".join(value_of(part, patterns) for part in node.named_children)
    function, arguments = call_parts(node)
    values = tuple(value_of(argument, patterns) for argument in arguments)
    if function.startswith("secrets.NewSecret"):
        return str(GENERATOR.xeger(values[0]))
    return patterns[function] % values


def examples(config: Path) -> Iterator[Example]:
    """Each secret that a rule puts into gitleaks' sample lines, in each of those lines."""
    patterns = {
        f"utils.{source_of(function.child_by_field_name('name'))}": value_of(literal, {})
        for function in descendants(parse(config / "utils/patterns.go"), "function_declaration")
        for literal in descendants(function, "raw_string_literal")
    }
    pairs = descendants(parse(config / "utils/generate.go"), "keyed_element")
    lines = [value_of(pair.named_children[-1].named_children[0], {}) for pair in pairs]
    for file in sorted((config / "rules").glob("*.go")):
        for rule in descendants(parse(file), "function_declaration"):
            rule_name = source_of(rule.child_by_field_name("name"))
            for function, arguments in map(call_parts, descendants(rule, "call_expression")):
                if function != "utils.GenerateSampleSecrets":
                    continue
                try:
                    name, secret = value_of(arguments[0], patterns), value_of(arguments[1], patterns)
                except LookupError:
                    print(f"left out: a secret of {rule_name} is not a constant or a pattern", file=sys.stderr)
                    continue
                for line in lines:
                    text = line.replace("{i}", name).replace("{I}", name.upper()).replace("{s}", secret)
                    yield Example(rule_name, secret, text)


def redacted(home: Server, texts: list[str]) -> list[str]:
    (home.home / "texts.json").write_text(json.dumps(texts))
    return list(json.loads(home.output("measure", "redact", "texts.json")))


def is_gone(secret: str, text: str) -> bool:
    length = min(len(secret), USABLE_CHARACTERS)
    return not any(secret[start : start + length] in text for start in range(len(secret) - length + 1))


def measure_examples(home: Server, gitleaks: Path) -> None:
    found = list(examples(gitleaks / "cmd/generate/config"))
    results = redacted(home, [it.text for it in found])
    missed = Counter(it.rule for it, text in zip(found, results, strict=True) if not is_gone(it.secret, text))
    rules = len({it.rule for it in found})
    row(f"Sample lines of {rules} gitleaks rules", f"{1 - missed.total() / len(found):.1%} of {len(found):,} redacted")
    secrets = sorted({it.secret for it in found})
    bare = sum(map(is_gone, secrets, redacted(home, [f"send({secret})" for secret in secrets])))
    row("Their secrets with no name beside them", f"{bare / len(secrets):.1%} of {len(secrets)} redacted")
    print(f"missed most: {missed.most_common(25)}", file=sys.stderr)


def measure_code(home: Server) -> None:
    files = sorted(it for it in CORPUS.rglob("*") if it.suffix in SOURCE_ENDINGS and it.is_file())
    texts = [file.read_text(errors="replace") for file in files]
    changed = 0
    for file, before, after in zip(files, texts, redacted(home, texts), strict=True):
        for old, new in zip(before.split("\n"), after.split("\n"), strict=True):
            if old != new:
                changed += 1
                print(f"{file.relative_to(CORPUS)}: {old.strip()[:120]}", file=sys.stderr)
    lines = sum(text.count("\n") for text in texts)
    row(f"{len(files):,} files of the benchmark's packages", f"{changed} of {lines:,} lines changed")


def main() -> None:
    table("Text", "Result")
    with temporary_home() as home:
        if gitleaks := clone("gitleaks"):
            measure_examples(home, gitleaks)
        measure_code(home)


if __name__ == "__main__":
    main()
