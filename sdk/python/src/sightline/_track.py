"""The decorator for tools."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast, get_type_hints, overload

from ._declaration import ActionType, Declaration, Subject, checked_action
from ._safely import safely
from ._session import recorder_of

Tool = TypeVar("Tool", bound=Callable[..., Any])


@overload
def track(tool: Tool, /) -> Tool: ...


@overload
def track(
    *,
    action_type: ActionType | None = None,
    name: str | None = None,
    reads: Subject | None = None,
    edits: Subject | None = None,
    runs: Subject | None = None,
    searches: Subject | None = None,
) -> Callable[[Tool], Tool]: ...


def track(
    tool: Callable[..., Any] | None = None,
    /,
    *,
    action_type: ActionType | None = None,
    name: str | None = None,
    reads: Subject | None = None,
    edits: Subject | None = None,
    runs: Subject | None = None,
    searches: Subject | None = None,
) -> Callable[..., Any]:
    """Records each call of a sync or async function in the current session. Outside one it only calls the function.

    One of these may say what the tool does. Each is the name of an argument, or a function of the arguments by name:
    `reads`, the path of the file whose text it returns; `edits`, the path or paths that it may change;
    `runs`, its shell command; `searches`, the pattern for which it returns `path:line:text` lines.
    """
    declared = Declaration(checked_action(action_type), reads, edits, runs, searches)
    return _wrap(tool, name, declared) if callable(tool) else lambda tool: _wrap(tool, name, declared)


def _wrap(tool: Tool, name: str | None, declared: Declaration) -> Tool:
    tool_name = name or getattr(getattr(tool, "func", tool), "__name__", type(tool).__name__)
    signature = None
    with contextlib.suppress(TypeError, ValueError):
        signature = inspect.signature(tool)

    @contextlib.contextmanager
    def recorded(positional: tuple[Any, ...], named: dict[str, Any]) -> Iterator[list[Any]]:
        """Gives a list, into which the result goes."""
        results: list[Any] = []
        recorder, call = recorder_of(None), None
        if recorder:
            with safely("record a call"):
                call = recorder.begin_tracked(tool_name, _by_name(signature, positional, named), declared)
        if not (recorder and call):
            yield results
            return
        failure = None
        try:
            with recorder.within(call.id):
                yield results
        except BaseException as error:
            failure = error
            raise
        finally:
            with safely("record a call"):
                recorder.end(call, results[0] if results else None, failure)

    def wrapper(*positional: Any, **named: Any) -> Any:
        with recorded(positional, named) as results:
            results.append(tool(*positional, **named))
        return results[0]

    async def async_wrapper(*positional: Any, **named: Any) -> Any:
        with recorded(positional, named) as results:
            results.append(await tool(*positional, **named))
        return results[0]

    is_async = inspect.iscoroutinefunction(tool) or inspect.iscoroutinefunction(type(tool).__call__)
    wrapped = functools.wraps(tool)(async_wrapper if is_async else wrapper)
    with contextlib.suppress(Exception):
        # Frameworks that build a schema would look up annotations written as text in this module, not the tool's.
        if any(isinstance(annotation, str) for annotation in wrapped.__annotations__.values()):
            wrapped.__annotations__ = get_type_hints(tool, include_extras=True)
    return cast("Tool", wrapped)


def _by_name(signature: inspect.Signature | None, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    if signature:
        with contextlib.suppress(TypeError):
            bound = signature.bind(*positional, **named)
            bound.apply_defaults()
            arguments = {name: value for name, value in bound.arguments.items() if name not in ("self", "cls")}
            for name, parameter in signature.parameters.items():
                if parameter.kind is parameter.VAR_KEYWORD:
                    arguments.update(arguments.pop(name))
            return arguments
    return {"args": positional, **named}
