"""Checkouts that lack something: an owner whom git trusts, a submodule's history, or files."""

import pytest
from reports import changed, codes
from shop import BUGGY, CFLOW_CLI, FIX, Repository

# Git's own switch for its tests. A real other owner would need root.
OTHER_OWNER = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
# The switch would also disown the repositories that cflow makes for itself.
CHECK_AS_OWNER = f"""#!/bin/sh
git rev-parse HEAD && unset GIT_TEST_ASSUME_DIFFERENT_OWNER && exec '{CFLOW_CLI}' "$@"
"""


def test_a_container_job_trusts_its_workspace_and_nothing_else(pull):
    def trusted():
        listed = pull.origin.git("config", "--global", "--list").splitlines()
        return [line for line in listed if line.startswith("safe.directory=")]

    pull.push(FIX)
    assert pull.job().outcome == "pass" and trusted() == []

    elsewhere = {**OTHER_OWNER, "GITHUB_WORKSPACE": str(pull.folder / "job/temp")}
    assert "dubious ownership" in pull.run(variables=elsewhere).log and trusted() == []

    binary = pull.folder / "check-as-owner"
    binary.write_text(CHECK_AS_OWNER)
    binary.chmod(0o755)
    job = pull.run(variables=OTHER_OWNER, binary=str(binary))
    assert job.outcome == "pass", job
    assert trusted() == [f"safe.directory={pull.workspace.path}"]


def point(repository, path, url, commit):
    """Stages `path` as a submodule at `commit`."""
    (repository.path / path).mkdir(exist_ok=True)
    repository.write({".gitmodules": f'[submodule "{path}"]\npath = {path}\nurl = {url}\n'})
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")


@pytest.mark.parametrize("url", ["../prices", "git@127.0.0.1:OWNER/prices"])
def test_a_submodule_is_compared_with_its_old_commit(pull, url, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "http")
    rules, prices = (Repository(pull.github.root / "OWNER" / it) for it in ["rules", "prices"])
    point(prices, "rules", "../rules", rules.commit({"discount.sh": BUGGY["discount.sh"]}))
    point(pull.origin, "prices", url, prices.commit({}))
    pull.origin.commit({"discount.sh": 'sh prices/rules/discount.sh "$@"\n'})

    point(prices, "rules", "../rules", rules.commit(FIX))
    point(pull.origin, "prices", url, prices.commit({}))
    pull.push({})
    job = pull.job()
    assert job.outcome == "pass" and changed(job) == ["prices/rules/discount.sh"], job


def test_a_submodules_old_commit_that_is_gone_is_explained(pull):
    prices = Repository(pull.github.root / "OWNER/prices")
    point(pull.origin, "prices", "../prices", "1" * 40)
    pull.origin.commit({})
    point(pull.origin, "prices", "../prices", prices.commit({"rate.sh": "echo 10\n"}))
    pull.push(FIX)
    job = pull.job()
    assert job.outcome == "hold", job
    assert "old commit of the submodule prices" in job.commands()[0]


def test_a_sparse_clone_gets_the_old_files_and_the_policy_but_not_the_rest(pull):
    pull.origin.commit({"archive/old.txt": "Left out\n", "lib/a.sh": "echo a\n"})
    unneeded = pull.origin.git("rev-parse", "HEAD:archive/old.txt")
    head = pull.push(FIX)
    pull.origin.commit({"cflow.toml": BUGGY["cflow.toml"] + 'timeout = "1m"\n'})
    pull.check_out(head, sparse=["lib"])
    job = pull.run()
    assert job.outcome == "pass" and changed(job) == ["discount.sh"], job
    missing = pull.workspace.git("rev-list", "--objects", "--missing=print", "HEAD")
    assert f"?{unneeded}" in missing.split()


def test_an_edit_outside_a_sparse_checkout_is_no_pass(pull):
    pull.origin.commit({"archive/old.sh": "echo old\n", "lib/a.sh": "echo a\n"})
    pull.push({**FIX, "archive/old.sh": "echo new\n"})
    pull.check_out(pull.merge_commit(), sparse=["lib"])
    job = pull.run()
    assert job.outcome == "hold" and "UNTESTED_CHANGE" in codes(job), job
