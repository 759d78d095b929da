"""The tap for `requests`. It sits between the adapter, where mocks are, and the response hooks.

A response that a test builds by hand passes no adapter. It is tapped when the client first looks at it.
"""

from __future__ import annotations

import sys
import weakref
from io import BytesIO
from typing import TYPE_CHECKING, Any

from _httpmut_files import is_test_file, nearest_users_file
from _httpmut_notes import running

from .exchange import Exchange, shallow_copy

if TYPE_CHECKING:
    from collections.abc import Iterator

# The attributes that a tap may change.
_PARTS = ("status_code", "reason", "headers", "encoding", "_content", "raw")
# For each response that a test has built: the state in which it was last tapped, and what the tap has changed.
_hand_built: weakref.WeakKeyDictionary[Any, tuple[object, dict[str, Any]]] = weakref.WeakKeyDictionary()


def knows(requests: Any) -> bool:
    sessions = getattr(requests, "sessions", None)
    return str(getattr(requests, "__version__", "")).startswith("2.") and hasattr(sessions, "dispatch_hook")


def set_up(requests: Any) -> None:
    dispatch_hook = requests.sessions.dispatch_hook

    def tap_and_dispatch(key: str, hooks: Any, response: Any, **options: Any) -> Any:
        # A `Mock` with a response's specification claims its class, but `type` tells the truth.
        if issubclass(type(response), requests.Response) and isinstance(response.status_code, int):
            _hand_built.pop(response, None)
            response = _tap(requests, response)
        return dispatch_hook(key, hooks, response, **options)

    requests.sessions.dispatch_hook = tap_and_dispatch
    _watch_hand_built(requests)


def _watch_hand_built(requests: Any) -> None:
    """The test's object stays as it is, since the test may use it again. The changes are laid over it."""
    initialise = requests.Response.__init__

    def initialise_and_watch(response: Any, *arguments: Any, **options: Any) -> None:
        initialise(response, *arguments, **options)
        if is_test_file(sys._getframe(1).f_code.co_filename):
            _hand_built[response] = (None, {})
            requests.Response.__getattribute__ = get

    def get(response: Any, name: str) -> Any:
        if name in _PARTS and response in _hand_built:
            own = vars(response)
            state = (running.turn, own.get("status_code"), own.get("_content") or id(own.get("raw")))
            is_current = _hand_built[response][0] == state
            if not is_current and isinstance(own.get("status_code"), int):
                is_current = not (nearest_users_file(sys._getframe(1)) or ("", True))[1]
                if is_current:
                    _hand_built[response] = (state, _changes_to(requests, response))
            if is_current and name in _hand_built[response][1]:
                return _hand_built[response][1][name]
        return object.__getattribute__(response, name)

    requests.Response.__init__ = initialise_and_watch


def _changes_to(requests: Any, response: Any) -> dict[str, Any]:
    twin, raw = shallow_copy(response), vars(response)["raw"]
    if not isinstance(vars(twin)["_content"], bytes):
        # Any other stream can't be read without being used up.
        vars(twin)["_content"] = raw.getvalue()[raw.tell() :] if isinstance(raw, BytesIO) else b""
    before = dict(vars(twin))
    after = vars(_tap(requests, twin))
    changed = {name: after[name] for name in _PARTS if name != "raw" and after[name] != before[name]}
    return {**changed, "raw": after["raw"]} if "_content" in changed else changed


def _tap(requests: Any, original: Any) -> Any:
    request = original.request if isinstance(original.request, requests.PreparedRequest) else requests.PreparedRequest()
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
        if isinstance(response.raw, BytesIO):
            response.raw = BytesIO(response._content)
    return response


def _tap_stream(raw: Any, exchange: Exchange) -> None:
    """`requests` reads a body through urllib3's `stream`. A client that takes `raw` may call `read` too."""
    stream, read = raw.stream, raw.read
    ready, is_streaming = bytearray(), False

    def tapped_stream(amt: int | None = 1 << 16, **options: Any) -> Iterator[bytes]:
        nonlocal is_streaming
        is_streaming = True
        for data in stream(amt, **options):
            yield from _at_most(amt, exchange.pieces(data, last=False))
        yield from _at_most(amt, exchange.pieces(b"", last=True))

    def tapped_read(amt: int | None = None, *arguments: Any, **options: Any) -> Any:
        if is_streaming:
            return read(amt, *arguments, **options)
        is_whole, has_ended = amt is None or amt < 0, False
        while not has_ended and (is_whole or (amt and not ready)):
            data = read(None if is_whole else amt, *arguments, **options) or b""
            has_ended = is_whole or not data
            ready.extend(exchange.body(data, last=has_ended))
        given = bytes(ready if is_whole else ready[:amt])
        del ready[: len(given)]
        return given

    raw.stream, raw.read, raw.read1 = tapped_stream, tapped_read, tapped_read


def _at_most(size: int | None, pieces: list[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        step = size or len(piece) or 1
        yield from (piece[start : start + step] for start in range(0, len(piece), step))
