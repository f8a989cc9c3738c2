"""Fetches the files of the base that the checkout left out. `check` has no token to do so."""

from __future__ import annotations

from pathlib import Path, PurePosixPath
from typing import Iterator, NamedTuple

import clone
import workflow
from clone import GitError, git
from workflow import StepError

POLICY = "cflow.toml"
SUBMODULE = "160000"
ABSENT = "000000"


class OldEntry(NamedTuple):
    path: str
    mode: str
    id: str


def fetch_old_files(base: str, policy_from: str, token: str) -> None:
    top = Path(git("rev-parse", "--show-toplevel"))
    if git("config", "--bool", "remote.origin.promisor") == "true":
        _fill_partial_clone(top, base, policy_from, token)
    _deepen_submodules(top, base, token)


def _fill_partial_clone(top: Path, base: str, policy_from: str, token: str) -> None:
    """A sparse checkout is a partial clone: it has only the files that are on disk."""
    commits = [base, policy_from]
    try:
        needed = {it.id for it in _replaced(top, base, token) if it.mode != SUBMODULE}
        needed.update(blob for commit in commits for blob in _policies(commit, token))
        listing = git("rev-list", "--objects", "--no-walk", "--missing=print", *commits)
        missing = needed & {line[1:] for line in listing.split("\n") if line.startswith("?")}
        if missing:
            clone.fetch_files(token, sorted(missing))
    except GitError as error:
        raise StepError(
            "The checkout lacks files of the base branch, and they could not be fetched. Give the "
            "job `contents: read`, or remove `sparse-checkout` and `filter` from actions/checkout."
            f"\n{error}"
        ) from error


def _deepen_submodules(top: Path, base: str, token: str) -> None:
    """actions/checkout fetches only the commit at which a submodule now stands."""
    for old in _replaced(top, base, token):
        folder = top / old.path
        if old.mode != SUBMODULE or not (folder / ".git").exists():
            continue
        try:
            if not git("rev-parse", "--verify", "--quiet", f"{old.id}^{{commit}}", folder=folder):
                clone.fetch_into_submodule(token, folder, old.id)
            _deepen_submodules(folder, old.id, token)
        except GitError as error:
            # `check` holds a move that it cannot compare, and can still judge the rest.
            workflow.annotate(
                "warning",
                f"The old commit of the submodule {old.path} could not be fetched. Give the Action "
                "a `token` that can read it, or set `fetch-depth: 0` on actions/checkout."
                f"\n{error}",
            )


def _replaced(top: Path, base: str, token: str) -> Iterator[OldEntry]:
    """What `base` has at each path that has changed since."""
    compare = ["diff-tree", "-r", "-z", "--ignore-submodules=none", base, "HEAD"]
    fields = git(*compare, folder=top, settings=clone.credentials(token)).split("\0")
    for header, path in zip(fields[::2], fields[1::2]):
        mode, _, old_id, *_ = header.lstrip(":").split()
        if mode != ABSENT:
            yield OldEntry(path, mode, old_id)


def _policies(commit: str, token: str) -> Iterator[str]:
    listing = git("ls-tree", "-r", "-z", "--full-tree", commit, settings=clone.credentials(token))
    for entry in listing.split("\0"):
        header, _, path = entry.partition("\t")
        if PurePosixPath(path).name == POLICY:
            yield header.split()[2]
