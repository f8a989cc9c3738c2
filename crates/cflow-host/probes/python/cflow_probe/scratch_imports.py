"""Makes a scratch copy import its own code where an install points at the live tree."""

from __future__ import annotations

import importlib.util
import os
import sys

from .environment import LIVE_ROOT, ROOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_INSTALL_FOLDERS = frozenset(("site-packages", "dist-packages"))


def install() -> None:
    """Redirect the search path, and whatever any finder still locates in the live tree."""
    sys.path[:] = [_prefer_copy(entry) for entry in sys.path]
    _redirect_setuptools_finders()

    # A finder of our own could neither stay first nor veto the answer of a later one.
    bootstrap: Any = sys.modules["_frozen_importlib"]
    find_spec = bootstrap._find_spec

    def find_spec_in_copy(*args: Any, **kwargs: Any) -> ModuleSpec | None:
        spec = find_spec(*args, **kwargs)
        return None if spec is None else _relocate(spec)

    bootstrap._find_spec = vars(importlib.util)["_find_spec"] = find_spec_in_copy


def _is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


# These may lie in the live tree without being part of the project's code.
_EXEMPT = [
    folder
    for folder in map(os.path.realpath, (ROOT, sys.base_prefix, os.path.dirname(__file__)))
    if not _is_inside(LIVE_ROOT, folder)
]


def _copy_of(path: str) -> str | None:
    """Where the scratch copy has `path`; None if that is not live project code."""
    real = os.path.realpath(path)
    if not _is_inside(real, LIVE_ROOT) or any(_is_inside(real, folder) for folder in _EXEMPT):
        return None
    relative = os.path.relpath(real, LIVE_ROOT)
    if _INSTALL_FOLDERS.intersection(relative.split(os.sep)):
        return None
    return os.path.normpath(os.path.join(ROOT, relative))


def _prefer_copy(path: str) -> str:
    copy = _copy_of(path)
    return copy if copy and os.path.exists(copy) else path


def _redirect_setuptools_finders() -> None:
    """Let these finders see a module that the copy has and the live tree has lost."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: _copy_of(path) or path for package, path in mapping.items()})


def _relocate(spec: ModuleSpec) -> ModuleSpec | None:
    if spec.has_location and spec.origin:
        copy = _copy_of(spec.origin)
        if copy is None:
            return spec
        if not os.path.isfile(copy):
            return None
        return importlib.util.spec_from_file_location(spec.name, copy)

    # A namespace package has only folders. Iterating over them needs its parent imported.
    parent = spec.name.rpartition(".")[0]
    if spec.submodule_search_locations is None or (parent and parent not in sys.modules):
        return spec
    folders = list(spec.submodule_search_locations)
    copies = [_copy_of(folder) or folder for folder in folders]
    if copies == folders:
        return spec
    spec.submodule_search_locations = copies
    return spec if any(map(os.path.isdir, copies)) else None
