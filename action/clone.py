"""Runs git in the job's checkout."""

from __future__ import annotations

import base64
import os
import subprocess
from pathlib import Path

from workflow import StepError


class GitError(StepError):
    pass


def git(*arguments: str, variables: dict[str, str] | None = None) -> str:
    """What git prints. Exit status 1 without a message is its way to say "none"."""
    done = subprocess.run(
        ["git", *arguments],
        env={**os.environ, **(variables or {}), "GIT_TERMINAL_PROMPT": "0"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0 and (done.returncode != 1 or done.stderr):
        raise GitError(f"`git {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout.strip()


def fetch(token: str, options: list[str], refspecs: list[str]) -> None:
    """The token travels in the environment, so that no file or command line keeps it."""
    credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    # The empty value drops a header that the checkout left behind: GitHub refuses two.
    headers = ["", f"Authorization: Basic {credentials}"] if token else []
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(headers))}
    for index, header in enumerate(headers, first):
        variables[f"GIT_CONFIG_KEY_{index}"] = _header_key()
        variables[f"GIT_CONFIG_VALUE_{index}"] = header
    quietly = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"]
    git("fetch", *quietly, *options, "--", "origin", *refspecs, variables=variables)


def keeps_credentials() -> bool:
    return bool(git("config", "--get-all", _header_key()))


def parents(commit: str) -> list[str]:
    """Read from the object, because a shallow clone hides them from `rev-parse`."""
    header = git("cat-file", "commit", commit).partition("\n\n")[0]
    return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]


def cut_points() -> set[str]:
    """The commits at which a shallow clone's history stops."""
    path = Path(git("rev-parse", "--git-path", "shallow"))
    return set(path.read_text().split()) if path.exists() else set()


def _header_key() -> str:
    return f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
