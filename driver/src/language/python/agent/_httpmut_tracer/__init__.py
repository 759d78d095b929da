"""httpmut's tracer for Python. It notes which line of the client reads which part of a response.

`docs/agent.md` describes the notes.
"""

from _httpmut_imports import after_import

from . import bodies, heads


def install() -> None:
    after_import(("json", "simplejson"), bodies.watch_decoder)
    after_import(("orjson", "ujson"), bodies.watch_loads)
    after_import(("pydantic.main",), bodies.watch_pydantic)
    after_import(("requests",), heads.watch_requests)
    after_import(("httpx", "httpx2"), heads.watch_httpx)
    after_import(("aiohttp",), heads.watch_aiohttp)
