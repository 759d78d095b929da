"""The dictionaries that note the reads of their keys."""

from __future__ import annotations

import functools
import re
import sys
from copy import deepcopy
from hashlib import blake2b
from opcode import opname
from typing import TYPE_CHECKING, Any, NamedTuple

from _httpmut_files import frames_from
from _httpmut_notes import running

from .callers import COMPREHENSIONS, caller_of, client_line, is_writing_text, line_of, nearest_line
from .handing import ABSENT, handed, reads_of
from .notes import IS_HANDING, members, note, running_test
from .sources import reader

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType

    from .sources import Line

# A line of a test that asserts that two things are equal.
_COMPARISON = re.compile(r"\bassert\b.*==|[eE]qual")
# A line that may compare only a value's type or length.
_NOT_OF_THE_VALUE = re.compile(r"\b(len|length|type|isinstance)\b")
# The instructions that copy a mapping, as in `{**body}` and `dict(body)`.
_COPYING = ("DICT_", "BUILD_MAP_UNPACK", "CALL", "PRECALL")
_DECODERS = ("model_validate", "validate_python", "__init__", "follow_and_decode")
_DECODING_MODULES = ("pydantic.main", "pydantic.type_adapter", "_httpmut_tracer.models")
_MOST_TAKEN = 10_000


class Document:
    """One parsed text."""

    def __init__(self, text: str, is_loaded_by_test: bool) -> None:
        self.is_loaded_by_test = is_loaded_by_test
        encoded = b"" if IS_HANDING else text.encode("utf-8", "replace")
        self.id = blake2b(encoded, digest_size=8).hexdigest()
        if self.id not in _noted:
            _noted.add(self.id)
            note("document", members(id=self.id, text=encoded.decode()))


class Home:
    """One object in a document."""

    def __init__(self, document: Document, pointer: str, **more: object) -> None:
        self.document, self._fields = document, {"document": document.id, "pointer": pointer, **more}
        self._notes: set[tuple[str, str]] = set()

    @functools.cached_property
    def _members(self) -> str:
        return members(**self._fields)

    def note(self, line: Line | None, how: str, key: str | None, kind: str = "value") -> None:
        """Without a line, the read is not the client's. Without a key, it is of the whole object."""
        read = None if IS_HANDING else (kind, reader(line, running_test(), how, key))
        if read and read not in self._notes:
            self._notes.add(read)
            note(*read, self._members)

    def take(self, line: Line, how: str, key: str, value: Any) -> Any:
        """Notes a read by the client, and gives what the client is to get."""
        self.note(line, "missing" if value is ABSENT else how, key)
        return handed(line, "body", key, value)


class Origin(NamedTuple):
    """Where in a response a value is from."""

    home: Home
    key: str


class Taken(NamedTuple):
    """A value that the client has taken out of an object without naming its key, perhaps into a copy."""

    key: str
    value: Any
    origin: Origin
    line: Line


class Spreading:
    """What the frames of the running test have taken, and the calls that they are spreading objects into."""

    def __init__(self) -> None:
        self._turn = 0
        self._taken: dict[int, list[Taken]] = {}
        # For a frame's id: a line, and what gives the declaration of a key for the call there.
        self.calls: dict[int, tuple[int, Callable[[str], Line | None]]] = {}

    def taken_by(self, frame: FrameType) -> list[Taken]:
        if self._turn != running.turn or len(self._taken) > _MOST_TAKEN:
            self._turn, self._taken, self.calls = running.turn, {}, {}
        while frame.f_back and frame.f_code.co_name in COMPREHENSIONS:
            frame = frame.f_back
        return self._taken.setdefault(id(frame), [])


_noted: set[str] = set()
spreading = Spreading()


