"""httpmut's library taps for Python. Each is set up once the tests have imported its library."""

from __future__ import annotations

import importlib
import os
import sys

from _httpmut_imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

# The tap for each library. httpx2 continues httpx under another name.
_TAPS = {
    "aiohttp": "for_aiohttp",
    "django.test.client": "for_django",
    "httpx": "for_httpx",
    "httpx2": "for_httpx",
    "mock.mock": "for_imitations",
    "requests": "for_requests",
    "unittest": "for_unittest",
    "unittest.mock": "for_imitations",
    "werkzeug.test": "for_werkzeug",
}


def install() -> None:
    # The driver turns the taps off once all responses are seen to be in recordings.
    if "HTTPMUT_TAPS" in os.environ:
        importlib.import_module(f"{__name__}.for_parsers").set_up()
        importlib.import_module(f"{__name__}.for_imitations").watch_classes()
        after_import(_TAPS, _set_up)
        if os.path.exists(os.environ.get("HTTPMUT_SLOT", "") + "/tap/wants-askers"):
            importlib.import_module(f"{__name__}.asked").install()
            importlib.import_module(f"{__name__}.routed").install()


def _set_up(library: ModuleType) -> None:
    tap = importlib.import_module(f"{__name__}.{_TAPS[library.__name__]}")
    if tap.knows(library):
        tap.set_up(library)
    else:
        package = library.__name__.partition(".")[0]
        version = getattr(sys.modules.get(package), "__version__", "of an unknown version")
        importlib.import_module(f"{__name__}.exchange").ask(message="unknown", library=f"{package} {version}")
