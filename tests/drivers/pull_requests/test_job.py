"""The Action's inputs and its binary, and what the pull request's code can reach."""

import json
import os
import re
import subprocess
from pathlib import Path

from mock_github import BASIC, TOKEN
from runner import ACTION
from shop import BUGGY, CFLOW_CLI, FIX, NO_FIX, SOURCE

# Building for real would take minutes.
CARGO = f"""#!/bin/sh
echo "$PWD $CFLOW_WEB $1 $2 $3 $4 $5" >> "$OUTSIDE/builds"
mkdir -p "$6/bin" && ln -s '{CFLOW_CLI}' "$6/bin/cflow-cli"
"""


def test_the_binary_is_built_once_from_the_actions_own_source(pull, tmp_path, monkeypatch):
    cargo = tmp_path / "bin/cargo"
    cargo.parent.mkdir()
    cargo.write_text(CARGO)
    cargo.chmod(0o755)
    monkeypatch.setenv("PATH", str(cargo.parent), prepend=os.pathsep)
    pull.push(FIX)
    warming = pull.job("push", binary="", install_only="true")
    assert warming.succeeded and warming.outcome == ""
    assert pull.job(binary="").outcome == "pass"
    build = f"{SOURCE} skip install --locked --path crates/cflow-cli --root\n"
    assert (tmp_path / "builds").read_text() == build

    missing = pull.run(binary="no-such-program")
    assert missing.outcome == "error" and "the input `binary`" in missing.commands()[0]


def test_the_inputs_reach_the_check(pull):
    pull.origin.commit({f"my shop/{name}": text for name, text in {**BUGGY, **FIX}.items()})
    pull.push({"my shop/discount.sh": FIX["discount.sh"] + "# tidied\n"})
    there = {"working_directory": "my shop"}
    assert "UNWITNESSED" in pull.job(**there).summary
    assert pull.run(**there, refactor="true", scope="docs\n discount.sh\n\n").outcome == "pass"
    assert "OUT_OF_SCOPE" in pull.run(**there, refactor="true", scope="docs").summary


def test_the_receipt_is_for_the_tree_that_was_judged(pull):
    pull.push(FIX)
    receipt = Path(pull.job().outputs["receipt"])
    assert json.loads(receipt.read_text())["_type"] == "https://in-toto.io/Statement/v1"
    verify = [CFLOW_CLI, "receipt", "verify", receipt]
    assert subprocess.run(verify, cwd=pull.workspace.path).returncode == 0
    pull.workspace.commit(NO_FIX)
    assert subprocess.run(verify, cwd=pull.workspace.path).returncode != 0


def test_the_tests_get_neither_the_token_nor_the_runners_files(pull, tmp_path):
    pull.push(FIX)
    verify = '(env; git config --list) >> "$OUTSIDE/seen"; sh check.sh'
    tokens = {"GITHUB_TOKEN": TOKEN, "GH_TOKEN": TOKEN, "ACTIONS_RUNTIME_TOKEN": TOKEN}
    job = pull.job(variables=tokens, verify=verify)
    seen = (tmp_path / "seen").read_text()
    assert job.outcome == "pass" and "GITHUB_REPOSITORY=OWNER/shop" in seen
    for withheld in [TOKEN, BASIC, "GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "STEP_SUMMARY"]:
        assert withheld not in seen + job.log


def test_a_token_that_the_checkout_kept_is_pointed_out(pull):
    pull.check_out(pull.push(FIX), keep_credentials=True)
    job = pull.run()
    [warning] = job.commands()
    assert job.outcome == "pass" and "persist-credentials: false" in warning


def test_names_and_output_stay_text(pull):
    pull.base = "release/$(false);`false`'\"%0A"
    pull.origin.git("checkout", "-qb", pull.base)
    pull.origin.commit(FIX)
    pull.push(
        {
            "check.sh": "echo '::warning::from a test'; false\n",
            "##[warning]from a name": "",
            "json.py": "raise SystemExit('the Action imported the pull request')\n",
        }
    )
    job = pull.job(variables={"PYTHONPATH": "."}, scope="check.sh")
    assert job.outcome == "fail" and "##[warning]from a name" in job.log
    [only] = job.commands()
    assert only.startswith("::error title=cflow::The change is refused.")


def test_every_action_that_is_used_is_pinned_to_a_commit():
    """A repository that requires this refuses the job even for a step that would be skipped."""
    used = [step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step]
    for workflow in (SOURCE / ".github/workflows").iterdir():
        used += re.findall(r"uses: (\S+)", workflow.read_text())
    assert used and [it for it in used if not re.fullmatch(r".+@[0-9a-f]{40}", it)] == []
