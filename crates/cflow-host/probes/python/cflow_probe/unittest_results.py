"""Turns the calls that unittest makes on its result object into one result for each test."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING, Any

from .environment import LIVE_ROOT
from .report import WHOLE_RUN, Outcome, Report, TestId, suite_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from unittest import TestCase

# How unittest describes the stand-in test that carries a class or module fixture's error.
_FIXTURE = re.compile(r"(?P<phase>setUp|tearDown)(?:Class|Module) \((?P<owner>.+)\)")


def id_of(case: Any) -> TestId:
    """The id under which `case` is reported."""
    doctest = getattr(case, "_dt_test", None)
    if doctest is not None:
        return TestId.of(doctest.filename or "", f"doctest {doctest.name}")
    function = getattr(case, "_testFunc", None)
    owner = function or type(case)
    names = owner.__qualname__.split(".") + ([] if function else [case._testMethodName])
    file = getattr(sys.modules.get(owner.__module__), "__file__", None)
    return TestId.of(file or owner.__module__, "::".join(names))


class ResultRecorder:
    """Queues the tests, then listens to a result object of whatever class."""

    def __init__(self, report: Report, cases: Iterable[TestCase]) -> None:
        self._report = report
        # Keyed by identity, as test cases with different parameters can be equal.
        self._waiting: dict[int, tuple[TestCase, TestId]] = {}
        self._outcomes: dict[int, Outcome] = {}
        self._owners: dict[str, str] = {}
        for case in cases:
            if type(case).__module__ == "unittest.loader":
                self._report_unloaded_module(case)
                continue
            test = id_of(case)
            self._waiting[id(case)] = (case, test)
            self._owners.update(dict.fromkeys(_fixture_owners(case), test.suite))
            report.queue(test)

    def listen_to(self, result: Any) -> Any:
        """Have `result` tell this recorder whatever it is told."""
        listeners: dict[str, Callable[..., None]] = {
            "addSuccess": lambda case: self._note(case, Outcome("passed")),
            "addSkip": lambda case, _: self._note(case, Outcome("skipped")),
            "addExpectedFailure": lambda case, _: self._note(case, Outcome("skipped")),
            "addUnexpectedSuccess": lambda case: self._note(case, Outcome("xpassed")),
            "addError": self._note_error,
            "addFailure": self._note_error,
            "addSubTest": self._note_subtest,
            "stopTest": self._finish,
        }
        for name, listener in listeners.items():
            if hasattr(result, name):
                setattr(result, name, _preceded_by(listener, getattr(result, name)))
        return result

    def _note_error(self, case: Any, exc_info: Any) -> None:
        self._note(case, Outcome.of_error(exc_info[1]))

    def _note_subtest(self, case: Any, _subtest: Any, exc_info: Any) -> None:
        if exc_info is None:
            self._note(case, Outcome("passed"))
        else:
            self._note_error(case, exc_info)

    def _note(self, case: Any, outcome: Outcome) -> None:
        if id(case) in self._waiting:
            earlier = self._outcomes.get(id(case))
            if earlier is None or not earlier.is_failure:
                self._outcomes[id(case)] = outcome
        elif hasattr(case, "test_case"):
            # A skipped subtest: unittest will not call its test a success.
            self._outcomes.setdefault(id(case.test_case), outcome)
        else:
            self._note_fixture(getattr(case, "description", ""), outcome)

    def _note_fixture(self, description: str, outcome: Outcome) -> None:
        fixture = _FIXTURE.fullmatch(description)
        if fixture is None:
            return
        owner = fixture["owner"]
        if fixture["phase"] == "setUp":
            for case, _ in list(self._waiting.values()):
                if owner in _fixture_owners(case):
                    self._note(case, outcome)
                    self._finish(case)
        elif outcome.is_failure:
            suite = self._owners.get(owner, WHOLE_RUN)
            self._report.suite(suite, Outcome("failed", outcome.message))

    def _finish(self, case: Any) -> None:
        outcome = self._outcomes.pop(id(case), None)
        if outcome is not None and id(case) in self._waiting:
            _, test = self._waiting.pop(id(case))
            self._report.result(test, outcome)

    def _report_unloaded_module(self, stand_in: Any) -> None:
        """The loader makes up a test for each module or name that it could not load."""
        error = getattr(stand_in, "_exception", None)
        suite = _suite_of_module(stand_in._testMethodName)
        if error is None:
            self._report.suite(suite, Outcome("skipped"))
        elif not (LIVE_ROOT and isinstance(error, AttributeError)):
            # Excepted above: the command names a test that this scratch copy does not have.
            cause = str(error).strip().rpartition("\n")[2]
            self._report.suite(suite, Outcome("unloadable", cause))


def _preceded_by(listener: Callable[..., None], method: Callable[..., Any]) -> Callable[..., Any]:
    def call_both(*args: Any, **kwargs: Any) -> Any:
        listener(*args, *kwargs.values())
        return method(*args, **kwargs)

    return call_both


def _fixture_owners(case: TestCase) -> tuple[str, str]:
    cls = type(case)
    return cls.__module__, f"{cls.__module__}.{cls.__qualname__}"


def _suite_of_module(name: str) -> str:
    for folder in sys.path:
        file = os.path.join(folder, *name.split(".")) + ".py"
        if os.path.isfile(file):
            suite = suite_of(file)
            return WHOLE_RUN if suite.startswith("../") else suite
    return WHOLE_RUN
