"""Notes the reads of a response's status, headers and raw body, for `requests`, `httpx`, `httpx2` and `aiohttp`."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any

from _httpmut_files import frames_from

from . import calls
from .callers import caller_of, line_of
from .handing import ABSENT, handed
from .notes import members, note, running_test
from .sources import reader

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .sources import Line

# These functions of a library, or of a wrapper in the client, read for their caller. Any other
# function of a library reads for itself, as when it follows a redirect.
_STATUS_ACCESSORS = {"status", "status_code", "ok", "__bool__", "raise_for_status", "is_success", "is_error"}
_STATUS_ACCESSORS |= {"is_client_error", "is_server_error"}
_HEADER_ACCESSORS = {"links", "get", "get_list", "getall", "getone", "__getitem__", "__contains__"}

_BODY_ACCESSORS = {"text", "content", "raw", "read", "aread", "iter_content", "iter_lines", "iter_bytes", "iter_text"}
_BODY_ACCESSORS |= {"iter_raw", "aiter_lines", "aiter_bytes", "aiter_text", "aiter_raw"}

# For each mapping of headers by its id: the mapping, which keeps the id taken, and its response's fields.
_responses: dict[int, tuple[object, dict[str, object]]] = {}
_listed: set[int] = set()


def _past_tap(frame: FrameType) -> FrameType:
    """Once a test has built a response by hand, each read of an attribute goes through the tap."""
    is_tap = frame.f_code.co_name == "get" and "/_httpmut_tap/" in frame.f_code.co_filename
    return frame.f_back if is_tap and frame.f_back else frame


def _line_past(accessors: set[str], innermost: FrameType) -> tuple[Line, FrameType] | None:
    for frame in frames_from(innermost):
        line = line_of(frame)
        is_accessor = frame.f_code.co_name in accessors
        only_passes_on = line is None or (accessors is _STATUS_ACCESSORS and line.text.lstrip().startswith("return"))
        if not (is_accessor and only_passes_on):
            return (line, frame) if line else None
    return None


def _read_status(response: dict[str, object], status: Any, innermost: FrameType) -> Any:
    found = _line_past(_STATUS_ACCESSORS, innermost)
    if found is None:
        return status
    line = None if found[0].source.is_test else found[0]
    note("head", reader(line, running_test(), "required"), members(**response))
    return handed(line, "status", None, status)


def _header_line(headers: object, name: str, is_present: bool, method: str, innermost: FrameType) -> Line | None:
    """Notes a read of a header, and gives the client's line."""
    found = _line_past(_HEADER_ACCESSORS, innermost)
    caller = found and caller_of(name, found[1])
    if found is None or caller is None:
        return None
    methods = {method}
    for frame in frames_from(innermost):
        if frame is found[1]:
            break
        methods.add(frame.f_code.co_name)
    if not (caller.names_key or "links" in methods or id(headers) not in _listed):
        return None
    how = "presence" if "__contains__" in methods else "required" if methods == {"__getitem__"} else "optional"
    line = None if caller.line.source.is_test else caller.line
    read = reader(line, running_test(), how if is_present else "missing", name.lower())
    note("head", read, members(**_responses[id(headers)][1]))
    return line


def _watch_headers(kind: Any, methods: tuple[str, ...], has: Callable[[Any, str], bool]) -> None:
    def watch(method: str) -> None:
        original = getattr(kind, method)

        @functools.wraps(original)
        def watched(headers: Any, *arguments: Any, **options: Any) -> Any:
            if method in ("keys", "__iter__"):
                _listed.update({id(headers)} & _responses.keys())
            elif id(headers) in _responses and arguments and isinstance(arguments[0], str):
                name = arguments[0]
                line = _header_line(headers, name, has(headers, name), method, sys._getframe(1))
                value = original(headers, *arguments, **options)
                given = handed(line, "header", name.lower(), value)
                if method == "__contains__":
                    return value and given is not ABSENT
                if given is ABSENT and method == "__getitem__":
                    raise KeyError(name)
                return None if given is ABSENT else given
            return original(headers, *arguments, **options)

        setattr(kind, method, watched)

    for method in (*methods, "keys", "__iter__"):
        watch(method)


