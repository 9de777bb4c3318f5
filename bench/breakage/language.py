"""What the benchmark asks of each language: how to read it, how to change it, and how to check it."""

import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tree_sitter import Node

from breakage.edits import Edit
from breakage.syntax import Function, Usage, part, text

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sightline"

# Gives no edits when the change does not apply to that function.
Change = Callable[[Function, Random], list[Edit]]


class MissingChecker(Exception):
    """It is not installed, and could not be."""


@dataclass(frozen=True)
class Error:
    path: str
    line: int
    message: str
    last_line: int = 0


def installed(program: str, conda_package: str) -> str:
    """The machine's own, or else one from conda-forge."""
    prefix = CACHE / conda_package.replace("=", "-")
    search = os.pathsep.join([os.environ["PATH"], str(prefix / "bin")])
    manager = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if manager and not shutil.which(program, path=search):
        command = [manager, "create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix", str(prefix)]
        subprocess.run([*command, conda_package], check=False, stdout=subprocess.DEVNULL)
    if not (found := shutil.which(program, path=search)):
        raise MissingChecker(f"there is no {program}, and it could not be installed from conda-forge")
    return found


def run_checker(command: list[str | Path], folder: Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, check=False
    )


def errors_or_failure(done: subprocess.CompletedProcess[str], errors: list[Error]) -> list[Error]:
    """A checker that did not run must not pass for one that found nothing."""
    if done.returncode and not errors:
        raise RuntimeError(f"{done.args[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return errors


class Language(ABC):
    name: str
    suffix: str
    grammar: object
    identifiers: tuple[str, ...] = ("identifier",)
    function_nodes: tuple[str, ...]
    type_nodes: tuple[str, ...]

    # Parameters to add. The first has `{}` for its name.
    required_parameter: str
    optional_parameter = ""
    variadic_parameter = ""
    # For each plain type, one that does not accept its values.
    other_types: Mapping[str, str]
    # What a constructor is called by, inside its class and those that extend it.
    constructor_words: tuple[str, ...] = ()
    overloads_are_one_function = False
    calls_methods_unqualified = False
    stops_at_broken_import = False
    # Whether what is private to a file may still be used by some others.
    has_nested_visibility = False

    # Patterns in the checker's messages. A group in the first names the type that is at fault.
    interface_error: str
    arity_error: str
    # A comment that hides some errors of its line and not others, so that a probe cannot find it.
    partial_suppression = ""

    @abstractmethod
    def function(self, path: str, node: Node) -> Function | None:
        """For one of `function_nodes` that is inside no other."""

    @abstractmethod
    def usage(self, name: Node, parent: Node) -> Usage | None:
        """For one of `identifiers`."""

    @abstractmethod
    def changes(self) -> dict[str, Change]:
        """By the name of their kind: those that are not written alike in every language."""

    @abstractmethod
    def check(self, folder: Path, scratch: Path) -> list[Error]: ...

    @abstractmethod
    def checker_version(self) -> str:
        """Installs the checker if it can, and raises `MissingChecker` if not."""

    def prepare(self, folder: Path) -> None:
        """Makes a copy of a package fit to be checked."""

    def type_name(self, node: Node) -> str:
        return text(part(node, "name"))
