"""The tap for Werkzeug's test client, which is Flask's too. It sits between the application and the test's response."""

from __future__ import annotations

import functools
import sys
from io import BytesIO
from typing import Any

from .exchange import Exchange


def knows(test: Any) -> bool:
    return hasattr(getattr(test, "Client", None), "run_wsgi_app")


def url_of(environ: dict[str, Any]) -> str:
    return str(sys.modules["werkzeug.wsgi"].get_current_url(environ))


def set_up(test: Any) -> None:
    run = test.Client.run_wsgi_app

    @functools.wraps(run)
    def tapped(client: Any, environ: dict[str, Any], *arguments: Any, **options: Any) -> Any:
        # The application may close the stream.
        stream = environ.get("wsgi.input")
        sent = stream.getvalue() if isinstance(stream, BytesIO) and not stream.closed else None
        return _tap(environ, sent, *run(client, environ, *arguments, **options))

    test.Client.run_wsgi_app = tapped


def _tap(environ: dict[str, Any], sent: bytes | None, body: Any, status: str, headers: Any) -> tuple[Any, str, Any]:
    request_headers = sys.modules["werkzeug.datastructures"].EnvironHeaders(environ)
    code = int(status.partition(" ")[0])
    exchange = Exchange(environ["REQUEST_METHOD"], url_of(environ), request_headers, sent, code, headers)
    exchange.change_headers(headers)
    if exchange.status is not None:
        # Werkzeug writes a reason in capitals.
        status = f"{exchange.status} {(exchange.reason or 'unknown').upper()}"
    if not exchange.wants_body:
        return body, status, headers

    # The fields of a body count even if the test never reads it. One without a length may never end, though.
    is_finite = isinstance(body, list) or "Content-Length" in headers
    pieces = exchange.pieces(b"".join(body), last=True) if is_finite else exchange.streamed(body)
    if not isinstance(body, list):
        pieces = sys.modules["werkzeug.wsgi"].ClosingIterator(pieces, getattr(body, "close", None))
    return pieces, status, headers
