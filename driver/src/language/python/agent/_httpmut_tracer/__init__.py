"""httpmut's tracer for Python. It notes which line of the client reads which part of a response.

`docs/agent.md` describes the notes.
"""

from _httpmut_imports import after_import
from _httpmut_parsers import watch_parsers

from . import bodies, elements, heads, models, objects, rewriting


def install() -> None:
    watch_parsers(bodies.parse_and_trace)
    rewriting.watch_imports()
    after_import(("yaml.representer", "ruamel.yaml.representer"), objects.represent_as_dict)
    after_import(("xml.etree.ElementTree",), elements.watch_element_tree)
    after_import(("xmltodict",), bodies.watch_xmltodict)
    after_import(("pydantic.main", "pydantic.v1.main"), models.watch_pydantic)
    after_import(("pydantic.type_adapter",), models.watch_type_adapter)
    after_import(("msgspec",), models.watch_msgspec)
    after_import(("requests",), heads.watch_requests)
    after_import(("httpx", "httpx2"), heads.watch_httpx)
    after_import(("aiohttp",), heads.watch_aiohttp)
