"""Arms the probe. Every interpreter pays for this, so the rest is imported on demand."""

from __future__ import annotations

import atexit
import sys

from . import environment, installed_copies
from .import_hook import after_import, redirect_imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install() -> None:
    """Have the tests import the code of their own tree, and wait for a runner to be imported."""
    redirect_imports(installed_copies.from_this_tree)
    if environment.COPIED_ROOTS:
        from . import scratch_imports

        scratch_imports.redirect_search_path()
        redirect_imports(scratch_imports.relocate)
    after_import("_pytest.config", _add_pytest_plugin)
    after_import("unittest.runner", _observe_unittest)
    for task_runner in ("nox", "tox"):
        after_import(task_runner, _keep_probe_in_children)
    atexit.register(_report_uncaught_error)


def _add_pytest_plugin(config_module: Any) -> None:
    # Unlike PYTEST_PLUGINS and `-p`, a default plugin is there before parsing can fail.
    if hasattr(config_module, "default_plugins"):
        config_module.default_plugins += ("cflow_probe.pytest_plugin",)


def _observe_unittest(runner_module: Any) -> None:
    from . import unittest_runner

    unittest_runner.observe(runner_module.TextTestRunner)


def _keep_probe_in_children(_task_runner: Any) -> None:
    from . import children

    children.keep_probe()


def _report_uncaught_error() -> None:
    error = getattr(sys, "last_value", None)
    if error is not None:
        from . import unittest_crash

        unittest_crash.report(error)
