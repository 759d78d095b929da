"""Describes the exception that failed a test. This is far cheaper than a runner's own report."""

from __future__ import annotations

import contextlib
import functools
import linecache
import os
import re
from opcode import opmap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import TracebackType

MESSAGE_LIMIT = 4000
_MOST_CHAINED_ERRORS = 4
_MOST_FRAMES = 40
_DEEPEST_DIFFERENCE = 8
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(.*)")
# The functions in which requests, httpx, aiohttp and urllib object to a status.
_MOCKS = ("aioresponses", "betamax", "httpretty", "pytest_httpx", "requests_mock", "responses", "respx", "vcr")
_MOCK_FOLDERS = [f"-packages/{name}/" for name in _MOCKS]
_STATUS_CHECKS = ("raise_for_status", "http_error_default")


def well_formed(text: str) -> str:
    """Escapes lone surrogates, with which the note would not be valid JSON."""
    return text.encode("utf-8", "backslashreplace").decode()


def own_path(file: str) -> str:
    """Nothing for Python's and httpmut's own files. An installed file may have a twin in the user's checkout."""
    installed = _INSTALLED.match(file)
    if installed:
        return installed[1]
    return "" if file.startswith((_STANDARD_LIBRARY, "<")) or "/_httpmut_" in file else file


def compared(left: object, right: object) -> str:
    """The parts in which two values differ. A runner's own message leaves out the middle of long values."""
    text = ""
    with contextlib.suppress(Exception):
        for pair in _differences(left, right, _DEEPEST_DIFFERENCE):
            text += " != ".join(repr(value)[: MESSAGE_LIMIT // 2] for value in pair) + "\n"
            if len(text) > MESSAGE_LIMIT:
                break
    return text


def _differences(left: Any, right: Any, depth: int) -> Iterator[tuple[object, object]]:
    if left is right or left == right:
        return
    if type(left) is type(right) and getattr(left, "__dict__", None) and not isinstance(left, (dict, list, type)):
        left, right = vars(left), vars(right)
    if depth and isinstance(left, dict) and isinstance(right, dict):
        pairs = [(left.get(key), right.get(key)) for key in {**left, **right}]
    elif depth and isinstance(left, (list, tuple)) and isinstance(right, (list, tuple)) and len(left) == len(right):
        pairs = list(zip(left, right))
    else:
        yield left, right
        return
    for pair in pairs:
        yield from _differences(*pair, depth - 1)


def describe(error: BaseException | None, values: str = "") -> dict[str, object]:
    """The fields of a note about `error`. `values` are what the last failed assertion compared."""
    if error is None:
        return {}
    fields: dict[str, object] = {"thrown": _facts(error)}
    raised: list[str] = []
    lines = [values] if isinstance(error, AssertionError) else []
    while error is not None and len(raised) < _MOST_CHAINED_ERRORS:
        try:
            raised.append(f"{type(error).__name__}: {str(error)[:MESSAGE_LIMIT]}")
        except Exception:
            raised.append(type(error).__name__)
        for entry in _entries(error):
            frame = entry.tb_frame
            if "__unittest" not in frame.f_globals:
                lines.append(linecache.getline(frame.f_code.co_filename, entry.tb_lineno or 0).strip())
                break
            if frame.f_code.co_name == "assertEqual":
                lines.append(compared(frame.f_locals.get("first"), frame.f_locals.get("second")))
        error = error.__cause__ or error.__context__
    return {"raised": well_formed("\n".join(raised)), "code": well_formed("\n".join(lines)), **fields}


def _entries(error: BaseException) -> list[TracebackType]:
    """The innermost comes first."""
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries[::-1][:_MOST_FRAMES]


def _facts(error: BaseException) -> dict[str, object]:
    entries, by, frames = _entries(error), None, []
    if isinstance(error, AssertionError) or not entries:
        by = "assertion"
    elif entries[0].tb_frame.f_code.co_name in _STATUS_CHECKS:
        by = "status-check"
    elif any(folder in entries[0].tb_frame.f_code.co_filename for folder in _MOCK_FOLDERS):
        by = "mock"
    elif entries[0].tb_frame.f_code.co_code[entries[0].tb_lasti] == opmap["RAISE_VARARGS"]:
        by = "statement"
    for entry in entries:
        code = entry.tb_frame.f_code
        function = getattr(code, "co_qualname", code.co_name).replace("<module>", "").replace(".<locals>", "")
        file = well_formed(own_path(code.co_filename))
        frames.append({"file": file, "line": max(entry.tb_lineno or 0, 0), "function": function})
    is_displacing = by != "assertion" and any(map(_expects_exception, entries))
    return {"type": type(error).__name__, "by": by, "displaces_expected": is_displacing, "frames": frames}


def _expects_exception(entry: TracebackType) -> bool:
    """Whether the frame is that of `raises` or `assertRaises`, or is inside a block under one of them."""
    code = entry.tb_frame.f_code
    if code.co_name in ("raises", "assertRaises", "assertRaisesRegex"):
        return True
    return bool(own_path(code.co_filename)) and _is_under_raises(code.co_filename, entry.tb_lineno or 0)


@functools.lru_cache(maxsize=None)
def _is_under_raises(file: str, number: int) -> bool:
    depth, opening = len(linecache.getline(file, number)), ""
    for text in reversed(linecache.getlines(file)[:number]):
        indent = len(text) - len(text.lstrip())
        # The items of a `with` may stand on lines of their own, above its closing parenthesis.
        opening = text + opening if opening or (indent < depth and text.lstrip().startswith(")")) else ""
        if text.strip() and indent < depth and not text.lstrip().startswith(")"):
            if re.match(r"\s*(async )?with\b", text) and re.search(r"[rR]aises\w*\(", opening or text):
                return True
            if re.match(r"\s*(async )?def\b", text):
                break
            depth, opening = indent, ""
    return False
