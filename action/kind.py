"""Reads the kind of a change from a title in the form of Conventional Commits."""

from __future__ import annotations

import re

TITLE = re.compile(r"([a-z]+)(?:\(([^()]*)\))?!?: ")
KINDS = {
    "feat": "change",
    "fix": "change",
    "refactor": "refactor",
    "docs": "docs",
    "test": "tests",
    "build": "chore",
    "chore": "chore",
    "ci": "chore",
}
# A bot picks `fix` or `chore` by the dependency's section, whatever the update turns out to need.
DEPENDENCY_SCOPES = {"deps", "deps-dev"}


def kind_of(title: str) -> str | None:
    """None leaves it to `check`, which takes the kind from the edits."""
    match = TITLE.match(title.lower())
    if not match or match[2] in DEPENDENCY_SCOPES:
        return None
    return KINDS.get(match[1])
