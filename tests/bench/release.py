"""The binary that a benchmark measures."""

from __future__ import annotations

import subprocess
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


def driver_or_release(driver: Path | None) -> Path:
    """`driver`, or else a release build of this checkout."""
    if driver is None:
        subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=TOP, check=True)
    return (driver or TOP / "target/release/httpmut-drive").resolve()