class TracedDict(dict):  # type: ignore[type-arg]
    __slots__ = ("_home", "_is_listed", "_origins")
    # The object that this is, or is a copy of. A library may make an instance itself, which has none.
    _home: Home | None
    # The keys whose values are not those of the home. The client's own values have no origin.
    _origins: dict[Any, Origin | None]
    # Once the keys have been listed, reading them all is only copying.
    _is_listed: bool

    def __new__(cls, *_: object, **__: object) -> TracedDict:  # noqa: PYI034
        made = dict.__new__(cls)
        made._home, made._origins, made._is_listed = None, {}, False
        return made

    def __getitem__(self, key: Any) -> Any:
        value = _read(self, key, "required", sys._getframe(1))
        if value is ABSENT:
            raise KeyError(key)
        return value

    def __contains__(self, key: Any) -> bool:
        return _read(self, key, "presence", sys._getframe(1)) is not ABSENT

    def get(self, key: Any, default: Any = None) -> Any:
        value = _read(self, key, "optional", sys._getframe(1), default)
        return default if value is ABSENT else value

    def pop(self, key: Any, *default: Any) -> Any:
        value = _read(self, key, "optional" if default else "required", sys._getframe(1), *default[:1])
        dict.pop(self, key, None)
        return dict.pop(self, key, *default) if value is ABSENT else value

    def popitem(self) -> tuple[Any, Any]:
        if not self:
            return dict.popitem(self)
        key = next(reversed(dict.keys(self)))
        value = _read(self, key, "listed", sys._getframe(1))
        last = dict.popitem(self)
        return last if value is ABSENT else (key, value)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        value = _read(self, key, "optional", sys._getframe(1), default)
        if value is ABSENT:
            self[key] = value = default
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        if dict.get(self, key, ABSENT) is not value:
            self._origins[key] = None
        dict.__setitem__(self, key, value)

    def update(self, *others: Any, **more: Any) -> None:
        for other in (*others, more):
            source = other if type(other) is TracedDict else traced(None, other)
            for key, value in dict.items(source):
                dict.__setitem__(self, key, value)
                self._origins[key] = origin_of(source, key)

    def __ior__(self, other: Any) -> TracedDict:  # noqa: PYI034
        self.update(other)
        return self

    def __or__(self, other: Any) -> Any:
        return self.copy().__ior__(other) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return traced(self._home, {}).__ior__(other).__ior__(self) if type(other) is dict else NotImplemented

    # Without this method, `**` and `dict()` would read the values without calling any other.
    def __iter__(self) -> Iterator[Any]:
        self._is_listed = True
        return dict.__iter__(self)

    def keys(self) -> Any:
        self._is_listed = True
        return dict.keys(self)

    def items(self) -> Any:
        return dict.items(_read_all(self, sys._getframe(1)))

    def values(self) -> Any:
        return dict.values(_read_all(self, sys._getframe(1)))

    def __eq__(self, other: object) -> bool:
        _note_whole(self, other, sys._getframe(1))
        return dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        _note_whole(self, other, sys._getframe(1))
        return dict.__ne__(self, other)

    def copy(self) -> TracedDict:
        return traced(self._home, dict.items(self), self._origins)

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> TracedDict:
        memo[id(self)] = twin = traced(self._home, (), self._origins)
        dict.update(twin, [(key, deepcopy(value, memo)) for key, value in dict.items(self)])
        return twin

    def __reduce_ex__(self, protocol: Any) -> Any:
        """What is unpickled is a plain dictionary, so the values escape."""
        return dict, (), None, None, iter(dict.items(_read_all(self, sys._getframe(1))))

    __class__: Any = property(lambda self: dict)


# Snapshots and messages have the name of a value's type in them.
TracedDict.__name__ = TracedDict.__qualname__ = "dict"


def traced(home: Home | None, items: Any, origins: dict[Any, Origin | None] | None = None) -> TracedDict:
    made = TracedDict(items)
    made._home, made._origins = home, dict(origins or ())
    return made


def origin_of(parent: TracedDict, key: Any) -> Origin | None:
    if key in parent._origins:
        return parent._origins[key]
    return Origin(parent._home, key) if parent._home and type(key) is str else None


def represent_as_dict(module: Any) -> None:
    """YAML's dumpers go by a value's very type."""
    for dumper in vars(module).values():
        known = vars(dumper).get("yaml_representers", {}) if isinstance(dumper, type) else {}
        if dict in known:
            known[TracedDict] = known[dict]


def plain_type(found: Any) -> Any:
    return dict if found is TracedDict else found


class _PlainTypeMeta(type):
    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        return plain_type(type(*arguments, **options))

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, type)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, type)

    def __getitem__(cls, argument: Any) -> Any:
        return type[argument]


class _PlainType(type, metaclass=_PlainTypeMeta):
    """Stands in for `type` in tests and scripts, which are not rewritten, so that `type(body) is dict` stays true."""


def disguise_in(frame: FrameType) -> None:
    line = "type" in frame.f_code.co_names and "type" not in frame.f_globals and line_of(frame)
    if line and (line.source.is_test or frame.f_globals.get("__name__") == "__main__"):
        frame.f_globals["type"] = _PlainType


