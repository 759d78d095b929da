"""httpmut's plugin for unittest, which every Python process loads first. It does nothing until tests are run."""

from __future__ import annotations

import os
import sys

from _httpmut_imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .runner import Run

_START_FOLDER, _START_ENVIRONMENT = os.getcwd(), dict(os.environ)


def install() -> None:
    if "HTTPMUT_LOG" in os.environ and "HTTPMUT_RUNNER" not in os.environ:
        after_import(["unittest.main"], _set_up)
        after_import(["django.test.runner"], _set_up_django)


def _new_run() -> Run | None:
    """`None` for a run that a test starts, which is part of that test."""
    if "HTTPMUT_RUNNER" in os.environ or "_httpmut_pytest" in sys.modules:
        return None
    os.environ["HTTPMUT_RUNNER"] = "unittest"
    from .runner import Run

    return Run(_START_FOLDER, _START_ENVIRONMENT)


def _set_up(main: Any) -> None:
    run_tests = main.TestProgram.runTests
    # This comes before the tests are loaded, since a client may take `sleep` out of its module.
    if "_pytest" not in sys.modules:
        from _httpmut_pauses import watch_pauses

        watch_pauses("unittest")

    def run_with_plugin(program: Any) -> None:
        run = _new_run()
        if run:
            run.start(program, run_tests)
        else:
            run_tests(program)

    main.TestProgram.runTests = run_with_plugin


def _set_up_django(module: Any) -> None:
    run_tests = module.DiscoverRunner.run_tests

    def run_with_plugin(runner: Any, *arguments: Any, **options: Any) -> Any:
        run = _new_run()
        if run:
            from .for_django import take_over

            take_over(runner, run)
        return run_tests(runner, *arguments, **options)

    module.DiscoverRunner.run_tests = run_with_plugin
