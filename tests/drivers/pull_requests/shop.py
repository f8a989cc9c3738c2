"""A small project with a bug, and the edits that the scenarios make to it."""

import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
CFLOW_CLI = Path(os.environ["CFLOW_CLI"])

BUGGY = {
    "cflow.toml": 'verify = "sh check.sh"\n',
    "check.sh": '[ "$(sh discount.sh 200 10)" = 180 ]\n',
    "discount.sh": "echo $(($1 - $2))\n",
}
FIX = {"discount.sh": "echo $(($1 * (100 - $2) / 100))\n"}
NO_FIX = {"discount.sh": "echo $(($1 - $2 - 1))\n"}
# Any change to the policy is a hold.
HELD_FIX = {**FIX, "cflow.toml": BUGGY["cflow.toml"] + 'timeout = "1m"\n'}


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, stdin=None):
        command = ["git", "-C", self.path, *arguments]
        return subprocess.check_output(command, input=stdin, text=True).strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "edit")
        return self.git("rev-parse", "HEAD")

    def add_empty_commits(self, branch, count):
        # The text keeps two branches from getting the very same commits.
        committer = "committer Test <test@example.invalid> now"
        one = f"commit refs/heads/{branch}\n{committer}\ndata <<END\non {branch}\nEND\n"
        stream = f"{one}from refs/heads/{branch}^0\n" + one * (count - 1)
        self.git("fast-import", "--quiet", "--date-format=now", stdin=stream)
