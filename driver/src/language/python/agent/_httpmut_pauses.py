"""Cuts short the back-off that a changed response makes a client begin. `docs/agent.md` has the rules."""

from __future__ import annotations

import functools
import os
import re
import sys
import time

# Tests replace `open` with a mock, so this is taken now.
from _io import FileIO
from typing import TYPE_CHECKING, Any

from _httpmut_failures import own_path
from _httpmut_imports import after_import
from _httpmut_notes import LOG, append, note, running

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

_HOOK_FOLDER = os.path.dirname(os.path.dirname(__file__))
_WORKING_FOLDER = os.getcwd() + "/"
_IS_PROBE = "HTTPMUT_SELECT" in os.environ or os.environ.get("HTTPMUT_MUTANT", "baseline") != "baseline"
_SHORTEST_PAUSE = 0.01
_MOST_PAUSES = 50


def _read(path: str) -> str:
    with FileIO(path) as file:
        return file.readall().decode("utf-8", "replace")


@functools.lru_cache(maxsize=None)
def _is_test(file: str) -> bool:
    path = file[len(_WORKING_FOLDER) :] if file.startswith(_WORKING_FOLDER) else file
    return own_path(file) == file and bool(re.search(_read(f"{_HOOK_FOLDER}/test-path"), path))


def _holds_up_test(frame: FrameType | None) -> bool:
    """Whether the test waits for this frame. A thread or a task beside the test may be a watchdog."""
    while frame is not None:
        if _is_test(frame.f_code.co_filename):
            return True
        if frame.f_globals.get("__name__") == "asyncio.events" and len(sys.modules["asyncio"].all_tasks()) > 1:
            return False
        frame = frame.f_back
    return False


def _is_back_off(plugin: str, seconds: object, caller: FrameType) -> bool:
    test, file = running[-1], caller.f_code.co_filename
    if test is None or not isinstance(seconds, (int, float)) or not seconds >= _SHORTEST_PAUSE:
        return False
    if not own_path(file) or _is_test(file) or not _holds_up_test(caller):
        return False
    pause = f"{file}:{caller.f_lineno} {test}"
    step = _read(LOG).rpartition('"note": "done"')[2] if _IS_PROBE else ""
    if _IS_PROBE and f"{pause}\n" in _read(f"{_HOOK_FOLDER}/pauses"):
        return False
    if not re.search(r"(?m)^(S \d|D \d+ \d+ \d)", step):
        append(f"{_HOOK_FOLDER}/pauses", pause)
        return False
    if step.rpartition('"note": "start"')[2].count('"note": "paused"') >= _MOST_PAUSES:
        return False
    note(plugin, "paused", test=test)
    return True


class _Sleep:
    """Stands in for `time.sleep`. Like that, and unlike a function, it is no method in a class that holds it."""

    def __init__(self, plugin: str, sleep: Callable[[float], None]) -> None:
        self._plugin, self._sleep = plugin, sleep
        functools.update_wrapper(self, sleep)

    def __call__(self, seconds: float) -> None:
        self._sleep(0.001 if _is_back_off(self._plugin, seconds, sys._getframe(1)) else seconds)

    def __reduce__(self) -> str:
        return "sleep"


def watch_pauses(plugin: str) -> None:
    def watch_asyncio(asyncio: Any) -> None:
        sleep = asyncio.sleep

        @functools.wraps(sleep)
        async def shorter(delay: float, *arguments: Any, **options: Any) -> Any:
            return await sleep(0.001 if _is_back_off(plugin, delay, sys._getframe(1)) else delay, *arguments, **options)

        asyncio.sleep = shorter

    vars(time)["sleep"] = _Sleep(plugin, time.sleep)
    after_import(["asyncio"], watch_asyncio)
