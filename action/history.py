"""Finds the commit to compare with and the tip of the base branch, and fetches what is missing."""

from __future__ import annotations

import clone
from clone import GitError, git
from event import Change
from workflow import StepError

TIP = "refs/cflow/base"
EVER_DEEPER = ["--depth=50", "--depth=1000", "--unshallow"]


def base_and_tip(change: Change, token: str) -> tuple[str, str]:
    checked_out = _checked_out(change)
    fork_of = change.queued_after or TIP
    for depth in EVER_DEEPER:
        is_shallow = bool(clone.cut_points())
        try:
            refspecs = [f"+{change.base_ref}:{TIP}", checked_out]
            clone.fetch(token, [depth] if is_shallow else [], refspecs)
        except GitError as error:
            # With `fetch-depth: 0`, the checkout has just fetched the branch itself.
            fetched = change.base_ref.replace("refs/heads/", "refs/remotes/origin/", 1)
            if is_shallow or not git("rev-parse", "--verify", "--quiet", fetched):
                raise StepError(
                    "The checkout lacks the base branch's history, and it could not be fetched. "
                    "Give the job `contents: read`, or set `fetch-depth: 0` on actions/checkout.\n"
                    f"{error}"
                ) from error
            git("update-ref", TIP, fetched)
        base = _sure_merge_base(checked_out, fork_of)
        if base:
            return base, git("rev-parse", TIP)
    raise StepError(f"The change shares no history with {change.base_ref}. Rebase it onto that.")


def _checked_out(change: Change) -> str:
    """A release is for one commit, so the tree must be that commit's, or that of its merge."""
    try:
        commit = git("rev-parse", "--verify", "HEAD")
    except GitError as error:
        raise StepError(f"There is no checkout. Run actions/checkout first.\n{error}") from error
    if commit != change.head and clone.parents(commit)[1:] != [change.head]:
        raise StepError(
            f"The checkout is at {commit}, which is neither the head commit {change.head} nor "
            "its merge. Remove `ref` from actions/checkout, or resolve the pull request's "
            "conflicts. After a newer push, see that push's run."
        )
    return commit


def _sure_merge_base(one: str, other: str) -> str | None:
    """None while a newer common ancestor may lie behind the cut of a shallow clone."""
    if not git("rev-parse", "--verify", "--quiet", f"{other}^{{commit}}"):
        return None
    base = git("merge-base", one, other)
    if base and clone.cut_points().isdisjoint(git("rev-list", one, other, f"^{base}").split()):
        return base
    return None
