"""Finds the annotations that give a Java class's members their keys, and misspells them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from reading_lines import Bug, Site

ANNOTATION = re.compile(r'@(?:JsonProperty|SerializedName|Json)\(\s*(?:(?:value|name)\s*=\s*)?"([^"]+)"')
# Each names a decoder that can't be made. Moshi has no such annotation.
TRAPS = {
    "@JsonProperty": "@com.fasterxml.jackson.databind.annotation.JsonDeserialize("
    "using = com.fasterxml.jackson.databind.deser.std.StdDeserializer.class)",
    "@SerializedName": "@com.google.gson.annotations.JsonAdapter(Object.class)",
}


def loaded_files(client: Path, log: str) -> list[Path]:
    """The files under `client`, the root of the packages, whose classes a `log` of `-Xlog:class+load` names."""
    names = set(re.findall(r"\] ([\w.]+)\S* source:", log))
    return sorted(path for name in names if (path := client / f"{name.replace('.', '/')}.java").exists())


def bugs_in(path: Path, shapes: set[frozenset[str]]) -> Iterator[Bug]:
    """One bug for each key that the file's class takes from a response.

    `shapes` has the keys of each object in the responses. The class takes an object if each has most of the
    other's keys. A key is changed in all its annotations, since Jackson refuses a field and a getter that differ.
    """
    text = path.read_text()
    found = list(ANNOTATION.finditer(text))
    keys = {match[1] for match in found}
    taken = [shape for shape in shapes if len(shape & keys) * 2 > max(len(shape), len(keys))]
    for key in sorted(keys & set().union(*taken)):
        own = [match for match in found if match[1] == key]
        span = (own[0].start(), own[-1].end())
        line = text.count("\n", 0, span[0]) + 1
        site = Site(path, line, "body", key, span, span, own[0].span(1), is_optional=True)
        yield Bug(site, span, ANNOTATION.sub(lambda match, key=key: _misspelt(match, key), text[slice(*span)]))


def trapped(bug: Bug) -> str:
    """The file with a member that breaks the tests if its class is decoded by its annotations, and not by own code."""
    text, start = bug.site.path.read_text(), bug.span[0]
    trap = next((trap for name, trap in TRAPS.items() if text.startswith(name, start)), "@NoSuchAnnotation")
    return f"{text[:start]}{trap} {text[start:]}"


def _misspelt(annotation: re.Match[str], key: str) -> str:
    return annotation[0].removesuffix('"') + '_x"' if annotation[1] == key else annotation[0]
