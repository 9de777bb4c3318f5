"""One background thread for each destination. An event stays in its queue until the server or the spool has it."""

from __future__ import annotations

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Iterable

from ._safely import safely, warn
from ._server import Destination, Undelivered
from ._spool import Spool

BATCH_BYTES = 1 << 20
MAX_QUEUE_BYTES = 8 << 20
FLUSH_SECONDS = 2.0
FIRST_BACKOFF_SECONDS = 0.25
MAX_BACKOFF_SECONDS = 8.0
SPOOL_EVERY_SECONDS = 1.0


class Sender:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._spool = Spool(destination)
        self._state = threading.Condition()
        self._spooling = threading.RLock()
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None
        self._queue: dict[int, bytes] = {}
        self._numbers = itertools.count()
        self._queued_bytes = 0
        # An earlier process may have left some.
        self._may_have_spooled = True
        self._failures = 0
        self._backoff = FIRST_BACKOFF_SECONDS
        self._retry_at = 0.0
        # Whether the wait is for the sake of a busy or stuck server, so that a flush must not cut it short.
        self._must_wait = False
        self._request_began: float | None = None

    def put(self, line: bytes) -> None:
        with self._state:
            self._queue[next(self._numbers)] = line
            self._queued_bytes += len(line)
            is_overfull = self._queued_bytes - len(line) > MAX_QUEUE_BYTES
        if is_overfull:
            self._spool_queue()
            self._drop_overflow()
        if time.monotonic() >= self._retry_at:
            self._start()

    def flush(self, timeout: float) -> bool:
        """Waits for the server to have everything, and spools what it does not have by then."""
        with safely("wait for the server"), self._state:
            failures = self._failures
            # Time that the server has already taken counts, so a stuck one does not hold up every flush.
            deadline = (self._request_began or time.monotonic()) + timeout
            if not self._must_wait:
                self._retry_at = 0.0
            self._start()

            def is_hopeless() -> bool:
                return self._retry_at > deadline if self._must_wait else self._failures > failures

            self._state.wait_for(lambda: self._is_idle() or is_hopeless(), deadline - time.monotonic())
        self._spool_queue()
        return self._is_idle()

    def _is_idle(self) -> bool:
        with self._state:
            return not self._queue and not self._may_have_spooled

    def _start(self) -> None:
        with self._state:
            if self._thread is None:
                thread = threading.Thread(target=self._work, name="sightline", daemon=True)
                thread.start()
                self._thread = thread
        self._wake.set()

    def _work(self) -> None:
        while True:
            pause = max(self._retry_at - time.monotonic(), 0.0)
            self._wake.wait(None if not pause and self._is_idle() else min(pause, SPOOL_EVERY_SECONDS))
            self._wake.clear()
            if time.monotonic() < self._retry_at:
                self._spool_queue()
                continue
            try:
                self._send_next()
            except Exception as error:  # noqa: BLE001
                self._back_off(error)
                self._spool_queue()
            with self._state:
                self._state.notify_all()

    def _back_off(self, error: Exception) -> None:
        warn("%s; events wait in %s until it is back", error, self._spool.folder)
        asked = error.wait if isinstance(error, Undelivered) else None
        with self._state:
            self._failures += 1
            self._must_wait = asked is not None
            self._retry_at = time.monotonic() + max(asked or 0.0, self._backoff)
            self._backoff = min(self._backoff * 2, MAX_BACKOFF_SECONDS)

    def _send_next(self) -> None:
        """New events go before spooled ones, since someone may be watching them."""
        if batch := self._next_batch():
            self._post(list(batch.values()))
            self._remove(batch)
            return
        with self._spooling:
            files = self._spool.files()
            self._may_have_spooled = bool(files)
        for path in files:
            if self._queue:
                return
            with contextlib.suppress(FileNotFoundError):
                # A file that the server chokes on goes to the back, and does not hold up the others.
                os.utime(path)
                self._post(path.read_bytes().splitlines(keepends=True))
                path.unlink()

    def _post(self, lines: list[bytes]) -> None:
        self._request_began = time.monotonic()
        try:
            self._destination.post(b"".join(lines))
            self._backoff, self._must_wait = FIRST_BACKOFF_SECONDS, False
        except Undelivered as refusal:
            if refusal.status != 413:
                raise
            # A proxy in front of the server has a lower limit.
            if len(lines) > 1:
                self._post(lines[: len(lines) // 2])
                self._post(lines[len(lines) // 2 :])
            else:
                warn("dropped an event of %d bytes: %s", sum(map(len, lines)), refusal)
        finally:
            self._request_began = None

    def _next_batch(self) -> dict[int, bytes]:
        batch, size = {}, 0
        with self._state:
            for number, line in self._queue.items():
                if size and size + len(line) > BATCH_BYTES:
                    break
                batch[number] = line
                size += len(line)
        return batch

    def _remove(self, numbers: Iterable[int]) -> None:
        with self._state:
            self._queued_bytes -= sum(len(self._queue.pop(number, b"")) for number in numbers)

    def _spool_queue(self) -> None:
        """If the disk fails, the events stay in the queue for the next try."""
        with safely("write to the spool"), self._spooling:
            with self._state:
                last = next(reversed(self._queue), -1)
            while (batch := self._next_batch()) and min(batch) <= last:
                self._spool.write(batch.values())
                self._may_have_spooled = True
                self._remove(batch)
            if last >= 0 and time.monotonic() >= self._retry_at:
                self._wake.set()

    def _drop_overflow(self) -> None:
        with self._state:
            while self._queued_bytes > 8 * MAX_QUEUE_BYTES:
                self._remove([next(iter(self._queue))])
                warn("neither the server nor the spool takes events; dropping the oldest")


_senders: dict[Destination, Sender] = {}


def sender_for(destination: Destination) -> Sender:
    return _senders.get(destination) or _senders.setdefault(destination, Sender(destination))


def flush_all() -> None:
    deadline = time.monotonic() + FLUSH_SECONDS
    for sender in list(_senders.values()):
        sender.flush(max(deadline - time.monotonic(), 0.0))


if hasattr(os, "register_at_fork"):
    # The child has none of the threads, and the queued events are its parent's to send.
    os.register_at_fork(after_in_child=_senders.clear)
