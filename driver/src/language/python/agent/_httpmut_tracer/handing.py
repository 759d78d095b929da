"""Hands single lines the wrong values that the driver asks for. `docs/agent.md` describes its file."""

from __future__ import annotations

import copy
import os

# Tests replace the names in `os` with mocks, so this is taken now.
from os import stat
from typing import TYPE_CHECKING, Any

from _httpmut_files import parse, read
from _httpmut_notes import LOG, append

from .notes import IS_HANDING, running_test

if TYPE_CHECKING:
    from .sources import Line

# The value of a key that is not there.
ABSENT: Any = object()
# In a fork, this path leads to the fork's own file.
_FILE = os.path.join(os.path.dirname(LOG), "served-handed")

_version: object = None
_reads_by_key: dict[str | None, list[dict[str, Any]]] = {}


def reads_of(key: str | None) -> list[dict[str, Any]]:
    """The reads of `key` that get a wrong value in this step, which may have begun since the last call."""
    global _version  # noqa: PLW0603
    try:
        found = stat(_FILE)
    except OSError:
        return []
    if _version != (found.st_ino, found.st_mtime_ns, found.st_size):
        _version = (found.st_ino, found.st_mtime_ns, found.st_size)
        _reads_by_key.clear()
        for one in map(parse, (read(_FILE) or b"").decode().splitlines()):
            _reads_by_key.setdefault(one["key"], []).append(one)
    return _reads_by_key.get(key, [])


def handed(line: Line | None, part: str, key: str | None, value: Any) -> Any:
    """What `line` gets for the `value` that it reads."""
    if not IS_HANDING or line is None or value is ABSENT:
        return value
    for one in reads_of(key):
        is_here = (one["file"], one["line"], one["part"]) == (line.source.path, line.number, part)
        if is_here and one["test"] in (None, running_test()):
            append(LOG, one["proof"])
            value = _edited(value, [(edit["path"], edit) for edit in one["edits"]])
    return value


def _edited(value: Any, edits: list[tuple[list[str], dict[str, Any]]]) -> Any:
    """A copy of as much of `value` as changes. Each of `edits` has the rest of its path."""
    inside: dict[str, list[tuple[list[str], dict[str, Any]]]] = {}
    for path, edit in edits:
        if path:
            inside.setdefault(path[0], []).append((path[1:], edit))
        elif edit["from"] is None or parse(edit["from"]) == value:
            return ABSENT if edit["to"] is None else parse(edit["to"])
    if not inside or not isinstance(value, (dict, list)):
        return value
    value = copy.copy(value)
    for step, own in inside.items():
        if isinstance(value, dict) and (step == "-" or dict.__contains__(value, step)):
            dict.__setitem__(value, step, _edited(dict.get(value, step), own))
        elif isinstance(value, list) and step == "-":
            value.append(_edited(None, own))
        elif isinstance(value, list) and step.isdigit() and int(step) < len(value):
            value[int(step)] = _edited(value[int(step)], own)
    return value
