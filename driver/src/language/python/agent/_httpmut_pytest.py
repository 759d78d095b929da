"""httpmut's plugin for pytest. `docs/agent.md` describes its requests and notes.

The `Reporter` notes what each test did, and changes nothing. The `Selector` is added only when
httpmut asks for it, and runs the requested tests in place of pytest's own loop.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import json
import os
import sys
import sysconfig
import time
from typing import TYPE_CHECKING, Any

import pytest
from _httpmut_failures import MESSAGE_LIMIT, compared, describe, well_formed
from _httpmut_notes import LOG, note, running
from _httpmut_pauses import watch_pauses

if TYPE_CHECKING:
    from collections.abc import Generator, Iterable
    from pathlib import Path

# These are saved now, because tests replace them with mocks.
_open, _close, _stat, _exit = os.open, os.close, os.stat, os._exit
_listdir, _unlink, _rename, _clock = os.listdir, os.unlink, os.rename, time.perf_counter

_PROBE_FOLDER = os.path.dirname(LOG)
_PLUGIN_FOLDER = os.path.dirname(__file__)
_IS_SELECTING = os.environ.get("HTTPMUT_SELECT") == "pytest"
_IS_TAPPING = "HTTPMUT_TAPS" in os.environ
_IS_MUTATED = os.environ.get("HTTPMUT_MUTANT", "baseline") != "baseline"
# Nobody reads the output of a probe, unless it is replayed.
_IS_UNREAD = (_IS_SELECTING or _IS_MUTATED) and "HTTPMUT_REPLAY" not in os.environ
_GC_THRESHOLD = int(os.environ.get("HTTPMUT_GC_THRESHOLD", "0"))
_note = functools.partial(note, "pytest")


def _leave_wrappers_pipes() -> None:
    """A wrapper such as tox reads the output through pipes, which would keep the process from being forked.

    Nobody reads what a fork prints. httpmut's own pipe has a name, and stays.
    """
    for descriptor in (0, 1, 2):
        with contextlib.suppress(OSError):
            if os.readlink(f"/proc/self/fd/{descriptor}").startswith("pipe:"):
                nowhere = _open(os.devnull, os.O_RDWR)
                os.dup2(nowhere, descriptor)
                _close(nowhere)


class _Result:
    """Sums up the reports of one test: its setup, its call, its subtests and its teardown."""

    def __init__(self) -> None:
        self.failed = False
        self.skipped = False
        self.subtests_skipped: list[bool] = []
        self.latest_error: BaseException | None = None
        self.first_failure: BaseException | None = None
        # What the assertion of the first failure compared.
        self.values = ""

    def add(self, report: pytest.TestReport) -> None:
        # A test that is expected to fail has `wasxfail`, whether it then failed or passed.
        skipped = report.skipped or hasattr(report, "wasxfail")
        if report.failed:
            self.failed = True
            self.first_failure = self.first_failure or self.latest_error
        elif hasattr(report, "context"):
            self.subtests_skipped.append(skipped)
        elif skipped:
            self.skipped = True

    def outcome(self) -> str:
        if self.failed:
            return "failed"
        if self.skipped or (self.subtests_skipped and all(self.subtests_skipped)):
            return "skipped"
        return "passed"


class Reporter:
    """Notes the start and the result of each test."""

    def __init__(self) -> None:
        self.result = _Result()
        self.modules_after_loading: set[str] = set()
        # While this is set, a test that fails gets no result, and httpmut runs it in another way.
        self.doubts_failures = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            _note("broken", group=report.nodeid, raised=well_formed(str(report.longrepr)[-MESSAGE_LIMIT:]))

    def pytest_collection_finish(self) -> None:
        self.modules_after_loading = set(sys.modules)
        _note("loaded")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.result = result = _Result()
        if _IS_UNREAD:
            vars(item).update(repr_failure=_no_traceback, _repr_failure_py=_no_traceback)
        _note("start", test=item.nodeid)
        started = _clock()
        running.append(item.nodeid)
        protocol = yield
        running.pop()
        # After `pytest.exit` the test has no result of its own, and the exit code decides.
        if protocol.excinfo is None:
            self.note_result(item, result.outcome(), _clock() - started, result.first_failure)
        # An error keeps the test's frames alive, and with them all that the test has loaded.
        result.latest_error = result.first_failure = None

    def note_result(self, item: pytest.Item, outcome: str, seconds: float, error: BaseException | None) -> None:
        if outcome == "failed" and self.doubts_failures:
            _note("stop", test=item.nodeid)
        else:
            _note("result", test=item.nodeid, outcome=outcome, seconds=seconds, **describe(error, self.result.values))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        # The error is read afterwards, because this very hook puts a `unittest` failure into the call.
        yield
        if call.excinfo is not None:
            self.result.latest_error = call.excinfo.value

    def pytest_assertrepr_compare(self, left: object, right: object) -> None:
        if not self.result.failed:
            self.result.values = compared(left, right)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.result.add(report)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        """A fixture whose scope is wider than one test opens its files for later tests too."""
        is_wide = fixturedef.scope != "function"
        if is_wide:
            _note("shared", on=True)
            running.append(None)
        if is_wide and _IS_TAPPING:
            # Each parameter of a fixture may fetch something else.
            parameter = f"[{request.param_index}]" if fixturedef.params else ""
            _note("owner", name=f"{fixturedef.baseid}::{fixturedef.argname}{parameter}".lstrip(":"))
        yield
        if is_wide and _IS_TAPPING:
            _note("owner", name=None)
        if is_wide:
            running.pop()
            _note("shared", on=False)

    def pytest_sessionfinish(self) -> None:
        """Names the libraries that the tests imported as they ran, for a fork server to import first."""
        roots = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
        late = []
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if name not in self.modules_after_loading and str(file).startswith(roots):
                late.append(name)
        _note("preload", modules=late)


def _swap_files(folder: str, prefix: str) -> None:
    """Replaces the changed files of the last step with those in `folder`."""
    for name in _listdir(_PROBE_FOLDER):
        if name.startswith(prefix):
            _unlink(f"{_PROBE_FOLDER}/{name}")
    for name in _listdir(folder):
        if name.startswith(prefix):
            _rename(f"{folder}/{name}", f"{_PROBE_FOLDER}/{name}")


def _no_traceback(*_: object, **__: object) -> str:
    """Stands in for pytest's traceback, which takes longer to lay out than most tests take to run."""
    return "failed"


