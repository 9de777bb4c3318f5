"""Turns what the decorator and the adapters see into one session's numbered events."""

from __future__ import annotations

import os
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ._call import Call, new_event
from ._declaration import Declaration, declaration_of
from ._safely import safely
from ._sender import FLUSH_SECONDS, sender_for
from ._server import Destination
from ._values import encode, text

_lock = threading.RLock()
_last_seq = 0
# The call or subagent that the running code is part of.
_enclosing: ContextVar[tuple[Recorder, str] | None] = ContextVar("sightline_enclosing", default=None)


def _next_seq() -> int:
    """Microseconds of the clock, made to rise strictly: unlike a count, that carries on in another process."""
    global _last_seq
    with _lock:
        _last_seq = max(_last_seq + 1, time.time_ns() // 1000)
        return _last_seq


class Recorder:
    def __init__(self, session_id: str, cwd: str, title: str | None) -> None:
        self._header = {"session_id": session_id, "cwd": cwd, "title": title}
        self._cwd = cwd
        self._destination = Destination.from_environment()
        self._pid = os.getpid()
        self._late_streams = 0
        self.forget()

    def forget(self) -> None:
        # What each speaker has said since its last call, by its parent.
        self._thoughts: dict[str | None, list[str]] = {}
        self._reported: list[Call] = []
        self._tracked: list[Call] = []
        # Tracked calls that a framework may yet report.
        self._held: list[Call] = []

    def parent(self) -> str | None:
        enclosing = _enclosing.get()
        return enclosing[1] if enclosing and enclosing[0] is self else None

    @contextmanager
    def within(self, parent: str) -> Iterator[None]:
        outer = _enclosing.get()
        _enclosing.set((self, parent))
        try:
            yield
        finally:
            _enclosing.set(outer)

    def prompt(self, words: object) -> None:
        self.settle(None)
        if prompt := text(words).strip():
            self._send({**new_event(_next_seq(), None), "prompt": prompt})

    def think(self, words: object, parent: str | None) -> None:
        """Kept for the speaker's next call, which it explains."""
        if thought := text(words).strip():
            with _lock:
                self._thoughts.setdefault(parent, []).append(thought)

    def settle(self, parent: str | None) -> None:
        """Words that no call followed become a step of their own."""
        if parent in self._thoughts and (place := self._place(parent))["reasoning"]:
            self._send(place)

    def _place(self, parent: str | None) -> dict[str, Any]:
        with _lock:
            thoughts, seq = self._thoughts.pop(parent, []), _next_seq()
        return {**new_event(seq, parent), "reasoning": text("\n\n".join(thoughts)) or None}

    def record(self, fields: dict[str, Any]) -> str:
        place = self._place(self.parent())
        self._send({**place, **fields})
        return str(place["event_id"])

    def begin_reported(self, name: str, arguments: object, parent: str | None, may_be_late: bool = False) -> Call:
        """A call that a framework tells of."""
        declared = declaration_of(name)
        call = Call(self._place(parent), name, arguments, declared)
        call.watch(declared, arguments, self._cwd, may_be_late)
        with _lock:
            self._reported.append(call)
            if inner := _most_like(call, self._held):
                self._held.remove(inner)
                call.inner, inner.is_inner = inner, True
                call.place["event_id"] = inner.id
        return call

    def begin_tracked(self, name: str, arguments: object, declared: Declaration) -> Call:
        """A call of a decorated function."""
        call = Call({}, name, arguments, declared)
        with _lock:
            if outer := _most_like(call, (it for it in self._reported if it.inner is None)):
                outer.inner, call.is_inner, call.place = call, True, outer.place
            elif self._late_streams:
                call.place = new_event(_next_seq(), self.parent())
                self._held.append(call)
            else:
                call.place = self._place(self.parent())
            self._tracked.append(call)
        call.watch(declared, arguments, self._cwd, may_be_late=False)
        return call

    def end(self, call: Call, output: object = None, error: object = None) -> None:
        with _lock:
            calls = self._tracked if call in self._tracked else self._reported
            if call not in calls:
                return
            calls.remove(call)
        if isinstance(error, subprocess.CalledProcessError):
            # A command that fails has still run, and its output says how the tests went.
            output, error = error, None
        call.end(output, error)
        self.settle(call.id)
        if not call.is_inner and call not in self._held:
            self._send(call.event())

    @contextmanager
    def late_stream(self) -> Iterator[None]:
        """While a framework is running that may tell of a call after the tool has begun."""
        with _lock:
            self._late_streams += 1
        try:
            yield
        finally:
            with _lock:
                self._late_streams -= 1
            if not self._late_streams:
                self._release_held()

    @safely("record a call")
    def _release_held(self) -> None:
        with _lock:
            held, self._held = self._held, []
        for call in held:
            if call.is_done:
                self._send(call.event())

    def flush(self, timeout: float) -> bool:
        for parent in list(self._thoughts):
            self.settle(parent)
        return sender_for(self._destination).flush(timeout)

    def abandon(self) -> None:
        """At exit, what has begun is recorded as it stands."""
        for call in self._tracked + self._reported:
            self.end(call, error="the program ended during this call")
        self._release_held()
        for parent in list(self._thoughts):
            self.settle(parent)

    def _send(self, fields: dict[str, Any]) -> None:
        sender = sender_for(self._destination)
        sender.put(encode({name: value for name, value in {**self._header, **fields}.items() if value is not None}))
        if os.getpid() != self._pid:
            # A forked worker never closes the session that it inherited, and is often killed once it has answered.
            sender.flush(FLUSH_SECONDS)


def _most_like(call: Call, others: Iterable[Call]) -> Call | None:
    best = max(others, key=call.likeness, default=None)
    return best if best and call.likeness(best) else None


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
