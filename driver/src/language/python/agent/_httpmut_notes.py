"""Knows the running test, and writes notes to httpmut's log. `docs/agent.md` describes them."""

from __future__ import annotations

# Tests replace the names in `os` and `json` with mocks, so these are taken now.
from json import dumps
from os import O_APPEND, O_WRONLY, close, environ, getpid, write
from os import open as open_descriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# In a fork, this path leads to the fork's own log.
LOG = environ.get("HTTPMUT_LOG", "")


class _Running(list):  # type: ignore[type-arg]
    """The last entry is the running test, or `None` while something that several tests share is set up."""

    # This differs for each run of a test.
    turn = 0
    # What is to be called as each test starts.
    on_start: Callable[[], None] | None = None

    def begin_turn(self) -> None:
        self.turn += 1
        if self.on_start:
            self.on_start()

    def append(self, test: str | None) -> None:
        self.begin_turn()
        super().append(test)


running = _Running([None])


def append(path: str, line: str) -> None:
    file = open_descriptor(path, O_WRONLY | O_APPEND)
    write(file, f"{line}\n".encode("utf-8", "replace"))
    close(file)


def note(plugin: str, kind: str, **fields: object) -> None:
    append(LOG, "N " + dumps({"plugin": plugin, "process": getpid(), "note": kind, **fields}))
