"""Hands single lines the wrong values that the driver asks for. `docs/agent.md` describes its file."""

from __future__ import annotations

import copy
import os
from typing import TYPE_CHECKING, Any

from _httpmut_files import parse, read
from _httpmut_notes import LOG, append, running

from .notes import IS_HANDING, running_test

if TYPE_CHECKING:
    from .sources import Line

# The value of a key that is not there.
ABSENT: Any = object()
# In a fork, this path leads to the fork's own file.
_FILE = os.path.join(os.path.dirname(LOG), "served-handed")

# The `running.turn` in which the file was last read, and its reads by their keys.
_turn: int | None = None
_reads_by_key: dict[str | None, list[dict[str, Any]]] = {}


def _forget_reads() -> None:
    global _turn  # noqa: PLW0603
    _turn = None


os.register_at_fork(after_in_child=_forget_reads)


def reads_of(key: str | None) -> list[dict[str, Any]]:
    """The reads of `key` that get a wrong value. Each run of a test may belong to another step."""
    global _turn  # noqa: PLW0603
    if _turn != running.turn:
        _turn = running.turn
        _reads_by_key.clear()
        for one in map(parse, (read(_FILE) or b"").decode().splitlines()):
            _reads_by_key.setdefault(one["key"], []).append(one)
    return _reads_by_key.get(key, [])


def handed(line: Line | None, part: str, key: str | None, value: Any) -> Any:
    """What `line` gets for the `value` that it reads."""
    if not IS_HANDING or line is None or value is ABSENT:
        return value
    for one in reads_of(key):
        is_here = one["line"] == line.number and one["file"] == line.source.path and one["part"] == part
        if is_here and one["test"] in (None, running_test()):
            if "tree" not in one:
                append(LOG, one["proof"])
                one["tree"] = _Edits(one["edits"], 0)
            value = one["tree"].applied_to(value)
    return value


class _Edits:
    """The edits of one value, and of those inside it. `depth` steps of their paths lead to the value."""

    def __init__(self, edits: list[dict[str, Any]], depth: int) -> None:
        # The JSON of each new value by the old value. `ABSENT` stands for any old value.
        self._new: dict[Any, str | None] = {}
        by_step: dict[str, list[dict[str, Any]]] = {}
        for edit in edits:
            if len(edit["path"]) > depth:
                by_step.setdefault(edit["path"][depth], []).append(edit)
            else:
                self._new.setdefault(ABSENT if edit["from"] is None else parse(edit["from"]), edit["to"])
        self._inside = {step: _Edits(own, depth + 1) for step, own in by_step.items()}

    def applied_to(self, value: Any) -> Any:
        """A copy of as much of `value` as changes."""
        old = value if isinstance(value, (str, int, float, type(None))) and value in self._new else ABSENT
        if old in self._new:
            new = self._new[old]
            return ABSENT if new is None else parse(new)
        if not self._inside or not isinstance(value, (dict, list)):
            return value
        value = copy.copy(value)
        for step, own in self._inside.items():
            if isinstance(value, dict) and (step == "-" or dict.__contains__(value, step)):
                dict.__setitem__(value, step, own.applied_to(dict.get(value, step)))
            elif isinstance(value, list) and step == "-":
                value.append(own.applied_to(None))
            elif isinstance(value, list) and step.isdigit() and int(step) < len(value):
                value[int(step)] = own.applied_to(value[int(step)])
        return value
