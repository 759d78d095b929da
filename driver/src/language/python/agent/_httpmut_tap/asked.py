"""Tells the driver of each request that a test makes itself, to an application or over a connection.

These listeners sit below the usual mocks, since a mock's response is never an API's.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from _httpmut_imports import after_import

from . import for_aiohttp, for_django, for_werkzeug
from .askers import Asker, asker, watch_tasks
from .exchange import ask
from .listeners import after, before

if TYPE_CHECKING:
    from collections.abc import Awaitable

_APPLICATION = "application"


def install() -> None:
    after_import(("asyncio.base_events",), watch_tasks)
    after_import(("aiohttp",), _watch_aiohttp)
    after_import(("django.test.client",), _watch_django)
    after_import(("http.client",), _watch_http_client)
    after_import(("httpx", "httpx2"), _watch_httpx)
    after_import(("rest_framework.test",), _watch_rest_framework)
    after_import(("starlette.testclient",), _watch_starlette)
    after_import(("werkzeug.test",), _watch_werkzeug)


def _tell(by: Asker | None, method: object, url: object, answerer: str | None) -> None:
    if by:
        ask(message="asked", method=str(method), url=str(url), file=by.file, line=by.line, answerer=answerer)


def _watch_transport(module: Any, kind: str, method: str, answerer: str | None) -> None:
    """For a transport of httpx or an adapter of requests, whose `method` takes a request."""

    def on_response(_response: Any, _transport: Any, request: Any, *_: object, **__: object) -> None:
        _tell(asker(), request.method, request.url, answerer)

    after(getattr(module, kind, None), method, on_response)


def _watch_httpx(httpx: Any) -> None:
    _watch_transport(httpx, "HTTPTransport", "handle_request", None)
    _watch_transport(httpx, "AsyncHTTPTransport", "handle_async_request", None)
    _watch_transport(httpx, "WSGITransport", "handle_request", _APPLICATION)
    _watch_transport(httpx, "ASGITransport", "handle_async_request", _APPLICATION)


def _watch_starlette(testclient: Any) -> None:
    _watch_transport(testclient, "_TestClientTransport", "handle_request", _APPLICATION)
    # Before Starlette 0.21, the test client was a session of requests.
    _watch_transport(testclient, "_ASGIAdapter", "send", _APPLICATION)


def _watch_rest_framework(test: Any) -> None:
    """This is for `RequestsClient`. `APIClient` is one of Django's clients."""
    _watch_transport(test, "DjangoTestAdapter", "send", _APPLICATION)


def _watch_django(client: Any) -> None:
    def on_response(response: Any, *_: object, **__: object) -> None:
        request = for_django.request_of(response)
        if request is not None:
            _tell(asker(), request.method, for_django.url_of(request), _APPLICATION)

    for kind in ("Client", "AsyncClient"):
        after(getattr(client, kind, None), "request", on_response)


def _watch_werkzeug(test: Any) -> None:
    def on_response(_response: Any, _client: Any, environ: Any, *_: object, **__: object) -> None:
        _tell(asker(), environ["REQUEST_METHOD"], for_werkzeug.url_of(environ), _APPLICATION)

    after(test.Client, "run_wsgi_app", on_response)


def _watch_http_client(client: Any) -> None:
    """urllib, urllib3 and requests all end up here."""

    def on_request(connection: Any, method: str, url: str, *_: object, **__: object) -> None:
        _tell(asker(), method, url if "://" in url.partition("?")[0] else f"http://{connection.host}{url}", None)

    before(client.HTTPConnection, "putrequest", on_request)


def _watch_aiohttp(aiohttp: Any) -> None:
    """The asker is whoever calls the session. A client may leave it to the test to await the response."""

    async def told(by: Asker, pending: Awaitable[Any]) -> Any:
        response = await pending
        for one in (*response.history, response) if issubclass(type(response), aiohttp.ClientResponse) else ():
            _tell(by, one.method, one.url, None)
        return response

    def on_call(manager: Any, *_: object, **__: object) -> None:
        by = asker()
        if by:
            manager._coro = told(by, manager._coro)

    if for_aiohttp.knows(aiohttp):
        after(aiohttp, "request", on_call)
        for name in for_aiohttp.METHODS:
            after(aiohttp.ClientSession, name, on_call)
