"""Tells httpmut what each pytest test did and, given orders, runs only the tests they name.

Without orders the session runs as the user wrote it. Whatever happens is noted in the event log,
where the order of the lines tells which test opened which file.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import linecache
import os
import sys
import sysconfig
import time
import traceback
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from collections.abc import Generator, Iterable
    from pathlib import Path

# Taken now, since tests replace these with mocks.
_open, _write, _close, _stat, _exit = os.open, os.write, os.close, os.stat, os._exit
_listdir, _unlink, _rename = os.listdir, os.unlink, os.rename
_dumps, _clock, _getpid = json.dumps, time.perf_counter, os.getpid
# In a fork, this path leads to the fork's own log.
_LOG = os.environ.get("HTTPMUT_LOG", "")
_MESSAGE_LIMIT = 1500
_COLLECT_EVERY = int(os.environ.get("HTTPMUT_COLLECT_EVERY", "0"))


def _log(text: str) -> None:
    log = _open(_LOG, os.O_WRONLY | os.O_APPEND)
    _write(log, f"N {text}\n".encode())
    _close(log)


def _serve(slot: str, prefix: str) -> None:
    """Takes another slot's changed files in place of this one's."""
    own = os.path.dirname(_LOG)
    for name in _listdir(own):
        if name.startswith(prefix):
            _unlink(f"{own}/{name}")
    for name in _listdir(slot):
        if name.startswith(prefix):
            _rename(f"{slot}/{name}", f"{own}/{name}")
    _log("turn")


def _describe(error: BaseException | None) -> tuple[str, str]:
    """What was raised, and the lines that raised it. Far cheaper than pytest's own report."""
    raised: list[str] = []
    lines: list[str] = []
    while error is not None and len(raised) < 4:
        try:
            raised.append(f"{type(error).__name__}: {str(error)[:_MESSAGE_LIMIT]}")
        except Exception:
            raised.append(type(error).__name__)
        frames = [
            (frame.f_code.co_filename, number)
            for frame, number in traceback.walk_tb(error.__traceback__)
            if "__unittest" not in frame.f_globals
        ]
        lines += [linecache.getline(name, number or 0).strip() for name, number in frames[-1:]]
        error = error.__cause__ or error.__context__
    return "\n".join(raised), "\n".join(lines)


def _no_report(*_: object, **__: object) -> str:
    """Laying out a traceback takes longer than most tests, and nobody will read it."""
    return "failed"


def _forget(item: pytest.Item) -> None:
    """Has a test that runs again get a new instance of its class, as it would in a new process."""
    if getattr(item, "cls", None) is not None and "_instance" in vars(item):
        del vars(item)["_instance"]
        vars(item)["_obj"] = None


def _import(names: Iterable[str]) -> None:
    for name in names:
        with contextlib.suppress(Exception):
            importlib.import_module(name)


class Witness:
    """Notes each test's start and result."""

    def __init__(self) -> None:
        self.failed = False
        self.error: BaseException | None = None
        self.modules: set[str] = set()

    def note(self, event: str, **fields: object) -> None:
        _log(_dumps([_getpid(), {"event": event, **fields}]))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.note("unloadable", test=report.nodeid, raised=str(report.longrepr)[-_MESSAGE_LIMIT:])

    def pytest_collection_finish(self) -> None:
        self.modules = set(sys.modules)
        self.note("collected")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.failed, self.error = False, None
        self.note("start", test=item.nodeid)
        start = _clock()
        outcome = yield
        if outcome.excinfo is None:
            raised, code = _describe(self.error) if self.failed else ("", "")
            self.note("end", failed=self.failed, seconds=_clock() - start, raised=raised, code=code)
        self.error = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        # Only afterwards, because a `unittest` failure is put into the call by this very hook.
        yield
        if call.excinfo is not None and self.error is None:
            self.error = call.excinfo.value

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.failed = self.failed or report.failed

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """What a fixture of wider scope opens is read on behalf of later tests too."""
        wide = fixturedef.scope != "function"
        if wide:
            self.note("sharing", on=True)
        yield
        if wide:
            self.note("sharing", on=False)

    def pytest_sessionfinish(self) -> None:
        """Names the libraries that the tests imported as they ran, for a fork to have ready."""
        roots = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
        files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
        late = [name for name, file in files.items() if name not in self.modules and str(file).startswith(roots)]
        self.note("imported", modules=late)


