"""The programs that deploying runs. infra/install-tools keeps each in an environment of its own."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")


def installed(name: str) -> Path:
    """The directory of a tool's programs. It is installed first if it is missing."""
    subprocess.run([ROOT / "infra/install-tools", name], check=True)
    return TARGET / "tools" / name / "bin"
