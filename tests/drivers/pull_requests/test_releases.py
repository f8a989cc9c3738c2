"""Who can release what."""

from shop import FIX, HELD_FIX, NO_FIX


def line_for(commit):
    return f"/cflow release {commit}"


def test_the_line_that_a_hold_offers_releases_that_commit_alone(pull):
    line = line_for(pull.push(HELD_FIX))
    held = pull.job()
    assert not held.succeeded and held.outcome == "hold" and f"\n{line}\n" in held.summary

    for _ in range(120):
        pull.github.review("One more remark.", state="COMMENTED")
    pull.github.review(f"The time limit is fine.\r\n{line}\r\n", state="COMMENTED")
    released = pull.job("pull_request_review")
    assert released.succeeded and released.outcome == "released"
    assert "maintainer released" in released.summary
    assert pull.queue_job(ahead=pull.origin.git("rev-parse", "main")).outcome == "released"

    pull.push({"notes.md": "A later push\n"})
    later = pull.job()
    assert later.outcome == "hold" and "of another commit" in later.summary


def test_no_other_review_releases_and_each_is_told_why(pull):
    older = pull.push(HELD_FIX)
    head = pull.push({"notes.md": "A later push\n"})
    line, review = line_for(head), pull.github.review
    review(line, "author", state="COMMENTED")
    review(line, "reader", authorCanPushToRepository=False)
    review(line, "bot", kind="Bot")
    review(line, author=None)
    review(line_for(older), "early", commit={"oid": older})
    review(line_for(older), "moved")
    review(line_for(head[:7]), "brief")
    review(line, "edited", lastEditedAt="2026-01-02T00:00:00Z")
    review(line, "dismissed", state="DISMISSED")
    review(line, "undecided")
    review("On second thought, no.", "undecided", state="CHANGES_REQUESTED")
    review(line, "pending", state="PENDING", submittedAt=None)
    for unmeant in ["> {}", "Do not write {}", "    {}", "```\n{}\n```", "<!--\n{}\n-->"]:
        review(unmeant.format(line), "quoting")
    job = pull.job("pull_request_review")
    assert not job.succeeded and job.outcome == "hold"
    assert [it for it in job.summary.splitlines() if it.startswith("The release by")] == [
        f"The release by {who} does not count: {why}."
        for who, why in [
            ("author", "they opened the pull request"),
            ("reader", "they lack write permission"),
            ("bot", "it is not a person's"),
            ("a deleted account", "it is not a person's"),
            ("early", "the review is of another commit"),
            ("moved", "its line does not name the head commit in full"),
            ("brief", "its line does not name the head commit in full"),
            ("edited", "the review was edited"),
            ("dismissed", "the review was dismissed"),
            ("undecided", "they asked for changes, or a later review of theirs was dismissed"),
        ]
    ]

    review(line, "undecided")
    assert pull.run("pull_request_review").outcome == "released"


def test_only_a_hold_is_released(pull):
    pull.github.review(line_for(pull.push({**HELD_FIX, **NO_FIX})))
    failed = pull.job()
    assert not failed.succeeded and failed.outcome == "fail"

    pull.github.review(line_for(pull.push(FIX)))
    unsettled = pull.job(verify="echo '# again' >> discount.sh")
    assert not unsettled.succeeded and unsettled.outcome == "inconclusive"

    refused = pull.run(scope="../outside")
    assert not refused.succeeded and refused.outcome == "error"


def test_reviews_that_cannot_be_read_stop_no_pass_and_release_no_hold(pull):
    pull.github.lets_read_reviews = False
    pull.push(FIX)
    assert pull.job().outcome == "pass"
    pull.github.review(line_for(pull.push(HELD_FIX)))
    job = pull.job()
    assert job.outcome == "hold" and "pull-requests: read" in job.summary
