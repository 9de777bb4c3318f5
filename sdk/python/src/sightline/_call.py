"""A tool call between its start and its end."""

from __future__ import annotations

import os
import time
from datetime import datetime, timezone
from typing import Any

from ._declaration import Declaration, Effect, tool_key
from ._safely import safely
from ._values import error_text, plain, text


def new_event(seq: int, parent: str | None) -> dict[str, Any]:
    now = datetime.now(timezone.utc).isoformat()
    return {"event_id": os.urandom(16).hex(), "seq": seq, "timestamp": now, "parent_id": parent}


class Call:
    """`place` is where its event stands in the session; `fields` is what the tool did."""

    def __init__(self, place: dict[str, Any], name: str, arguments: object, declared: Declaration) -> None:
        self.place = place
        self.name = text(name).strip() or "tool"
        self.fields: dict[str, Any] = {"input": plain(arguments), "action_type": declared.action_type}
        self._arguments = self.fields["input"] if isinstance(self.fields["input"], dict) else {}
        self.is_done = False
        # A decorated function that a framework calls is seen twice. The framework's call speaks for both.
        self.inner: Call | None = None
        self.is_inner = False
        self._effect: Effect | None = None
        self._began = time.perf_counter()

    @property
    def id(self) -> str:
        return str(self.place["event_id"])

    def watch(self, declared: Declaration, arguments: object, cwd: str, may_be_late: bool) -> None:
        with safely(f"apply what was declared about `{self.name.replace('%', '%%')}`"):
            self._effect = Effect(declared, arguments, cwd, may_be_late)
        self._began = time.perf_counter()

    def end(self, output: object, error: object) -> None:
        self.fields["duration_ms"] = round((time.perf_counter() - self._began) * 1000)
        self.fields["output"] = plain(output)
        self.fields["error"] = None if error is None else error_text(error)
        if self._effect:
            with safely("see what a tool edited"):
                self.fields = self._effect.applied_to(self.fields)
        self.is_done = True

    def likeness(self, other: Call) -> int:
        """0 for calls of different tools; else more for each argument that they share."""
        if tool_key(self.name) != tool_key(other.name):
            return 0
        ours, theirs = self._arguments, other._arguments
        return 1 + sum(name in theirs and theirs[name] == value for name, value in ours.items())

    def event(self) -> dict[str, Any]:
        source = self.inner if self.inner and self.inner.is_done else self
        return {**self.place, "tool_name": self.name, **source.fields}
