"""The adapter for AutoGen's AgentChat."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

from autogen_agentchat.base import Response
from autogen_agentchat.messages import (
    BaseChatMessage,
    CodeExecutionEvent,
    CodeGenerationEvent,
    ThoughtEvent,
    ToolCallExecutionEvent,
    ToolCallRequestEvent,
    ToolCallSummaryMessage,
    UserInputRequestedEvent,
)
from autogen_core.code_executor import CodeBlock

from ._call import Call
from ._recorder import Recorder
from ._safely import safely
from ._session import Session, recorder_of
from ._values import arguments_from

__all__ = ["observe"]

Item = TypeVar("Item")


async def observe(stream: AsyncIterable[Item], session: Session | None = None) -> AsyncGenerator[Item, None]:
    """Passes on the `run_stream` of an agent or a team, and records it into `session` or else the current one."""
    recorder = recorder_of(session)
    reader = _Reader(recorder) if recorder else None
    try:
        with ExitStack() as cleanup:
            if reader:
                cleanup.enter_context(reader.recorder.late_stream())
                cleanup.callback(reader.close)
            async for item in stream:
                if reader:
                    with safely("record an AutoGen message"):
                        reader.read(item.chat_message if isinstance(item, Response) else item)
                yield item
    finally:
        if isinstance(stream, AsyncGenerator):
            await stream.aclose()


@dataclass
class _Request:
    call: Call
    task: object
    # Whether it has started an agent or a team, whose messages then come in the caller's stream.
    is_delegation: bool = False


class _Reader:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._outer_parent = recorder.parent()
        self._people = {"user"}
        # By the agent that asked, and the call's id.
        self._requests: dict[tuple[str, str], _Request] = {}

    def read(self, message: object) -> None:
        if isinstance(message, ToolCallRequestEvent):
            for call in message.content:
                self._begin(message.source, call.id, call.name, arguments_from(call.arguments))
        elif isinstance(message, ToolCallExecutionEvent):
            for result in message.content:
                if request := self._requests.pop((message.source, result.call_id), None):
                    output, error = (None, result.content) if result.is_error else (result.content, None)
                    self.recorder.end(request.call, output, error)
        elif isinstance(message, CodeGenerationEvent):
            self.recorder.think(message.content.partition("```")[0], self._parent_of(message.source))
            self._begin(message.source, "", "execute_code", {"command": "\n".join(map(_command, message.code_blocks))})
        elif isinstance(message, CodeExecutionEvent):
            if request := self._requests.pop((message.source, ""), None):
                self.recorder.end(
                    request.call, {"stdout": message.result.output, "exit_code": message.result.exit_code}
                )
        elif isinstance(message, ThoughtEvent):
            self.recorder.think(message.content, self._parent_of(message.source))
        elif isinstance(message, UserInputRequestedEvent):
            self._people.add(message.source)
        elif isinstance(message, BaseChatMessage) and not isinstance(message, ToolCallSummaryMessage):
            self._said(message.source, message.to_text())

    def _begin(self, source: str, call_id: str, name: str, arguments: object) -> None:
        # A team runs ahead of its stream.
        call = self.recorder.begin_reported(name, arguments, self._parent_of(source), may_be_late=True)
        self._requests[source, call_id] = _Request(call, arguments.get("task") if isinstance(arguments, dict) else None)

    def _said(self, source: str, words: str) -> None:
        if source not in self._people:
            self.recorder.think(words, self._parent_of(source))
        elif request := next((it for it in self._requests.values() if it.task == words and not it.is_delegation), None):
            request.is_delegation = True
        elif self._outer_parent is None:
            self.recorder.prompt(words)

    def _parent_of(self, source: str) -> str | None:
        """An agent used as a tool gives that tool its name; a team's members go under the latest delegation."""
        others = [it.call for (caller, _), it in self._requests.items() if it.is_delegation and caller != source]
        named = [call for call in others if call.name == source]
        return (named or others)[-1].id if others else self._outer_parent

    @safely("record the end of an AutoGen run")
    def close(self) -> None:
        for request in self._requests.values():
            self.recorder.end(request.call, error="the run ended during this call")
        self.recorder.settle(self._outer_parent)


def _command(block: CodeBlock) -> str:
    if block.language.lower() in ("sh", "bash", "shell"):
        return block.code.strip()
    return f"{block.language.lower()} - <<'END_OF_CODE'\n{block.code.rstrip()}\nEND_OF_CODE"
