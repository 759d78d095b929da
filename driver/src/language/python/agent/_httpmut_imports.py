"""Calls a function once the tests have imported a module, so that httpmut imports nothing that they don't."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def after_import(names: Collection[str], set_up: Callable[[Any], None]) -> None:
    sys.meta_path.insert(0, _Finder(names, set_up))
    for name in names:
        if name in sys.modules:
            set_up(sys.modules[name])


class _Finder:
    """Lets the other finders find a module, and gives it a loader that sets it up."""

    def __init__(self, names: Collection[str], set_up: Callable[[Any], None]) -> None:
        self._names, self._set_up = names, set_up

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        # An earlier finder has had its turn, and may be the one that is asking.
        later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        for finder in later:
            spec: Any = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec, self._set_up)
                found: ModuleSpec = spec
                return found
        return None


class _Loader:
    def __init__(self, spec: Any, set_up: Callable[[Any], None]) -> None:
        self._spec, self._loader, self._set_up = spec, spec.loader, set_up

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        # An alias, as httpx2 can make for httpx, gives a module that has been set up under its own name.
        if module.__name__ == self._spec.name:
            self._set_up(module)
