"""Finds the line that a read belongs to, by walking up the stack from it."""

from __future__ import annotations

import itertools
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from _httpmut_files import frames_from

from .declarations import declaration
from .sources import Line, source_of

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType

_WRITERS = {"json", "simplejson", "yaml", "ruamel", "pprint", "reprlib", "logging", "rich", "structlog", "loguru"}
# Before Python 3.12 each of these has a frame of its own.
COMPREHENSIONS = ("<dictcomp>", "<listcomp>", "<setcomp>", "<genexpr>")
# For each file, line, offset in the code and key: the caller, if that expression names the key.
_naming_callers: dict[tuple[str, int, int, str], Caller | None] = {}


class Caller(NamedTuple):
    line: Line
    # Whether the line spells the key out. If not, it is only the nearest line of the user's.
    names_key: bool
    # Whether the line is the key's declaration in a class.
    is_declaration: bool = False


def line_of(frame: FrameType) -> Line | None:
    source = source_of(frame.f_code.co_filename)
    return Line(source, frame.f_lineno or 0) if source else None


def caller_of(key: str, innermost: FrameType) -> Caller | None:
    """The nearest line of the user's that names `key`, past libraries and helpers that are given the key."""
    # Most reads are on a line that names the key, and have been made before.
    known = _naming_callers.get((innermost.f_code.co_filename, innermost.f_lineno, innermost.f_lasti, key))
    if known:
        return known
    passed, outermost = [], None
    for frame in frames_from(innermost):
        passed.append(frame)
        line = line_of(frame)
        if line is None:
            continue
        read = (frame.f_code.co_filename, frame.f_lineno, frame.f_lasti, key)
        if read not in _naming_callers:
            naming = _naming_line(frame.f_code, frame.f_lasti, line, key)
            _naming_callers[read] = naming and Caller(naming, names_key=True)
        if _naming_callers[read]:
            return _naming_callers[read]
        outermost = line
        if not any(type(value) is str and value == key for value in _arguments(frame).values()):
            passed += [frame.f_back] if frame.f_back and frame.f_code.co_name in COMPREHENSIONS else []
            models = itertools.chain(*map(_models_given_to, passed))
            declared = next(filter(None, (declaration(model, key) for model in models)), None)
            return Caller(declared or line, declared is not None, declared is not None)
    return outermost and Caller(outermost, names_key=False)


def _naming_line(code: CodeType, offset: int, line: Line, key: str) -> Line | None:
    """The line that names `key`, among those of the expression that is being evaluated."""
    positions: Any = getattr(code, "co_positions", tuple)()
    last = next(itertools.islice(positions, offset // 2, None), (None, None))[1] or line.number
    pattern = re.compile(rf"""["']{re.escape(key)}["']|\.{re.escape(key)}\b""", re.IGNORECASE)
    lines = (Line(line.source, number) for number in range(line.number, max(last, line.number) + 1))
    return next((candidate for candidate in lines if pattern.search(candidate.text)), None)


def _arguments(frame: FrameType) -> dict[str, Any]:
    code, variables = frame.f_code, frame.f_locals
    return {name: variables.get(name) for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}


def _models_given_to(frame: FrameType) -> Iterator[type]:
    for name, value in _arguments(frame).items():
        if issubclass(type(value), type):
            yield value
        elif name == "self":
            yield type(value)


def nearest_line(innermost: FrameType) -> Line | None:
    return next(filter(None, map(line_of, frames_from(innermost))), None)


def client_line(innermost: FrameType) -> Line | None:
    """The nearest line of the user's, unless that is a test's."""
    line = nearest_line(innermost)
    return None if line is None or line.source.is_test else line


def is_writing_text(innermost: FrameType) -> bool:
    """Whether a library is only writing values out, for a log or a request. That reads none of them."""
    for frame in frames_from(innermost):
        if line_of(frame):
            break
        if str(frame.f_globals.get("__name__")).partition(".")[0] in _WRITERS:
            return True
    return False
