"""Tells the client's files from those of the tests and of libraries, and looks into their text."""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
import sysconfig

# Tests replace `open` and the names in `os.path` with mocks, so these are taken now.
from _io import FileIO
from os.path import realpath
from typing import NamedTuple

from .notes import BRIEF, FOLDER, INHERITED_TEST, members

_WORKING_FOLDER: str = BRIEF["working_folder"].rstrip("/") + "/"
# The folder above the tracer's also holds the plugin and the taps.
_LIBRARY_FOLDERS = tuple(realpath(path) + "/" for path in (sysconfig.get_path("stdlib"), os.path.dirname(FOLDER)))
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(.*)")
_TEST_PATH = re.compile(BRIEF["test_path"])
_CONSTANT = re.compile(r"\b[A-Z][A-Z_0-9]+\b")


class Line(NamedTuple):
    source: Source
    number: int

    @property
    def text(self) -> str:
        return "".join(self.source.lines[self.number - 1 : self.number])

    def may_know(self, key: str) -> bool:
        """Whether a key that the line gets from a variable may be the client's own choice, and not the response's."""
        return bool(_CONSTANT.search(self.text)) or self.source.has_string(key)


@functools.lru_cache(maxsize=None)
def reader(line: Line, test: str | None, how: str | None = None, key: str | None = None) -> str:
    """The members of a note that say who read what."""
    function = line.source.definition_at(line.number)
    return members(file=line.source.path, line=line.number, function=function, test=test, how=how, key=key)


class Source:
    """One of the user's files. `path` is from the working folder."""

    def __init__(self, path: str, text: bytes, is_test: bool) -> None:
        self.path, self._text, self.is_test = path, text, is_test
        self.lines = [line.decode("utf-8", "replace") for line in text.splitlines()]
        self._names_by_line: dict[int, str] = {}

    @functools.cached_property
    def definitions(self) -> list[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]]:
        """Every class and function with its dotted name. Each comes before those inside it."""
        try:
            pending: list[tuple[str, ast.AST]] = [("", ast.parse(self._text))]
        except (SyntaxError, ValueError):
            return []
        found = []
        while pending:
            name, node = pending.pop()
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                name = f"{name}.{node.name}".lstrip(".")
                found.append((name, node))
            pending += [(name, child) for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        return found

    def has_string(self, text: str) -> bool:
        return any(f"{quote}{text}{quote}".encode("utf-8", "replace") in self._text for quote in "'\"")

    def definition_at(self, number: int) -> str:
        if number not in self._names_by_line:
            around = [name for name, node in self.definitions if node.lineno <= number <= (node.end_lineno or 0)]
            self._names_by_line[number] = around[-1] if around else ""
        return self._names_by_line[number]


def _read(path: str) -> bytes | None:
    try:
        with FileIO(path) as file:
            return file.readall()
    except OSError:
        return None


def _is_started_script(path: str) -> bool:
    """A script that the command starts is a test. One that a test starts may be the client."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return INHERITED_TEST is None and isinstance(script, str) and realpath(script) == path


@functools.lru_cache(maxsize=None)
def source_of(file_name: str) -> Source | None:
    """The user's file that a code object or a module names, or `None` for a library's."""
    if file_name.startswith("<"):
        return None
    real = realpath(file_name)
    installed = _INSTALLED.match(real)
    if installed:
        # A client that is installed into the environment is named by its twin in the checkout.
        twins = [path for path in BRIEF["source_files"] if f"/{path}".endswith(f"/{installed[1]}")]
        path = next((twin for twin in twins if _read(_WORKING_FOLDER + twin) == _read(real)), None)
    else:
        path = None if real.startswith(_LIBRARY_FOLDERS) else os.path.relpath(real, _WORKING_FOLDER)
    text = _read(real) if path else None
    if path is None or text is None:
        return None
    is_test = path in BRIEF["test_files"] or bool(_TEST_PATH.search(path)) or _is_started_script(real)
    return Source(path, text, is_test)
