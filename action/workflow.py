"""What a step says to the runner: outputs, annotations and the job summary."""

from __future__ import annotations

import os
import secrets
from contextlib import contextmanager
from typing import Iterator, Literal


class StepError(Exception):
    """Fails the job. The message gives the reason and the fix."""

    def __init__(self, message: str, outcome: str = "error") -> None:
        super().__init__(message)
        self.outcome = outcome


def set_output(name: str, value: str) -> None:
    end = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", f"{name}<<{end}\n{value}\n{end}\n")


def add_to_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n\n")


def annotate(level: Literal["notice", "warning", "error"], message: str) -> None:
    one_line = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=cflow::{one_line}", flush=True)


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Makes the runner take what is printed meanwhile as plain text."""
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{resume}::", flush=True)


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)
