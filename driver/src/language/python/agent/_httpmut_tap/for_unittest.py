"""Says in the log which `unittest` test is running, so that it owns its responses.

`docs/agent.md` describes the notes. Under pytest, httpmut's plugin does this.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

from _httpmut_notes import LOG, note, running


def knows(unittest: Any) -> bool:
    return hasattr(unittest, "TestCase")


def set_up(unittest: Any) -> None:
    run = unittest.TestCase.run

    @functools.wraps(run)
    def run_as_owner(test: Any, *arguments: Any, **options: Any) -> Any:
        if not LOG or "_httpmut_pytest" in sys.modules:
            return run(test, *arguments, **options)
        note("unittest", "owner", name=test.id())
        running.begin_turn()
        try:
            return run(test, *arguments, **options)
        finally:
            note("unittest", "owner", name=None)

    unittest.TestCase.run = run_as_owner
