"""The tap for `requests`. It sits between the adapter, where mocks are, and the response hooks."""

from __future__ import annotations

from io import BytesIO
from typing import TYPE_CHECKING, Any

from .exchange import Exchange, shallow_copy

if TYPE_CHECKING:
    from collections.abc import Iterator


def knows(requests: Any) -> bool:
    sessions = getattr(requests, "sessions", None)
    return str(getattr(requests, "__version__", "")).startswith("2.") and hasattr(sessions, "dispatch_hook")


def set_up(requests: Any) -> None:
    dispatch_hook = requests.sessions.dispatch_hook

    def tap_and_dispatch(key: str, hooks: Any, response: Any, **options: Any) -> Any:
        # A `Mock` with a response's specification claims its class, but `type` tells the truth.
        if issubclass(type(response), requests.Response) and isinstance(response.status_code, int):
            response = _tap(requests, response)
        return dispatch_hook(key, hooks, response, **options)

    requests.sessions.dispatch_hook = tap_and_dispatch


def _tap(requests: Any, original: Any) -> Any:
    request = original.request or requests.PreparedRequest()
    exchange = Exchange(
        request.method or "",
        request.url or "",
        (request.headers or {}).items(),
        request.body,
        original.status_code,
        original.headers.items(),
    )
    if exchange.is_untouched:
        return original

    response = shallow_copy(original)
    if exchange.status is not None:
        response.status_code, response.reason = exchange.status, exchange.reason
    response.headers = exchange.change_headers(requests.structures.CaseInsensitiveDict(original.headers))
    if response.headers.get("content-type") != original.headers.get("content-type"):
        response.encoding = requests.utils.get_encoding_from_headers(response.headers)
    if not exchange.wants_body:
        return response
    if response._content is False and hasattr(response.raw, "stream"):
        _tap_stream(response.raw, exchange)
    elif response._content is not False or isinstance(response.raw, BytesIO):
        response._content = exchange.body(original.content or b"", last=True)
        response._content_consumed = True
    return response


def _tap_stream(raw: Any, exchange: Exchange) -> None:
    """Every way in which `requests` reads a body goes through urllib3's `stream`."""
    stream = raw.stream

    def tapped(amt: int | None = 1 << 16, **options: Any) -> Iterator[bytes]:
        for data in stream(amt, **options):
            yield from _pieces(exchange.body(data, last=False), amt)
        yield from _pieces(exchange.body(b"", last=True), amt)

    raw.stream = tapped


def _pieces(data: bytes, size: int | None) -> Iterator[bytes]:
    step = size or len(data) or 1
    return (data[start : start + step] for start in range(0, len(data), step))
