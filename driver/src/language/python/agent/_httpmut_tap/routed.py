"""Tells the driver which of an application's routes serves each request."""

from __future__ import annotations

import functools
import sys
from typing import Any
from urllib.parse import quote

from _httpmut_imports import after_import

from .exchange import ask
from .listeners import after, before

# The template of each path at which Starlette has entered a mount, such as `/shops/{shop}` for `/shops/7`.
_mounts: dict[str, str] = {}


def install() -> None:
    after_import(("aiohttp.web_urldispatcher",), _watch_aiohttp)
    after_import(("django.core.handlers.base",), _watch_django)
    after_import(("fastapi.routing",), lambda routing: before(routing.APIRoute, "handle", _on_starlette_route))
    after_import(("starlette.routing",), _watch_starlette)
    after_import(("werkzeug.routing",), _watch_werkzeug)


def _tell(method: str, decoded_path: str, route: str) -> None:
    ask(message="routed", method=method, url=quote(decoded_path, errors="replace"), route=route)


def _watch_starlette(routing: Any) -> None:
    before(routing.Mount, "handle", _on_starlette_mount)
    before(routing.Route, "handle", _on_starlette_route)


def _on_starlette_mount(mount: Any, scope: Any, *_: object, **__: object) -> None:
    entered = scope.get("root_path", "")
    outer = entered.rsplit("/", mount.path.count("/"))[0]
    _mounts[entered] = _mounts.get(outer, "") + mount.path


def _on_starlette_route(route: Any, scope: Any, *_: object, **__: object) -> None:
    # FastAPI used to copy the routes of an included router, with the prefix. Now it keeps that in the scope.
    context_in = getattr(sys.modules.get("fastapi.routing"), "_get_scope_effective_route_context", None)
    context = context_in(scope) if context_in else None
    own = (context.path if context is not None and context.original_route is route else None) or route.path
    # Before Starlette 0.33, a mount took its part out of the path.
    root, path = scope.get("root_path", ""), scope.get("path", "")
    whole = root + path if root in _mounts and not path.startswith(f"{root}/") else path
    _tell(scope.get("method", "GET"), whole, _mounts.get(root, "") + own)


def _watch_werkzeug(routing: Any) -> None:
    """Flask matches with this adapter. Only the caller that asks for the rule gets it, so the listener always does."""
    match = routing.MapAdapter.match

    @functools.wraps(match)
    def match_and_tell(
        adapter: Any, path_info: Any = None, method: Any = None, return_rule: bool = False, *rest: Any, **options: Any
    ) -> Any:
        rule, values = match(adapter, path_info, method, True, *rest, **options)
        prefix, path = adapter.script_name.rstrip("/"), adapter.path_info if path_info is None else path_info
        _tell(method or adapter.default_method, f"{prefix}/{(path or '').lstrip('/')}", prefix + rule.rule)
        return rule if return_rule else rule.endpoint, values

    routing.MapAdapter.match = match_and_tell


def _watch_django(base: Any) -> None:
    def on_match(match: Any, _handler: Any, request: Any) -> None:
        if isinstance(match.route, str):
            prefix = request.path[: -len(request.path_info)]
            _tell(request.method, request.path, f"{prefix}/{match.route}")

    after(base.BaseHandler, "resolve_request", on_match)


def _watch_aiohttp(urldispatcher: Any) -> None:
    def on_match(match: Any, _router: Any, request: Any) -> None:
        # A request that no route fits has no resource.
        if match.route.resource is not None:
            _tell(request.method, request.path, match.route.resource.canonical)

    after(urldispatcher.UrlDispatcher, "resolve", on_match)
