"""A committed copy of a package, in which edits are shown to the compiler and to Sightline."""

import contextlib
import hashlib
import inspect
import json
import shutil
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from running_server import Server, commit

from breakage.edits import Edit, Files, changed_files
from breakage.language import Error, Language
from breakage.package import Package


class Workspace:
    def __init__(self, language: Language, original: Path, folder: Path, kept: Path) -> None:
        """`kept` outlives the run. It has the compiler's answers, and the compiler's own cache."""
        self.folder, self.kept = folder, kept
        self.reviewing = ["review", "--repo", str(folder), "--base", "HEAD"]
        shutil.copytree(original, folder, ignore=shutil.ignore_patterns(".git", "__pycache__"))
        language.prepare(folder)
        commit(folder, {".gitignore": "Cargo.lock\n"})
        (kept / "answers").mkdir(parents=True, exist_ok=True)
        self.package = Package(language, folder)
        self.checker = language.checker_version() + inspect.getsource(language.check)
        self.errors_before = set(self._errors({}))

    def new_errors(self, edits: list[Edit]) -> list[Error]:
        return [it for it in self._errors(changed_files(self.package.files, edits)) if it not in self.errors_before]

    def review(self, home: Server, edits: list[Edit]) -> Any:
        with self._written(changed_files(self.package.files, edits)):
            return json.loads(home.output(*self.reviewing, "--format", "json", review_linters="none"))

    def fails_gate(self, home: Server, edits: list[Edit]) -> bool:
        with self._written(changed_files(self.package.files, edits)):
            done = home.run(*self.reviewing, "--fail-on", "high", review_linters="none")
        if done.returncode not in (0, 1):
            raise RuntimeError(f"the review was incomplete: {done.stderr}")
        return bool(done.returncode)

    def _errors(self, changed: Files) -> list[Error]:
        # Kept by what the compiler is shown, so no change to the seed or the mutator can meet a stale answer.
        shown = repr((self.checker, sorted((self.package.files | changed).items())))
        answer = self.kept / "answers" / f"{hashlib.sha256(shown.encode()).hexdigest()[:24]}.json"
        if not answer.exists():
            with self._written(changed):
                errors = self.package.language.check(self.folder, self.kept)
            answer.write_text(json.dumps([astuple(it) for it in dict.fromkeys(errors)]))
        return [Error(*it) for it in json.loads(answer.read_text())]

    @contextlib.contextmanager
    def _written(self, changed: Files) -> Iterator[None]:
        try:
            for path, source in changed.items():
                (self.folder / path).write_bytes(source)
            yield
        finally:
            for path in changed:
                if path in self.package.files:
                    (self.folder / path).write_bytes(self.package.files[path])
                else:
                    (self.folder / path).unlink(missing_ok=True)
