"""Finds the line on which one of the client's classes declares a key, as dataclasses and models do."""

from __future__ import annotations

import ast
import functools
import sys
from typing import Any

from .sources import Line, source_of


def declaration(model: type, key: str) -> Line | None:
    return next((lines[key] for lines in map(_own_declarations, model.__mro__) if key in lines), None)


def parameter(function: Any, key: str) -> Line | None:
    """The line of the parameter `key`, if `function` is the client's and has one."""
    code = getattr(function, "__code__", None)
    source = code and source_of(code.co_filename)
    if code is None or source is None or source.is_test:
        return None
    for _, node in source.definitions:
        if node.name == code.co_name and not isinstance(node, ast.ClassDef) and _starts_at(node, code.co_firstlineno):
            named = [*node.args.args, *node.args.kwonlyargs]
            return next((Line(source, one.lineno) for one in named if one.arg == key), None)
    return None


def _starts_at(function: ast.FunctionDef | ast.AsyncFunctionDef, number: int) -> bool:
    return number in [node.lineno for node in (function, *function.decorator_list)]


@functools.lru_cache(maxsize=None)
def _own_declarations(model: type) -> dict[str, Line]:
    """The names that the class's body assigns or annotates, and the strings in those statements."""
    file_name = getattr(sys.modules.get(model.__module__), "__file__", None)
    source = source_of(file_name) if isinstance(file_name, str) else None
    if source is None or source.is_test:
        return {}
    name = model.__qualname__.replace(".<locals>", "")
    bodies = [node.body for dotted, node in source.definitions if dotted == name]
    names: dict[str, Line] = {}
    strings: dict[str, Line] = {}
    for statement in bodies[0] if bodies else []:
        if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.setdefault(node.id, Line(source, node.lineno))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                strings.setdefault(node.value, Line(source, node.lineno))
    return {**strings, **names}
