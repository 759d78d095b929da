"""httpmut's plugin for unittest, which every Python process loads first. It does nothing until tests are run."""

from __future__ import annotations

import os
import sys

from _httpmut_imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_START_FOLDER, _START_ENVIRONMENT = os.getcwd(), dict(os.environ)


def install() -> None:
    if "HTTPMUT_LOG" in os.environ and "HTTPMUT_RUNNER" not in os.environ:
        after_import(["unittest.main"], _set_up)


def _set_up(main: Any) -> None:
    run_tests = main.TestProgram.runTests
    # This comes before the tests are loaded, since a client may take `sleep` out of its module.
    if "_pytest" not in sys.modules:
        from _httpmut_pauses import watch_pauses

        watch_pauses("unittest")

    def run_with_plugin(program: Any) -> None:
        # A run that a test starts is part of that test.
        if "HTTPMUT_RUNNER" in os.environ or "_httpmut_pytest" in sys.modules:
            run_tests(program)
            return
        os.environ["HTTPMUT_RUNNER"] = "unittest"
        from .runner import Run

        Run(_START_FOLDER, _START_ENVIRONMENT).start(program, run_tests)

    main.TestProgram.runTests = run_with_plugin
