"""Knows the running test, and writes notes to httpmut's log. `docs/agent.md` describes them."""

from __future__ import annotations

# Tests replace the names in `os` and `json` with mocks, so these are taken now.
from json import dumps
from os import O_APPEND, O_WRONLY, close, environ, getpid, write
from os import open as open_descriptor

# In a fork, this path leads to the fork's own log.
LOG = environ.get("HTTPMUT_LOG", "")
# The last entry is the running test, or `None` while something that several tests share is set up.
running: list[str | None] = [None]


def append(path: str, line: str) -> None:
    file = open_descriptor(path, O_WRONLY | O_APPEND)
    write(file, f"{line}\n".encode("utf-8", "replace"))
    close(file)


def note(plugin: str, kind: str, **fields: object) -> None:
    append(LOG, "N " + dumps({"plugin": plugin, "process": getpid(), "note": kind, **fields}))
