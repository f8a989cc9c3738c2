"""The step that says where the binary is built, and under which key it is cached."""

import hashlib
import os
import platform
from pathlib import Path

import workflow

SOURCE = Path(__file__).resolve().parent.parent


def identify() -> None:
    root = Path(os.environ["RUNNER_TEMP"], "cflow-install")
    # A binary that was linked against a newer C library does not start on an older one.
    system = "-".join([platform.system(), platform.machine(), *platform.libc_ver()])
    workflow.set_output("key", f"cflow-{system}-{_source_digest()}")
    workflow.set_output("root", str(root))
    workflow.set_output("binary", str(root / "bin" / "cflow-cli"))


def _source_digest() -> str:
    """A tag can move, and `hashFiles` sees only the workspace, so the source is hashed here."""
    digest = hashlib.sha256()
    for path in sorted([*SOURCE.glob("Cargo.*"), *SOURCE.glob("crates/**/*")]):
        relative = path.relative_to(SOURCE)
        if "node_modules" not in relative.parts and path.is_file():
            digest.update(os.fsencode(relative) + b"\0")
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
