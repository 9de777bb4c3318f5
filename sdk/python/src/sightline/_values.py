"""Any Python value as bounded JSON."""

from __future__ import annotations

import dataclasses
import enum
import itertools
import json
import math
import os
import subprocess
from collections.abc import Collection, Mapping
from typing import Any

# Longer than any source file that the server parses, so that cutting never spoils an edit.
MAX_CHARACTERS = 3 << 20
MAX_ITEMS = 50_000
MAX_DEPTH = 32


def plain(value: object) -> Any:
    """A copy made of JSON's types alone, which later changes to the value do not reach."""
    return _Copier().copy(value, ())


def text(value: object) -> str:
    copied = plain(value)
    return copied if isinstance(copied, str) else json.dumps(copied, ensure_ascii=False)


def error_text(error: object) -> str:
    if not isinstance(error, BaseException):
        return text(error)
    try:
        return text(f"{type(error).__name__}: {error}".removesuffix(": "))
    except Exception:  # noqa: BLE001
        return type(error).__name__


def arguments_from(written: object) -> Any:
    """Frameworks hand on a model's arguments as JSON text, which may be malformed."""
    try:
        return json.loads(written) if isinstance(written, str) else written
    except (ValueError, RecursionError):
        return written


def encode(event: Mapping[str, Any]) -> bytes:
    """One line of JSON. Half a surrogate pair, which UTF-8 cannot hold, becomes `?`."""
    return json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace") + b"\n"


class _Copier:
    def __init__(self) -> None:
        self.characters = 2 * MAX_CHARACTERS
        self.items = MAX_ITEMS

    def copy(self, value: object, within: tuple[int, ...]) -> Any:
        self.items -= 1
        try:
            return self._convert(value, within)
        except Exception:  # noqa: BLE001
            return f"<{type(value).__name__}>"

    def _convert(self, value: object, within: tuple[int, ...]) -> Any:
        if isinstance(value, enum.Enum):
            return self.copy(value.value, within)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            return int(value) if value.bit_length() < 64 else self._cut(repr(value))
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else repr(value)
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if isinstance(value, (bytes, bytearray)):
            value = f"<{len(value)} bytes>" if b"\0" in value[:8000] else value.decode("utf-8", "replace")
        if isinstance(value, str):
            return self._cut(value)
        if id(value) in within or len(within) >= MAX_DEPTH:
            return f"<{type(value).__name__}>"
        parts, within = _parts(value), (*within, id(value))
        if isinstance(parts, Mapping):
            entries = itertools.takewhile(lambda _: self.items > 0, parts.items())
            copied = {self._cut(str(key)): self.copy(item, within) for key, item in entries}
            return copied if self.items > 0 else {**copied, "…": "cut"}
        if parts is not None:
            items = [self.copy(item, within) for item in itertools.takewhile(lambda _: self.items > 0, parts)]
            return items if len(items) == len(parts) else [*items, f"… {len(parts) - len(items)} items cut"]
        return self._cut(str(value))

    def _cut(self, whole: str) -> str:
        """Keeps both ends, since test runners put the result last."""
        room = max(min(self.characters, MAX_CHARACTERS), 100)
        self.characters -= min(len(whole), room)
        if len(whole) <= room:
            return whole
        return f"{whole[: room // 2]}\n… {len(whole) - room} characters cut …\n{whole[-(room // 2) :]}"


def _parts(value: Any) -> Collection[Any] | None:
    """What a container holds. Other iterables are left alone, since reading one may use it up."""
    if isinstance(value, (Mapping, list, tuple, set, frozenset)):
        return value
    if isinstance(value, (subprocess.CompletedProcess, subprocess.CalledProcessError)):
        return {"stdout": value.stdout, "stderr": value.stderr, "exit_code": value.returncode}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    pydantic_fields = getattr(type(value), "model_fields", None)
    if isinstance(pydantic_fields, dict):
        return {name: getattr(value, name) for name, field in pydantic_fields.items() if field.repr}
    return None
