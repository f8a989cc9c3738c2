"""The plugin that every pytest loads. It decides whether, and how, a run is observed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

from . import environment
from .pytest_nodes import path_of
from .pytest_results import ResultRecorder
from .pytest_selection import Selector, disable_early_stops
from .report import WHOLE_RUN, Outcome, Report, TestId, describe, is_narrowed

if TYPE_CHECKING:
    from collections.abc import Generator

_SUPERVISOR = "cflow-supervisor"
_WORKER_REPORT_KEY = "cflow_report"
_EXIT_USAGE_ERROR = 4
_EXIT_NO_TESTS = 5


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_parse() -> Generator[None, Any, None]:
    """Begin before the first conftest.py is imported, which may fail or hang."""
    if not environment.claim():
        yield
        return
    supervisor = Supervisor(Report.begin("pytest"))
    parsing = yield
    if parsing.excinfo:
        error = parsing.excinfo[1]
        cause = error.__cause__ or error
        supervisor.report.suite(WHOLE_RUN, Outcome("unloadable", describe(cause)))
        supervisor.finish()
    else:
        config = parsing.get_result()
        config.pluginmanager.register(supervisor, _SUPERVISOR)
        config.add_cleanup(supervisor.finish)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Equip the observed run and its xdist workers, but no run that a test starts."""
    supervisor = config.pluginmanager.get_plugin(_SUPERVISOR)
    worker_report_path = getattr(config, "workerinput", {}).get(_WORKER_REPORT_KEY)
    if isinstance(supervisor, Supervisor):
        report = supervisor.report
    elif worker_report_path:
        report = Report(worker_report_path)
        config.add_cleanup(report.detach)
    else:
        return
    disable_early_stops(config)
    config.pluginmanager.register(Selector(), "cflow-selector")
    config.pluginmanager.register(ResultRecorder(report, config), "cflow-recorder")


class Supervisor:
    """Reports on the run as a whole, from the process that the user started."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self._rootdir = ""

    def finish(self) -> None:
        """Mark the run as properly ended."""
        self.report.end()
        environment.release()

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._rootdir = path_of(session)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        # Workers append to this file: only they know the paths and the exceptions.
        node.workerinput[_WORKER_REPORT_KEY] = self.report.path

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # xdist makes up a report, of no real phase, for the test that killed a worker.
        if report.failed and report.when not in ("setup", "call", "teardown"):
            file, _, name = report.nodeid.partition("::")
            test = TestId.of(f"{self._rootdir}/{file}", name)
            self.report.result(test, Outcome("failed", str(report.longrepr)))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.report.suite(WHOLE_RUN, Outcome("cut", describe(excinfo.value)))

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.report.suite(WHOLE_RUN, Outcome("cut", describe(excinfo.value)))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == _EXIT_USAGE_ERROR:
            self.report.suite(WHOLE_RUN, Outcome("unloadable", "pytest rejected its arguments"))
        elif session.exitstatus == _EXIT_NO_TESTS and is_narrowed():
            session.exitstatus = 0
