"""What cflow says about this run, read before any test can change the environment."""

from __future__ import annotations

import os

RUN = os.environ.get("CFLOW_RUN", "")
ROOT = os.environ.get("CFLOW_ROOT", "")
#: The tree that is judged. Empty unless ROOT is a scratch copy of it.
LIVE_ROOT = os.environ.get("CFLOW_LIVE_ROOT", "")
#: The trees that ROOT is a copy of, the nearest first: the live tree may itself be a clone.
COPIED_ROOTS = [root for root in (LIVE_ROOT, os.environ.get("CFLOW_ORIGIN_ROOT")) if root]

_OBSERVED = "CFLOW_OBSERVED"
# Kept beside the variable, since a test may clear the environment.
_claimed = False


def claim() -> bool:
    """Become the runner that is reported, unless this runs inside one already."""
    global _claimed
    if _claimed or os.environ.get(_OBSERVED):
        return False
    _claimed = True
    os.environ[_OBSERVED] = "1"
    return True


def release() -> None:
    """End a claim, so that a script can start one runner after another."""
    global _claimed
    _claimed = False
    os.environ.pop(_OBSERVED, None)
