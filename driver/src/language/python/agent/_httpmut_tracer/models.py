"""Follows objects into the models of pydantic and msgspec, whose decoders read them in compiled code."""

from __future__ import annotations

import dataclasses
import functools
import sys
import typing
from typing import TYPE_CHECKING, Any, NamedTuple

from .callers import client_line
from .copies import given_keywords
from .declarations import declaration
from .handing import ABSENT
from .objects import TracedDict, origin_of

if TYPE_CHECKING:
    from types import FrameType

    from .sources import Line


class _Field(NamedTuple):
    line: Line | None
    # The paths at which the field may be found, the preferred one first.
    paths: list[list[Any]]
    kind: Any
    # `ABSENT` if the field is required.
    default: Any


def _paths(name: str, field: Any, by_name: bool) -> list[list[Any]]:
    alias = field.validation_alias or field.alias or name
    choices = [*getattr(alias, "choices", [alias]), *[name] * by_name]
    return [list(getattr(choice, "path", [choice])) for choice in choices]


def _hints(model: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(model)
    except Exception:
        return {name: Any for base in model.__mro__ for name in vars(base).get("__annotations__", {})}


@functools.lru_cache(maxsize=None)
def _fields_of(model: Any) -> list[_Field] | None:
    """`None` for a class that is no model."""
    found: list[tuple[str, list[list[Any]], Any, Any]] = []
    if hasattr(model, "__pydantic_fields__") or hasattr(model, "model_fields"):
        config = getattr(model, "model_config", {})
        by_name = bool(config.get("populate_by_name") or config.get("validate_by_name"))
        for name, field in (getattr(model, "__pydantic_fields__", None) or model.model_fields).items():
            default = ABSENT if field.is_required() else field.default
            found.append((name, _paths(name, field, by_name), field.annotation, default))
    elif hasattr(model, "__fields__"):
        for name, field in model.__fields__.items():
            default = ABSENT if field.required else field.default
            found.append((name, [[field.alias], [name]], field.outer_type_, default))
    elif hasattr(model, "__struct_fields__"):
        for field in sys.modules["msgspec"].structs.fields(model):
            found.append((field.name, [[field.encode_name]], field.type, ABSENT if field.required else field.default))
    elif dataclasses.is_dataclass(model) or hasattr(model, "__attrs_attrs__") or hasattr(model, "__total__"):
        found = [(name, [[name]], kind, getattr(model, name, None)) for name, kind in _hints(model).items()]
    else:
        return None
    return [_Field(declaration(model, name), *rest) for name, *rest in found]


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and not typing.get_args(kind) and _fields_of(kind) is not None


def _choices(kind: Any) -> list[Any]:
    """The members of a union, without aliases and annotations."""
    kind = getattr(kind, "__value__", kind)
    if hasattr(kind, "__metadata__"):
        return _choices(kind.__origin__)
    if typing.get_origin(kind) is typing.Union or type(kind).__name__ == "UnionType":
        return [choice for member in typing.get_args(kind) for choice in _choices(member)]
    if _is_model(kind) and getattr(kind, "__pydantic_root_model__", False):
        return _choices(kind.model_fields["root"].annotation)
    return [kind]


def _fit(model: type, value: TracedDict) -> tuple[int, int]:
    """How few fields of a union's member contradict `value`, and how many it has."""
    wrong = present = 0
    for field in _fields_of(model) or []:
        inner = next((dict.get(value, path[0]) for path in field.paths if dict.__contains__(value, path[0])), ABSENT)
        is_other = typing.get_origin(field.kind) is typing.Literal and inner not in typing.get_args(field.kind)
        wrong += field.default is ABSENT if inner is ABSENT else is_other
        present += inner is not ABSENT
    return -wrong, present


def follow(kind: Any, value: Any, caller: Line | None, keeps_objects: bool = True) -> Any:
    """Notes what a decoder reads of `value` for a `kind`, and gives the value that it is to get.

    The values that no model of the client's declares escape at the line of the `caller`, unless the
    decoder leaves them out, or `keeps_objects` that it doesn't look into.
    """
    if type(value) not in (list, TracedDict):
        return value
    choices = _choices(kind)
    if keeps_objects and any(choice is Any or choice is object for choice in choices):
        return value
    if type(value) is list:
        kinds = (typing.get_args(choice)[0] for choice in choices if typing.get_args(choice))
        inner = next(kinds, Any)
        given = [follow(inner, element, caller, keeps_objects) for element in value]
        return value if all(new is old for new, old in zip(given, value)) else given
    models = list(filter(_is_model, choices))
    if models:
        model = max(models, key=lambda model: _fit(model, value))
        fields = _fields_of(model) or []
        if getattr(model, "model_config", {}).get("extra") == "allow":
            declared = {path[0] for field in fields for path in field.paths}
            fields = fields + [_Field(None, [[key]], Any, ABSENT) for key in dict.keys(value) if key not in declared]
    else:
        inner = next((typing.get_args(choice)[1] for choice in choices if len(typing.get_args(choice)) == 2), Any)
        fields = [_Field(None, [[key]], inner, ABSENT) for key in dict.keys(value)]
    for field in fields:
        path = next((path for path in field.paths if dict.__contains__(value, path[0])), field.paths[0])
        value = _follow_field(field, path, value, caller, keeps_objects)
    return value


def _follow_field(field: _Field, path: list[Any], parent: Any, caller: Line | None, keeps_objects: bool) -> Any:
    step, *rest = path
    if type(parent) is list and rest and isinstance(step, int) and -len(parent) <= step < len(parent):
        parent = parent[:]
        parent[step] = _follow_field(field, rest, parent[step], caller, keeps_objects)
    if type(parent) is not TracedDict:
        return parent
    old = new = dict.get(parent, step, ABSENT)
    origin, line = origin_of(parent, step), field.line or caller
    if rest and not all(isinstance(inner, int) for inner in rest):
        new = _follow_field(field, rest, old, caller, keeps_objects)
    else:
        is_default = type(old) is type(field.default) and type(old) is not TracedDict and old == field.default
        how = "required" if field.default is ABSENT else "default" if is_default else "optional"
        if origin and line and (field.line or old is not ABSENT):
            new = origin.home.take(line, how if field.line else "escaped", origin.key, old)
        elif origin:
            origin.home.note(None, "required", origin.key)
        new = follow(field.kind, new, line, keeps_objects)
    if new is not old:
        parent = parent.copy()
        dict.pop(parent, step, None) if new is ABSENT else dict.__setitem__(parent, step, new)
    return parent


def _watched(decode: Any, position: int, kind_of: Any) -> Any:
    """`position` is that of the data among the arguments, and `kind_of` gets all of them."""

    @functools.wraps(decode)
    def follow_and_decode(*arguments: Any, **options: Any) -> Any:
        if len(arguments) > position and type(arguments[position]) in (list, TracedDict):
            data = follow(kind_of(*arguments, **options), arguments[position], client_line(sys._getframe(1)))
            arguments = (*arguments[:position], data, *arguments[position + 1 :])
        return decode(*arguments, **options)

    return follow_and_decode


def _with_keywords(model: type, keywords: dict[str, Any], frame: FrameType) -> dict[str, Any]:
    """The keywords of a model's constructor, which runs in `frame`."""
    # A validator that comes first gets a plain dictionary, and may read any key of it. So all escape.
    validators = getattr(getattr(model, "__pydantic_decorators__", None), "model_validators", {}).values()
    is_followed = all(validator.info.mode == "after" for validator in validators)
    data = given_keywords(keywords, frame, is_followed)
    if type(data) is not TracedDict:
        if not any(type(value) in (list, TracedDict) for value in keywords.values()):
            return keywords
        data = TracedDict(keywords)
    return dict(dict.items(follow(model, data, client_line(frame))))


def watch_pydantic(main: Any) -> None:
    base = main.BaseModel
    initialise = base.__init__

    @functools.wraps(initialise)
    def follow_and_initialise(own: Any, /, *arguments: Any, **keywords: Any) -> None:
        initialise(own, *arguments, **_with_keywords(type(own), keywords, sys._getframe()))

    base.__init__ = follow_and_initialise
    # The first version of pydantic validates through the constructor.
    construct = "model_construct" if hasattr(base, "model_validate") else "construct"
    if hasattr(base, "model_validate"):
        base.model_validate = classmethod(_watched(base.model_validate.__func__, 1, lambda model, *_, **__: model))
    build = getattr(base, construct).__func__

    @functools.wraps(build)
    def follow_and_build(model: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return build(model, *arguments, **_with_keywords(model, keywords, sys._getframe()))

    setattr(base, construct, classmethod(follow_and_build))


def watch_type_adapter(module: Any) -> None:
    adapter = module.TypeAdapter
    adapter.validate_python = _watched(adapter.validate_python, 1, lambda own, *_, **__: getattr(own, "_type", dict))


def watch_msgspec(msgspec: Any) -> None:
    msgspec.convert = _watched(msgspec.convert, 0, lambda _, *kind, **options: kind[0] if kind else options.get("type"))
