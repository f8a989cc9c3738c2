"""Runs git in the job's checkout."""

from __future__ import annotations

import base64
import os
import subprocess
from pathlib import Path
from typing import Sequence, Tuple
from urllib.parse import urlsplit

from workflow import StepError

# A key of git's configuration, and its value.
Setting = Tuple[str, str]

FETCH = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"]


class GitError(StepError):
    pass


def git(
    *arguments: str,
    folder: Path | None = None,
    settings: Sequence[Setting] = (),
    stdin: str = "",
) -> str:
    """What git prints. Exit status 1 without a message is its way to say "none"."""
    done = subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env={**os.environ, **_as_variables(settings), "GIT_TERMINAL_PROMPT": "0"},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0 and (done.returncode != 1 or done.stderr):
        raise GitError(f"`git {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout.strip()


def trust_workspace() -> None:
    """In a container job another user owns the checkout, and git refuses to read it.

    actions/checkout lifts that only for its own step.
    """
    workspace, here = Path(os.environ["GITHUB_WORKSPACE"]).resolve(), Path.cwd()
    top = next((it for it in [here, *here.parents] if (it / ".git").exists()), None)
    if top is None or workspace not in [top, *top.parents]:
        return
    try:
        git("rev-parse", "--git-dir")
    except GitError as error:
        if "safe.directory" in str(error):
            # Older gits read this setting from no other place, and the tests may need it too.
            git("config", "--global", "--add", "safe.directory", str(top))


def credentials(token: str) -> list[Setting]:
    """Git sends them to this job's GitHub alone."""
    encoded = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    # The empty value drops a header that the checkout left behind: GitHub refuses two.
    headers = ["", f"Authorization: Basic {encoded}"] if token else []
    return [(_header_key(), header) for header in headers]


def fetch(token: str, options: list[str], refspecs: list[str]) -> None:
    git(*FETCH, *options, "--", "origin", *refspecs, settings=credentials(token))


def fetch_files(token: str, blobs: list[str]) -> None:
    """In one request. Left to itself, a partial clone makes one for each."""
    settings = [*credentials(token), ("fetch.negotiationAlgorithm", "noop")]
    git(
        *FETCH, "--filter=blob:none", "--stdin", "origin", settings=settings, stdin="\n".join(blobs)
    )


def fetch_into_submodule(token: str, folder: Path, commit: str) -> None:
    # As actions/checkout does, reach an SSH address on this GitHub with the token.
    server = os.environ["GITHUB_SERVER_URL"]
    over_http = (f"url.{server}/.insteadOf", f"git@{urlsplit(server).hostname}:")
    settings = [*credentials(token), over_http]
    git(*FETCH, "--depth=1", "origin", commit, folder=folder, settings=settings)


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


def _as_variables(settings: Sequence[Setting]) -> dict[str, str]:
    """Settings travel in the environment, so that no file or command line keeps the token."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        variables[f"GIT_CONFIG_KEY_{index}"] = key
        variables[f"GIT_CONFIG_VALUE_{index}"] = value
    return variables
