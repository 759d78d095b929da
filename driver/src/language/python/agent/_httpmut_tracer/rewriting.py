"""Rewrites the client's modules as they are imported, so that the dictionaries which they fill can be traced.

Python shows no one the result of `{**body}`, or the keywords that a function gathers. And `type(body)` must
give `dict`. Each line stays where it is, and no bytecode of the rewritten modules is kept among the user's.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import importlib.machinery
import marshal
import re
import sys
import warnings

# Tests replace `open` and the names in `os` with mocks, so these are taken now.
from _io import FileIO
from bisect import bisect_left, bisect_right
from hashlib import blake2b
from os import getpid, rename
from types import CodeType
from typing import Any, Callable, Union

from _httpmut_files import read

from . import bodies, copies, objects
from .notes import FOLDER
from .sources import Source, source_of

# The start of the paths at which each module's new bytecode is kept for the run's other processes.
_KEPT = f"{FOLDER}/../rewritten-"
_MAY_NEED_HOOK = re.compile(r"\*\*[\w({]|\b(dict|type)\(|\.update\(|\bfor\b.*\bin\b|\.json\(\)|\.__dict__ *[:=]")
_HOOKS = {
    "_httpmut_asked": bodies.asked_for_json,
    "_httpmut_calling": copies.calling,
    "_httpmut_copied": copies.copied,
    "_httpmut_escaping": objects.escaping,
    "_httpmut_keywords": copies.given_keywords,
    "_httpmut_type": objects.plain_type,
}

_Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]


def watch_imports() -> None:
    vars(builtins).update(_HOOKS)
    loader: Any = importlib.machinery.SourceFileLoader
    get_code = loader.get_code

    def get_rewritten_code(own: Any, name: str) -> Any:
        return _rewritten(own.path) or get_code(own, name)

    loader.get_code = get_rewritten_code


@functools.lru_cache(maxsize=None)
def _rewritten(path: str) -> CodeType | None:
    """`None` for a module that needs no change."""
    source = source_of(path)
    if source is None or source.is_test:
        return None
    name = blake2b(repr((sys.version, sys.flags.optimize, path, source.lines)).encode(), digest_size=16).hexdigest()
    kept = f"{_KEPT}{name}"
    data = read(kept)
    if data is None:
        data = marshal.dumps(_compile(source, path))
        with contextlib.suppress(OSError):
            with FileIO(f"{kept}.{getpid()}", "w") as file:
                file.write(data)
            rename(file.name, kept)
    code: CodeType | None = marshal.loads(data)
    return code


def _compile(source: Source, path: str) -> CodeType | None:
    numbers = [number for number, line in enumerate(source.lines, 1) if _MAY_NEED_HOOK.search(line)]

    def may_need_hook(node: ast.stmt | ast.expr) -> bool:
        return bisect_left(numbers, node.lineno) < bisect_right(numbers, node.end_lineno or 0)

    # The compiler's warnings come only once, when a module's bytecode is first written.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if not numbers or source.tree is None:
            return None
        for _, node in source.definitions:
            if may_need_hook(node) and not isinstance(node, ast.ClassDef):
                _Rewriter(node, may_need_hook).rewrite()
        return compile(source.tree, path, "exec", dont_inherit=True)


def _call(hook: str, place: ast.AST, subject: ast.expr, *constants: object) -> ast.expr:
    added = [ast.Name(hook, ast.Load()), *map(ast.Constant, constants)]  # type: ignore[arg-type]
    call = ast.Call(added[0], [subject, *added[1:]], [])
    for node in (call, *added):
        ast.copy_location(node, place)
    return call


def _rebinding(name: str, hook: str, place: ast.AST, *constants: object) -> ast.stmt:
    """The statement `name = hook(name, *constants)`."""
    old, new = (ast.copy_location(ast.Name(name, use), place) for use in (ast.Load(), ast.Store()))
    return ast.copy_location(ast.Assign([new], _call(hook, place, old, *constants)), place)


def _is_plain(node: ast.AST) -> bool:
    """Whether `node` calls nothing that could keep a value, but at most lists an object."""
    calls = (inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call))
    return all(isinstance(callee, ast.Attribute) and callee.attr in ("items", "keys", "get") for callee in calls)


def _is_dict_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "dict"


class _Rewriter(ast.NodeTransformer):
    """Rewrites one function, without the functions and classes inside it."""

    def __init__(self, function: _Function, may_need_hook: Callable[[ast.expr], bool]) -> None:
        self._function, self._may_need_hook = function, may_need_hook
        # The variables that hold a dictionary which the function has made, so that nothing else has it yet.
        self._fresh: set[str] = set()

    def rewrite(self) -> None:
        function = self._function
        block = ast.Module(function.body, [])
        function.body = self.generic_visit(block).body  # type: ignore[attr-defined]
        if function.args.kwarg:
            start = 0 if ast.get_docstring(function, clean=False) is None else 1
            place = function.body[min(start, len(function.body) - 1)]
            function.body.insert(start, _rebinding(function.args.kwarg.arg, "_httpmut_keywords", place))

    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, ast.expr) and not self._may_need_hook(node) else super().visit(node)

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def _copied(self, node: ast.expr, is_only_copy: bool) -> ast.expr:
        self.generic_visit(node)
        return _call("_httpmut_copied", node, node, node.lineno, node.end_lineno, is_only_copy)

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        return self._copied(node, _is_plain(node)) if None in node.keys else self.generic_visit(node)

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        is_moved = isinstance(node.value, (ast.Name, ast.Subscript))
        return self._copied(node, is_moved and all(_is_plain(loop.iter) for loop in node.generators))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _is_dict_call(node) and (node.args or any(one.arg is None for one in node.keywords)):
            is_generated = any(isinstance(one, (ast.GeneratorExp, ast.ListComp)) for one in node.args)
            return self._copied(node, not is_generated and all(map(_is_plain, [*node.args, *node.keywords])))
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "type":
            return _call("_httpmut_type", node, node)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "json" and not node.args:
            node.func.value = _call("_httpmut_asked", node.func.value, node.func.value)
        if any(one.arg is None for one in node.keywords):
            node.func = _call("_httpmut_calling", node.func, node.func, node.lineno)
        return node

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> ast.AST:
        is_fresh = node.value and (isinstance(node.value, (ast.Dict, ast.DictComp)) or _is_dict_call(node.value))
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = {target.id for target in targets if isinstance(target, ast.Name)}
        self._fresh = self._fresh | names if is_fresh and len(targets) == 1 else self._fresh - names
        # Another name for the dictionary would keep the one that is not traced.
        self._fresh -= {node.value.id} if isinstance(node.value, ast.Name) else set()
        self.generic_visit(node)
        # Python reads an object's attributes without calling any method of their dictionary.
        if node.value and any(isinstance(one, ast.Attribute) and one.attr == "__dict__" for one in targets):
            node.value = _call("_httpmut_escaping", node.value, node.value)
        return node

    visit_AnnAssign = visit_Assign

    def _filling(self, node: ast.stmt, filled: list[ast.expr]) -> list[ast.AST]:
        names = sorted({one.id for one in filled if isinstance(one, ast.Name)} & self._fresh)
        self.generic_visit(node)
        rebound = (_rebinding(name, "_httpmut_copied", node, node.lineno, node.end_lineno, False) for name in names)
        return [node, *rebound]

    def visit_For(self, node: ast.For) -> list[ast.AST]:
        stores = (one for one in ast.walk(node) if isinstance(one, ast.Subscript) and isinstance(one.ctx, ast.Store))
        return self._filling(node, [store.value for store in stores])

    def visit_Expr(self, node: ast.Expr) -> list[ast.AST]:
        callee = node.value.func if isinstance(node.value, ast.Call) else None
        updated = [callee.value] if isinstance(callee, ast.Attribute) and callee.attr == "update" else []
        return self._filling(node, updated)

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        return self._filling(node, [node.target] if isinstance(node.op, ast.BitOr) else [])
