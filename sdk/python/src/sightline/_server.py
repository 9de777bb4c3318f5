"""Finding the server as the command line does, and posting events to it."""

from __future__ import annotations

import email.utils
import http.client
import json
import math
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path

from ._safely import warn

REQUEST_SECONDS = 10.0
MAX_RETRY_AFTER_SECONDS = 3600.0


class Undelivered(Exception):
    """The server does not have the events. `wait` is how long to leave it alone, if it is busy or stuck."""

    def __init__(self, reason: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.wait = wait


@dataclass(frozen=True)
class Destination:
    folder: Path
    url: str | None
    token: str | None = field(repr=False)

    @classmethod
    def from_environment(cls) -> Destination:
        folder = os.path.abspath(_setting("SIGHTLINE_DATA_DIR") or _default_folder())
        return cls(Path(folder), _setting("SIGHTLINE_URL"), _setting("SIGHTLINE_TOKEN"))

    def post(self, lines: bytes) -> None:
        try:
            url, token = self._address()
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/x-ndjson"}
            request = urllib.request.Request(f"{url.rstrip('/')}/api/events", lines, headers)
            with _opener(url).open(request, timeout=REQUEST_SECONDS) as response:
                rejected = json.load(response)["rejected"]
        except urllib.error.HTTPError as refusal:
            with refusal:
                wait = _retry_after(refusal.headers.get("Retry-After", "")) if refusal.code in (429, 503) else None
                raise Undelivered(f"{url} answered {refusal.code} {refusal.reason}", refusal.code, wait) from None
        except OSError as error:
            is_stuck = "timed out" in str(error)
            raise Undelivered(f"the server is out of reach ({error})", wait=5.0 if is_stuck else None) from None
        except (ValueError, LookupError, TypeError, http.client.HTTPException) as error:
            # Not the error's own words, which may quote the token.
            reason = f"the address or token is malformed, or no Sightline server answers ({type(error).__name__})"
            raise Undelivered(reason) from None
        for rejection in rejected:
            warn("the server rejected an event: %s", rejection)

    def _address(self) -> tuple[str, str]:
        """Looked up for every request: the local server may start later, or come back on another port."""
        if self.url:
            return self.url, self.token or self._read("token")
        address, token = self._read("server.json"), self._read("token")
        # After a crash the address is still there, and the port may be someone else's.
        if not (address and token and _is_locked(self.folder / "server.lock")):
            raise Undelivered("no server is running, and SIGHTLINE_URL is not set")
        return json.loads(address)["url"], token

    def _read(self, name: str) -> str:
        try:
            return (self.folder / name).read_text("utf-8-sig").strip()
        except OSError:
            return ""


def _setting(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def _default_folder() -> str:
    if sys.platform == "darwin":
        data = "~/Library/Application Support"
    elif sys.platform == "win32":
        data = os.environ.get("APPDATA", "~")
    else:
        chosen = os.environ.get("XDG_DATA_HOME", "")
        data = chosen if os.path.isabs(chosen) else "~/.local/share"
    return os.path.join(os.path.expanduser(data), "sightline")


def _is_locked(path: Path) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with path.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            # Closing would not let go of it if another thread had just forked.
            fcntl.flock(lock, fcntl.LOCK_UN)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _opener(url: str) -> urllib.request.OpenerDirector:
    """Speaks HTTP alone, and follows no redirect, which would take the token elsewhere."""
    parts = urllib.parse.urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise Undelivered("SIGHTLINE_URL must start with http:// or https://")
    opener = urllib.request.OpenerDirector()
    host = parts.hostname or ""
    if host not in ("localhost", "::1") and not host.startswith("127."):
        opener.add_handler(urllib.request.ProxyHandler())
    if parts.scheme == "https":
        opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPErrorProcessor())
    opener.add_handler(urllib.request.HTTPDefaultErrorHandler())
    return opener


def _retry_after(header: str) -> float:
    """From seconds or a date; 0 leaves the length of the wait to the sender."""
    try:
        seconds = float(header)
    except ValueError:
        date = email.utils.parsedate_tz(header)
        seconds = email.utils.mktime_tz(date) - time.time() if date else 0.0
    return min(max(seconds, 0.0), MAX_RETRY_AFTER_SECONDS) if math.isfinite(seconds) else 0.0