def _drop_instance(item: pytest.Item) -> None:
    """Makes a test that runs again get a new instance of its class, as it would in a new process."""
    if getattr(item, "cls", None) is not None and "_instance" in vars(item):
        del vars(item)["_instance"]
        vars(item)["_obj"] = None


def _needed_after(item: pytest.Item, next_item: pytest.Item | None) -> Any:
    """The node whose fixtures pytest keeps after `item`. A test that runs again must set up its own afresh."""
    return item.parent if next_item is item else next_item


def _import_all(names: Iterable[str]) -> None:
    for name in names:
        with contextlib.suppress(Exception):
            importlib.import_module(name)


class Selector:
    """Runs the requested tests and ends the process.

    A fork server has no request, and each of its forks has its own. The fork may happen at any point
    while the tests are loaded, so each hook looks for the request again.
    """

    def __init__(self, reporter: Reporter, modules_to_preload: list[str]) -> None:
        self.reporter = reporter
        self.modules_to_preload = modules_to_preload
        self.steps: list[dict[str, Any]] | None = None
        # These are the ids of the modules and classes that hold a requested test, and the files' names.
        self.wanted_containers: set[str] = set()
        self.wanted_files: set[str] = set()
        # These are the ids of the modules and packages that skipped themselves as they were loaded.
        self.skipped_containers: list[str] = []
        self.wide_fixtures_of_this_list: set[object] = set()
        self.wide_fixtures_of_earlier_lists: set[object] = set()
        self.has_several_lists = False
        # Whether a wide fixture has been torn down after the running test.
        self.has_ended_wide_fixture = False

    def has_request(self) -> bool:
        if self.steps is None:
            try:
                with open(os.path.join(_PROBE_FOLDER, "tests.json"), "rb") as file:
                    self.steps = steps = [json.loads(line) for line in file]
            except FileNotFoundError:
                return False
            if 0 < gc.get_threshold()[0] < _GC_THRESHOLD:
                gc.set_threshold(_GC_THRESHOLD)
            for test in {test for step in steps for tests in step["lists"] for test in tests}:
                parts = test.split("::")
                self.wanted_files.add(os.path.basename(parts[0]))
                self.wanted_containers.update("::".join(parts[:end]) for end in range(1, len(parts)))
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        # Only the standard library is preloaded this early, because a test module may have to set
        # something up before another library is imported.
        standard = getattr(sys, "stdlib_module_names", ())
        if not self.has_request():
            _import_all(name for name in self.modules_to_preload if name.partition(".")[0] in standard)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not self.has_request():
            # Without this, a garbage collection in a fork would write to, and so copy, every shared page.
            gc.freeze()
            return None
        # Before pytest 8, a package is a `File` too, and holds the modules in its folder.
        holds_tests = isinstance(collector, (pytest.File, pytest.Class)) and not isinstance(collector, pytest.Package)
        if holds_tests and collector.nodeid not in self.wanted_containers:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    # Before version 7, pytest refuses a hook with this argument. It then loads every module.
    if hasattr(pytest, "version_tuple"):

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
            return self.ignores(collection_path.name)

    def ignores(self, name: str) -> bool | None:
        is_module = name.endswith(".py") and name != "__init__.py"
        # A test outside the root folder has no file in its id, so it could be in any module.
        is_wanted = self.steps is None or name in self.wanted_files or "" in self.wanted_files
        return True if is_module and not is_wanted else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self.skipped_containers.append(report.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """The user's command may set up a wide fixture only once, so a second setup may fail without any mutant."""
        setup = yield
        if fixturedef.scope != "function":
            self.wide_fixtures_of_this_list.add(fixturedef)
            if setup.excinfo is not None and fixturedef in self.wide_fixtures_of_earlier_lists:
                self.reporter.doubts_failures = True

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        self.has_ended_wide_fixture |= fixturedef.scope != "function"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self.note_teardown(report.failed)

    def note_teardown(self, has_failed: bool) -> None:
        """Any list that has used a wide fixture may be the cause of a failure in its teardown."""
        if has_failed and self.has_ended_wide_fixture and self.has_several_lists:
            _note("broken", group="teardown", raised="a fixture of several probes failed")
        self.has_ended_wide_fixture = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if not self.has_request() and "HTTPMUT_FORK_POINT" not in os.environ:
            return
        items = {item.nodeid: item for item in session.items}
        try:
            if not self.has_request():
                self.wait_to_be_forked()
            if self.has_request():
                self.run_steps(session, items)
        finally:
            # The notes carry the results. If an exception ended a step early, the step has no `done`.
            _exit(0)

    def wait_to_be_forked(self) -> None:
        """The shim turns the process into a fork server at this `stat`, which returns in each fork."""
        _import_all(self.modules_to_preload)
        gc.freeze()
        with contextlib.suppress(OSError):
            _stat(os.environ["HTTPMUT_FORK_POINT"])

    def run_steps(self, session: pytest.Session, items: dict[str, pytest.Item]) -> None:
        if session.testsfailed:
            # A module failed to load, which the reporter has noted. pytest runs no test after that.
            _note("done")
            return
        steps = self.steps or []
        runnable = [[self.items_of(tests, items) for tests in step["lists"]] for step in steps]
        firsts = iter([due[0] for lists in runnable for due in lists if due][1:])
        self.has_several_lists = sum(map(len, runnable)) > 1
        for step, lists in zip(steps, runnable):
            if step["files"]:
                _swap_files(step["files"]["folder"], step["files"]["prefix"])
            for tests, due in zip(step["lists"], lists):
                for test in tests:
                    if due is not None and test not in items:
                        _note("result", test=test, outcome="skipped")
                if due:
                    self.run_list(due, next(firsts, None), step["keep_going"])
            _note("done")

    def items_of(self, tests: list[str], items: dict[str, pytest.Item]) -> list[pytest.Item] | None:
        """None if a mutant has changed which tests exist. Only the user's command can tell what happens then."""
        skipped_prefixes = tuple(name + separator for name in self.skipped_containers for separator in ("::", "/"))
        if not all(test in items or test.startswith(skipped_prefixes) for test in tests):
            return None
        return [items[test] for test in tests if test in items]

    def run_list(self, due: list[pytest.Item], following: pytest.Item | None, keep_going: bool) -> None:
        """Runs one probe's tests. `following` is the first test of the next probe.

        Wide fixtures stay for the next probe as they do in the user's command, since starting a server or a
        database for each probe would cost more than all the tests.
        """
        self.wide_fixtures_of_earlier_lists |= self.wide_fixtures_of_this_list
        self.wide_fixtures_of_this_list = set()
        self.reporter.doubts_failures = False
        for item, next_item in zip(due, [*due[1:], following]):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=_needed_after(item, next_item))
            _drop_instance(item)
            if self.reporter.result.failed and not keep_going and item is not due[-1]:
                self.tear_down_after_failure(item, following)
                return

    def tear_down_after_failure(self, item: pytest.Item, following: pytest.Item | None) -> None:
        """Tears down the fixtures that were kept for a test that won't run, as a last part of the failed one."""
        _note("start", test=item.nodeid)
        started = _clock()
        try:
            item.session._setupstate.teardown_exact(_needed_after(item, following))
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:  # `pytest.fail` raises something that is no `Exception`.
            self.reporter.note_result(item, "failed", _clock() - started, error)
            self.note_teardown(True)
        else:
            _note("stop", test=item.nodeid)


