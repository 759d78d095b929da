"""Has a library's function tell a listener of each call, and otherwise work as before."""

from __future__ import annotations

import functools
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable


def before(owner: object, name: str, listener: Callable[..., object]) -> None:
    """`listener` gets the arguments."""
    _listen(owner, name, listener, _ignore)


def after(owner: object, name: str, listener: Callable[..., object]) -> None:
    """`listener` gets the result and then the arguments, unless the call raises."""
    _listen(owner, name, _ignore, listener)


def _ignore(*_: object, **__: object) -> None:
    pass


def _listen(owner: object, name: str, on_call: Callable[..., object], on_result: Callable[..., object]) -> None:
    """Does nothing unless `owner` itself defines the function, as it may not in every version of the library."""
    original = getattr(owner, "__dict__", {}).get(name)
    if original is None:
        return

    def listened(*arguments: Any, **options: Any) -> Any:
        on_call(*arguments, **options)
        result = original(*arguments, **options)
        on_result(result, *arguments, **options)
        return result

    async def listened_async(*arguments: Any, **options: Any) -> Any:
        on_call(*arguments, **options)
        result = await original(*arguments, **options)
        on_result(result, *arguments, **options)
        return result

    setattr(owner, name, functools.wraps(original)(listened_async if iscoroutinefunction(original) else listened))
