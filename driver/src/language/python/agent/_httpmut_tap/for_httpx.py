"""The tap for `httpx` and `httpx2`. It sits between the transport, where mocks are, and the response hooks."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from .exchange import Exchange, shallow_copy

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterator

_VERSIONS = {"httpx": "0.", "httpx2": "2."}
_SEND_ONE = "_send_single_request"
_SEND_ALL = "_send_handling_redirects"


def knows(httpx: Any) -> bool:
    clients = [getattr(httpx, name, None) for name in ("Client", "AsyncClient")]
    has_methods = all(hasattr(client, method) for client in clients for method in (_SEND_ONE, _SEND_ALL))
    return str(getattr(httpx, "__version__", "")).startswith(_VERSIONS[httpx.__name__]) and has_methods


def set_up(httpx: Any) -> None:
    def send(client: Any, request: Any) -> Any:
        return _tap(httpx, request, getattr(type(client), _SEND_ONE)(client, request))

    async def send_async(client: Any, request: Any) -> Any:
        return _tap(httpx, request, await getattr(type(client), _SEND_ONE)(client, request))

    _put_above_class(httpx.Client, send)
    _put_above_class(httpx.AsyncClient, send_async)


def _put_above_class(client_class: Any, send: Callable[[Any, Any], Any]) -> None:
    """Gives each client its own method for one request, since some mocks replace the one in the class."""
    send_all = getattr(client_class, _SEND_ALL)

    @functools.wraps(send_all)
    def tapped(client: Any, *arguments: Any, **options: Any) -> Any:
        vars(client).setdefault(_SEND_ONE, functools.partial(send, client))
        return send_all(client, *arguments, **options)

    setattr(client_class, _SEND_ALL, tapped)


def _tap(httpx: Any, request: Any, original: Any) -> Any:
    if not issubclass(type(original), httpx.Response):
        return original
    sent = getattr(request, "_content", None)
    exchange = Exchange(
        request.method, request.url, request.headers.raw, sent, original.status_code, original.headers.raw
    )
    if exchange.is_untouched:
        return original

    # A response that has been read may be the test's own. Any other is told its duration as it closes.
    is_read = hasattr(original, "_content")
    response = shallow_copy(original) if is_read else original
    if exchange.status is not None:
        response.status_code = exchange.status
        response.extensions = {**response.extensions, "reason_phrase": (exchange.reason or "").encode()}
    response.headers = exchange.change_headers(response.headers.copy())
    if exchange.wants_body and is_read:
        pieces = exchange.pieces(vars(response).pop("_content"), last=True)
        vars(response).pop("_text", None)
        # The body has been decoded, and only an unread one can be handed on in pieces.
        if len(pieces) == 1 or "content-encoding" in response.headers:
            response._content = b"".join(pieces)
        else:
            response.stream = _as_stream(httpx, _Pieces)(pieces)
            response.is_stream_consumed = response.is_closed = False
    elif exchange.wants_body:
        response.stream = _as_stream(httpx, _Stream)(response.stream, exchange)
    return response


class _Stream:
    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._stream, self._exchange = stream, exchange

    def __iter__(self) -> Iterator[bytes]:
        return self._exchange.streamed(self._stream)

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._exchange.streamed_async(self._stream)

    def close(self) -> None:
        self._stream.close()

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Pieces:
    def __init__(self, pieces: list[bytes]) -> None:
        self._pieces = pieces

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._pieces)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for piece in self._pieces:
            yield piece


@functools.lru_cache(maxsize=None)
def _as_stream(httpx: Any, kind: type) -> type:
    """httpx checks a stream's class before it reads the stream."""
    return type("TappedStream", (kind, httpx.SyncByteStream, httpx.AsyncByteStream), {})
