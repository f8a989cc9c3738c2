"""A pull request on the mock GitHub, and the jobs that it starts."""

import json
import shutil

from mock_github import BASIC, NUMBER, MockGitHub
from runner import Job
from shop import BUGGY, CFLOW_CLI, Repository


class PullRequest:
    def __init__(self, folder):
        self.folder = folder
        self.github = MockGitHub(folder / "github")
        self.origin = Repository(folder / "github/OWNER/shop")
        self.origin.commit({"README.md": "A shop\n"})
        self.origin.commit(BUGGY)
        self.origin.git("config", "uploadpack.allowFilter", "true")
        self.base = "main"

    def push(self, files):
        """Adds a commit to the author's branch. The first push cuts it from the base branch."""
        self.origin.git("checkout", "-q", *([] if self.github.head else ["-b"]), "topic")
        self.github.head = self.origin.commit(files)
        self.origin.git("checkout", "-q", self.base)
        return self.github.head

    def merge_commit(self, onto=None):
        self.origin.git("checkout", "-q", "--detach", onto or self.base)
        self.origin.git("merge", "-q", "--no-ff", "-m", "merge", self.github.head)
        merge = self.origin.git("rev-parse", "HEAD")
        self.origin.git("update-ref", f"refs/pull/{NUMBER}/merge", merge)
        self.origin.git("checkout", "-q", self.base)
        return merge

    def check_out(self, commit, whole_history=False, keep_credentials=False, sparse=None):
        """Leaves the workspace as actions/checkout does."""
        shutil.rmtree(self.folder / "job", ignore_errors=True)
        self.workspace = Repository(self.folder / "job/shop")
        (self.folder / "job/temp").mkdir()
        git, header = self.workspace.git, f"http.{self.github.url}/.extraheader"
        git("remote", "add", "origin", f"{self.github.url}/OWNER/shop")
        git("config", header, f"AUTHORIZATION: {BASIC}")
        history = "+refs/heads/*:refs/remotes/origin/*" if whole_history else "--depth=1"
        git("fetch", "-q", *(["--filter=blob:none"] if sparse else []), "origin", history, commit)
        if sparse:
            git("sparse-checkout", "set", *sparse)
        git("checkout", "-q", commit)
        if (self.workspace.path / ".gitmodules").exists():
            as_the_job = ["-c", f"{header}=AUTHORIZATION: {BASIC}"]
            as_the_job += ["-c", f"url.{self.github.url}/.insteadOf=git@127.0.0.1:"]
            git(*as_the_job, "submodule", "-q", "update", "--init", "--recursive", "--depth=1")
        if not keep_credentials:
            git("config", "--unset", header)

    def run(self, event_name="pull_request", event=None, variables=None, **inputs):
        """Runs the Action on what is checked out."""
        pull = {"number": NUMBER, "head": {"sha": self.github.head}, "base": {"ref": self.base}}
        pull["title"] = self.github.title
        (self.folder / "event.json").write_text(json.dumps(event or {"pull_request": pull}))
        variables = {
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_GRAPHQL_URL": f"{self.github.url}/graphql",
            "GITHUB_REPOSITORY": "OWNER/shop",
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_WORKSPACE": str(self.workspace.path),
            "RUNNER_TEMP": str(self.folder / "job/temp"),
            **(variables or {}),
        }
        inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
        inputs.setdefault("binary", str(CFLOW_CLI))
        return Job(self.workspace.path, variables, inputs, self.folder / "cache")

    def job(self, *arguments, **inputs):
        """The usual job: on a shallow checkout of the merge commit."""
        self.check_out(self.merge_commit())
        return self.run(*arguments, **inputs)

    def enqueue(self, ahead, squash=False):
        """Checks out the entry of a merge queue that follows `ahead`, and returns its event."""
        entry = self.merge_commit(onto=ahead)
        if squash:
            entry = self.origin.git("commit-tree", "-p", ahead, "-m", "squash", f"{entry}^{{tree}}")
        group = {
            "base_ref": f"refs/heads/{self.base}",
            "base_sha": ahead,
            "head_ref": f"refs/heads/gh-readonly-queue/{self.base}/pr-{NUMBER}-{ahead}",
            "head_sha": entry,
        }
        self.origin.git("update-ref", group["head_ref"], entry)
        self.check_out(entry)
        return {"merge_group": group}

    def queue_job(self, ahead, squash=False):
        return self.run("merge_group", self.enqueue(ahead, squash))
