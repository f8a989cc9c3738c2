"""Makes a scratch copy import its own code where an install points at the live tree."""

from __future__ import annotations

import importlib.util
import os
import sys

from .environment import COPIED_ROOTS, ROOT
from .paths import INSTALL_FOLDERS, is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


def redirect_search_path() -> None:
    """Point the search path, and the finders of editable installs, at the copy."""
    sys.path[:] = [_prefer_copy(entry) for entry in sys.path]
    _redirect_setuptools_finders()


# These may lie in the live tree without being part of the project's code.
_EXEMPT = [
    folder
    for folder in map(os.path.realpath, (ROOT, sys.base_prefix, os.path.dirname(__file__)))
    if not any(is_inside(root, folder) for root in COPIED_ROOTS)
]


def _copy_of(path: str) -> str | None:
    """Where the scratch copy has `path`; None if that is not live project code."""
    real = os.path.realpath(path)
    roots = [root for root in COPIED_ROOTS if is_inside(real, root)]
    if not roots or any(is_inside(real, folder) for folder in _EXEMPT):
        return None
    relative = os.path.relpath(real, roots[0])
    if INSTALL_FOLDERS.intersection(relative.split(os.sep)):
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


def relocate(spec: ModuleSpec) -> ModuleSpec | None:
    """`spec`, or the same module of the copy if a finder has located it in the live tree."""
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