def _is_outermost() -> bool:
    """A session that a test starts is part of that test, so the plugin stays out of it."""
    return bool(LOG) and "PYTEST_CURRENT_TEST" not in os.environ


# This comes before any `conftest.py`, which may import a client that takes `sleep` out of its module.
if _is_outermost():
    watch_pauses("pytest")
# pytest loads this plugin before it saves its standard descriptors, to capture the tests' output.
if _IS_SELECTING and "HTTPMUT_FORK_POINT" in os.environ and _is_outermost():
    _leave_wrappers_pipes()


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    if _is_outermost() and (_IS_SELECTING or "HTTPMUT_SERIAL" in os.environ):
        # httpmut runs probes in parallel itself and decides when to stop, so xdist and `-x` are turned off.
        vars(config.option).update(numprocesses=0, dist="no", maxfail=0)
        # syrupy would accept any value, and write it only at the session's end, which a probe skips.
        vars(config.option).update(update_snapshots=False)
    yield


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if not _is_outermost():
        return
    _note("session", worker=hasattr(config, "workerinput"))
    reporter = Reporter()
    config.pluginmanager.register(reporter)
    if _IS_SELECTING:
        with open(os.path.join(_PLUGIN_FOLDER, "preload.txt"), encoding="utf-8") as preload:
            config.pluginmanager.register(Selector(reporter, preload.read().split()))
        if sys.dont_write_bytecode or not os.access(".", os.W_OK):
            # Without a place for bytecode, every fork would compile its test modules again.
            sys.pycache_prefix = os.path.join(_PLUGIN_FOLDER, "bytecode-cache")
            sys.dont_write_bytecode = False
    # A mutant's failures must not become the user's `--last-failed`.
    cache = getattr(config, "cache", None)
    if cache is not None:
        store = cache.set
        cache.set = lambda key, value: None if key.startswith("cache/") else store(key, value)
