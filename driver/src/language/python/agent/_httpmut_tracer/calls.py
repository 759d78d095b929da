"""Notes the client's lines that lead to each request, and those that parse an empty body."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any

from _httpmut_files import frames_from

from .callers import line_of
from .notes import IS_HANDING, members, note, running_test

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from types import FrameType

    Describe = Callable[[Any], dict[str, object]]

_AIOHTTP_METHODS = ("request", "get", "options", "head", "post", "put", "patch", "delete")
_NO_CONTENT = members(method="", url="", status=204)


def _stack(innermost: FrameType) -> str | None:
    """The members of a note with the client's lines up to the test's. `None` if the test is the nearest."""
    lines, test_line = [], None
    for line in () if IS_HANDING else filter(None, map(line_of, frames_from(innermost))):
        if line.source.is_test:
            test_line = line.number
            break
        function = line.source.definition_at(line.number)
        lines.append({"file": line.source.path, "line": line.number, "function": function})
    return members(lines=lines, test_line=test_line, test=running_test()) if lines else None


def _note_request(stack: str | None, response: Any, describe: Describe) -> Any:
    if stack and hasattr(response, "__dict__"):
        note("requested", stack, members(**describe(response)))
    return response


async def _note_when_answered(stack: str | None, pending: Awaitable[Any], describe: Describe) -> Any:
    return _note_request(stack, await pending, describe)


def note_empty_text(parser: FrameType) -> None:
    """The code at `parser` parses an empty text. A mock that does so to match a request is left out."""
    for frame in frames_from(parser):
        if line_of(frame):
            stack = _stack(frame)
            if stack:
                note("decoded", stack, _NO_CONTENT)
        if frame.f_code.co_name not in ("loads", "json") or line_of(frame):
            return


def watch_requests(requests: Any, describe: Describe) -> None:
    dispatch_hook = requests.sessions.dispatch_hook

    def note_and_dispatch(key: str, hooks: Any, response: Any, **options: Any) -> Any:
        return dispatch_hook(key, hooks, _note_request(_stack(sys._getframe(1)), response, describe), **options)

    requests.sessions.dispatch_hook = note_and_dispatch


def watch_httpx(httpx: Any, describe: Describe) -> None:
    send, send_async = httpx.Client.send, httpx.AsyncClient.send

    @functools.wraps(send)
    def noted(*arguments: Any, **options: Any) -> Any:
        return _note_request(_stack(sys._getframe(1)), send(*arguments, **options), describe)

    @functools.wraps(send_async)
    async def noted_async(*arguments: Any, **options: Any) -> Any:
        return await _note_when_answered(_stack(sys._getframe(1)), send_async(*arguments, **options), describe)

    httpx.Client.send, httpx.AsyncClient.send = noted, noted_async


def watch_aiohttp(aiohttp: Any, describe: Describe) -> None:
    def watched(method: Any) -> Any:
        @functools.wraps(method)
        def noted(*arguments: Any, **options: Any) -> Any:
            manager = method(*arguments, **options)
            if hasattr(manager, "_coro"):
                manager._coro = _note_when_answered(_stack(sys._getframe(1)), manager._coro, describe)
            return manager

        return noted

    for name in _AIOHTTP_METHODS:
        setattr(aiohttp.ClientSession, name, watched(getattr(aiohttp.ClientSession, name)))
