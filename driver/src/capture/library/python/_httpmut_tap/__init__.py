"""httpmut's library taps for Python. Each is set up once the tests have imported its library."""

from __future__ import annotations

import importlib
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_LIBRARIES = ("aiohttp", "httpx", "requests", "unittest")


def install() -> None:
    sys.meta_path.insert(0, _Finder())
    for name in _LIBRARIES:
        if name in sys.modules:
            _set_up(sys.modules[name])


def _set_up(library: ModuleType) -> None:
    tap = importlib.import_module(f"{__name__}.for_{library.__name__}")
    if tap.knows(library):
        tap.set_up(library)
    else:
        version = getattr(library, "__version__", "of an unknown version")
        importlib.import_module(f"{__name__}.exchange").ask(message="unknown", library=f"{library.__name__} {version}")


class _Finder:
    """Lets the other finders find a library, and gives it a loader that sets up its tap."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _LIBRARIES:
            return None
        # An earlier finder has had its turn, and may be the one that is asking.
        later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        for finder in later:
            spec: Any = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec)
                found: ModuleSpec = spec
                return found
        return None


class _Loader:
    def __init__(self, spec: Any) -> None:
        self._spec, self._loader = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _set_up(module)
