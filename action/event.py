"""Reads from the workflow's event which change is to be judged."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from workflow import StepError

QUEUE_BRANCH = re.compile(r"refs/heads/gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+")


@dataclass(frozen=True)
class Change:
    # None for a merge group whose branch does not name its pull request.
    number: int | None
    head: str
    base_ref: str
    # Empty for a merge group, whose event has none.
    title: str = ""
    # In a merge queue: the entry ahead, so that each pull request is judged alone.
    queued_after: str | None = None


def read_change() -> Change:
    name = os.environ["GITHUB_EVENT_NAME"]
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if name in ("pull_request", "pull_request_review"):
        pull = event["pull_request"]
        base_ref = f"refs/heads/{pull['base']['ref']}"
        return Change(pull["number"], pull["head"]["sha"], base_ref, title=pull["title"])
    if name == "merge_group":
        group = event["merge_group"]
        named = QUEUE_BRANCH.fullmatch(group["head_ref"])
        number = int(named[1]) if named else None
        return Change(number, group["head_sha"], group["base_ref"], queued_after=group["base_sha"])
    reason = (
        "would give the author's code the repository's secrets"
        if name == "pull_request_target"
        else "has no pull request to judge"
    )
    raise StepError(
        f"The event `{name}` {reason}. "
        "Run cflow on `pull_request`, `pull_request_review` or `merge_group`."
    )
