"""What a title declares, what a bot's update needs, and what the summary shows."""

import json

import pytest
from reports import codes, report
from shop import FIX

REWRITE = {"discount.sh": "echo $(($1 - $1 * $2 / 100))\n"}
NOTES = {"notes.md": "Discounts are in percent.\n"}


@pytest.mark.parametrize(
    ("title", "files", "outcome", "code"),
    [
        ("Tidy the discount", REWRITE, "hold", "UNWITNESSED"),
        ("refactor: tidy the discount", REWRITE, "hold", "REFACTOR"),
        ("fix(shop)!: round down", REWRITE, "fail", "NO_WITNESS"),
        ("Feat: round down", REWRITE, "fail", "NO_WITNESS"),
        ("chore: tidy up", REWRITE, "fail", "WRONG_KIND"),
        ("docs: explain it", REWRITE, "fail", "WRONG_KIND"),
        ("test: cover it", REWRITE, "fail", "WRONG_KIND"),
        ("chore(deps): follow the new API", REWRITE, "hold", "UNWITNESSED"),
        ("docs: explain it", NOTES, "pass", None),
    ],
)
def test_a_title_declares_the_kind_and_agrees_to_nothing(pull, title, files, outcome, code):
    pull.origin.commit(FIX)
    pull.github.title = title
    pull.push(files)
    job = pull.job()
    assert job.outcome == outcome and (code is None or code in codes(job)), job
    assert ("edit the title" in job.summary) == (outcome == "fail")


def test_the_title_is_read_in_a_queue_and_gives_way_to_the_inputs(pull):
    tip = pull.origin.commit(FIX)
    pull.github.title = "chore: tidy up"
    pull.push(REWRITE)
    assert pull.queue_job(tip).outcome == "fail"
    assert pull.job(kind_from_title="false").outcome == "hold"
    assert pull.run(refactor="true").outcome == "pass"
    pull.github.lets_read_reviews = False
    assert pull.run().outcome == "fail"


def dependency(version):
    wanted = {"name": "shop", "dependencies": {"rates": version}}
    packages = {"": wanted, "node_modules/rates": {"version": version}}
    lock = {"name": "shop", "lockfileVersion": 3, "packages": packages}
    return {"package.json": json.dumps(wanted), "package-lock.json": json.dumps(lock)}


@pytest.mark.parametrize(
    "title",
    [
        "Bump rates from 1.0.0 to 1.1.0",
        "build(deps): bump rates from 1.0.0 to 1.1.0",
        "fix(deps): update dependency rates to v1.1.0",
    ],
)
def test_a_bots_dependency_update_passes_without_a_person(pull, title):
    def job_with(installed):
        pull.check_out(pull.merge_commit())
        manifest = json.dumps({"name": "rates", "version": installed})
        pull.workspace.write({"node_modules/rates/package.json": manifest})
        return pull.run()

    pull.origin.commit({**FIX, **dependency("1.0.0"), ".gitignore": "node_modules/\n"})
    pull.github.title = title
    pull.push(dependency("1.1.0"))
    job = job_with(installed="1.1.0")
    assert job.succeeded and job.outcome == "pass", job
    assert {edit["role"] for edit in report(job)["edits"]} == {"dependency"}
    assert "DEPENDENCIES_STALE" in codes(job_with(installed="1.0.0"))


def test_the_summary_is_the_map_of_edits(pull):
    shop = "def price(total, off):\n    return {}\n\n\ndef tax(total):\n    return total * {}\n"
    test = "from shop import price\n\n\ndef test_{}():\n    assert price(200, {}) == {}\n"
    pull.origin.commit(
        {
            ".gitignore": "__pycache__/\n",
            "cflow.toml": 'verify = "python3 -m pytest"\n',
            "shop.py": shop.format("total - off", "0.2"),
            "test_full.py": test.format("full", 0, 200),
        }
    )
    fixed = shop.format("total * (100 - off) / 100", "0.25")
    pull.push({"shop.py": fixed, "test_off.py": test.format("off", 10, 180)})
    job = pull.job()
    evidence = {
        it["name"]: it["evidence"] for it in report(job)["edits"] if it["path"] == "shop.py"
    }
    assert job.outcome == "pass" and evidence == {"price": "proved", "tax": "unrun"}
    assert "1 of 2 edits proved" in job.summary
    [to_read] = [line for line in job.summary.splitlines() if line.startswith("- `shop.py:")]
    assert "`tax`" in to_read and "test_off" in job.summary
