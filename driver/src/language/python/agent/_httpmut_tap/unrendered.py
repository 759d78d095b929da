"""Carries a change of a JSON body over to `response.data`, from which REST framework has rendered that body.

Whatever is unchanged stays the view's own object, so that a test can still compare it with a date or a UUID.
"""

from __future__ import annotations

import contextlib
from collections import OrderedDict
from collections.abc import Mapping
from json import JSONEncoder
from typing import Any

from _httpmut_files import parse


def changed_data(data: Any, original: bytes, served: bytes) -> Any:
    """Gives `None` if the body has stopped being JSON, and `data` if it never was."""
    if served == original:
        return data
    try:
        old = parse(original.decode().lstrip())
    except ValueError:
        return data
    try:
        new = parse(served.decode().lstrip())
    except ValueError:
        return None
    # A renderer may put the data into an envelope, such as `{"user": data}`.
    if isinstance(old, dict) and not _is_rendering(old, data):
        key = next((key for key, inner in old.items() if _is_rendering(inner, data)), None)
        if key is not None:
            old, new = old[key], new.get(key) if isinstance(new, dict) else None
    return _changed(data, old, new)


def _bare(key: object) -> str:
    """A renderer may write `is_admin` as `isAdmin`."""
    return str(key).lower().replace("_", "").replace("-", "")


def _is_rendering(value: Any, data: Any) -> bool:
    if isinstance(data, Mapping):
        return isinstance(value, dict) and set(map(_bare, value)) == set(map(_bare, data))
    return isinstance(data, (list, tuple)) and isinstance(value, list) and len(value) == len(data)


def _text(value: Any) -> str:
    """Unlike the values, these texts tell 1 from 1.0 and from true."""
    return JSONEncoder().encode(value)


def _changed(data: Any, old: Any, new: Any) -> Any:
    """`old` is the rendering of `data`, and `new` what has become of it."""
    if _text(old) == _text(new):
        return data
    if isinstance(data, Mapping) and isinstance(old, dict) and isinstance(new, dict):
        return _like(data, _changed_members(data, old, new))
    if isinstance(old, list) and isinstance(new, list) and _is_rendering(old, data):
        own = dict(zip(map(_text, old), data))
        elements = [
            own.get(_text(element), element) if len(new) != len(old) else _changed(data[at], old[at], element)
            for at, element in enumerate(new)
        ]
        return _like(data, elements)
    return _in_type_of(data, new) if type(old) is type(new) else new


def _changed_members(data: Mapping[Any, Any], old: dict[str, Any], new: dict[str, Any]) -> dict[Any, Any]:
    rendered_keys = {**{_bare(key): key for key in old}, **{key: key for key in old}}
    members = {}
    for key, value in data.items():
        rendered = rendered_keys.get(str(key), rendered_keys.get(_bare(key)))
        if rendered is None:
            members[key] = value
        elif rendered in new:
            members[key] = _changed(value, old[rendered], new[rendered])
    return {**members, **{key: value for key, value in new.items() if key not in old}}


def _like(data: Any, content: Any) -> Any:
    """`content` in the class of `data`, if that is one of the usual ones."""
    if hasattr(data, "serializer"):
        return type(data)(content, serializer=data.serializer)
    return type(data)(content) if type(data) in (OrderedDict, tuple) else content


def _in_type_of(value: Any, new: Any) -> Any:
    """A test that only looks at a value's type, or at an error's `code`, must not seem to check the value."""
    kind = type(value)
    with contextlib.suppress(ArithmeticError, TypeError, ValueError):
        if isinstance(value, str) and hasattr(value, "code"):
            return kind(new, value.code)
        if kind.__module__ == "datetime" and hasattr(kind, "fromisoformat"):
            return kind.fromisoformat(new.replace("Z", "+00:00"))
        if kind.__module__ in ("decimal", "uuid"):
            return kind(str(new))
    return new
