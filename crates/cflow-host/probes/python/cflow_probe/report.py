"""Writes the events that cflow reads, and reads the tests it asks to leave out."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from .environment import ROOT, RUN

WHOLE_RUN = "*"

_MESSAGE_LIMIT = 300
_SKIP_FILE = os.path.join(RUN, "skip")
_SEPARATORS = re.compile(r"[\t\r\n]")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_MISSING_MODULE_ATTRIBUTE = re.compile(
    r"(partially initialized )?module '[^']+'.* has no attribute"
    r"|<module .*> (does not have the|has no) attribute"  # mock.patch and monkeypatch
    r"|'module' object at \S+ has no attribute"
)


class TestId(NamedTuple):
    """Names a test alike in every copy of the tree."""

    suite: str
    name: str

    @classmethod
    def of(cls, file: str, name: str) -> TestId:
        """The id of the test `name` in `file`."""
        return cls(suite_of(file), _field(name.replace(ROOT, "<root>")))


class Outcome(NamedTuple):
    """How a test or a suite ended."""

    status: str
    message: str = ""

    @classmethod
    def of_error(cls, error: BaseException) -> Outcome:
        """A failure, told apart from code that is merely not there."""
        message = describe(error)
        is_missing = isinstance(error, ImportError) or (
            isinstance(error, AttributeError) and _MISSING_MODULE_ATTRIBUTE.search(message)
        )
        return cls("unloadable" if is_missing else "failed", message)

    @property
    def is_failure(self) -> bool:
        """Whether the runner counts this against the run."""
        return self.status not in ("passed", "skipped")


class Report:
    """One file of events. Each is written at once, as the process may die at any time."""

    def __init__(self, path: str) -> None:
        self.path = path
        # Opened now, before a test can mock `open` or the file system.
        self._file = open(path, "ab", buffering=0)  # noqa: SIM115

    @classmethod
    def begin(cls, runner: str) -> Report:
        """Start a new file, with the whole run open."""
        report = cls(os.path.join(RUN, "reports", f"{runner}-{os.urandom(8).hex()}.tsv"))
        report._write("runner", runner)
        report.open(WHOLE_RUN)
        return report

    def end(self) -> None:
        """Close the whole run, and the file."""
        self.close(WHOLE_RUN)
        self.detach()

    def detach(self) -> None:
        """Stop writing, and leave the run as it stands."""
        self._file.close()

    def open(self, suite: str) -> None:
        """The suite began to load or run."""
        self._write("open", suite)

    def close(self, suite: str) -> None:
        """The suite ended properly."""
        self._write("close", suite)

    def queue(self, test: TestId) -> None:
        """The test is going to run."""
        self._write("queue", *test)

    def result(self, test: TestId, outcome: Outcome) -> None:
        """The test has ended."""
        self._write("result", *test, outcome.status, message=outcome.message)

    def suite(self, suite: str, outcome: Outcome) -> None:
        """Something happened to the suite that no single test accounts for."""
        self._write("suite", suite, outcome.status, message=outcome.message)

    def _write(self, *fields: str, message: str = "") -> None:
        if message:
            fields += (_field(_COLOURS.sub("", message))[:_MESSAGE_LIMIT],)
        # A lost event leaves the report incomplete, which cflow sees; the run must go on.
        with suppress(OSError, ValueError):
            self._file.write(("\t".join(fields) + "\n").encode())


def suite_of(file: str) -> str:
    """The path of `file` from the root of the tree."""
    folder, name = os.path.split(file)
    path = os.path.relpath(os.path.join(os.path.realpath(folder), name), ROOT)
    return _field(path.replace(os.sep, "/"))


def describe(error: BaseException) -> str:
    """The type of `error` and the first line of its text."""
    if type(error).__module__ == "doctest":
        return _describe_example(error)
    lines = []
    with suppress(Exception):  # The code under test may have a broken __str__.
        lines = str(error).strip().splitlines()
    return ": ".join([type(error).__name__, *lines[:1]])


def _describe_example(failure: Any) -> str:
    """The failures of doctest have no text but the place of their test."""
    if hasattr(failure, "exc_info"):
        return describe(failure.exc_info[1])
    got, wanted = _brief(failure.got), _brief(failure.example.want)
    return f"{failure.example.source.strip()} gave {got}, not {wanted}"


def _brief(output: str) -> str:
    """What an example printed. Of a traceback that is the error, which a long one would hide."""
    lines = output.strip().splitlines()
    if lines and lines[0].startswith("Traceback"):
        return lines[-1].strip()
    return output.strip() or "nothing"


def is_narrowed() -> bool:
    """Whether cflow asked for only some of the tests."""
    return os.path.exists(_SKIP_FILE)


def tests_to_skip() -> frozenset[TestId]:
    """The tests that need not run."""
    if not is_narrowed():
        return frozenset()
    with open(_SKIP_FILE, encoding="utf-8", errors="replace") as file:
        rows = (line.rstrip("\n").partition("\t") for line in file)
        return frozenset(TestId(suite, name) for suite, _, name in rows)


def suites_to_skip() -> frozenset[str]:
    """The files that need not be loaded. None if cflow wants to hear of every test there is."""
    if not is_narrowed() or os.path.exists(os.path.join(RUN, "list-tests")):
        return frozenset()
    with open(os.path.join(RUN, "skip-suites"), encoding="utf-8", errors="replace") as file:
        return frozenset(file.read().splitlines())


def _field(text: str) -> str:
    return _SEPARATORS.sub(" ", text).encode(errors="backslashreplace").decode()
