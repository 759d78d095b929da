"""Has JSON parsers return dictionaries that note the reads of their keys."""

from __future__ import annotations

import functools
import json
import re
import sys
import typing
from copy import deepcopy
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from .callers import caller_of, frames_from, line_of, models_called_in
from .declarations import declaration
from .notes import BRIEF, members, note, running_test
from .sources import reader

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType

    from .sources import Line

# None while the driver doesn't know the responses yet.
_SHAPES = None if BRIEF["shapes"] is None else {frozenset(keys) for keys in BRIEF["shapes"]}
# These parse only their cassettes, in which a body is a string, and the requests that they match.
_RECORDERS = ("betamax", "vcr")
# A line of a test that asserts that two things are equal.
_COMPARISON = re.compile(r"\bassert\b.*==|[eE]qual")
# A line that may compare only a value's type or length.
_NOT_OF_THE_VALUE = re.compile(r"\b(len|length|type|isinstance)\b")
_ABSENT = object()


class Document:
    """One parsed text. It is noted only if something in it is read."""

    def __init__(self, text: str, is_loaded_by_test: bool) -> None:
        self.text, self.is_loaded_by_test = text, is_loaded_by_test

    @functools.cached_property
    def id(self) -> str:
        encoded = self.text.encode("utf-8", "replace")
        name = blake2b(encoded, digest_size=8).hexdigest()
        note("document", members(id=name, text=encoded.decode()))
        return name


class TracedDict(dict):  # type: ignore[type-arg]
    # A library may make an instance itself, which then belongs to no document.
    document: Document | None = None
    pointer = ""
    # Once the keys have been listed, reading them all is only copying.
    is_listed = False
    # These two are set at the first read: the notes' members for this object, and for each read so far.
    place: str | None = None
    readers: set[str]

    def __getitem__(self, key: Any) -> Any:
        _note_read(self, key, "required", sys._getframe(1))
        return dict.__getitem__(self, key)

    def __contains__(self, key: Any) -> bool:
        _note_read(self, key, "presence", sys._getframe(1))
        return dict.__contains__(self, key)

    def get(self, key: Any, default: Any = None) -> Any:
        _note_read(self, key, "optional", sys._getframe(1), default)
        return dict.get(self, key, default)

    def pop(self, key: Any, *default: Any) -> Any:
        _note_read(self, key, "optional" if default else "required", sys._getframe(1), *default[:1])
        return dict.pop(self, key, *default)

    # Without this method, `**` and `dict()` would read the values without calling any other.
    def __iter__(self) -> Iterator[Any]:
        self.is_listed = True
        return dict.__iter__(self)

    def keys(self) -> Any:
        self.is_listed = True
        for model in models_called_in(sys._getframe(1)):
            _note_model(model, self)
        return dict.keys(self)

    def items(self) -> Any:
        self.is_listed = True
        frame = sys._getframe(1)
        for key in dict.keys(self) if line_of(frame) else ():
            _note_read(self, key, "required", frame)
        return dict.items(self)

    def __eq__(self, other: object) -> bool:
        line = next(filter(None, map(line_of, frames_from(sys._getframe(1)))), None)
        if line:
            _note_if_echo(self, line)
        return dict.__eq__(self, other)

    def _like(self, items: Any) -> TracedDict:
        twin = TracedDict(items)
        twin.document, twin.pointer = self.document, self.pointer
        return twin

    def copy(self) -> TracedDict:
        return self._like(dict.items(self))

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> TracedDict:
        memo[id(self)] = twin = self._like(())
        dict.update(twin, [(key, deepcopy(value, memo)) for key, value in dict.items(self)])
        return twin

    def __reduce_ex__(self, protocol: Any) -> Any:
        return dict, (), None, None, iter(dict.items(self))

    __class__: Any = property(lambda self: dict)


class _PlainTypeMeta(type):
    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        found = type(*arguments, **options)
        return dict if found is TracedDict else found

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, type)

    def __getitem__(cls, argument: Any) -> Any:
        return type[argument]


class _PlainType(type, metaclass=_PlainTypeMeta):
    """Stands in for `type` in the user's modules, so that `type(body) is dict` stays true."""


def _disguise_in(frame: FrameType) -> None:
    if "type" not in frame.f_globals and line_of(frame):
        frame.f_globals["type"] = _PlainType


