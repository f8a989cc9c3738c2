"""Decides which tests pytest runs: all that were asked for, less those cflow can spare."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import pytest

from .environment import LIVE_ROOT
from .pytest_nodes import id_of
from .report import is_narrowed, suite_of, suites_to_skip, tests_to_skip

if TYPE_CHECKING:
    from collections.abc import Generator
    from pathlib import Path


def disable_early_stops(config: pytest.Config) -> None:
    """Make a test run whatever happened to the others, now or in an earlier run."""
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    for option in ("lf", "stepwise", "stepwise_skip", "stepwise_reset"):
        setattr(config.option, option, False)


class Selector:
    """Narrows the run, and forgives a scratch copy the tests that it does not have."""

    def __init__(self) -> None:
        self._skipped_suites = suites_to_skip()

    # pytest 6 calls the argument `path`, and is left to collect every file.
    if hasattr(pytest, "version_tuple"):

        def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
            return suite_of(str(collection_path)) in self._skipped_suites or None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        coverage: Any = session.config.pluginmanager.get_plugin("_cov")
        if coverage is not None and is_narrowed():
            coverage.options.cov_fail_under = 0

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        config = session.config
        if LIVE_ROOT and not config.option.pyargs:
            folder = config.invocation_params.dir
            config.args = [
                arg for arg in config.args if os.path.exists(folder / arg.partition("::")[0])
            ]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        yield
        if LIVE_ROOT and isinstance(collector, pytest.Session):
            # One entry here makes pytest give up on every argument.
            getattr(collector, "_notfound", []).clear()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        skip = tests_to_skip()
        if skip:
            items[:] = [item for item in items if id_of(item) not in skip]
