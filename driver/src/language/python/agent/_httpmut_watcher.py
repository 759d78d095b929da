"""Notes the values that a test's variables hold. `docs/agent.md` describes the note."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import enum
import functools
import heapq
import inspect
import keyword
import math
import pathlib
import sys
import types
import uuid
import warnings
from collections.abc import Iterator, Mapping
from itertools import islice

# Tests replace the names in `os` and `json` with mocks, which may still be in place.
from json.encoder import JSONEncoder
from os import environ
from posix import O_APPEND, O_WRONLY, close, write
from posix import open as open_descriptor
from typing import Any, Callable

MOST_NODES = 3000
MOST_ELEMENTS = 4
DEEPEST = 9
# In the test of an API an attribute counts as so many steps, so that applications leave room for the bodies.
STEPS_IN_ATTRIBUTE = 4
# A property that makes more calls than this may be making a request.
MOST_CALLS_IN_GETTER = 25
# What the objects of these packages hold is the test's own data, and not what the client made of it.
TEST_TOOLS = {
    *("_pytest", "pytest", "unittest", "mock", "pytest_mock", "logging", "threading"),
    *("betamax", "vcr", "responses", "respx", "requests_mock", "aioresponses", "pytest_httpx", "pytest_httpserver"),
}
WITHOUT_FIELDS = ("builtins", "datetime", "decimal", "uuid", "pathlib")
NOT_DATA = (type, types.ModuleType, types.FunctionType, types.MethodType, types.BuiltinFunctionType, bytes)
_ABSENT = object()


class _TooManyCalls(BaseException):
    pass


def _cheaply(getter: Callable[[], object]) -> object:
    calls = 0

    def count(_frame: object, event: str, _argument: object) -> None:
        nonlocal calls
        calls += event == "call"
        if calls > MOST_CALLS_IN_GETTER:
            raise _TooManyCalls

    profiler = sys.getprofile()
    sys.setprofile(count)
    try:
        return getter()
    except (Exception, _TooManyCalls):
        return _ABSENT
    finally:
        sys.setprofile(profiler)


def _is_public(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name)


def _is_well_formed(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _scalar(value: object) -> object:
    """The value as the note has it, or None if it is no scalar."""
    if value is None:
        return "null"
    if type(value) is bool:
        return {"bool": value}
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return {"number": repr(value)}
    if issubclass(type(value), str) and not issubclass(type(value), enum.Enum) and _is_well_formed(str(value)):
        return {"string": str(value)}
    return None


@functools.lru_cache(maxsize=None)
def _getters(kind: type) -> list[str]:
    descriptors = (property, functools.cached_property, types.MemberDescriptorType)
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return [name for name, member in members if isinstance(member, descriptors) and _is_public(name)]


def _is_response(value: object) -> bool:
    return hasattr(type(value), "raise_for_status") and hasattr(type(value), "iter_lines")


def _attributes(value: Any) -> Iterator[tuple[object, object]]:
    kind: type = type(value)
    own = _cheaply(lambda: dict(vars(value)))
    own = own if isinstance(own, dict) else {}
    yield from (({"attribute": name}, member) for name, member in own.items() if _is_public(name))
    names = [*_getters(kind), *filter(_is_public, getattr(kind, "_fields", ()) if issubclass(kind, tuple) else ())]
    if hasattr(kind, "__getattr__"):
        # Such a class usually answers from a dictionary of its own.
        names += [key for member in own.values() if type(member) is dict for key in member if _is_public(key)]
    for name in dict.fromkeys(names):
        if name not in own:
            yield {"attribute": name}, _cheaply(functools.partial(getattr, value, name))
    if _is_response(value):
        yield {"call": "json"}, _cheaply(value.json)


def _members(value: Any) -> Iterator[tuple[object, object]]:
    """The steps that lead on from `value`, each with what it leads to."""
    kind = type(value)
    if issubclass(kind, NOT_DATA) or str(kind.__module__).partition(".")[0] in TEST_TOOLS:
        return
    if issubclass(kind, enum.Enum):
        yield {"attribute": "value"}, value.value
    elif issubclass(kind, (datetime.date, datetime.time)):
        yield {"call": "isoformat"}, value.isoformat()
    elif issubclass(kind, (decimal.Decimal, uuid.UUID, pathlib.PurePath, datetime.timedelta, BaseException)):
        yield "text", str(value)
    if issubclass(kind, (list, tuple, set, frozenset, Mapping)):
        yield "length", _cheaply(lambda: len(value))
    if issubclass(kind, Mapping):
        for key in list(value):
            if type(key) is str and _is_well_formed(key):
                yield {"key": key}, value[key]
            elif type(key) is int and 0 <= key < 2**63:
                yield {"index": key}, value[key]
    elif issubclass(kind, (list, tuple)) and not hasattr(kind, "_fields"):
        yield from (({"index": index}, element) for index, element in enumerate(islice(value, MOST_ELEMENTS)))
    elif kind.__module__ not in WITHOUT_FIELDS and not issubclass(kind, enum.Enum):
        yield from _attributes(value)


def _attempt(getter: Callable[[], object]) -> object:
    try:
        return getter()
    except Exception:  # A body may be no JSON, or may have been consumed.
        return _ABSENT


def _is_api_response(value: object) -> bool:
    """Whether a test client of any framework has returned `value`."""
    names = _attempt(lambda: dir(value))
    if issubclass(type(value), NOT_DATA) or not isinstance(names, list):
        return False
    return "headers" in names and ("status" in names or "status_code" in names)


def _status_and_body(response: Any, awaited: object) -> list[tuple[object, object]]:
    """The ways to the status and the body, and nothing else that a response has."""
    members: list[tuple[object, object]] = []
    for name in ("status_code", "status", "json", "get_json", "data"):
        member = _attempt(functools.partial(getattr, response, name))
        if inspect.iscoroutinefunction(member):
            members.append(({"awaited": name}, awaited if name == "json" else _ABSENT))
        elif callable(member):
            members.append(({"call": name}, _attempt(member)))
        else:
            members.append(({"attribute": name}, member))
    return members


def _nodes(
    variables: list[tuple[object, object]], responses: dict[int, list[tuple[object, object]]] | None
) -> list[list[object]]:
    """Visits what the variables hold, with the shortest expressions first.

    In the test of an API, `responses` has the members of each response by its id.
    """
    nodes: list[list[object]] = []
    waiting: list[tuple[int, int, object]] = []
    # The objects are kept, so that no later one gets the id of an earlier one.
    seen: dict[int, object] = {}

    def add(parent: int | None, cost: int, members: list[tuple[object, object]], attribute_cost: int = 1) -> None:
        for position, (step, member) in enumerate(members):
            scalar = _scalar(member)
            # A response that a result has kept says nothing of what the client made of it.
            if member is _ABSENT or (parent is not None and _is_response(member)):
                continue
            if scalar is None and cost < DEEPEST:
                kind = next(iter(step)) if isinstance(step, dict) else step
                own_cost = {"index": min(position, MOST_ELEMENTS), "attribute": attribute_cost}.get(str(kind), 1)
                heapq.heappush(waiting, (cost + own_cost, len(nodes), member))
            nodes.append([parent, step, scalar])

    add(None, 0, variables)
    while waiting and len(nodes) < MOST_NODES:
        cost, parent, value = heapq.heappop(waiting)
        if id(value) not in seen:
            seen[id(value)] = value
            try:
                if responses is not None and id(value) in responses:
                    add(parent, cost, responses[id(value)])
                else:
                    add(parent, cost, list(_members(value)), 1 if responses is None else STEPS_IN_ATTRIBUTE)
            except Exception:  # The user's classes may raise anything.
                continue
    return nodes


def watch(file: int, point: int, names: str, variables: dict[str, object]) -> None:
    _note(file, point, _named(names, variables), None)


def watch_responses(file: int, point: int, names: str, variables: dict[str, object]) -> None:
    """Watches the test of an API."""
    _note(file, point, _named(names, variables), {})


async def await_responses(file: int, point: int, names: str, variables: dict[str, object]) -> None:
    """Watches the test of an API, which can await the bodies."""
    named, bodies = _named(names, variables), {}
    for response in filter(_is_api_response, named.values()):
        read = _attempt(functools.partial(getattr, response, "json"))
        if inspect.iscoroutinefunction(read):
            with contextlib.suppress(Exception):
                bodies[id(response)] = await read()
    _note(file, point, named, bodies)


def _named(names: str, variables: dict[str, object]) -> dict[str, object]:
    return {name: variables[name] for name in names.split() if name in variables}


def _note(file: int, point: int, named: dict[str, object], bodies: dict[int, object] | None) -> None:
    """In the test of an API, `bodies` has the awaited body of each response by its id."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        responses = None
        if bodies is not None:
            found = filter(_is_api_response, named.values())
            responses = {id(one): _status_and_body(one, bodies.get(id(one), _ABSENT)) for one in found}
        nodes = _nodes([({"variable": name}, value) for name, value in named.items()], responses)
    test = getattr(sys.modules.get("_httpmut_notes"), "running", [None])[-1]
    note = JSONEncoder().encode({"file": file, "point": point, "test": test, "nodes": nodes})
    if "HTTPMUT_LOG" in environ:
        log = open_descriptor(environ["HTTPMUT_LOG"], O_WRONLY | O_APPEND)
        write(log, f"N watched {note}\n".encode())
        close(log)
