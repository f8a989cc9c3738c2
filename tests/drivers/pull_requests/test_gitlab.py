"""The script of the job that the docs give for GitLab."""

import json
import os
import re
import subprocess

import pytest
import yaml
from shop import BUGGY, FIX, SOURCE, Repository

PAGE = (SOURCE / "docs/guides/ci.md").read_text()
SCRIPT = yaml.safe_load(re.search(r"(?s)## GitLab.*?```yaml(.*?)```", PAGE)[1])["cflow"]["script"]


@pytest.mark.parametrize("merged_results", [False, True])
def test_only_the_authors_edits_are_judged_by_the_target_branchs_policy(pull, merged_results):
    fork = pull.origin.git("rev-parse", "main")
    head = pull.push(FIX)
    clone = Repository(pull.folder / "clone")
    clone.git("remote", "add", "origin", pull.origin.path)

    def job(on_target):
        target = pull.origin.commit(on_target)
        clone.git("fetch", "-q", "origin", pull.merge_commit() if merged_results else head)
        clone.git("checkout", "-q", "FETCH_HEAD")
        variables = {
            **os.environ,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": fork,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target if merged_results else "",
            "TMPDIR": str(pull.folder),
        }
        command = ["sh", "-ec", "\n".join(SCRIPT) + " --json"]
        done = subprocess.run(command, cwd=clone.path, env=variables, stdout=subprocess.PIPE)
        return done.returncode, [it["path"] for it in json.loads(done.stdout)["changes"]]

    assert job({"other.sh": "echo not the author's\n"}) == (0, ["discount.sh"])
    stricter = BUGGY["cflow.toml"].replace("check.sh", "check.sh && grep -q Copyright discount.sh")
    assert job({"cflow.toml": stricter}) == (1, ["discount.sh"])
