"""Finds the line at which a test makes a request itself, by walking up the stack from the HTTP library."""

from __future__ import annotations

import sys
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from _httpmut_files import frames_from, users_file

from .listeners import after

if TYPE_CHECKING:
    from types import FrameType

_RUNNERS = ("pluggy.", "unittest.loader", "unittest.suite")
_CAN_AWAIT = CO_COROUTINE | CO_ASYNC_GENERATOR | CO_GENERATOR


class Asker(NamedTuple):
    file: str
    line: int


# Who has started each of asyncio's tasks. `gather(client.get(a), client.get(b))` runs two that have no test's frame.
_creators: WeakKeyDictionary[Any, Asker | None] = WeakKeyDictionary()


def watch_tasks(base_events: Any) -> None:
    after(base_events.BaseEventLoop, "create_task", lambda task, *_, **__: _creators.update({task: asker()}))


def asker() -> Asker | None:
    """The test's line that has led here. `None` if there is none, or if the project's code is in between."""
    # The user's frames from the innermost, each with its line and with whether it is the tests'.
    own: list[tuple[FrameType, Asker, bool]] = []
    for frame in frames_from(sys._getframe(1)):
        if _is_runner(frame):
            break
        found = users_file(frame.f_code.co_filename)
        if found:
            own.append((frame, Asker(found[0], frame.f_lineno), found[1]))
        if _is_start_of_task(frame):
            if not own:
                return _creator_of_task()
            break
    # The project's code may be around the test, as a decorator is.
    while own and not own[-1][2]:
        own.pop()
    if not own or not all(is_test for _, _, is_test in own):
        return None
    # So may a decorator of the tests' own.
    return next((line for frame, line, _ in reversed(own) if frame.f_code.co_name.startswith("test")), own[-1][1])


def _is_runner(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module.startswith(_RUNNERS) or (module, frame.f_code.co_name) == ("unittest.case", "run")


def _is_start_of_task(frame: FrameType) -> bool:
    """The frames beyond it are those of whoever runs the event loop, and not of whoever waits for the task."""
    is_awaited = frame.f_back is not None and frame.f_back.f_code.co_flags & _CAN_AWAIT
    return bool(frame.f_code.co_flags & CO_COROUTINE) and not is_awaited


def _creator_of_task() -> Asker | None:
    try:
        task = sys.modules["asyncio"].current_task()
    except (KeyError, RuntimeError):
        return None
    return _creators.get(task) if task else None
