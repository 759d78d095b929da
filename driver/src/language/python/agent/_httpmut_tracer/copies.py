"""Follows values into the copies that the client makes. The client's rewritten code calls these functions."""

from __future__ import annotations

import functools
import itertools
import sys
from typing import TYPE_CHECKING, Any

from _httpmut_files import frames_from

from .callers import line_of
from .declarations import declaration, parameter
from .objects import Taken, TracedDict, spreading, traced

if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType

    from .sources import Line

# Decorators and constructors may stand between a call and the function that gets its keywords.
_MOST_FRAMES_TO_CALL = 6


def copied(copy: Any, first: int, last: int, is_only_copy: bool) -> Any:
    """Gives a traced twin of a dictionary that the lines from `first` to `last` have filled.

    With `is_only_copy`, the values that they took and left out went nowhere else.
    """
    frame = sys._getframe(1)
    taken, line = spreading.taken_by(frame), line_of(frame)
    own = [one for one in taken if line and one.line.source is line.source and first <= one.line.number <= last]
    if not own or type(copy) not in (dict, TracedDict):
        return copy
    found = _find(copy, own, may_rename=True)
    followed = own if is_only_copy and found else list(found.values())
    _note_followed(followed)
    gone = set(map(id, followed))
    taken[:] = [one for one in taken if id(one) not in gone]
    return _with_origins(copy, found)


def given_keywords(keywords: dict[str, Any], frame: FrameType | None = None, is_followed: bool = True) -> Any:
    """Gives a traced twin of the `**` parameter of the function that runs in `frame`, or that calls this."""
    callers = frames_from((frame or sys._getframe(1)).f_back) if keywords else ()
    for caller in itertools.islice(callers, _MOST_FRAMES_TO_CALL):
        line = line_of(caller)
        own = [one for one in spreading.taken_by(caller) if one.line == line] if line else []
        if own:
            found = _find(keywords, own, may_rename=False)
            _note_followed(found.values() if is_followed else ())
            return _with_origins(keywords, found)
    return keywords


def calling(function: Any, number: int) -> Any:
    """Remembers what the line with this `number` is about to spread an object into, and gives that back."""
    frame = sys._getframe(1)
    spreading.taken_by(frame)
    spreading.calls[id(frame)] = number, functools.partial(_declaration_in, function)
    return function


def _declaration_in(function: Any, key: str) -> Line | None:
    if not issubclass(type(function), type):
        function = function.__func__ if type(function).__name__ == "method" else function
        return parameter(_unwrapped(function), key)
    initialiser = _unwrapped(function.__init__)
    code = getattr(initialiser, "__code__", None)
    # The tracer follows pydantic's own constructor, and keywords that a constructor of the client's gathers.
    if hasattr(function, "__fields_set__") or hasattr(function, "__pydantic_fields_set__"):
        return None
    is_written = code is not None and not code.co_filename.startswith("<") and "site-packages" not in code.co_filename
    return parameter(initialiser, key) if is_written else declaration(function, key)


def _unwrapped(function: Any) -> Any:
    is_function = type(function) is type(_unwrapped)
    return _unwrapped(function.__wrapped__) if is_function and hasattr(function, "__wrapped__") else function


def _plain(key: str) -> str:
    return "".join(filter(str.isalnum, key)).lower()


def _find(copy: dict[Any, Any], taken: list[Taken], may_rename: bool) -> dict[Any, Taken]:
    """Finds the keys of `copy` that have the very values which were `taken`."""
    by_key = {(_plain(one.key), id(one.value)): one for one in taken}
    by_value = {id(one.value): one for one in taken}
    found = {}
    for key, value in dict.items(copy):
        one = by_key.get((_plain(key), id(value))) if type(key) is str else None
        # Python has only one `True`, and only one of each small number and each letter.
        is_unique = isinstance(value, (dict, list, float)) or (type(value) is str and len(value) > 1)
        one = one or (by_value.get(id(value)) if may_rename and is_unique else None)
        if one:
            found[key] = one
    return found


def _note_followed(taken: Iterable[Taken]) -> None:
    for one in taken:
        one.origin.home.note(one.line, "escaped", one.origin.key, kind="followed")


def _with_origins(copy: dict[Any, Any], found: dict[Any, Taken]) -> Any:
    origins = {key: one.origin for key, one in found.items()}
    if not origins:
        return copy
    if type(copy) is TracedDict:
        copy._origins.update(origins)
        return copy
    # A key that the copy lacks may be missing from its source too, unless the keys have been renamed.
    is_renamed = any(key != origin.key for key, origin in origins.items())
    home = None if is_renamed else next(iter(origins.values())).home
    return traced(home, copy, {**dict.fromkeys(copy), **origins})
