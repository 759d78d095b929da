"""The tap for Django's test clients, and so for REST framework's. They hand the test the view's own response."""

from __future__ import annotations

import functools
import sys
from io import BytesIO
from typing import Any

from .exchange import Exchange, shallow_copy
from .unrendered import changed_data


def knows(client: Any) -> bool:
    """This is Django 3.2 or later."""
    return hasattr(client, "AsyncClient") and hasattr(sys.modules.get("django.http.response"), "ResponseHeaders")


def request_of(response: Any) -> Any:
    return getattr(response, "wsgi_request", None) or getattr(response, "asgi_request", None)


def url_of(request: Any) -> str:
    """`build_absolute_uri` would raise for a host that the settings don't allow."""
    return f"{request.scheme}://{request.META.get('HTTP_HOST', 'testserver')}{request.get_full_path()}"


def set_up(client: Any) -> None:
    request, request_async = client.Client.request, client.AsyncClient.request

    @functools.wraps(request)
    def tapped(own: Any, **environ: Any) -> Any:
        return _tap(_text_of(environ.get("wsgi.input")), request(own, **environ))

    @functools.wraps(request_async)
    async def tapped_async(own: Any, **scope: Any) -> Any:
        return _tap(_text_of(scope.get("_body_file")), await request_async(own, **scope))

    client.Client.request, client.AsyncClient.request = tapped, tapped_async


def _text_of(payload: Any) -> bytes | None:
    """A request's body, which is left for the view to read."""
    stream = getattr(payload, "_FakePayload__content", None)
    return stream.getvalue() if isinstance(stream, BytesIO) else None


def _tap(sent: bytes | None, original: Any) -> Any:
    request = request_of(original)
    if request is None:
        return original
    url, status = url_of(request), original.status_code
    exchange = Exchange(request.method, url, request.headers.items(), sent, status, original.items())
    if exchange.is_untouched:
        return original

    # A view may give the same response again.
    response = shallow_copy(original)
    response.json = functools.partial(original.json.func, response)
    response.headers = exchange.change_headers(type(original.headers)(dict(original.items())))
    if exchange.status is not None:
        response.status_code, response.reason_phrase = exchange.status, exchange.reason
    if exchange.wants_body and response.streaming:
        through_tap = exchange.streamed_async if getattr(response, "is_async", False) else exchange.streamed
        response.streaming_content = through_tap(original.streaming_content)
    elif exchange.wants_body:
        response.content = exchange.body(original.content, last=True)
        if hasattr(response, "accepted_renderer"):
            response.data = changed_data(original.data, original.content, response.content)
    return response
