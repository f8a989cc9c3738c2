"""Reports a unittest program that died while loading, before there was a runner to watch."""

from __future__ import annotations

import sys

from . import environment
from .report import WHOLE_RUN, Outcome, Report, describe, suite_of

_armed = True


def disarm() -> None:
    """A runner has started, and reports for itself."""
    global _armed
    _armed = False


def report(error: BaseException) -> None:
    """Report `error`, which ended the interpreter, if that was going to run unittest."""
    suite = _intended_suite() if _armed else None
    if suite is not None and environment.claim():
        events = Report.begin("unittest")
        events.suite(suite, Outcome("unloadable", describe(error)))
        events.end()


def _intended_suite() -> str | None:
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    if spec is not None and spec.name == "unittest.__main__":
        return WHOLE_RUN
    try:
        with open(sys.argv[0], "rb") as script:
            return suite_of(sys.argv[0]) if b"unittest.main(" in script.read() else None
    except (OSError, IndexError):
        return None
