"""Starts the Python probe in every interpreter that has this folder on its path.

Any interpreter may load this file, so it keeps to syntax that Python 2 accepts.
"""

import os
import sys

_this_module = sys.modules.pop(__name__)
_probe_folders = [
    (index, folder)
    for index, folder in enumerate(sys.path)
    if os.path.isdir(os.path.join(folder, "cflow_probe"))
]

# This file shadows the interpreter's own sitecustomize, which must still run.
try:
    for _, _folder in _probe_folders:
        sys.path.remove(_folder)
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _this_module)
    for _index, _folder in _probe_folders:
        sys.path.insert(_index, _folder)
    if sys.version_info >= (3, 8) and os.environ.get("CFLOW_RUN"):
        from cflow_probe import startup

        startup.install()
