"""Finds the expressions of a client that may read a response, and rewrites them."""

from __future__ import annotations

import ast
import collections
import difflib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Each helper logs, once for each site and set of keys, the types in the object that the site reads.
HELPERS = {
    "_reached.py": """
import json, os
_log = os.open(os.path.join(os.path.dirname(__file__), "reached"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_seen, _dumps, _write = set(), json.dumps, os.write
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
def log(site, value):
    keys = tuple(map(str, value)) if type(value) is dict else ()
    if (site, keys) not in _seen:
        _seen.add((site, keys))
        types = {key: _TYPES.get(type(value.get(key)), "null") for key in keys}
        _write(_log, (_dumps([site, types]) + "\\n").encode())
    return value
""",
    "reached.cjs": """
const typeOf = (value) => (value == null ? "null" : Array.isArray(value) ? "array" : typeof value);
module.exports = (site, value) => {
  const entries = typeOf(value) === "object" ? Object.entries(value) : [];
  const types = Object.fromEntries(entries.map(([key, inner]) => [key, typeOf(inner)]));
  require("node:fs").appendFileSync(`${__dirname}/reached`, `${JSON.stringify([site, types])}\\n`);
  return value;
};
""",
}
CONSTANTS = {"boolean": "True", "number": "0", "string": '""', "array": "[]"}
# A chain of names in JavaScript, whose last one is neither called nor assigned to.
CHAIN = re.compile(r"(?<![\w.$'\"`/])(?!this\b)([a-z_]\w*(?:\??\.\w+)*)(\??\.)(\w+)\b(?!\??\.|\(|\s*=[^=>]|[<'\"])")

Span = tuple[int, int]


class Site(NamedTuple):
    path: Path
    line: int
    part: str
    key: str
    # The offsets of the whole read, of the object that is read, and of the key.
    whole: Span
    base: Span
    key_span: Span
    is_optional: bool


class Bug(NamedTuple):
    site: Site
    span: Span
    new: str

    def text(self) -> str:
        old = self.site.path.read_text()
        return old[: self.span[0]] + self.new + old[self.span[1] :]

    def __str__(self) -> str:
        return f"{self.site.path.read_text()[slice(*self.span)]} -> {self.new}"


def sites_in(path: Path) -> list[Site]:
    return list(_python_sites(path) if path.suffix == ".py" else _javascript_sites(path))


def _python_sites(path: Path) -> Iterator[Site]:
    lines = path.read_text().split("\n")

    def offset(line: int, column: int) -> int:
        return sum(len(before) + 1 for before in lines[: line - 1]) + len(lines[line - 1].encode()[:column].decode())

    def span(node: ast.expr) -> Span:
        return offset(node.lineno, node.col_offset), offset(node.end_lineno or 0, node.end_col_offset or 0)

    tree = ast.parse(path.read_text())
    in_strings = {inner for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for inner in ast.walk(node)}
    for node in (node for node in ast.walk(tree) if node not in in_strings):
        called = node.func if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else None
        base = key = None
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            base, key = node.value, node.slice
        elif called and called.attr == "get" and node.args:
            base, key = called.value, node.args[0]
        elif called and called.attr == "raise_for_status":
            yield Site(path, node.lineno, "status", "", span(node), span(called.value), span(node), False)
        elif isinstance(node, ast.If) and re.fullmatch(r"[^()]*status_code [<>=!in].*", ast.unparse(node.test)):
            yield Site(path, node.lineno, "status", "", span(node.test), span(node.test), span(node.test), False)
        if base and isinstance(key, ast.Constant) and isinstance(key.value, str):
            part = "header" if ast.unparse(base).endswith(".headers") else "body"
            yield Site(path, key.lineno, part, key.value, span(node), span(base), span(key), called is not None)


def _javascript_sites(path: Path) -> Iterator[Site]:
    start = 0
    for number, line in enumerate(path.read_text().split("\n"), 1):
        is_code = not re.match(r"\s*(//|/?\*|import |export .* from )", line)
        for found in CHAIN.finditer(line) if is_code else []:
            whole, base, key = ((start + found.start(group), start + found.end(group)) for group in (0, 1, 3))
            yield Site(path, number, "body", found[3], whole, base, key, True)
        start += len(line) + 1


def watched(sites: list[Site], helpers: Path) -> dict[Path, str]:
    """The files with each site's object passed through the helper that logs it."""
    insertions = collections.defaultdict(list)
    for number, site in enumerate(sites):
        is_python = site.path.suffix == ".py"
        log = '__import__("_reached").log' if is_python else f"require({json.dumps(str(helpers / 'reached.cjs'))})"
        insertions[site.path] += [(site.base[0], -site.base[1], f"{log}({number}, "), (site.base[1], 0, ")")]
    texts = {}
    for path, inserted in insertions.items():
        text = path.read_text()
        for offset, _, new in sorted(inserted, reverse=True):
            text = text[:offset] + new + text[offset:]
        texts[path] = "// @ts-nocheck\n" * (path.suffix == ".ts") + text
    return texts


def bugs_at(site: Site, types: dict[str, str]) -> list[Bug]:
    """`types` has the type of each value in the object that the site reads."""
    if site.part == "status":
        return [Bug(site, site.whole, "False")]
    own = types.get(site.key, "string" if site.part == "header" else "null")
    alike = [key for key, kind in types.items() if kind == own and key != site.key and key.isidentifier()]
    # The likeliest wrong key has the same type and a similar name. Where no error shows it, it may be misspelt.
    keys = difflib.get_close_matches(site.key, alike, n=1, cutoff=0) + [site.key + "s"] * site.is_optional
    if site.path.suffix == ".py":
        constant = Bug(site, site.whole, CONSTANTS.get(own, "None"))
        return [constant, *(Bug(site, site.key_span, json.dumps(key)) for key in keys)]
    untyped = " as any" * (site.path.suffix == ".ts")
    base = site.path.read_text()[slice(*site.base)]
    values = [CONSTANTS.get(own, "null").lower() + untyped, *(f"({base}{untyped})?.{key}" for key in keys)]
    return [Bug(site, site.whole, f"({value})") for value in values]
