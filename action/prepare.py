"""The step that asks GitHub everything, before any of the pull request's code runs."""

from __future__ import annotations

import os

import clone
import workflow
from event import Change, read_change
from history import base_and_tip
from old_files import fetch_old_files
from plan import Plan
from release import find_release
from reviews import GitHubError, read_pull_request


def prepare() -> None:
    token = os.environ.pop("INPUT_TOKEN")
    change = read_change()
    clone.trust_workspace()
    base, tip = base_and_tip(change, token)
    fetch_old_files(base, tip, token)
    if clone.keeps_credentials():
        workflow.annotate(
            "warning",
            "The checkout left its token in git's configuration, where the tests can read it. "
            "Set `persist-credentials: false` on actions/checkout.",
        )
    workflow.set_output("plan", _plan(change, base, tip, token).to_json())


def _plan(change: Change, base: str, tip: str, token: str) -> Plan:
    if change.number is None:
        return Plan(base, tip, change.head, None, ["The merge group names no pull request."])
    try:
        pull = read_pull_request(change.number, token)
    except GitHubError as error:
        # Only a hold needs the reviews, so this must not stop a change that passes.
        reason = (
            f"The reviews could not be read ({error}). "
            "Give the job `pull-requests: read`, and run it again."
        )
        return Plan(base, tip, change.head, None, [reason])
    # Nobody reviews a queue's own commit. A push takes a pull request out of the queue, so its
    # head is the one that was queued.
    head = pull.head if change.queued_after else change.head
    return Plan(base, tip, head, *find_release(pull, head))
