"""The session: what the user opens, and how running code finds it."""

from __future__ import annotations

import atexit
import hashlib
import os
import re
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ._declaration import ActionType, checked_action
from ._recorder import Recorder
from ._safely import safely, warn
from ._sender import FLUSH_SECONDS, flush_all
from ._values import error_text, plain, text

MAX_ID_BYTES = 200

_entered: ContextVar[tuple[Session, ...]] = ContextVar("sightline_sessions", default=())
_open: list[Session] = []
_recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()


class Session:
    """One run of an agent. Use it in `with` or `async with`; an id that was used before continues that session."""

    def __init__(
        self, session_id: str | None = None, *, cwd: str | os.PathLike[str] | None = None, title: str | None = None
    ) -> None:
        self.id = _usable_id(session_id)
        folder = ""
        with safely("find the working directory"):
            folder = os.path.abspath(os.curdir if cwd is None else cwd)
        self._recorder = Recorder(self.id, folder, None if title is None else text(title)[:1000])
        _recorders.add(self._recorder)

    def __enter__(self) -> Session:  # noqa: PYI034
        _entered.set((*_entered.get(), self))
        _open.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._leave()
        self.flush()

    async def __aenter__(self) -> Session:  # noqa: PYI034
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        self._leave()
        with safely("flush"):
            await asyncio.to_thread(self.flush)

    @safely("close the session")
    def _leave(self) -> None:
        entered = _entered.get()
        _entered.set(entered[:-1] if entered[-1:] == (self,) else tuple(it for it in entered if it is not self))
        _open.remove(self)

    def prompt(self, words: str) -> None:
        """What the user asked, which starts a turn."""
        with safely("record a prompt"):
            self._recorder.prompt(words)

    def reasoning(self, words: str) -> None:
        """What the agent thought or said. It explains the next call, or is a step of its own if none follows."""
        with safely("record reasoning"):
            self._recorder.think(words, self._recorder.parent())

    def record(
        self,
        tool_name: str,
        input: Any = None,
        output: Any = None,
        *,
        error: BaseException | str | None = None,
        action_type: ActionType | None = None,
        duration_ms: float | None = None,
    ) -> None:
        """A call that has already run. The server reads what it did from the shapes of `input` and `output`."""
        with safely("record a call"):
            fields = {
                "tool_name": text(tool_name).strip() or "tool",
                "input": plain(input),
                "output": plain(output),
                "error": None if error is None else error_text(error),
                "action_type": checked_action(action_type),
                "duration_ms": plain(duration_ms)
                if isinstance(duration_ms, (int, float)) and duration_ms >= 0
                else None,
            }
            self._recorder.record(fields)

    @contextmanager
    def subagent(self, task: str) -> Iterator[None]:
        """Calls made inside nest under one step, and what they show counts as seen by a subagent only."""
        step = ""
        with safely("record a subagent"):
            step = self._recorder.record({"tool_name": "subagent", "input": {"task": text(task)}})
        try:
            with self._recorder.within(step):
                yield
        finally:
            with safely("record reasoning"):
                self._recorder.settle(step)

    def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        """Waits until the server has every event, and says whether it does. What it lacks by then is spooled."""
        with safely("flush"):
            return self._recorder.flush(timeout)
        return False


def session(
    session_id: str | None = None, *, cwd: str | os.PathLike[str] | None = None, title: str | None = None
) -> Session:
    """A session with this id, or a new one, for the code in `cwd` or the current directory."""
    return Session(session_id, cwd=cwd, title=title)


def current_session() -> Session | None:
    """The innermost session around the running code. A thread that inherited none gets the only one that is open."""
    if entered := _entered.get():
        return entered[-1]
    candidates = set(_open)
    if len(candidates) > 1:
        warn("a call outside all of several open sessions is not recorded; start threads in a copy of the context")
    return candidates.pop() if len(candidates) == 1 else None


def recorder_of(chosen: Session | None) -> Recorder | None:
    chosen = chosen or current_session()
    return chosen._recorder if chosen else None


def _usable_id(wanted: object) -> str:
    """The server would reject every event of a session whose id is too long or has control characters."""
    if wanted is None:
        return str(uuid.uuid4())
    written = text(wanted)
    encoded = written.encode("utf-8", "replace")
    cleaned = re.sub(r"[\x00-\x1f\x7f-\x9f]", "_", encoded.decode())
    if written.strip() in ("", ".", ".."):
        usable = str(uuid.uuid4())
    elif cleaned != written or len(encoded) > MAX_ID_BYTES:
        usable = f"{cleaned[:40]}-{hashlib.sha256(encoded).hexdigest()[:16]}"
    else:
        return written
    warn("that session id is not one that the server takes; using %r", usable)
    return usable


@atexit.register
def _finish() -> None:
    for recorder in list(_recorders):
        with safely("record unfinished calls"):
            recorder.abandon()
    with safely("flush"):
        flush_all()


def _forget_parents_calls() -> None:
    for recorder in list(_recorders):
        recorder.forget()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_calls)
