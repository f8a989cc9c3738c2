"""Plays the steps of the real `action.yml`, as far as it uses GitHub's runner."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml
from mock_github import TOKEN
from shop import SOURCE

ACTION = yaml.safe_load((SOURCE / "action.yml").read_text())


class Job:
    """One finished job. `cache` is the folder that stands in for GitHub's."""

    def __init__(self, workspace, variables, inputs, cache):
        self.workspace, self.variables, self.cache = workspace, variables, cache
        self.log, self.summary, self.succeeded = "", "", True
        # No `github.action_path`: in a container job, it is a path of the host.
        self.values = {"github.token": TOKEN}
        assert inputs.keys() <= ACTION["inputs"].keys()
        for name, declared in ACTION["inputs"].items():
            self.values[f"inputs.{name}"] = inputs.get(name, self.expand(declared["default"]))
        for step in ACTION["runs"]["steps"]:
            if self.succeeded and ("if" not in step or self.holds(step["if"])):
                outputs = self.use_cache(step) if "uses" in step else self.run(step)
                for name, value in outputs.items():
                    self.values[f"steps.{step['id']}.outputs.{name}"] = value
        self.outputs = {name: self.expand(it["value"]) for name, it in ACTION["outputs"].items()}
        self.outcome = self.outputs["outcome"]

    def __repr__(self):
        return self.log

    def commands(self):
        """The lines of the log that the runner would obey."""
        obeyed, resume = [], None
        for line in map(str.strip, self.log.splitlines()):
            if resume:
                resume = None if line == resume else resume
            elif line.startswith("::stop-commands::"):
                resume = f"::{line.split('::')[2]}::"
            elif line.startswith("::") or "##[" in line:
                obeyed.append(line)
        return obeyed

    def expand(self, text):
        def first_set(match):
            return next(filter(None, map(self.values.get, match[1].split(" || "))), "")

        return re.sub(r"\$\{\{ (.*?) \}\}", first_set, text)

    def holds(self, condition):
        tests = [re.fullmatch(r"(\S+) ([=!])= '(.*)'", it) for it in condition.split(" && ")]
        return all((self.values.get(it[1], "") == it[3]) == (it[2] == "=") for it in tests)

    def use_cache(self, step):
        folder = self.expand(step["with"]["path"])
        entry = self.cache / self.expand(step["with"]["key"])
        if step["uses"].startswith("actions/cache/save@"):
            shutil.copytree(folder, entry, symlinks=True)
        elif entry.exists():
            shutil.copytree(entry, folder, symlinks=True)
            return {"cache-hit": "true"}
        return {}

    def run(self, step):
        assert "${{" not in step["run"], "a value is pasted into a shell"
        files = Path(tempfile.mkdtemp(dir=self.variables["RUNNER_TEMP"]))
        names = ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"]
        for name in names:
            (files / name).touch()
        done = subprocess.run(
            [step["shell"], "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace / self.expand(step.get("working-directory", ".")),
            env={
                **os.environ,
                **self.variables,
                **{name: str(files / name) for name in names},
                **{name: self.expand(value) for name, value in step.get("env", {}).items()},
                "GITHUB_ACTION_PATH": str(SOURCE),
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.log += done.stdout
        self.summary += (files / "GITHUB_STEP_SUMMARY").read_text()
        self.succeeded = done.returncode == 0
        written = re.findall(r"(?ms)^(\S+)<<(\w+)\n(.*?)\n\2$", (files / names[1]).read_text())
        return {name: value for name, _, value in written}
