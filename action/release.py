"""Decides whether a maintainer has released the hold on one commit."""

from __future__ import annotations

import re

from reviews import PullRequest, Review

COMMAND = "/cflow release"
REFUSALS_SHOWN = 10
# A line that is only shown as an example, or that readers cannot see, is not meant.
FENCED_OR_HIDDEN = re.compile(r"(```|~~~).*?(\1|\Z)|<!--.*?(-->|\Z)", re.DOTALL)


def release_line(commit: str) -> str:
    """The text names the commit, because GitHub can move an approval to a later one."""
    return f"{COMMAND} {commit}"


def find_release(pull: PullRequest, commit: str) -> tuple[str | None, list[str]]:
    """Who released `commit`, if anyone did, and why each other attempt does not count."""
    refusals = []
    for index, review in enumerate(pull.reviews):
        if any(line.startswith(COMMAND) for line in _lines(review)):
            flaw = _flaw(review, pull.author, commit, later=pull.reviews[index + 1 :])
            if flaw is None:
                return review.reviewer, []
            refusals.append(f"The release by {review.reviewer} does not count: {flaw}.")
    return None, list(dict.fromkeys(refusals))[-REFUSALS_SHOWN:]


def _flaw(review: Review, author: str | None, commit: str, later: list[Review]) -> str | None:
    if not review.is_by_person:
        return "it is not a person's"
    if review.reviewer == author:
        return "they opened the pull request"
    if not review.can_push:
        return "they lack write permission"
    if review.commit != commit:
        return "the review is of another commit"
    if release_line(commit) not in _lines(review):
        return "its line does not name the head commit in full"
    # Anyone with write permission can edit another's review, and the author may have it.
    if review.was_edited:
        return "the review was edited"
    if review.state == "DISMISSED":
        return "the review was dismissed"
    # A dismissed request for changes still counts, or the author could bring the release back.
    states = {it.state for it in [review, *later] if it.reviewer == review.reviewer}
    if not states <= {"APPROVED", "COMMENTED"}:
        return "they asked for changes, or a later review of theirs was dismissed"
    return None


def _lines(review: Review) -> list[str]:
    return [line.rstrip() for line in FENCED_OR_HIDDEN.sub(" ", review.body).split("\n")]
