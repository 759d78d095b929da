"""Notes what each test did and, when httpmut has started unittest directly, runs only the requested tests.

`docs/agent.md` describes the requests and notes.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import signal
import sys
import tempfile
import threading
import unittest

# Tests replace the names in these modules with mocks, so they are taken now.
from json import loads
from os import _exit, environ, fork, fsencode, getpid, killpg, path, setpgid, waitpid
from time import perf_counter
from typing import TYPE_CHECKING, Any, NoReturn

from _httpmut_failures import describe
from _httpmut_notes import LOG, note, running

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_RECORDS = path.join(path.dirname(__file__), "../../records")
_note = functools.partial(note, "unittest")


def _tests_in(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for member in suite:
            yield from _tests_in(member)
    else:
        yield suite


def _end_with(step: Callable[[], bool]) -> NoReturn:
    code = 1
    try:
        code = 0 if step() else 1
        sys.stdout.flush()
    finally:
        _exit(code)


class Run:
    def __init__(self, start_folder: str, start_environment: dict[str, str]) -> None:
        self.start_folder, self.start_environment = start_folder, start_environment
        self.is_selecting = environ.get("HTTPMUT_SELECT") == "unittest"
        self.takes_steps = self.is_selecting and "HTTPMUT_STEPS" in environ
        self.running: Any = None
        self.outcome, self.started = "passed", 0.0
        self.failure: dict[str, object] = {}
        self.present_class: type[object] | None = None

    def begin(self) -> None:
        self.watch()
        if not self.is_selecting:
            self.record_start()

    def start(self, program: Any, run_tests: Callable[[Any], None]) -> None:
        """Takes the place of `run_tests`, which is that of `unittest.main`."""

        def step() -> bool:
            program.test = self.requested(program.test)
            program.failfast = program.exit = False
            run_tests(program)
            return bool(program.result.wasSuccessful())

        self.begin()
        if not self.is_selecting:
            run_tests(program)
        elif self.takes_steps:
            self.serve(step)
        else:
            _end_with(step)

    def name(self, test: Any) -> str:
        module = type(test).__module__
        file = getattr(sys.modules.get(module), "__file__", None)
        if file is None or not test.id().startswith(f"{module}."):
            return str(test.id())
        return "::".join([path.relpath(file, self.start_folder), *test.id()[len(module) + 1 :].split(".", 1)])

    def record_start(self) -> None:
        """Writes the record that `docs/agent.md` describes."""
        if not path.isdir(_RECORDS):
            return
        with open("/proc/self/cmdline", "rb") as command:
            arguments = command.read().split(b"\0")[1:-1]
        start = [fsencode(self.start_folder), fsencode(sys.executable), *arguments]
        environment = [fsencode(f"{name}={value}") for name, value in self.start_environment.items()]
        folder = tempfile.mkdtemp(prefix="unittest.", dir=_RECORDS)
        for name, words in (("start", start), ("environment", environment)):
            with open(path.join(folder, name), "wb") as file:
                file.write(b"".join(word + b"\0" for word in words))

    def watch(self) -> None:
        """Has every result object pass on what it hears. Any test runner's own class is based on this one."""

        def listen(method: str, listener: Callable[..., None]) -> None:
            original = getattr(unittest.TestResult, method)

            def both(result: Any, test: Any, *details: Any) -> Any:
                listener(test, *details)
                return original(result, test, *details)

            setattr(unittest.TestResult, method, both)

        listen("startTest", self.start_test)
        listen("stopTest", self.stop_test)
        listen("addError", self.fail)
        listen("addFailure", self.fail)
        listen("addSubTest", lambda test, _, error: self.fail(test, error) if error else None)
        listen("addUnexpectedSuccess", lambda test: self.fail(test, (None, AssertionError("it was expected to fail"))))
        listen("addSkip", self.skip)
        listen("addExpectedFailure", self.skip)

        # What `setUpClass` opens is opened for all the tests of its class.
        set_up_class = unittest.TestSuite._handleClassSetUp  # type: ignore[attr-defined]

        def enter_class(suite: Any, test: Any, result: Any) -> None:
            if type(test) is not self.present_class:
                self.present_class = type(test)
                _note("leave")
                _note("enter")
            set_up_class(suite, test, result)

        unittest.TestSuite._handleClassSetUp = enter_class  # type: ignore[attr-defined]
        stop_run = unittest.TestResult.stopTestRun

        def leave_last_class(self: unittest.TestResult) -> None:
            _note("leave")
            stop_run(self)

        unittest.TestResult.stopTestRun = leave_last_class  # type: ignore[method-assign]

    def start_test(self, test: Any) -> None:
        if self.running is None:
            self.running, self.outcome, self.failure, self.started = test, "passed", {}, perf_counter()
            running.append(self.name(test))
            _note("start", test=running[-1])

    def stop_test(self, test: Any) -> None:
        if test is self.running:
            self.running, seconds = None, perf_counter() - self.started
            _note("result", test=running.pop(), outcome=self.outcome, seconds=seconds, **self.failure)

    def fail(self, test: Any, error: Any) -> None:
        if self.running is None:
            _note("broken", group=str(test), **describe(error[1]))
        elif test is self.running:
            self.outcome, self.failure = "failed", self.failure or describe(error[1])

    def skip(self, test: Any, _reason: object) -> None:
        if test is self.running and self.outcome == "passed":
            self.outcome = "skipped"
        elif self.running is None and isinstance(test, unittest.TestCase):
            # Python 3.12.1 doesn't start a test that is declared as skipped.
            _note("result", test=self.name(test), outcome="skipped")

    def requested(self, suite: Any) -> Any:
        """The tests of `suite` that the present step asks for or, without a request, all of them."""
        request = path.join(path.dirname(LOG), "tests.json")
        with contextlib.suppress(FileNotFoundError), open(request, "rb") as file:
            step = loads(file.readline())
            environ["HTTPMUT_MUTANT"] = step["name"]
            wanted = {test for tests in step["lists"] for test in tests}
            # A module that failed to load is a test of unittest's own, and must still fail the run.
            return unittest.TestSuite(
                test for test in _tests_in(suite) if self.name(test) in wanted or type(test).__name__ == "_FailedTest"
            )
        return suite

    def refuse_steps(self, reason: str) -> NoReturn:
        with open(environ["HTTPMUT_STEPS"], "rb") as steps, open(environ["HTTPMUT_REPLIES"], "wb", 0) as replies:
            replies.write(f"{reason}\n".encode())
            steps.read()
        _exit(0)

    def serve(self, step: Callable[[], bool]) -> NoReturn:
        """Runs each step in a fork. `step` says whether its tests have passed."""
        if threading.active_count() > 1:
            self.refuse_steps("where it would be forked, the test process has several threads")
        steps_pipe, replies_pipe = environ.pop("HTTPMUT_STEPS"), environ.pop("HTTPMUT_REPLIES")
        with open(steps_pipe, "rb") as steps, open(replies_pipe, "wb", 0) as replies:
            replies.write(f"{getpid()}\n".encode())
            # Without this, a garbage collection in a fork would write to, and so copy, every shared page.
            gc.freeze()
            for _ in steps:
                child = fork()
                if child == 0:
                    setpgid(0, 0)
                    _end_with(step)
                _, status = waitpid(child, 0)
                with contextlib.suppress(ProcessLookupError):
                    killpg(child, signal.SIGKILL)
                _note("done")
                replies.write(b"1\n" if status else b"0\n")
        _exit(0)
