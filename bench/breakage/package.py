"""The functions, types and uses of names in one package."""

from collections import defaultdict
from pathlib import Path

import tree_sitter
from tree_sitter import Node

from breakage.edits import Files
from breakage.language import Language
from breakage.syntax import Function, Site, Span, TypeDeclaration, ancestors, descendants, part, text, words


class Package:
    def __init__(self, language: Language, folder: Path) -> None:
        self.language = language
        paths = sorted(folder.rglob(f"*{language.suffix}"))
        self.files: Files = {it.relative_to(folder).as_posix(): it.read_bytes() for it in paths}
        self.functions: list[Function] = []
        self.types: list[TypeDeclaration] = []
        self.sites: dict[str, list[Site]] = defaultdict(list)
        parser = tree_sitter.Parser(tree_sitter.Language(language.grammar))
        for path, source in self.files.items():
            self._read(path, parser.parse(source).root_node)

    def _read(self, path: str, root: Node) -> None:
        language, first_declarations = self.language, dict[tuple[str, str], Function]()
        for node in descendants(root, language.function_nodes):
            if node.type in language.function_nodes and (function := language.function(path, node)):
                first = first_declarations.setdefault((function.owner, function.name), function)
                is_overload = first is not function and language.overloads_are_one_function
                (first.overloads if is_overload else self.functions).append(function)
        for node in descendants(root):
            if node.type in language.type_nodes:
                header = text(node).removesuffix(text(part(node, "body")))
                name = language.type_name(node)
                self.types.append(TypeDeclaration(name, Span.of(path, node), frozenset(words(header))))
            elif node.type in language.identifiers and node.parent and (usage := language.usage(node, node.parent)):
                span, scope = Span.of(path, usage.first, usage.last), self.scope(path, node)
                line = node.start_point[0] + 1
                site = Site(path, line, node.end_byte, usage.role, usage.is_qualified, usage.alias, span, scope)
                self.sites[text(node)].append(site)

    def scope(self, path: str, node: Node) -> Span:
        around = [node, *ancestors(node)][:-1]
        functions = [it for it in around if it.type in self.language.function_nodes]
        members = [it for it, _, owner in zip(around, around[1:], around[2:]) if owner.type in self.language.type_nodes]
        return Span.of(path, (functions or members or around)[-1])

    def sites_of(self, function: Function) -> list[Site]:
        """Every place outside the function that could refer to it, going by names alone."""
        if function.is_constructor:
            sites = self._constructions(function.owner)
        elif function.owner and not self.language.calls_methods_unqualified:
            sites = [it for it in self.sites[function.name] if it.is_qualified]
        else:
            sites = self._sites_with_aliases(function.name)
        return [it for it in sites if not any(own.span.holds(it.path, it.line) for own in function.declarations)]

    def _sites_with_aliases(self, name: str) -> list[Site]:
        renaming = [it for it in self.sites[name] if it.alias not in ("", name)]
        return self.sites[name] + [it for by in renaming for it in self.sites[by.alias] if it.path == by.path]

    def _constructions(self, owner: str) -> list[Site]:
        family = self.family(owner)
        with_their_own = {it.owner for it in self.functions if it.is_constructor} - {owner}
        named = [
            site
            for name in sorted({it.name for it in family} - with_their_own)
            for site in self._sites_with_aliases(name)
        ]
        unnamed = [site for word in self.language.constructor_words for site in self.sites[word]]
        inside = [site for site in unnamed if any(it.span.holds(site.path, site.line) for it in family)]
        return [it for it in named + inside if it.role == "call"]

    def family(self, name: str) -> list[TypeDeclaration]:
        """The type, and those that name it or one of them in their header."""
        names = {name}
        while more := {it.name for it in self.types if it.name and it.header_words & names} - names:
            names |= more
        return [it for it in self.types if it.name in names]

    def type_at(self, path: str, line: int) -> TypeDeclaration | None:
        around = [it for it in self.types if it.span.holds(path, line)]
        return min(around, key=lambda it: it.span.last - it.span.first, default=None)

    def lines(self, span: Span) -> str:
        return b"\n".join(self.files.get(span.path, b"").split(b"\n")[span.first - 1 : span.last]).decode()
