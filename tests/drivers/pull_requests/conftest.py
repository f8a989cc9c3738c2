import os

import pytest
from pull_request import PullRequest
from shop import CFLOW_CLI


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    """Nothing of the user's git, gate or CI job reaches a scenario."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "PRE_COMMIT")) or name == "SKIP":
            monkeypatch.delenv(name)
    (tmp_path / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("CFLOW_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("OUTSIDE", str(tmp_path))
    monkeypatch.setenv("PATH", str(CFLOW_CLI.parent), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def pull(tmp_path):
    pull = PullRequest(tmp_path)
    yield pull
    pull.github.shutdown()
    pull.github.server_close()
