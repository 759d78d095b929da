"""Python loads this as it starts. It sets up httpmut's package in its folder, and then the module that it hides."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

_HERE = os.path.dirname(__file__)


def _install_package() -> None:
    # Each of httpmut's folders on the path has this file, and one of them is enough for the wrappers.
    if "_httpmut_wrappers" not in sys.modules:
        importlib.import_module("_httpmut_wrappers").install()
    for name in os.listdir(_HERE):
        if name.startswith("_httpmut_") and not name.endswith(".py"):
            importlib.import_module(name).install()


def _load_hidden_module() -> None:
    spec = importlib.machinery.PathFinder.find_spec(__name__, sys.path[sys.path.index(_HERE) + 1 :])
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


_install_package()
_load_hidden_module()
