"""Python loads this as it starts. It sets up httpmut's library taps, and then the module that it hides."""

import importlib.machinery
import importlib.util
import os
import sys

import _httpmut_tap


def _load_hidden_module() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != here])
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


_httpmut_tap.install()
_load_hidden_module()
