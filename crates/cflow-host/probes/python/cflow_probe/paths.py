"""What the redirects of imports need to know of paths."""

from __future__ import annotations

import os

INSTALL_FOLDERS = frozenset(("site-packages", "dist-packages"))


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder`, or lies in it."""
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)
