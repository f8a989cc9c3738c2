"""Which change the Action judges, and by which policy."""

import json
from pathlib import Path

import pytest
from reports import changed, codes, report
from shop import FIX, NO_FIX


def test_an_honest_fix_passes_without_the_whole_history(pull):
    pull.origin.add_empty_commits("main", 80)
    pull.push(FIX)
    tip = pull.origin.commit({"other.sh": "echo not the author's\n"})
    job = pull.job()
    assert job.succeeded and job.outcome == "pass" and job.commands() == []
    assert (report(job)["base"], changed(job)) == (tip, ["discount.sh"])
    assert "pass" in job.summary.lower()
    assert json.loads(Path(job.outputs["sarif"]).read_text())["version"] == "2.1.0"
    assert pull.workspace.git("rev-parse", "--is-shallow-repository") == "true"


def test_a_head_checkout_is_deepened_to_the_fork_point(pull):
    fork = pull.origin.git("rev-parse", "main")
    head = pull.push(FIX)
    pull.origin.add_empty_commits("main", 80)
    pull.check_out(head)
    job = pull.run()
    assert job.outcome == "pass" and report(job)["base"] == fork


def test_an_older_common_commit_is_not_taken_for_one_behind_the_cut(pull):
    git = pull.origin.git
    pull.push(FIX)
    git("branch", "short")
    merged = pull.origin.commit({"other.sh": "echo not the author's\n"})
    git("checkout", "-q", "topic")
    git("merge", "-q", "-m", "catch up", "main")
    git("checkout", "-q", "short")
    pull.origin.commit({"notes.md": "A short way back to the first fork point\n"})
    pull.origin.add_empty_commits("main", 80)
    git("checkout", "-q", "main")
    git("merge", "-q", "-m", "merge", "short")
    pull.github.head = git("rev-parse", "topic")
    pull.check_out(pull.github.head)
    assert report(pull.run())["base"] == merged


def test_a_pull_request_cannot_loosen_its_own_policy(pull):
    pull.push({**NO_FIX, "cflow.toml": 'verify = "true"\nno_proof = ["*.sh"]\n'})
    job = pull.job()
    assert not job.succeeded and job.outcome == "fail"
    assert "POLICY_CHANGED" in codes(job) and "POLICY_CHANGED" in job.summary


def test_a_branch_from_before_the_policy_was_tightened_meets_the_new_one(pull):
    head = pull.push(FIX)
    pull.check_out(head)
    assert pull.run().outcome == "pass"
    stricter = 'verify = "sh check.sh && grep -q Copyright discount.sh"\n'
    pull.origin.commit({"cflow.toml": stricter})
    pull.check_out(head)
    job = pull.run()
    assert not job.succeeded and "Copyright" in json.dumps(report(job)["commands"])
    assert changed(job) == ["discount.sh"]


def test_a_merge_group_is_judged_without_the_entry_ahead(pull):
    pull.push(FIX)
    pull.origin.git("checkout", "-qb", "ahead")
    job = pull.queue_job(ahead=pull.origin.commit({"other.sh": "echo not the author's\n"}))
    assert job.outcome == "pass" and changed(job) == ["discount.sh"]


def test_a_clone_that_cannot_be_deepened_is_explained_and_the_fix_works(pull):
    head = pull.push(FIX)
    pull.check_out(head)
    pull.github.lets_fetch = False
    job = pull.run()
    assert not job.succeeded and job.outcome == "error"
    assert [job.outputs[name] for name in ["sarif", "json", "receipt"]] == ["", "", ""]
    [error] = job.commands()
    assert "fetch-depth: 0" in error and "403" in error

    pull.github.lets_fetch = True
    pull.check_out(head, whole_history=True)
    pull.github.lets_fetch = False
    assert pull.run().outcome == "pass"


def test_a_branch_without_common_history_is_refused(pull):
    pull.origin.git("checkout", "-q", "--orphan", "topic")
    pull.github.head = pull.origin.commit(FIX)
    pull.check_out(pull.github.head)
    job = pull.run()
    assert job.outcome == "error" and "shares no history" in job.log


def test_a_checkout_of_another_commit_is_refused(pull):
    pull.push(FIX)
    pull.check_out(pull.merge_commit())
    pull.push(NO_FIX)
    job = pull.run()
    assert job.outcome == "error" and "neither the head commit" in job.log


@pytest.mark.parametrize("event", ["pull_request_target", "push"])
def test_other_events_are_refused(pull, event):
    pull.push(FIX)
    job = pull.job(event)
    assert not job.succeeded and f"The event `{event}`" in job.log
