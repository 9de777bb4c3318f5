"""The adapter for LangChain and LangGraph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, LLMResult

from ._call import Call
from ._recorder import Recorder
from ._safely import safely
from ._session import Session, recorder_of

__all__ = ["SightlineHandler"]


@dataclass
class _Invocation:
    """Shared by all the runs under one root."""

    recorder: Recorder
    has_asked_model: bool = False


@dataclass
class _Run:
    invocation: _Invocation
    # The tool call that this run is part of.
    parent: str | None
    is_root: bool
    call: Call | None = None


class SightlineHandler(BaseCallbackHandler):
    """Pass it in a run's `callbacks`. It records into `session`, or else the one that is current as the run starts."""

    # In the run's own thread and order, so that files are seen before a tool edits them.
    run_inline = True

    def __init__(self, session: Session | None = None) -> None:
        self._session = session
        self._runs: dict[UUID, _Run] = {}

    def _begin(self, run_id: UUID, details: dict[str, Any]) -> _Run | None:
        outer = self._runs.get(details.get("parent_run_id") or run_id)
        if outer:
            self._runs[run_id] = _Run(outer.invocation, outer.call.id if outer.call else outer.parent, is_root=False)
        elif recorder := recorder_of(self._session):
            self._runs[run_id] = _Run(_Invocation(recorder), recorder.parent(), is_root=True)
        return self._runs.get(run_id)

    @safely("record a LangChain run")
    def _end(self, run_id: UUID, output: object = None, error: object = None) -> None:
        if run := self._runs.pop(run_id, None):
            if run.call:
                run.invocation.recorder.end(run.call, output, error)
            elif run.is_root:
                run.invocation.recorder.settle(run.parent)

    def on_chain_start(self, serialized: dict[str, Any], inputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._begin(run_id, kwargs)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._end(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._end(run_id)

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        with safely("record a prompt"):
            run = self._begin(run_id, kwargs)
            if run and run.parent is None and not run.invocation.has_asked_model:
                run.invocation.has_asked_model = True
                last = next((it for it in reversed(messages[0]) if not isinstance(it, SystemMessage)), None)
                if isinstance(last, HumanMessage):
                    run.invocation.recorder.prompt(str(last.text))

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], *, run_id: UUID, **kwargs: Any) -> None:
        self._begin(run_id, kwargs)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        with safely("record reasoning"):
            if run := self._runs.pop(run_id, None):
                reply = response.generations[0][0]
                blocks = reply.message.content_blocks if isinstance(reply, ChatGeneration) else []
                for words in [*(block.get("reasoning") for block in blocks), str(reply.text)]:
                    run.invocation.recorder.think(words or "", run.parent)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._end(run_id)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **kwargs: Any) -> None:
        with safely("record a call"):
            if run := self._begin(run_id, kwargs):
                name = (serialized or {}).get("name") or kwargs.get("name") or "tool"
                arguments = {"input": input_str} if kwargs.get("inputs") is None else kwargs["inputs"]
                run.call = run.invocation.recorder.begin_reported(name, arguments, run.parent)

    def on_tool_end(self, output: Any, *, run_id: UUID, **kwargs: Any) -> None:
        with safely("record a call"):
            message = _answer_in(output)
            if message is None:
                self._end(run_id, output)
            elif message.status == "error":
                self._end(run_id, error=str(message.text))
            else:
                self._end(run_id, str(message.text) or message.content)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._end(run_id, error=error)


def _answer_in(output: Any) -> ToolMessage | None:
    """A LangGraph tool may return a `Command` whose update holds its answer."""
    update = getattr(output, "update", None)
    messages = update.get("messages") if isinstance(update, dict) else output
    messages = messages if isinstance(messages, list) else [messages]
    return next((it for it in reversed(messages) if isinstance(it, ToolMessage)), None)
