"""Events that wait on disk. The local server takes these files too; an event that arrives twice counts once."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from ._redact import redact_value
from ._server import Destination
from ._values import encode

MAX_SPOOL_BYTES = 1 << 30


class Spool:
    def __init__(self, destination: Destination) -> None:
        self.folder = destination.folder / "spool"
        # What was meant for one server is not sent to another.
        server = (destination.url or "").rstrip("/").encode("utf-8", "replace")
        self._prefix = f"python-{hashlib.sha256(server).hexdigest()[:8]}-"

    def write(self, lines: Iterable[bytes]) -> None:
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if sum(status.st_size for status in self._statuses().values()) >= MAX_SPOOL_BYTES:
            raise OSError(f"{self.folder} holds its limit of 1 GiB")
        name = f"{self._prefix}{time.time_ns()}-{os.urandom(4).hex()}.events.jsonl"
        content, draft = b"".join(map(_redacted, lines)), self.folder / f".{name}"
        try:
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(content)
            draft.rename(self.folder / name)
        finally:
            draft.unlink(missing_ok=True)

    def files(self) -> list[Path]:
        """The longest untouched first."""
        statuses = self._statuses()
        return sorted(statuses, key=lambda path: (statuses[path].st_mtime_ns, path))

    def _statuses(self) -> dict[Path, os.stat_result]:
        statuses = {}
        with contextlib.suppress(OSError):
            for path in self.folder.glob(f"{self._prefix}*.events.jsonl"):
                with contextlib.suppress(FileNotFoundError):
                    statuses[path] = path.stat()
        return statuses


def _redacted(line: bytes) -> bytes:
    event = json.loads(line)
    # The server, too, takes the session's id as it was written.
    return encode({**redact_value(event), "session_id": event["session_id"]})
