"""The tap on JSON parsers. It sees the text that a test hands to the client past every HTTP library."""

from __future__ import annotations

import functools
import json
import os
import sys
from os.path import exists

from _httpmut_parsers import watch_parsers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

_MARK = os.environ.get("HTTPMUT_SLOT", "") + "/tap/wants-text"
_LARGEST_TEXT = 32 << 20
# These parse for their caller. Any other library parses for itself, or has a tap of its own.
_PARSERS = ("json.", "simplejson", "pydantic", "msgspec", "mashumaro", "dataclasses_json", "marshmallow", "_httpmut_")

# The latest JSON that was written, with the name of its writer's file.
_written: list[Any] = [None, None]


def set_up() -> None:
    watch_parsers(_tap)
    dumps = json.dumps

    @functools.wraps(dumps)
    def dumps_and_remember(*arguments: Any, **options: Any) -> str:
        text = dumps(*arguments, **options)
        _written[:] = text, sys._getframe(1).f_code.co_filename
        return text

    json.dumps = dumps_and_remember


def _client_that_parses(innermost: FrameType, text: object) -> str | None:
    """The client's file, unless it parses a file, its own JSON, or anything while it is imported."""
    from _httpmut_files import frames_from, users_file

    parser = None
    for frame in frames_from(innermost):
        path, is_test = users_file(frame.f_code.co_filename) or (None, False)
        if is_test:
            break
        if frame.f_code.co_name == "<module>" and path and frame.f_globals.get("__name__") != "__main__":
            return None
        parser = parser or path
        is_generated = frame.f_code.co_filename.startswith("<")
        if parser is None and not (is_generated or f"{frame.f_globals.get('__name__')}.".startswith(_PARSERS)):
            return None
        if parser is None and frame.f_code.co_name == "load" and hasattr(frame.f_locals.get("fp"), "name"):
            return None
    writer = users_file(_written[1]) if parser and text is _written[0] else None
    return None if writer and not writer[1] else parser


def served(text: str, parser: str) -> str | None:
    """What the client's file `parser` is to get in place of `text`, if that is something else."""
    from .exchange import ask

    changed: str | None = ask(message="text", parser=parser, text=text).get("text")
    return changed


def wants_text() -> bool:
    return exists(_MARK)


def _tap(parse: Callable[[Any], Any], text: Any, _target: object, frame: FrameType) -> Any:
    is_container = text[:64].lstrip()[:1] in ("{", "[") if isinstance(text, str) else text[:64].lstrip()[:1] in b"{["
    parser = is_container and len(text) <= _LARGEST_TEXT and wants_text() and _client_that_parses(frame, text)
    changed = served(text if isinstance(text, str) else text.decode("utf-8", "replace"), parser) if parser else None
    return parse(text if changed is None else changed if isinstance(text, str) else changed.encode())
