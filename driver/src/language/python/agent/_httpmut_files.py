"""Tells the client's files from those of the tests and of libraries, for the taps and the tracer."""

from __future__ import annotations

import functools
import os
import re
import sys

# Tests replace `open` and the names in `os.path` and `json` with mocks, so these are taken now.
from _io import FileIO
from json import JSONDecoder
from os.path import realpath, relpath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

_FOLDER = os.path.dirname(os.path.dirname(__file__))
_STANDARD_LIBRARY = realpath(os.path.dirname(os.__file__)) + "/"
_INSTALLED = r".*/(?:site|dist)-packages/(.*)"
_CURRENT_TEST = os.environ.get("PYTEST_CURRENT_TEST", "")


def read(path: str) -> bytes | None:
    try:
        with FileIO(path) as file:
            return file.readall()
    except OSError:
        return None


def parse(text: str) -> Any:
    """Parses JSON past the taps and the tracer."""
    return JSONDecoder().raw_decode(text)[0]


_FILES = parse((read(f"{_FOLDER}/files.json") or b"").decode())
_WORKING_FOLDER: str = _FILES["working_folder"].rstrip("/") + "/"
# A program that a pytest test starts belongs to that test, unless that test has started httpmut itself.
INHERITED_TEST = None if _CURRENT_TEST in _FILES["outer_tests"] else _CURRENT_TEST.rpartition(" ")[0] or None


def frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_started_script(path: str) -> bool:
    """A script that the command starts is a test. One that a test starts may be the client."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return INHERITED_TEST is None and isinstance(script, str) and realpath(script) == path


@functools.lru_cache(maxsize=None)
def users_file(file_name: str) -> tuple[str, bool] | None:
    """The path of one of the user's files, and whether it belongs to the tests. `None` for a library's."""
    if file_name.startswith("<") or "/_httpmut_" in file_name:
        return None
    real = realpath(file_name)
    installed = re.match(_INSTALLED, real)
    if installed:
        # A client that is installed into the environment is named by its twin in the checkout.
        twins = [path for path in _FILES["source_files"] if f"/{path}".endswith(f"/{installed[1]}")]
        path = next((twin for twin in twins if read(_WORKING_FOLDER + twin) == read(real)), None)
    else:
        path = None if real.startswith(_STANDARD_LIBRARY) else relpath(real, _WORKING_FOLDER)
    return None if path is None else (path, bool(re.search(_FILES["test_path"], path)) or _is_started_script(real))


def is_test_file(file_name: str) -> bool:
    return (users_file(file_name) or ("", False))[1]


def nearest_users_file(innermost: FrameType | None) -> tuple[str, bool] | None:
    return next(filter(None, (users_file(frame.f_code.co_filename) for frame in frames_from(innermost))), None)
