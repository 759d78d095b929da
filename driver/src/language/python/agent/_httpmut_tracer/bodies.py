"""Has parsers return objects that note the reads of their keys."""

from __future__ import annotations

import functools
import inspect
import json
import sys
from typing import TYPE_CHECKING, Any

from _httpmut_files import frames_from
from _httpmut_files import parse as parse_unwatched
from _httpmut_parsers import HOOKED, PLAIN

from .callers import client_line, line_of
from .calls import note_empty_text
from .models import follow
from .notes import BRIEF, members, note, running_test
from .objects import Document, Home, disguise_in, traced
from .sources import reader, source_of

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

# None while the driver doesn't know the responses yet.
_SHAPES = None if BRIEF["shapes"] is None else {frozenset(keys) for keys in BRIEF["shapes"]}
# These parse only their cassettes, in which a body is a string, and the requests that they match.
_RECORDERS = ("betamax", "vcr")


def escaped(key: str) -> str:
    """`key` as a step of a JSON pointer."""
    return key.replace("~", "~0").replace("/", "~1")


def _traced(value: Any, document: Document, pointer: str) -> Any:
    if type(value) is list:
        return [_traced(element, document, f"{pointer}/{position}") for position, element in enumerate(value)]
    if type(value) is not dict:
        return value
    made = traced(Home(document, pointer), value)
    for key, inner in value.items():
        if type(inner) in (dict, list):
            dict.__setitem__(made, key, _traced(inner, document, f"{pointer}/{escaped(key)}"))
    return made


@functools.lru_cache(maxsize=None)
def _decline(keys: frozenset[str]) -> None:
    note("declined", members(keys=list(keys)))


def _may_be_response(keys: frozenset[str], size: int, parser: FrameType) -> bool:
    """Without shapes, that is all JSON that the user's code asks for, but not by importing a library.

    JSON that is too large to be captured is left alone.
    """
    if _SHAPES is not None:
        return keys in _SHAPES
    for frame in frames_from(parser) if size <= BRIEF["largest_body"] else ():
        if line_of(frame) or not keys:
            return True
        if str(frame.f_globals.get("__package__")).startswith(_RECORDERS):
            return False
        if frame.f_code.co_name == "<module>":
            break
    _decline(keys)
    return False


def document_of(text: Any, parser: FrameType, is_followed: bool) -> Document:
    """Notes that the code at `parser` has parsed `text`."""
    callers = [frame for frame in frames_from(parser) if "json" not in str(frame.f_globals.get("__package__"))]
    for frame in callers:
        disguise_in(frame)
    loader = line_of(callers[0]) if callers else None
    decoded = text if isinstance(text, str) else bytes(text).decode("utf-8", "replace")
    document = Document(decoded, bool(loader and loader.source.is_test))
    note("parsed", reader(client_line(parser), running_test()), members(document=document.id, is_followed=is_followed))
    return document


def _traced_if_response(value: Any, text: Any, parser: FrameType, can_follow: bool) -> Any:
    first = value
    while type(first) is list and first:
        first = first[0]
    keys = frozenset(first) if type(first) is dict else frozenset()
    if type(value) not in (dict, list) or not _may_be_response(keys, len(text), parser):
        return value
    return _traced(value, document_of(text, parser, can_follow and type(first) is dict), "")


def _plain_value(text: Any) -> Any:
    try:
        return parse_unwatched((text if isinstance(text, str) else text.decode("utf-8-sig")).lstrip())
    except ValueError:
        return None


def parse_and_trace(parse: Callable[[Any], Any], text: Any, target: Any, parser: FrameType) -> Any:
    """A watcher of JSON parsers."""
    if not text:
        note_empty_text(parser)
    if target is PLAIN:
        return _traced_if_response(parse(text), text, parser, can_follow=True)
    value = _traced_if_response(_plain_value(text), text, parser, can_follow=target is not HOOKED)
    given = value if target is HOOKED else follow(target, value, client_line(parser), keeps_objects=False)
    return parse(text if given is value else json.dumps(given))


def asked_for_json(response: Any) -> Any:
    """Notes that the client is about to call the `json` of an imitation that no tap sees, and gives that back."""
    method = inspect.getattr_static(response, "json", None)
    source = source_of(method.__code__.co_filename) if inspect.isfunction(method) else None
    if source and source.is_test and not {"loads", "load"} & set(method.__code__.co_names):
        note("untapped", reader(client_line(sys._getframe(1)), running_test()))
    return response


def watch_xmltodict(library: Any) -> None:
    parse = library.parse

    @functools.wraps(parse)
    def parse_and_trace_xml(text: Any, *arguments: Any, **options: Any) -> Any:
        value = parse(text, *arguments, **options)
        # An option may give the result another shape than that which the driver knows.
        if arguments or options or type(value) is not dict or not isinstance(text, (str, bytes)):
            return value
        return _traced(value, document_of(text, sys._getframe(1), is_followed=True), "")

    library.parse = parse_and_trace_xml
