"""Reads what the driver has told the tracer, and writes the tracer's notes."""

from __future__ import annotations

import os

# Tests replace the names in `os` and `json` with mocks, so these are taken now.
from json import dumps, load
from os import O_APPEND, O_CREAT, O_WRONLY, getpid, write
from os import open as open_descriptor
from typing import Any

from _httpmut_notes import running

FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
with open(os.path.join(FOLDER, "brief.json"), encoding="utf-8") as _file:
    BRIEF: dict[str, Any] = load(_file)

# A program that a pytest test starts belongs to that test, unless that test has started httpmut itself.
_CURRENT_TEST = os.environ.get("PYTEST_CURRENT_TEST", "")
INHERITED_TEST = None if _CURRENT_TEST in BRIEF["outer_tests"] else _CURRENT_TEST.rpartition(" ")[0] or None

_descriptors_by_process: dict[int, int] = {}


def running_test() -> str | None:
    return INHERITED_TEST or running[-1]


def members(**fields: object) -> str:
    """The fields as the members of a JSON object. A client makes so many reads that it pays to keep these."""
    return dumps(fields)[1:-1]


def note(kind: str, *all_members: str) -> None:
    """Writes a note at once, since the process may end without warning."""
    process = getpid()
    if process not in _descriptors_by_process:
        path = f"{FOLDER}/notes/python-{process}"
        _descriptors_by_process[process] = open_descriptor(path, O_WRONLY | O_APPEND | O_CREAT, 0o644)
    write(_descriptors_by_process[process], f'{{"{kind}":{{{",".join(all_members)}}}}}\n'.encode())