class Conductor:
    """Runs the ordered tests and ends the process. It may have been forked at any point before."""

    def __init__(self, witness: Witness, ready: Iterable[str]) -> None:
        self.witness = witness
        self.ready = ready
        self.orders: dict[str, Any] | None = None
        self.containers: set[str] = set()
        self.files: set[str] = set()

    def take_orders(self) -> bool:
        """A process that waits to be forked has none. Each of its forks has its own."""
        if self.orders is None:
            try:
                with open(os.path.join(os.path.dirname(_LOG), "tests.json"), "rb") as file:
                    self.orders = orders = json.load(file)
            except FileNotFoundError:
                return False
            for test in {test for turn in orders["turns"] for job in turn["jobs"] for test in job}:
                parts = test.split("::")
                self.files.add(os.path.basename(parts[0]))
                self.containers.update("::".join(parts[:end]) for end in range(1, len(parts)))
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        # Other libraries wait, since a test module may have to set something up before they load.
        standard = getattr(sys, "stdlib_module_names", ())
        if not self.take_orders():
            _import(name for name in self.ready if name.partition(".")[0] in standard)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if not self.take_orders():
            # A collection in a fork would write to, and so copy, every page that it shares.
            gc.freeze()
        elif isinstance(collector, (pytest.File, pytest.Class)) and self.skips(collector):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        name = collection_path.name
        is_module = name.endswith(".py") and name != "__init__.py"
        # A test outside the root folder has no file in its name.
        return (is_module and self.orders is not None and self.files.isdisjoint((name, ""))) or None

    def skips(self, collector: pytest.Collector) -> bool:
        # Before pytest 8, a package is a file that holds the modules in its folder.
        return collector.nodeid not in self.containers and not isinstance(collector, pytest.Package)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        items = {item.nodeid: item for item in session.items}
        try:
            if not self.take_orders():
                self.wait_to_be_forked()
            if self.take_orders() and self.orders is not None and not session.testsfailed:
                if 0 < gc.get_threshold()[0] < _COLLECT_EVERY:
                    gc.set_threshold(_COLLECT_EVERY)
                for turn in self.orders["turns"]:
                    if turn["slot"]:
                        _serve(turn["slot"], self.orders["prefix"])
                    self.conduct(session, [[items[test] for test in job] for job in turn["jobs"]])
        finally:
            # What is missing from the log tells the driver to use the exact command.
            _exit(0)

    def wait_to_be_forked(self) -> None:
        _import(self.ready)
        gc.freeze()
        with contextlib.suppress(OSError):
            _stat(os.environ["HTTPMUT_FORK_POINT"])

    def conduct(self, session: pytest.Session, jobs: list[list[pytest.Item]]) -> None:
        keep_going = self.orders is not None and self.orders["keep_going"]
        for number, job in enumerate(jobs):
            after = jobs[number + 1][0] if number + 1 < len(jobs) else None
            for item, following in zip(job, [*job[1:], after]):
                vars(item).update(repr_failure=_no_report, _repr_failure_py=_no_report)
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                _forget(item)
                if self.witness.failed and not keep_going:
                    session._setupstate.teardown_exact(after)
                    break


def _is_outermost() -> bool:
    """A session that a test starts is part of that test."""
    return bool(_LOG) and "PYTEST_CURRENT_TEST" not in os.environ


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    if _is_outermost() and "HTTPMUT_SERIAL" in os.environ:
        # The driver has its own jobs, so xdist's are turned off, and it decides when to stop.
        vars(config.option).update(numprocesses=0, dist="no", maxfail=0)
        # syrupy would accept any value, and write it only at the session's end, which a probe skips.
        vars(config.option).update(update_snapshots=False)
    yield


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if not _is_outermost():
        return
    witness = Witness()
    witness.note("worker" if hasattr(config, "workerinput") else "session")
    config.pluginmanager.register(witness)
    if "HTTPMUT_CONDUCT" in os.environ:
        with open(os.environ["HTTPMUT_CONDUCT"], encoding="utf-8") as ready:
            config.pluginmanager.register(Conductor(witness, ready.read().split()))
        if sys.dont_write_bytecode or not os.access(".", os.W_OK):
            # Or every fork would compile its test modules again.
            sys.pycache_prefix = os.path.join(os.path.dirname(ready.name), "bytecode")
            sys.dont_write_bytecode = False
    # A mutant's failures must not become the user's `--last-failed`.
    cache = getattr(config, "cache", None)
    if cache is not None:
        store = cache.set
        cache.set = lambda key, value: None if key.startswith("cache/") else store(key, value)
