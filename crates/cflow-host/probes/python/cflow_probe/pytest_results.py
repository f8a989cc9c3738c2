"""Turns pytest's reports into one result for each test, in the process that runs it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import pytest

from .pytest_nodes import id_of, path_of
from .report import WHOLE_RUN, Outcome, Report, TestId, suite_of

if TYPE_CHECKING:
    from collections.abc import Generator

# The text of a failure that pytest made up because an expected one did not come.
_UNEXPECTED_PASS = ("[XPASS(strict)]", "Unexpected success", "Failed: Unexpected success")
_PLACE_OF_SYNTAX_ERROR = re.compile(r'^E +File "(.+)", line (\d+)$', re.MULTILINE)


class ResultRecorder:
    """Records collection and results. Under xdist, the controller's has nothing to do."""

    def __init__(self, report: Report, config: pytest.Config) -> None:
        self._report = report
        # Every xdist worker collects the same tests, so the first one speaks for all.
        worker = getattr(config, "workerinput", {}).get("workerid")
        self._reports_collection = worker in (None, "gw0")
        self._ids: dict[str, TestId] = {}
        self._item_ids: dict[pytest.Item, TestId] = {}
        self._errors: dict[str, Outcome] = {}
        self._outcomes: dict[str, Outcome] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        if not self._reports_collection:
            yield
            return
        path = path_of(collector)
        in_file = any(map(_is_file, collector.listchain()))
        suite = suite_of(path) if in_file else WHOLE_RUN
        if in_file:
            self._report.open(suite)
        collecting = yield
        if collecting.excinfo:
            return
        report = collecting.get_result()
        if report.failed:
            self._report.suite(suite, Outcome("unloadable", _load_error(report.longreprtext)))
        elif report.skipped:
            self._report.suite(suite_of(path), Outcome("skipped"))
        if in_file:
            self._report.close(suite)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        option = session.config.option
        if option.collectonly or option.setuponly or option.showfixtures:
            return
        # Named now, before a test can mock the file system.
        self._item_ids = {item: id_of(item) for item in session.items}
        if self._reports_collection:
            for test in self._item_ids.values():
                self._report.queue(test)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._expect(item)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        self._expect(item)
        yield
        if call.excinfo is not None:
            self._errors[item.nodeid] = Outcome.of_error(call.excinfo.value)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        node = report.nodeid
        if node not in self._ids:
            return
        earlier = self._outcomes.get(node)
        is_subtest = hasattr(report, "context")
        if report.failed:
            if earlier is None or not earlier.is_failure or earlier.status == "xpassed":
                self._outcomes[node] = self._failure(report)
        elif not (report.passed or report.skipped):
            # A plugin has given this attempt an outcome of its own, and will retry.
            self._outcomes.pop(node, None)
        elif earlier is None and not is_subtest and (report.skipped or report.when == "call"):
            self._outcomes[node] = Outcome(report.outcome)

        if report.when == "teardown" and not is_subtest and node in self._outcomes:
            self._report.result(self._ids[node], self._outcomes.pop(node))
            self._errors.pop(node, None)

    def _expect(self, item: pytest.Item) -> None:
        """Note whose reports come next: node ids repeat among files outside the rootdir."""
        if item in self._item_ids:
            self._ids[item.nodeid] = self._item_ids[item]

    def _failure(self, report: pytest.TestReport) -> Outcome:
        text = report.longreprtext
        if text.startswith(_UNEXPECTED_PASS):
            return Outcome("xpassed")
        return self._errors.get(report.nodeid) or Outcome("failed", _last_line(text))


def _is_file(node: object) -> bool:
    """Before pytest 8, a package passes for the file `__init__.py`."""
    return isinstance(node, pytest.File) and not isinstance(node, pytest.Package)


def _load_error(text: str) -> str:
    """A syntax error may be in any file that the suite imports, and does not say in which."""
    place = _PLACE_OF_SYNTAX_ERROR.search(text)
    return _last_line(text) + (f" ({suite_of(place[1])}:{place[2]})" if place else "")


def _last_line(text: str) -> str:
    line = text.strip().rpartition("\n")[2]
    return line[1:].lstrip() if line.startswith("E ") else line
