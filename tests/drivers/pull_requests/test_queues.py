"""Merge queues: which policy applies, and what becomes of a release."""

import pytest
from reports import changed
from shop import BUGGY, FIX, HELD_FIX


def entry_ahead(pull, files):
    pull.origin.git("checkout", "-qb", "ahead")
    return pull.origin.commit(files)


@pytest.mark.parametrize("squash", [False, True])
def test_a_hold_stays_in_the_queue_until_the_pull_requests_head_is_released(pull, squash):
    line = f"/cflow release {pull.push(HELD_FIX)}"
    ahead = entry_ahead(pull, {"other.sh": "echo not the author's\n"})
    held = pull.queue_job(ahead, squash)
    assert held.outcome == "hold" and line in held.summary
    assert "add the pull request to the queue again" in held.summary
    pull.github.review(line)
    assert pull.queue_job(ahead, squash).outcome == "released"


def test_a_release_of_a_later_push_does_not_release_what_was_queued(pull):
    pull.push(HELD_FIX)
    event = pull.enqueue(pull.origin.git("rev-parse", "main"))
    pull.github.review(f"/cflow release {pull.push({'notes.md': 'A later push'})}")
    assert pull.run("merge_group", event).outcome == "hold"


def test_the_policy_is_the_one_that_the_entry_ahead_leaves(pull):
    pull.push(FIX)
    stricter = 'verify = "sh check.sh && grep -q Copyright discount.sh"\n'
    job = pull.queue_job(entry_ahead(pull, {**BUGGY, "cflow.toml": stricter}))
    assert job.outcome == "fail" and changed(job) == ["discount.sh"]
