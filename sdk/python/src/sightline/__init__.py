"""Records what an agent reads, edits and runs, and sends it to Sightline."""

import importlib
from types import ModuleType

from ._declaration import ActionType, declare
from ._session import Session, current_session, session
from ._track import track

__all__ = ["ActionType", "Session", "current_session", "declare", "session", "track"]


def __getattr__(name: str) -> ModuleType:
    """An adapter is imported when it is used, since it needs its framework."""
    if name in ("autogen", "crewai", "langchain"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
