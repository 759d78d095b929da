"""Chooses tests under `manage.py test`, which runs unittest's suite while its test databases exist."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .runner import Run


def take_over(runner: Any, run: Run) -> None:
    """Django's `runner` has yet to load the tests."""
    run_suite = runner.run_suite

    def run_requested(suite: Any, **options: Any) -> Any:
        if run.takes_steps:
            run.serve(lambda: bool(run_suite(run.requested(suite), **options).wasSuccessful()))
        return run_suite(run.requested(suite), **options)

    # With `--parallel`, this process would tell of each test again, after a worker has run it.
    runner.parallel = 1
    run.begin()
    if run.takes_steps and not all(map(_is_in_memory, importlib.import_module("django.db").connections.all())):
        run.refuse_steps("its forks would share a test database that is not in memory")
    if run.is_selecting:
        runner.failfast, runner.run_suite = False, run_requested


def _is_in_memory(connection: Any) -> bool:
    """This holds too for the stand-in that a project without databases has."""
    if connection.vendor == "sqlite":
        return bool(connection.creation.is_in_memory_db(connection.settings_dict["TEST"]["NAME"] or ":memory:"))
    return bool(connection.settings_dict["ENGINE"] == "django.db.backends.dummy")
