"""Reads what the driver has told the tracer, and writes the tracer's notes."""

from __future__ import annotations

import os
import sys

# Tests replace the names in `os` and `json` with mocks, so these are taken now.
from json import dumps, load
from os import O_APPEND, O_CREAT, O_WRONLY, close, getpid, write
from os import open as open_descriptor
from typing import Any

FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
with open(os.path.join(FOLDER, "brief.json"), encoding="utf-8") as _file:
    BRIEF: dict[str, Any] = load(_file)

# A program that a pytest test starts belongs to that test.
INHERITED_TEST = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0] or None

_written: set[tuple[object, ...]] = set()


def running_test() -> str | None:
    plugin = sys.modules.get("_httpmut_pytest")
    return INHERITED_TEST or getattr(plugin, "running", [None])[-1]


def note(kind: str, **fields: object) -> None:
    """Writes a note at once, since the process may end without warning. A repeated note is left out."""
    identity = (kind, *fields.values())
    if identity in _written:
        return
    _written.add(identity)
    descriptor = open_descriptor(f"{FOLDER}/notes/python-{getpid()}", O_WRONLY | O_APPEND | O_CREAT, 0o644)
    write(descriptor, (dumps({kind: fields}) + "\n").encode())
    close(descriptor)
