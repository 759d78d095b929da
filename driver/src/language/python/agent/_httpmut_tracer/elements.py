"""Has `ElementTree` return elements that note the reads of their text and their attributes."""

from __future__ import annotations

import collections
import functools
import re
import sys
from typing import TYPE_CHECKING, Any

from .bodies import document_of, escaped
from .callers import client_line, line_of, nearest_line
from .handing import ABSENT
from .objects import Document, Home, Origin, traced

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType


def _bare(name: str) -> str:
    return name.rpartition("}")[2]


def watch_element_tree(library: Any) -> None:
    plain = library.Element

    class Element(plain):  # type: ignore[misc,valid-type]
        # The element as an object, and as a text. One that the client makes has neither.
        _homes: tuple[Home, Home] | None = None

        def _text_for(self, frame: FrameType) -> Any:
            text = plain.text.__get__(self)
            if self._homes is None or len(self) or not nearest_line(frame):
                return text
            line, name = client_line(frame), _bare(self.tag)
            if line is None:
                self._homes[1].note(None, "required", name)
                return text
            given = self._homes[1].take(line, "required", name, text and text.strip())
            return text if given == (text and text.strip()) else given

        def _attributes(self) -> Any:
            own = plain.attrib.__get__(self)
            if self._homes is None:
                return own
            if type(own) is dict:
                own = traced(None, own, {name: Origin(self._homes[0], f"@{_bare(name)}") for name in own})
                plain.attrib.__set__(self, own)
            return own

        text = property(lambda own: own._text_for(sys._getframe(1)), plain.text.__set__)
        attrib = property(_attributes, plain.attrib.__set__)

        def get(self, key: str, default: Any = None) -> Any:
            return self.attrib.get(key, default)

        def items(self) -> Any:
            return list(self.attrib.items())

        def itertext(self) -> Iterator[str]:
            for element in self.iter():
                element.text  # noqa: B018
            return plain.itertext(self)  # type: ignore[no-any-return]

        def findtext(self, path: str, default: Any = None, namespaces: Any = None) -> Any:
            found, line = self.find(path, namespaces), client_line(sys._getframe(1))
            if found is None and line and self._homes and re.fullmatch(r"[\w-]+", path):
                self._homes[0].take(line, "optional", path, ABSENT)
            return default if found is None else found.text or ""

        def __reduce_ex__(self, protocol: Any) -> Any:
            return plain, (self.tag,), self.__getstate__()

    def twin_of(element: Any, document: Document, pointer: str) -> Any:
        twin = Element(element.tag, element.attrib)
        twin.text, twin.tail = element.text, element.tail
        twin._homes = Home(document, pointer), Home(document, pointer, is_text=True)
        counts = collections.Counter(child.tag for child in element)
        seen = dict.fromkeys(counts, 0)
        for child in element:
            position = f"/{seen[child.tag]}" if counts[child.tag] > 1 else ""
            seen[child.tag] += 1
            twin.append(twin_of(child, document, f"{pointer}/{escaped(_bare(child.tag))}{position}"))
        return twin

    parse = library.XML

    @functools.wraps(parse)
    def parse_and_trace(text: Any, parser: Any = None) -> Any:
        root, frame = parse(text, parser), sys._getframe(1)
        if parser is not None or line_of(frame) is None or not isinstance(text, (str, bytes)):
            return root
        return twin_of(root, document_of(text, frame, is_followed=True), f"/{escaped(_bare(root.tag))}")

    library.XML = library.fromstring = parse_and_trace