def _watch_body(kind: Any, describe: Callable[[Any], dict[str, object]], attributes: tuple[str, ...] = ()) -> None:
    """Notes who takes the body as text, bytes or a stream. `attributes` are the accessors that instances hold."""

    def on_read(response: Any, value: Any, frame: FrameType) -> Any:
        line = line_of(frame)
        if line:
            note("raw", reader(None if line.source.is_test else line, running_test()), members(**describe(response)))
        return value

    class Watched:
        def __init__(self, own: Any) -> None:
            self.own = own

        def __get__(self, response: Any, owner: Any = None) -> Any:
            value = self.own.__get__(response, owner)
            return value if response is None else on_read(response, value, _past_tap(sys._getframe(1)))

    for name in _BODY_ACCESSORS & vars(kind).keys() - set(attributes):
        if hasattr(vars(kind)[name], "__get__"):
            setattr(kind, name, Watched(vars(kind)[name]))
    for name in attributes:
        _watch_attribute(kind, name, on_read)


def _watch_attribute(kind: Any, name: str, on_read: Callable[[Any, Any, FrameType], Any]) -> None:
    """Makes a property of an attribute that instances keep in their `__dict__`."""

    def read(response: Any) -> Any:
        if name not in vars(response):
            raise AttributeError(name)
        return on_read(response, vars(response)[name], _past_tap(sys._getframe(1)))

    def write(response: Any, value: Any) -> None:
        vars(response)[name] = value

    setattr(kind, name, property(read, write, lambda response: vars(response).pop(name)))


def _fields(method: object, url: object, status: object) -> dict[str, object]:
    code = int(status) if isinstance(status, int) and 0 < status < 1000 else 0
    return {"method": str(method or ""), "url": str(url or ""), "status": code}


def _watch_response(kind: Any, status_name: str, describe: Callable[[Any], dict[str, object]]) -> None:
    _watch_attribute(kind, status_name, lambda response, status, frame: _read_status(describe(response), status, frame))

    def remember(response: Any, headers: object, frame: FrameType) -> object:
        if line_of(frame) or frame.f_code.co_name == "links":
            _responses[id(headers)] = (headers, describe(response))
        return headers

    if "headers" not in vars(kind):
        _watch_attribute(kind, "headers", remember)


def watch_requests(requests: Any) -> None:
    def describe(response: Any) -> dict[str, object]:
        own = vars(response)
        return _fields(getattr(own.get("request"), "method", ""), own.get("url"), own.get("status_code"))

    if hasattr(requests, "structures"):
        _watch_response(requests.Response, "status_code", describe)
        _watch_body(requests.Response, describe, ("raw",))
        calls.watch_requests(requests, describe)
        kind = requests.structures.CaseInsensitiveDict
        _watch_headers(kind, ("__getitem__",), lambda headers, name: name.lower() in headers._store)


def watch_httpx(httpx: Any) -> None:
    def describe(response: Any) -> dict[str, object]:
        request = vars(response).get("_request")
        return _fields(getattr(request, "method", ""), getattr(request, "url", ""), vars(response).get("status_code"))

    if hasattr(httpx, "Headers"):
        _watch_response(httpx.Response, "status_code", describe)
        _watch_body(httpx.Response, describe)
        calls.watch_httpx(httpx, describe)
        _watch_headers(httpx.Headers, ("__getitem__", "__contains__", "get_list"), httpx.Headers.__contains__)


def watch_aiohttp(aiohttp: Any) -> None:
    """Its headers are of a compiled class, so the client gets a view of them that can be watched."""

    def describe(response: Any) -> dict[str, object]:
        return _fields(vars(response).get("method"), vars(response).get("_url"), vars(response).get("status"))

    multidict = sys.modules.get("multidict")
    if multidict is None or not hasattr(aiohttp, "ClientResponse"):
        return
    plain, own_headers = multidict.CIMultiDictProxy, vars(aiohttp.ClientResponse)["headers"]
    view = type(plain.__name__, (plain,), {})
    _watch_headers(view, ("__getitem__", "__contains__", "get", "getone", "getall"), plain.__contains__)

    def headers(response: Any) -> Any:
        own, frame = own_headers.__get__(response, type(response)), sys._getframe(1)
        is_for_client = line_of(frame) or frame.f_code.co_name == "links"
        if type(own) not in (plain, multidict.CIMultiDict) or not is_for_client:
            return own
        watched = view(own)
        _responses[id(watched)] = (watched, describe(response))
        return watched

    aiohttp.ClientResponse.headers = property(headers)
    _watch_response(aiohttp.ClientResponse, "status", describe)
    _watch_body(aiohttp.ClientResponse, describe, ("content",))
    calls.watch_aiohttp(aiohttp, describe)
