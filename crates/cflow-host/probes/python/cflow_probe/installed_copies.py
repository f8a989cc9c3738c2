"""Makes tests import the project's code where `pip install .` has left a copy of it.

Such a copy holds the code as it was at the install, whichever tree the tests run in.
"""

from __future__ import annotations

import importlib.util
import os

from .environment import COPIED_ROOTS, LIVE_ROOT, ROOT
from .paths import INSTALL_FOLDERS, is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_SOURCE_FOLDERS = ("src", "", "lib", "python")

#: For each install folder, the project folder in this tree of each top-level name there.
_projects: dict[str, dict[str, str]] = {}


def from_this_tree(spec: ModuleSpec) -> ModuleSpec | None:
    """`spec`, or the same module of this tree if `spec` is an installed copy of the project's."""
    if not spec.has_location or not spec.origin or not spec.origin.endswith(".py"):
        return spec
    names = spec.origin.split(os.sep)
    depth = next((at + 1 for at, name in enumerate(names) if name in INSTALL_FOLDERS), 0)
    if not depth:
        return spec
    top = names[depth]
    project = _projects_in(os.sep.join(names[:depth])).get(top)
    if project is None:
        return spec
    for folder in _SOURCE_FOLDERS:
        if os.path.exists(os.path.join(project, folder, top)):
            return _in_folder(spec, os.path.join(project, folder, *names[depth:]))
    # The change may have added the whole package. Otherwise cflow cannot tell where it is from.
    live = os.path.join(LIVE_ROOT, os.path.relpath(project, ROOT))
    is_new = any(os.path.exists(os.path.join(live, it, top)) for it in _SOURCE_FOLDERS)
    return None if LIVE_ROOT and is_new else spec


def _in_folder(installed: ModuleSpec, file: str) -> ModuleSpec | None:
    if not os.path.isfile(file):
        return None
    spec = importlib.util.spec_from_file_location(installed.name, file)
    if spec and spec.submodule_search_locations is not None:
        # Compiled modules are only in the installed copy.
        spec.submodule_search_locations += installed.submodule_search_locations or []
    return spec


def _projects_in(install_folder: str) -> dict[str, str]:
    if install_folder not in _projects:
        found = _projects[install_folder] = {}
        try:
            for name in os.listdir(install_folder):
                if name.endswith(".dist-info"):
                    found.update(_copied_names(os.path.join(install_folder, name)))
        except (OSError, ValueError):
            pass  # An install that cannot be read is left as it is.
    return _projects[install_folder]


def _copied_names(dist_info: str) -> dict[str, str]:
    """The top-level names of a distribution, if it was copied from a folder of the project."""
    receipt = os.path.join(dist_info, "direct_url.json")
    if not os.path.exists(receipt):
        return {}
    import json
    from urllib.parse import unquote, urlparse

    with open(receipt, "rb") as file:
        source = json.load(file)
    if "dir_info" not in source or source["dir_info"].get("editable"):
        return {}
    folder = os.path.realpath(unquote(urlparse(source.get("url", "")).path))
    root = next((it for it in (ROOT, *COPIED_ROOTS) if is_inside(folder, it)), None)
    if root is None:
        return {}
    project = os.path.normpath(os.path.join(ROOT, os.path.relpath(folder, root)))
    with open(os.path.join(dist_info, "RECORD"), encoding="utf-8") as record:
        return {line.partition(",")[0].partition("/")[0]: project for line in record}
