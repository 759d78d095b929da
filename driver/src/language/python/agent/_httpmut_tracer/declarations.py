"""Finds the line on which one of the client's classes declares a key, as dataclasses and models do."""

from __future__ import annotations

import ast
import functools
import sys

from .sources import Line, source_of


def declaration(model: type, key: str) -> Line | None:
    return next((lines[key] for lines in map(_own_declarations, model.__mro__) if key in lines), None)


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
