"""Records what an agent reads, edits and runs, and sends it to Sightline."""

from ._declaration import ActionType, declare
from ._session import Session, current_session, session
from ._track import track

__all__ = ["ActionType", "Session", "current_session", "declare", "session", "track"]
