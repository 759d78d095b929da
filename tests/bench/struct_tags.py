"""Finds the tags that give a Go struct's fields their keys, and misspells them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from reading_lines import Bug, Site

TAG = re.compile(r'`[^`\n]*\bjson:"([^",-][^",]*)')
TRAP = """
type plantedTrap struct{}

func (*plantedTrap) UnmarshalJSON([]byte) error { panic("decoded") }
"""


def bugs_in(path: Path, shapes: set[frozenset[str]]) -> Iterator[Bug]:
    """One bug for each tag whose key some response has. `shapes` has the keys of each object in the responses."""
    text, keys = path.read_text(), set().union(*shapes)
    for tag in TAG.finditer(text):
        if tag[1] in keys and not path.stem.endswith("_test"):
            line = text.count("\n", 0, tag.start()) + 1
            site = Site(path, line, "body", tag[1], tag.span(), tag.span(), tag.span(1), is_optional=True)
            yield Bug(site, tag.span(1), f"{tag[1]}_x")


def trapped(bug: Bug) -> str:
    """The file with the bug, and with a field that takes the key and panics, to show whether the key is decoded."""
    lines = bug.text().splitlines(keepends=True)
    lines.insert(bug.site.line - 1, f'PlantedTrap *plantedTrap `json:"{bug.site.key},omitempty"`\n')
    return "".join(lines) + TRAP
