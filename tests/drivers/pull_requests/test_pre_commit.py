"""The hook, installed by the real pre-commit and started by `git commit`."""

import json
import shutil
import subprocess
import sys

import pytest
from shop import BUGGY, CFLOW_CLI, FIX, HELD_FIX, NO_FIX, SOURCE, Repository


def run(shop, *command):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, cwd=shop.path, **output)


def commit(shop, *arguments):
    return run(shop, "git", "commit", "-m", "edit", *arguments)


def assert_passes(done, saying="PASS"):
    assert done.returncode == 0 and saying in done.stdout, done.stdout


def assert_stops(done, saying):
    assert done.returncode != 0 and saying in done.stdout, done.stdout


@pytest.fixture
def shop(tmp_path):
    """The project with the hook installed, and its first commit made through the hook."""
    cflow = Repository(tmp_path / "cflow")
    shutil.copy(SOURCE / ".pre-commit-hooks.yaml", cflow.path)
    shutil.copytree(SOURCE / "hooks", cflow.path / "hooks")
    hook = {"id": "cflow", "verbose": True, "args": ["--scope", "*.sh", "--scope", "cflow.toml"]}
    config = {"repos": [{"repo": str(cflow.path), "rev": cflow.commit({}), "hooks": [hook]}]}
    shop = Repository(tmp_path / "shop")
    shop.write({**BUGGY, ".pre-commit-config.yaml": json.dumps(config)})
    shop.git("add", "-A")
    assert_passes(run(shop, "pre-commit", "install"), "installed")
    assert_passes(commit(shop), "a first commit")
    return shop


def test_the_staged_change_is_judged_and_unstaged_edits_survive(shop):
    def commit_with(staged, unstaged):
        shop.write(staged)
        shop.git("add", "-A")
        shop.write(unstaged)
        done = commit(shop)
        assert (shop.path / "discount.sh").read_text() == unstaged["discount.sh"]
        return done

    assert_stops(commit_with(staged=NO_FIX, unstaged=FIX), "NO_WITNESS")
    assert_passes(commit_with(staged=FIX, unstaged=NO_FIX))
    assert_passes(commit(shop, "--amend"), "nothing is staged")

    shop.git("rm", "-qf", "discount.sh")
    assert_stops(commit(shop), "FAIL")


def test_tests_that_use_git_do_not_write_to_the_commits_index(shop, tmp_path):
    uses_git = '(cd "$(mktemp -d "$OUTSIDE/XXXXXX")"; git init -q; touch stray; git add stray)\n'
    shop.write({"check.sh": uses_git + BUGGY["check.sh"]})
    shop.git("commit", "--no-verify", "-qam", "use git")
    # In a linked work tree git also sets GIT_DIR, and with `-a` the index is a temporary one.
    shop.git("worktree", "add", "-q", tmp_path / "linked")
    shop.path = tmp_path / "linked"
    shop.write(FIX)
    assert_passes(commit(shop, "-a"))
    assert shop.git("show", "--format=", "--name-only") == "discount.sh"
    assert shop.git("status", "--short") == ""


def test_a_hold_stops_the_commit_until_a_person_approves(shop):
    shop.write(HELD_FIX)
    assert_stops(commit(shop, "-a"), "POLICY_CHANGED")
    terminal = [sys.executable, SOURCE / "tests/drivers/terminal.py", "", "y"]
    assert_passes(run(shop, *terminal, CFLOW_CLI, "approve"), "POLICY_CHANGED")
    assert_passes(commit(shop, "-a"))


def test_untracked_files_are_judged_and_a_merge_is_not(shop):
    shop.write({**FIX, "stray.txt": ""})
    stopped = commit(shop, "-a")
    assert_stops(stopped, "OUT_OF_SCOPE")
    assert "untracked files are judged too" in stopped.stdout

    shop.git("checkout", "-qb", "other")
    shop.git("add", "-A")
    shop.git("commit", "--no-verify", "-qm", "unproved")
    shop.git("checkout", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "--no-commit", "other")
    assert_passes(commit(shop), "a merge")
