"""Steps into imports: to run a callback after one, or to have another file imported."""

from __future__ import annotations

import importlib.util
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def redirect_imports(redirect: Callable[[ModuleSpec], ModuleSpec | None]) -> None:
    """Pass every module that is found through `redirect`, which may say that there is none."""
    # A finder of our own could neither stay first nor veto the answer of a later one.
    bootstrap: Any = sys.modules["_frozen_importlib"]
    find_spec = bootstrap._find_spec

    def find_redirected(*args: Any, **kwargs: Any) -> ModuleSpec | None:
        spec = find_spec(*args, **kwargs)
        return None if spec is None else redirect(spec)

    bootstrap._find_spec = vars(importlib.util)["_find_spec"] = find_redirected


def after_import(name: str, callback: Callable[[ModuleType], None]) -> None:
    """Call `callback` with the module `name` whenever it has been loaded."""
    if name in sys.modules:
        callback(sys.modules[name])
    else:
        sys.meta_path.insert(0, _WatchingFinder(name, callback))


class _WatchingFinder:
    """Lets the other finders locate one module, and wraps the loader they chose."""

    def __init__(self, name: str, callback: Callable[[ModuleType], None]) -> None:
        self._name = name
        self._callback = callback

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                spec.loader = _NotifyingLoader(spec.loader, self._callback)
                return spec  # type: ignore[no-any-return]
        return None


class _NotifyingLoader:
    """Stands in for a loader until the module runs, and leaves no trace on it."""

    def __init__(self, loader: Any, callback: Callable[[ModuleType], None]) -> None:
        self._loader = loader
        self._callback = callback

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._callback(module)
