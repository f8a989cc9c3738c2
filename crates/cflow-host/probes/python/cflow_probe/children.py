"""Keeps the probe in the commands that tox and nox start, whose environment they make anew."""

from __future__ import annotations

import os
import subprocess
from typing import Any

_FOLDER = os.path.dirname(os.path.dirname(__file__))


def keep_probe() -> None:
    """Add cflow's variables to every environment that this process gives a child."""
    start = subprocess.Popen.__init__

    def start_probed(self: Any, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("env") is not None:
            kwargs["env"] = _with_probe(dict(kwargs["env"]))
        start(self, *args, **kwargs)

    subprocess.Popen.__init__ = start_probed  # type: ignore[method-assign]


def _with_probe(environment: dict[str, str]) -> dict[str, str]:
    environment.update({name: it for name, it in os.environ.items() if name.startswith("CFLOW_")})
    others = environment.get("PYTHONPATH", "").split(os.pathsep)
    folders = [_FOLDER, *(folder for folder in others if folder not in ("", _FOLDER))]
    environment["PYTHONPATH"] = os.pathsep.join(folders)
    return environment
