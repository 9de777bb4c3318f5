"""Nothing that goes wrong here may reach the agent: it is logged, once for each kind of trouble."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_logger = logging.getLogger("sightline")
_told: set[str] = set()


def warn(message: str, *arguments: object) -> None:
    level = logging.DEBUG if message in _told else logging.WARNING
    _told.add(message)
    _logger.log(level, f"sightline: {message}", *arguments)


@contextmanager
def safely(purpose: str) -> Iterator[None]:
    """A context, or a decorator, that swallows errors. KeyboardInterrupt and cancellation pass."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        warn(f"could not {purpose}: %r", error)
