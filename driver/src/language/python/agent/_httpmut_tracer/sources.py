"""Looks into the text of the user's files."""

from __future__ import annotations

import ast
import functools
import re
from typing import NamedTuple

from _httpmut_files import read, users_file

from .notes import BRIEF, IS_HANDING, members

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
def reader(line: Line | None, test: str | None, how: str | None = None, key: str | None = None) -> str:
    """The members of a note that say who read what. A read that is not the client's has no line."""
    if line is None or IS_HANDING:
        return members(test=test, how=how, key=key)
    function = line.source.definition_at(line.number)
    return members(file=line.source.path, line=line.number, function=function, test=test, how=how, key=key)


class Source:
    """One of the user's files. `path` is from the working folder."""

    def __init__(self, path: str, text: bytes, is_test: bool) -> None:
        self.path, self._text, self.is_test = path, text, is_test
        self.lines = [line.decode("utf-8", "replace") for line in text.splitlines()]
        self._strings: dict[str, bool] = {}
        self._names_by_line: dict[int, str] = {}

    @functools.cached_property
    def tree(self) -> ast.Module | None:
        try:
            return ast.parse(self._text)
        except (SyntaxError, ValueError):
            return None

    @functools.cached_property
    def definitions(self) -> list[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]]:
        """Every class and function with its dotted name. Each comes before those inside it."""
        pending: list[tuple[str, ast.AST]] = [("", self.tree)] if self.tree else []
        found = []
        while pending:
            name, node = pending.pop()
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                name = f"{name}.{node.name}".lstrip(".")
                found.append((name, node))
            pending += [(name, child) for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        return found

    def has_string(self, text: str) -> bool:
        if text not in self._strings:
            quoted = (f"{quote}{text}{quote}".encode("utf-8", "replace") for quote in "'\"")
            self._strings[text] = any(one in self._text for one in quoted)
        return self._strings[text]

    def definition_at(self, number: int) -> str:
        if number not in self._names_by_line:
            around = [name for name, node in self.definitions if node.lineno <= number <= (node.end_lineno or 0)]
            self._names_by_line[number] = around[-1] if around else ""
        return self._names_by_line[number]


@functools.lru_cache(maxsize=None)
def source_of(file_name: str) -> Source | None:
    """The user's file that a code object or a module names, or `None` for a library's."""
    path, is_test = users_file(file_name) or (None, False)
    text = read(file_name) if path else None
    return None if path is None or text is None else Source(path, text, is_test or path in BRIEF["test_files"])
