"""The step that runs `cflow-cli check`, and turns its answer into the job's."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from pathlib import Path

import workflow
from plan import Plan
from release import release_line
from workflow import StepError

OUTCOMES = {0: "pass", 1: "fail", 3: "hold", 4: "inconclusive"}
FAILURES = {
    "fail": "The change is refused. The job summary has the findings.",
    "inconclusive": "The check could not be made. The job summary says why.",
    "error": "cflow-cli gave no verdict. The log above says why.",
}
REPORTS = {
    "markdown": "summary.md",
    "sarif": "cflow.sarif",
    "json": "cflow.json",
    "receipt": "cflow.intoto.json",
}
# GitHub drops a summary of more than 1 MiB.
SUMMARY_BYTES = 1_000_000
# Tokens, and the files through which a process commands the runner.
WITHHELD = re.compile(
    r"ACTIONS_.*|INPUT_(BINARY|KIND_FROM_TITLE|PLAN|REFACTOR|SCOPE|VERIFY)"
    r"|(GH|GITHUB)_(ENTERPRISE_)?TOKEN|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)"
)


def judge() -> None:
    plan = Plan.from_json(os.environ["INPUT_PLAN"])
    folder = Path(tempfile.mkdtemp(prefix="cflow-", dir=os.environ["RUNNER_TEMP"]))
    outcome = _check(plan, folder)
    _publish_reports(folder)
    if outcome == "fail" and (kind := _titles_kind(plan)):
        workflow.add_to_summary(
            f"The title declares the kind `{kind}`. If the change is of another, edit the title."
        )
    if outcome == "pass":
        workflow.set_output("outcome", outcome)
    elif outcome != "hold":
        raise StepError(FAILURES[outcome], outcome)
    elif plan.released_by:
        released = f"{plan.released_by} released the hold on {plan.head}."
        workflow.add_to_summary(f"**{released}**")
        workflow.annotate("notice", released)
        workflow.set_output("outcome", "released")
    else:
        how = (
            "The change is held. Someone with write permission, other than its author, "
            "can release it with this line in a review:"
        )
        line = release_line(plan.head)
        then = ["Then add the pull request to the queue again."] if plan.is_queued else []
        remarks = [*then, *plan.why_not_released]
        workflow.add_to_summary("\n\n".join([how, f"```\n{line}\n```", *remarks]))
        raise StepError("\n".join([how, line, *remarks]), outcome)


def _check(plan: Plan, folder: Path) -> str:
    """The exit status decides, because the tests could write to a report."""
    binary = os.environ["INPUT_BINARY"]
    command = [binary, "check", f"--base={plan.base}", f"--policy-from={plan.policy_from}"]
    command += [f"--write={form}={folder / name}" for form, name in REPORTS.items()]
    command += _input_flags()
    if kind := _titles_kind(plan):
        # Any author can write a title, so it is no person's agreement to a refactor.
        command.append(f"--claim={kind}")
    variables = {name: value for name, value in os.environ.items() if not WITHHELD.fullmatch(name)}
    # In an empty home, no earlier result or approval can count.
    variables["CFLOW_HOME"] = str(folder / "home")
    try:
        # One stream, so that nothing printed can overtake the line that stops commands.
        with workflow.commands_stopped():
            done = subprocess.run(command, env=variables, stderr=subprocess.STDOUT)
    except OSError as error:
        raise StepError(f"cflow-cli did not start: {error}. Check the input `binary`.") from error
    return OUTCOMES.get(done.returncode, "error")


def _input_flags() -> list[str]:
    entries = [line.strip() for line in os.environ["INPUT_SCOPE"].splitlines()]
    flags = [f"--scope={entry}" for entry in entries if entry]
    if verify := os.environ["INPUT_VERIFY"].strip():
        flags.append(f"--verify={verify}")
    if os.environ["INPUT_REFACTOR"] == "true":
        flags.append("--refactor")
    return flags


def _titles_kind(plan: Plan) -> str | None:
    """The workflow's own word, that this is a refactor, goes before the title's."""
    is_wanted = os.environ["INPUT_KIND_FROM_TITLE"] == "true"
    return plan.kind if is_wanted and os.environ["INPUT_REFACTOR"] != "true" else None


def _publish_reports(folder: Path) -> None:
    for form, name in REPORTS.items():
        report = folder / name
        if report.is_file() and form == "markdown":
            workflow.add_to_summary(report.read_bytes()[:SUMMARY_BYTES].decode(errors="replace"))
        elif report.is_file():
            workflow.set_output(form, str(report))
