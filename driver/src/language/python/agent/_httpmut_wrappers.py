"""Keeps httpmut's variables in the programs that a wrapper starts.

tox passes on only the variables that it is told to, and a nox session may replace `PYTHONPATH`. Both are
written in Python, and so have loaded this module.
"""

from __future__ import annotations

import os
import sys

from _httpmut_imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_AT_START = dict(os.environ)
# The variables that are lists, each with its separator and with the texts that mark an entry as httpmut's.
_LISTS = (
    ("LD_PRELOAD", ":", ("httpmut_shim", "/proc/")),
    ("ASAN_OPTIONS", ":", ("verify_asan_link_order",)),
    ("PYTEST_PLUGINS", ",", ("_httpmut_",)),
)
# The position of `env` among the arguments of `Popen`.
_ENV_POSITION = 10


def install() -> None:
    after_import(["subprocess"], _watch_subprocess)
    execve = os.execve

    # `os.execvpe` and the others that take an environment call this.
    def execve_with_own_variables(path: Any, argv: Any, env: Any) -> Any:
        return execve(path, argv, _with_own_variables(env))

    os.execve = execve_with_own_variables
    if execve in os.supports_fd:
        os.supports_fd.add(execve_with_own_variables)


def _watch_subprocess(subprocess: Any) -> None:
    import functools

    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def start_with_own_variables(process: Any, *arguments: Any, **options: Any) -> None:
        if len(arguments) <= _ENV_POSITION:
            options["env"] = _with_own_variables(options.get("env"))
        start(process, *arguments, **options)

    subprocess.Popen.__init__ = start_with_own_variables


def _with_own_variables(given: Mapping[Any, Any] | None) -> Any:
    """A program that a test starts gets just the environment that the test gives it."""
    if "_httpmut_pytest" in sys.modules or "HTTPMUT_RUNNER" in os.environ:
        return given
    wanted = os.environ if given is None else given
    before = {os.fsdecode(name): os.fsdecode(value) for name, value in wanted.items()}
    env = dict(before)
    for name, value in _AT_START.items():
        if name.startswith("HTTPMUT_"):
            env.setdefault(name, value)
    for name, separator, marks in _LISTS:
        entries = _AT_START.get(name, "").split(separator)
        _put_first(env, name, separator, [entry for entry in entries if any(mark in entry for mark in marks)])
    for name in _kept(env, "HTTPMUT_KEPT_PATHS"):
        _put_first(env, name, ":", env.get(f"HTTPMUT_{name}", "").split(":"))
    for name in _kept(env, "HTTPMUT_KEPT_OPTIONS"):
        if env.get(f"HTTPMUT_{name}", "") not in env.get(name, ""):
            env[name] = f"{env.get(name, '')} {env[f'HTTPMUT_{name}']}"
    return given if env == before else env


def _kept(env: dict[str, str], kind: str) -> list[str]:
    return [word.partition("=")[0] for word in env.get(kind, "").split()]


def _put_first(env: dict[str, str], name: str, separator: str, entries: list[str]) -> None:
    present = env[name].split(separator) if env.get(name) else []
    missing = [entry for entry in entries if entry and entry not in present]
    if missing:
        env[name] = separator.join(missing + present)
