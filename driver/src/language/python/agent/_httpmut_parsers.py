"""Has each call of a JSON parser go through httpmut's watchers, which are the tap and the tracer."""

from __future__ import annotations

import functools
import sys

from _httpmut_imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    # It gets the parser, the text, the parser's target and the caller's frame, and gives the parser's result.
    Watcher = Callable[[Callable[[Any], Any], Any, Any, FrameType], Any]

# A parser's target is the type that it decodes into, or one of these two.
PLAIN, HOOKED = object(), object()

_watchers: list[Watcher] = []


def watch_parsers(watcher: Watcher) -> None:
    if not _watchers:
        after_import(("json", "simplejson"), _watch_decoder)
        after_import(("orjson", "ujson", "rapidjson"), _watch_loads)
        after_import(("msgspec.json",), _watch_msgspec)
        after_import(("pydantic.main",), _watch_model)
        after_import(("pydantic.type_adapter",), _watch_adapter)
    _watchers.append(watcher)


def _watched(parse: Callable[..., Any], position: int, target_of: Callable[..., Any]) -> Any:
    """`position` is that of the text among the arguments, and `target_of` gets all of them."""

    @functools.wraps(parse)
    def watched(*arguments: Any, **options: Any) -> Any:
        if len(arguments) <= position or not isinstance(arguments[position], (str, bytes, bytearray)):
            return parse(*arguments, **options)
        call: Any = lambda text: parse(*arguments[:position], text, *arguments[position + 1 :], **options)  # noqa: E731
        target, frame = target_of(*arguments, **options), sys._getframe(1)
        for watcher in _watchers:
            call = functools.partial(lambda text, own, inner: own(inner, text, target, frame), own=watcher, inner=call)
        return call(arguments[position])

    return watched


def _watch_decoder(library: Any) -> None:
    def target(decoder: Any, *_: object, **__: object) -> object:
        return HOOKED if decoder.object_hook or decoder.object_pairs_hook else PLAIN

    library.JSONDecoder.decode = _watched(library.JSONDecoder.decode, 1, target)


def _watch_loads(library: Any) -> None:
    library.loads = _watched(library.loads, 0, lambda *_, **options: HOOKED if options.get("object_hook") else PLAIN)


def _watch_msgspec(library: Any) -> None:
    import typing

    library.decode = _watched(library.decode, 0, lambda *_, **options: options.get("type", PLAIN))
    compiled = library.Decoder

    class Decoder:
        """The compiled class can be neither changed nor extended."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            self._own = own = compiled(*arguments, **options)
            self.decode = _watched(own.decode, 0, lambda _: PLAIN if own.type is typing.Any else own.type)

        def __getattr__(self, name: str) -> Any:
            return getattr(self._own, name)

        def __class_getitem__(cls, _: object) -> type:
            return cls

    library.Decoder = Decoder


def _watch_model(main: Any) -> None:
    if hasattr(main.BaseModel, "model_validate_json"):
        validate = main.BaseModel.model_validate_json.__func__
        main.BaseModel.model_validate_json = classmethod(_watched(validate, 1, lambda model, *_, **__: model))


def _watch_adapter(module: Any) -> None:
    adapter = module.TypeAdapter
    adapter.validate_json = _watched(adapter.validate_json, 1, lambda own, *_, **__: getattr(own, "_type", HOOKED))
