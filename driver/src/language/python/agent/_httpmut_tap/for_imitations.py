"""The tap on imitations of a response that have values and no text: a `Mock`, or a class of the tests'.

What their method `json` gives the client is written as text, which the client then gets parsed.
"""

from __future__ import annotations

import functools
import json
import sys

from _httpmut_notes import running

from .for_parsers import served, wants_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_COROUTINE = 0x80

_known_classes: set[int] = set()


def _is_json(value: object) -> bool:
    """Whether `value` would be the same after it was written and parsed."""
    if isinstance(value, dict):
        return value.__class__ is dict and all(type(key) is str and _is_json(inner) for key, inner in dict.items(value))
    if type(value) is list:
        return all(map(_is_json, value))
    return value is None or type(value) in (str, int, float, bool)


def _plain(value: Any) -> Any:
    """A copy that the tracer doesn't see being read."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in dict.items(value)}
    return list(map(_plain, value)) if type(value) is list else value


def _tapped(value: object, caller: FrameType) -> Any:
    if not (isinstance(value, (dict, list)) and wants_text()):
        return value
    from _httpmut_files import nearest_users_file

    path, is_test = nearest_users_file(caller) or ("", True)
    if is_test or not _is_json(value):
        return value
    text = json.JSONEncoder().encode(_plain(value))
    changed = served(text, path)
    # The tracer follows only what is parsed.
    is_traced = "_httpmut_tracer" in sys.modules
    return json.loads(changed or text) if changed or is_traced else value


def _tapped_method(method: Any) -> Any:
    def tapped(*arguments: Any, **options: Any) -> Any:
        return _tapped(method(*arguments, **options), sys._getframe(1))

    async def tapped_async(*arguments: Any, **options: Any) -> Any:
        return _tapped(await method(*arguments, **options), sys._getframe(1))

    return functools.wraps(method)(tapped_async if method.__code__.co_flags & _COROUTINE else tapped)


def watch_classes() -> None:
    running.on_start = _tap_new_classes


def _tap_new_classes() -> None:
    for made in object.__subclasses__() if wants_text() else ():
        method = None if id(made) in _known_classes else vars(made).get("json")
        _known_classes.add(id(made))
        if type(method) is type(_tapped):
            from _httpmut_files import is_test_file

            if is_test_file(method.__code__.co_filename):
                made.json = _tapped_method(method)  # type: ignore[attr-defined]


def knows(_mock: Any) -> bool:
    return True


def set_up(mock: Any) -> None:
    """A `Mock` of Python 3.7 has no method to wrap, and is left alone."""
    if not hasattr(mock, "AsyncMockMixin"):
        return

    def is_json_method(own: Any) -> bool:
        return "json" in (own._mock_new_name, own._mock_name)

    call, call_async = mock.CallableMixin._execute_mock_call, mock.AsyncMockMixin._execute_mock_call

    def tapped(*arguments: Any, **options: Any) -> Any:
        value = call(*arguments, **options)
        return _tapped(value, sys._getframe(1)) if is_json_method(arguments[0]) else value

    async def tapped_async(*arguments: Any, **options: Any) -> Any:
        value = await call_async(*arguments, **options)
        return _tapped(value, sys._getframe(1)) if is_json_method(arguments[0]) else value

    mock.CallableMixin._execute_mock_call, mock.AsyncMockMixin._execute_mock_call = tapped, tapped_async
