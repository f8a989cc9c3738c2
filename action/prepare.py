"""The step that asks GitHub everything, before any of the pull request's code runs."""

from __future__ import annotations

import os
from dataclasses import replace

import clone
import workflow
from event import Change, read_change
from history import base_and_tip
from kind import kind_of
from old_files import fetch_old_files
from plan import Plan
from release import find_release
from reviews import GitHubError, PullRequest, read_pull_request


def prepare() -> None:
    token = os.environ.pop("INPUT_TOKEN")
    change = read_change()
    clone.trust_workspace()
    base, tip = base_and_tip(change, token)
    # A queued change lands on the entry ahead, whose tests and policy belong together.
    policy_from = change.queued_after or tip
    fetch_old_files(base, policy_from, token)
    if clone.keeps_credentials():
        workflow.annotate(
            "warning",
            "The checkout left its token in git's configuration, where the tests can read it. "
            "Set `persist-credentials: false` on actions/checkout.",
        )
    workflow.set_output("plan", _plan(change, base, policy_from, token).to_json())


def _plan(change: Change, base: str, policy_from: str, token: str) -> Plan:
    plan = Plan(
        base=base,
        policy_from=policy_from,
        is_queued=change.queued_after is not None,
        kind=kind_of(change.title),
        head=change.head,
        released_by=None,
        why_not_released=[],
    )
    if change.number is None:
        return replace(plan, why_not_released=["The merge group names no pull request."])
    try:
        pull = read_pull_request(change.number, token)
    except GitHubError as error:
        # Only a hold needs the reviews, so this must not stop a change that passes.
        reason = (
            f"The reviews could not be read ({error}). "
            "Give the job `pull-requests: read`, and run it again."
        )
        return replace(plan, why_not_released=[reason])
    head = _queued_head(change, pull) if plan.is_queued else change.head
    released_by, why_not = find_release(pull, head)
    # A job that is run again gets the old event, and so the title from before it was corrected.
    kind = kind_of(pull.title)
    return replace(plan, kind=kind, head=head, released_by=released_by, why_not_released=why_not)


def _queued_head(change: Change, pull: PullRequest) -> str:
    """Nobody reviews a queue's own commit, so a release names the commit that was queued."""
    merged = clone.parents(change.head)[1:]
    # A squash or a rebase does not say which that was. But a push takes a pull request out of the
    # queue, so it is still the head.
    return merged[0] if merged else pull.head