def _read(parent: TracedDict, key: Any, how: str, frame: FrameType, default: Any = ABSENT) -> Any:
    """Notes a read, and gives the value that the reader is to get."""
    value, origin = dict.get(parent, key, ABSENT), origin_of(parent, key)
    if origin is None or type(key) is not str or _is_decoding(frame):
        return value
    is_copying = parent._is_listed and how == "required" and _is_copying(frame)
    if is_copying or how == "listed":
        return _take_unnamed(key, value, origin, frame, by_class=not is_copying)
    if IS_HANDING and not parent._is_listed and not reads_of(origin.key):
        return value
    caller = caller_of(key, frame)
    if caller is None:
        return value
    disguise_in(frame)
    if caller.line.source.is_test:
        if isinstance(value, (str, int, float)) and how != "presence":
            _note_if_echo(origin.home, caller.line)
        origin.home.note(None, how, origin.key)
        return value
    if not caller.names_key and (value is ABSENT or parent._is_listed or not caller.line.may_know(key)):
        return value if value is ABSENT or how == "presence" else _take_unnamed(key, value, origin, frame)
    if how == "optional":
        falls_back = not value and " or " in caller.line.text
        how = "default" if falls_back or (type(value) is type(default) and _is_same(value, default)) else how
    if parent._is_listed and value is not ABSENT:
        spreading.taken_by(frame).append(Taken(key, value, origin, caller.line))
    return origin.home.take(caller.line, how, origin.key, value)


def _is_decoding(frame: FrameType) -> bool:
    """Whether the reader is the compiled decoder of a model, whose reads have been noted beforehand."""
    return frame.f_code.co_name in _DECODERS and str(frame.f_globals.get("__name__")).startswith(_DECODING_MODULES)


def _is_same(value: Any, default: Any) -> bool:
    return value is not ABSENT and type(value) is not TracedDict and bool(value == default)


def _is_copying(frame: FrameType) -> bool:
    return opname[frame.f_code.co_code[frame.f_lasti]].startswith(_COPYING)


def _take_unnamed(key: str, value: Any, origin: Origin, innermost: FrameType, by_class: bool = False) -> Any:
    """The value escapes, unless a parameter or a class declares its key, or it turns up in a copy."""
    frame = next((frame for frame in frames_from(innermost) if line_of(frame)), None)
    line = frame and line_of(frame)
    if frame is None or line is None:
        return value
    if line.source.is_test or is_writing_text(innermost):
        origin.home.note(None, "required", origin.key)
        return value
    taken = spreading.taken_by(frame)
    number, declaration_of = spreading.calls.get(id(frame), (0, None))
    declared = declaration_of(key) if declaration_of and number == line.number else None
    if declared is None and by_class:
        caller = caller_of(key, innermost)
        declared = caller.line if caller and caller.is_declaration else None
    taken.append(Taken(key, value, origin, line))
    del taken[:-_MOST_TAKEN]
    return origin.home.take(declared or line, "required" if declared else "escaped", origin.key, value)


def _read_all(parent: TracedDict, frame: FrameType) -> Any:
    """Notes a read of every value, and gives a dictionary with those that the reader is to get."""
    parent._is_listed = True
    if client_line(frame) is None or is_writing_text(frame):
        if nearest_line(frame):
            _note_look(parent)
        return parent
    given = {key: _read(parent, key, "listed", frame) for key in list(dict.keys(parent))}
    is_same = all(value is dict.get(parent, key) for key, value in given.items())
    return parent if is_same else {key: value for key, value in given.items() if value is not ABSENT}


def escaping(value: Any) -> Any:
    """Notes that the caller gives `value` to something that reads it unseen."""
    return _read_all(value, sys._getframe(1)) if type(value) is TracedDict else value


def _note_look(parent: TracedDict) -> None:
    """Notes a look at every value that is no use of the client's."""
    if parent._home and not parent._origins:
        parent._home.note(None, "required", None)
    for origin in filter(None, (origin_of(parent, key) for key in dict.keys(parent) if parent._origins)):
        origin.home.note(None, "required", origin.key)


def _note_whole(parent: TracedDict, other: object, frame: FrameType) -> None:
    line = nearest_line(frame)
    for side in (parent, other) if line and not IS_HANDING else ():
        if line and type(side) is TracedDict:
            _note_look(side)
            if side._home and side is parent:
                _note_if_echo(side._home, line)


def _note_if_echo(home: Home, line: Line) -> None:
    compares = _COMPARISON.search(line.text) and not _NOT_OF_THE_VALUE.search(line.text)
    if compares and line.source.is_test and home.document.is_loaded_by_test:
        note("echo", reader(line, running_test()), members(document=home.document.id))
