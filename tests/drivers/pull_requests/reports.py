"""Reads the JSON result of a job."""

import json
from pathlib import Path


def report(job):
    assert job.outputs["json"], job.log
    return json.loads(Path(job.outputs["json"]).read_text())


def changed(job):
    return [change["path"] for change in report(job)["changes"]]


def codes(job):
    return {finding["code"] for finding in report(job)["findings"]}
