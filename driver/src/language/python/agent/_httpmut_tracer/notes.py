"""Reads what the driver has told the tracer, and writes the tracer's notes."""

from __future__ import annotations

import os

# Tests replace the names in `os` and `json` with mocks, so these are taken now.
from json import JSONEncoder
from os import O_APPEND, O_CREAT, O_WRONLY, getpid, write
from os import open as open_descriptor
from typing import Any

from _httpmut_files import INHERITED_TEST, parse, read
from _httpmut_notes import running

FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
BRIEF: dict[str, Any] = parse((read(f"{FOLDER}/brief.json") or b"").decode())
IS_HANDING: bool = BRIEF["is_handing"]

_encode = JSONEncoder().encode
_descriptors_by_process: dict[int, int] = {}


def running_test() -> str | None:
    test: str | None = INHERITED_TEST or running[-1]
    return test


def members(**fields: object) -> str:
    """The fields as the members of a JSON object. A client makes so many reads that it pays to keep these."""
    return _encode(fields)[1:-1]


def note(kind: str, *all_members: str) -> None:
    """Writes a note at once, since the process may end without warning."""
    if IS_HANDING:
        return
    process = getpid()
    if process not in _descriptors_by_process:
        path = f"{FOLDER}/notes/python-{process}"
        _descriptors_by_process[process] = open_descriptor(path, O_WRONLY | O_APPEND | O_CREAT, 0o644)
    write(_descriptors_by_process[process], f'{{"{kind}":{{{",".join(all_members)}}}}}\n'.encode())