def _note_read(parent: TracedDict, key: Any, how: str, frame: FrameType, default: Any = _ABSENT) -> None:
    caller = caller_of(key, frame) if parent.document and type(key) is str else None
    if caller is None:
        return
    _disguise_in(frame)
    value = dict.get(parent, key, _ABSENT)
    if caller.line.source.is_test:
        if isinstance(value, (str, int, float)) and how != "presence":
            _note_if_echo(parent, caller.line)
    elif caller.names_key or (value is not _ABSENT and not parent.is_listed and caller.line.may_know(key)):
        if how == "optional":
            falls_back = not value and " or " in caller.line.text
            how = "default" if falls_back or (type(value) is type(default) and value == default) else how
        _note_value(parent, key, how, caller.line)


def _note_value(parent: TracedDict, key: str, how: str, line: Line) -> None:
    if parent.document is None:
        return
    if parent.place is None:
        parent.place, parent.readers = members(document=parent.document.id, pointer=parent.pointer), set()
    read = reader(line, running_test(), how if dict.__contains__(parent, key) else "missing", key)
    if read not in parent.readers:
        parent.readers.add(read)
        note("value", read, parent.place)


def _note_if_echo(parent: TracedDict, line: Line) -> None:
    compares = _COMPARISON.search(line.text) and not _NOT_OF_THE_VALUE.search(line.text)
    if compares and line.source.is_test and parent.document and parent.document.is_loaded_by_test:
        note("echo", reader(line, running_test()), members(document=parent.document.id))


def _note_model(model: Any, value: Any) -> None:
    """Notes the fields of a pydantic model, which reads `value` in compiled code."""
    if type(value) is list:
        for element in value:
            _note_model(model, element)
        return
    if type(value) is not TracedDict:
        return
    for inner in typing.get_args(model):
        _note_model(inner, value)
    is_model = isinstance(model, type) and hasattr(model, "__pydantic_fields_set__")
    for name, field in model.model_fields.items() if is_model else ():
        key = next(key for key in (field.validation_alias, field.alias, name) if isinstance(key, str))
        line, inside = declaration(model, name), dict.get(value, key)
        if line:
            is_default = type(inside) is type(field.default) and inside == field.default
            how = "required" if field.is_required() else "default" if is_default else "optional"
            _note_value(value, key, how, line)
        _note_model(field.annotation, inside)


def _traced(value: Any, document: Document, pointer: str) -> Any:
    if type(value) is list:
        return [_traced(element, document, f"{pointer}/{position}") for position, element in enumerate(value)]
    if type(value) is not dict:
        return value
    traced = TracedDict(value)
    traced.document, traced.pointer = document, pointer
    for key, inner in value.items():
        if type(inner) in (dict, list):
            traced[key] = _traced(inner, document, f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}")
    return traced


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


def _traced_if_response(value: Any, text: Any, parser: FrameType) -> Any:
    first = value
    while type(first) is list and first:
        first = first[0]
    if type(first) is not dict or not _may_be_response(frozenset(first), len(text), parser):
        return value
    callers = [frame for frame in frames_from(parser) if "json" not in str(frame.f_globals.get("__package__"))]
    for frame in callers:
        _disguise_in(frame)
    loader = line_of(callers[0]) if callers else None
    decoded = text if isinstance(text, str) else bytes(text).decode("utf-8", "replace")
    return _traced(value, Document(decoded, bool(loader and loader.source.is_test)), "")


def _watched(parse: Callable[..., Any], text_position: int) -> Callable[..., Any]:
    @functools.wraps(parse)
    def parse_and_trace(*arguments: Any, **options: Any) -> Any:
        value = parse(*arguments, **options)
        if len(arguments) <= text_position:
            return value
        return _traced_if_response(value, arguments[text_position], sys._getframe(1))

    return parse_and_trace


def watch_decoder(library: Any) -> None:
    library.JSONDecoder.decode = _watched(library.JSONDecoder.decode, 1)


def watch_loads(library: Any) -> None:
    library.loads = _watched(library.loads, 0)


def watch_pydantic(main: Any) -> None:
    def watch(name: str, parse: Callable[[Any], Any]) -> None:
        validate = getattr(main.BaseModel, name).__func__

        @functools.wraps(validate)
        def validate_and_note(model: Any, *arguments: Any, **options: Any) -> Any:
            instance = validate(model, *arguments, **options)
            for data in arguments[:1]:
                _note_model(model, parse(data))
            return instance

        setattr(main.BaseModel, name, classmethod(validate_and_note))

    if hasattr(main.BaseModel, "model_validate"):
        watch("model_validate", lambda data: data)
        watch("model_validate_json", json.loads)
