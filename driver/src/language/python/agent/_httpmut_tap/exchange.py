"""Passes a response to the driver, and gives back what the client is to get.

`docs/agent.md` describes the messages.
"""

from __future__ import annotations

# Tests replace the names in `socket`, `os` and `json` with mocks, so these are taken now.
from _socket import AF_UNIX, SOCK_STREAM, socket
from binascii import a2b_base64, b2a_base64
from json import JSONDecoder, JSONEncoder
from os import environ
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator

# In a fork, this path leads to the fork's own socket.
_SOCKET = environ.get("HTTPMUT_SLOT", "") + "/tap/socket"
_KEPT_REQUEST_BODY = 64 << 10

_Object = TypeVar("_Object")


def ask(**message: object) -> dict[str, Any]:
    """Gives the driver's reply, which is empty if no driver listens."""
    connection = socket(AF_UNIX, SOCK_STREAM)
    try:
        connection.settimeout(None)
        connection.connect(_SOCKET)
        connection.sendall(JSONEncoder().encode(message).encode() + b"\n")
        text = b"".join(iter(lambda: connection.recv(1 << 16), b"")) or b"{}"
        # This method is the one that no tap and no tracer watches.
        reply: dict[str, Any] = JSONDecoder().raw_decode(text.decode())[0]
        return reply
    except (FileNotFoundError, ConnectionError):
        return {}
    finally:
        connection.close()


def _text(value: object) -> str:
    encoded = value if isinstance(value, bytes) else str(value).encode("utf-8", "replace")
    return encoded.decode("utf-8", "replace")


def _pairs(headers: Iterable[tuple[object, object]]) -> list[tuple[str, str]]:
    return [(_text(name), _text(value)) for name, value in headers]


def shallow_copy(original: _Object) -> _Object:
    """Copies a response, which a test may have made and may use again. `copy.copy` would drop its stream."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original))
    return copy


class Exchange:
    """One response on its way to the client."""

    def __init__(
        self,
        method: object,
        url: object,
        request_headers: Iterable[tuple[object, object]],
        request_body: object,
        status: int,
        headers: Iterable[tuple[object, object]],
    ) -> None:
        has_plain_body = isinstance(request_body, (str, bytes))
        reply = ask(
            message="head",
            method=_text(method),
            url=_text(url),
            request_headers=_pairs(request_headers),
            request_body=_text(request_body)[:_KEPT_REQUEST_BODY] if has_plain_body else "",
            status=int(status) if 0 < status < 1000 else 0,
            headers=_pairs(headers),
        )
        # These two are `None` unless the status changes.
        self.status: int | None = reply.get("status")
        self.reason: str | None = reply.get("reason")
        self._changed_headers: list[tuple[str, str | None]] = reply.get("headers", [])
        self._id: int | None = reply.get("id")
        self._headers: list[Any] = []

    @property
    def wants_body(self) -> bool:
        return self._id is not None

    @property
    def is_untouched(self) -> bool:
        return self.status is None and not self._changed_headers and not self.wants_body

    def change_headers(self, headers: Any) -> Any:
        """Changes a mapping of headers and returns it. Its Content-Length will follow the body."""
        for name, value in self._changed_headers:
            if value is None:
                headers.pop(name, None)
            else:
                headers[name] = value
        self._headers.append(headers)
        return headers

    def pieces(self, data: bytes, *, last: bool) -> list[bytes]:
        """Takes the next bytes of the body, and gives those that the client is to get now, one piece at a time."""
        if self._id is None:
            return [data]
        reply = ask(message="body", id=self._id, data=b2a_base64(data, newline=False).decode(), last=last)
        if reply.get("length") is not None:
            for headers in self._headers:
                headers["Content-Length"] = str(reply["length"])
        return list(map(a2b_base64, reply["pieces"])) if "pieces" in reply else [data]

    def body(self, data: bytes, *, last: bool) -> bytes:
        """The same in one piece."""
        return b"".join(self.pieces(data, last=last))

    def streamed(self, body: Iterable[bytes]) -> Iterator[bytes]:
        """The pieces of a whole body, which is read only as they are."""
        for data in body:
            yield from self.pieces(data, last=False)
        yield from self.pieces(b"", last=True)

    async def streamed_async(self, body: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        async for data in body:
            for piece in self.pieces(data, last=False):
                yield piece
        for piece in self.pieces(b"", last=True):
            yield piece
