"""Where the benchmarks read and write."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
PAGE = ROOT / "docs/benchmarks.md"


def work(folder: str) -> Path:
    """Return a folder whose contents are kept between runs."""
    path = TARGET / "benchmarks" / folder
    path.mkdir(parents=True, exist_ok=True)
    return path
