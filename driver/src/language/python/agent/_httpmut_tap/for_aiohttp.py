"""The tap for `aiohttp`. It sits above the session's `_request`, which mocks replace."""

from __future__ import annotations

import asyncio
import functools
from typing import TYPE_CHECKING, Any

from .exchange import Exchange

if TYPE_CHECKING:
    from collections.abc import Awaitable

METHODS = ("request", "get", "options", "head", "post", "put", "patch", "delete")


def knows(aiohttp: Any) -> bool:
    manager = getattr(getattr(aiohttp, "client", None), "_BaseRequestContextManager", None)
    has_internals = hasattr(manager, "_coro") and hasattr(getattr(aiohttp, "StreamReader", None), "_wait")
    return str(getattr(aiohttp, "__version__", "")).startswith("3.") and has_internals


def set_up(aiohttp: Any) -> None:
    for name in METHODS:
        setattr(aiohttp.ClientSession, name, _tapped_method(aiohttp, getattr(aiohttp.ClientSession, name)))


def _tapped_method(aiohttp: Any, method: Any) -> Any:
    @functools.wraps(method)
    def tapped(session: Any, *arguments: Any, **options: Any) -> Any:
        manager = method(session, *arguments, **options)
        manager._coro = _tap(aiohttp, session, options, manager._coro)
        return manager

    return tapped


async def _tap(aiohttp: Any, session: Any, options: dict[str, Any], pending: Awaitable[Any]) -> Any:
    response = await pending
    if not issubclass(type(response), aiohttp.ClientResponse):
        return response
    sent = options.get("data") if options.get("json") is None else session._json_serialize(options["json"])
    request_headers = dict(options.get("headers") or {}).items()
    exchange = Exchange(response.method, response.url, request_headers, sent, response.status, response.headers.items())
    if exchange.is_untouched:
        return response

    # The headers are a read-only view of a mapping, and the response caches that view.
    import multidict  # type: ignore[import-not-found,unused-ignore]

    response._headers = multidict.CIMultiDictProxy(exchange.change_headers(multidict.CIMultiDict(response.headers)))
    response._cache.pop("headers", None)
    if exchange.wants_body and isinstance(response._body, bytes):
        response._body = exchange.body(response._body, last=True)
    elif exchange.wants_body and response._body is None:
        response.content = _reader(aiohttp, response.content, exchange)

    if exchange.status is not None:
        response.status, response.reason = exchange.status, exchange.reason
        # The session has checked the old status, so it must check the new one too.
        check = session._raise_for_status if options.get("raise_for_status") is None else options["raise_for_status"]
        if callable(check):
            await check(response)
        elif check:
            response.raise_for_status()
    return response


class _NoFlowControl:
    """Stands in for the connection of a reader that asks for its data, and so is never sent too much."""

    _reading_paused = False
    connected = True

    def pause_reading(self, **_: object) -> None:
        pass

    def resume_reading(self, **_: object) -> None:
        pass


def _reader(aiohttp: Any, source: Any, exchange: Exchange) -> Any:
    """A reader that takes data from `source` through the tap whenever it would wait."""

    # What the reader has yet to get. `None` is the end of the body.
    pieces: list[bytes | None] = []

    def take(reader: Any, data: bytes) -> None:
        is_last = source.at_eof()
        pieces.extend([*exchange.pieces(data, last=is_last), *([None] if is_last else [])])
        feed(reader)

    def feed(reader: Any) -> None:
        reader.feed_data(pieces.pop(0))
        if pieces == [None]:
            pieces.clear()
            reader.feed_eof()

    async def wait(reader: Any, _caller: str) -> None:
        if pieces:
            feed(reader)
        else:
            take(reader, await source.readany())

    reader_class = type("TappedReader", (aiohttp.StreamReader,), {"_wait": wait})
    reader = reader_class(_NoFlowControl(), getattr(source, "_low_water", 1 << 16), loop=asyncio.get_running_loop())
    if source.exception() is None:
        take(reader, source.read_nowait())
    return reader
