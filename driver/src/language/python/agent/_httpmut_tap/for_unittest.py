"""Says in the log which `unittest` test is running, so that it owns its responses.

`runner/protocol.rs` describes the notes. Under pytest, httpmut's plugin does this.
"""

from __future__ import annotations

import functools
import sys

# Tests replace the names in `os` and `json` with mocks, so these are taken now.
from json import dumps
from os import O_APPEND, O_WRONLY, close, environ, getpid, open, write
from typing import Any

_LOG = environ.get("HTTPMUT_LOG", "")


def knows(unittest: Any) -> bool:
    return hasattr(unittest, "TestCase")


def set_up(unittest: Any) -> None:
    run = unittest.TestCase.run

    @functools.wraps(run)
    def run_as_owner(test: Any, *arguments: Any, **options: Any) -> Any:
        if not _LOG or "_httpmut_pytest" in sys.modules:
            return run(test, *arguments, **options)
        _note_owner(test.id())
        try:
            return run(test, *arguments, **options)
        finally:
            _note_owner(None)

    unittest.TestCase.run = run_as_owner


def _note_owner(name: str | None) -> None:
    line = dumps({"plugin": "unittest", "process": getpid(), "note": "owner", "name": name})
    log = open(_LOG, O_WRONLY | O_APPEND)
    write(log, f"N {line}\n".encode())
    close(log)
