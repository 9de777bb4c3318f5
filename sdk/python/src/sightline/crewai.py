"""The adapter for CrewAI."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from crewai.events.base_events import BaseEvent
from crewai.events.stream_context import add_stream_sink, reset_stream_sinks
from crewai.events.types.agent_events import LiteAgentExecutionStartedEvent
from crewai.events.types.llm_events import LLMCallCompletedEvent, LLMCallType
from crewai.events.types.task_events import TaskStartedEvent
from crewai.events.types.tool_usage_events import ToolUsageErrorEvent, ToolUsageFinishedEvent, ToolUsageStartedEvent

from ._call import Call
from ._recorder import Recorder
from ._safely import safely
from ._session import Session, recorder_of
from ._values import arguments_from

__all__ = ["observe"]


@contextmanager
def observe(session: Session | None = None) -> Iterator[None]:
    """Records the crews, flows and agents that are started inside it, into `session` or else the current one."""
    recorder = recorder_of(session)
    if recorder is None:
        yield
        return
    # The bus's listeners hear every crew in the process, late and in any order. A sink is called in the
    # emitting thread before the tool runs, and only for this context.
    reader = _Reader(recorder)
    token = add_stream_sink(reader.read)
    try:
        yield
    finally:
        with safely("record the end of a CrewAI run"):
            reader.close()
            reset_stream_sinks(token)


class _Reader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._outer_parent = recorder.parent()
        # By the id of the event that started them: open tool calls, and the call that each open scope is part of.
        self._calls: dict[str, Call] = {}
        self._parents: dict[str, str | None] = {}

    @safely("record a CrewAI event")
    def read(self, source: object, event: BaseEvent) -> None:
        parent = self._parents.get(event.parent_event_id or "", self._outer_parent)
        if event.type.endswith("_started"):
            self._parents[event.event_id] = parent
        self._parents.pop(event.started_event_id or "", None)

        if isinstance(event, ToolUsageStartedEvent):
            call = self._recorder.begin_reported(event.tool_name, arguments_from(event.tool_args), parent)
            self._calls[event.event_id], self._parents[event.event_id] = call, call.id
        elif isinstance(event, (ToolUsageFinishedEvent, ToolUsageErrorEvent)):
            self._end(event, parent)
        elif isinstance(event, LLMCallCompletedEvent):
            if event.call_type is LLMCallType.LLM_CALL and isinstance(event.response, str):
                self._recorder.think(_without_action(event.response), parent)
        elif isinstance(event, TaskStartedEvent) and parent is None:
            self._recorder.prompt(getattr(event.task, "description", ""))
        elif isinstance(event, LiteAgentExecutionStartedEvent) and parent is None:
            messages = event.messages
            self._recorder.prompt(messages if isinstance(messages, str) else messages[-1]["content"])

    def _end(self, event: ToolUsageFinishedEvent | ToolUsageErrorEvent, parent: str | None) -> None:
        call = self._calls.pop(event.started_event_id or "", None)
        call = call or self._recorder.begin_reported(event.tool_name, arguments_from(event.tool_args), parent, True)
        if isinstance(event, ToolUsageErrorEvent):
            self._recorder.end(call, error=event.error)
        else:
            self._recorder.end(call, event.output, event.failure.message if event.failure else None)

    def close(self) -> None:
        for call in list(self._calls.values()):
            self._recorder.end(call, error="the run ended during this call")
        self._recorder.settle(self._outer_parent)


def _without_action(reply: str) -> str:
    """A model with no tool calls of its own writes `Thought:`, then `Action:` or `Final Answer:`."""
    words = re.split(r"^\s*Action\s*:", reply, maxsplit=1, flags=re.MULTILINE)[0]
    return re.sub(r"^\s*(?:Thought|Final Answer)\s*:\s*", "", words, flags=re.MULTILINE)
