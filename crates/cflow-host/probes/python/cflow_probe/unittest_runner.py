"""Observes unittest's text runner, which Django's and most others are built on."""

from __future__ import annotations

import functools
import unittest
from typing import TYPE_CHECKING, Any

from . import environment, unittest_crash
from .report import WHOLE_RUN, Outcome, Report, describe, tests_to_skip
from .unittest_results import ResultRecorder, id_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .report import TestId


def observe(runner_class: Any) -> None:
    """Report every run of `runner_class` that no other runner has started."""
    run = runner_class.run

    @functools.wraps(run)
    def run_observed(runner: Any, test: Any) -> Any:
        if not environment.claim():
            return run(runner, test)
        unittest_crash.disarm()
        report = Report.begin("unittest")
        try:
            left_out = _narrow(test, tests_to_skip())
            _attach(runner, ResultRecorder(report, _cases(test)))
            result = run(runner, test)
        except BaseException as error:
            report.suite(WHOLE_RUN, Outcome("cut", describe(error)))
            raise
        finally:
            vars(runner).pop("_makeResult", None)
            report.end()
            environment.release()
        # Since Python 3.12, a count of zero fails the run.
        result.testsRun = result.testsRun or left_out
        return result

    runner_class.run = run_observed


def _attach(runner: Any, recorder: ResultRecorder) -> None:
    make_result = runner._makeResult
    runner._makeResult = lambda: recorder.listen_to(make_result())
    runner.failfast = False


def _cases(test: Any) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestCase):
        yield test
    elif isinstance(test, unittest.BaseTestSuite):
        for child in test:
            yield from _cases(child)


def _narrow(suite: Any, skip: frozenset[TestId]) -> int:
    """Remove the tests in `skip` from `suite`, and count them."""
    if not skip or not isinstance(suite, unittest.BaseTestSuite):
        return 0
    children = suite._tests
    kept = [
        child
        for child in children
        if not (isinstance(child, unittest.TestCase) and id_of(child) in skip)
    ]
    suite._tests = kept
    return len(children) - len(kept) + sum(_narrow(child, skip) for child in kept)
