"""Names pytest's nodes. A node id will not do: it depends on the rootdir and on plugins."""

from __future__ import annotations

from typing import Any

import pytest

from .report import TestId

# pytest 6 puts a node of this name between a class and its methods.
_INSTANCE_NODE = "()"


def path_of(node: Any) -> str:
    """The file or folder of `node`; pytest 6 has only `fspath`."""
    return str(getattr(node, "path", None) or node.fspath)


def id_of(item: pytest.Item) -> TestId:
    """The id under which `item` is reported."""
    if hasattr(item, "dtest"):
        return TestId.of(path_of(item), f"doctest {item.name}")
    names = [item.name]
    for node in reversed(item.listchain()[1:-1]):
        if isinstance(node, pytest.File):
            break
        if node.name != _INSTANCE_NODE:
            names.insert(0, node.name)
    return TestId.of(path_of(item), "::".join(names))
