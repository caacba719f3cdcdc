"""Builds PairTree, and runs its command as a user would."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

from bench.data.table import OUTCOMES
from bench.places import ROOT, TARGET

BINARY = TARGET / "release/pairtree"
# Options of `train` by their Python names, as in {"max_depth": 6}.
Options = dict[str, Any]

COSTS: Options = {
    "label": "label",
    **{f"cost_{outcome}": f"cost_{outcome}" for outcome in OUTCOMES},
    "ignore": "fold",
}
ONE_TREE: Options = {"criterion": "pair", "max_prob": 1, "min_samples": 2, "max_depth": 6}
BOOST: Options = {"learner": "boost", "trees": 100, "leaves": 8}
BOOST_4KB: Options = {"learner": "boost", "decide": "per-row", "max_bytes": 4_096}


def build_binary() -> None:
    """Build the command as `cargo install` would."""
    build = ["cargo", "build", "--quiet", "--release", "--package", "pairtree-train"]
    subprocess.run(build, cwd=ROOT, check=True)


def install_wheel() -> None:
    """Build the Python package, and install it beside the peers."""
    with TemporaryDirectory() as folder:
        maturin = Path(sys.executable).with_name("maturin")
        build = ["build", "--quiet", "--release", f"--out={folder}", f"--target-dir={TARGET}"]
        subprocess.run([maturin, *build], cwd=ROOT / "pairtree-train/python", check=True)
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--force-reinstall"]
        subprocess.run([*install, "--no-deps", *Path(folder).glob("*.whl")], check=True)


@dataclass(frozen=True)
class Finished:
    """What a command printed, and what it took."""

    output: bytes
    seconds: float
    peak_bytes: int
    cpu_seconds: float

    def json(self) -> dict[str, Any]:
        """Parse the output."""
        return json.loads(self.output)


def flags(options: Options) -> list[str]:
    """Spell options as the command line does."""
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def run(*words: str | Path) -> Finished:
    """Run `pairtree`, and end the benchmark if it fails."""
    # A child of this large process would inherit its peak memory; a child of GNU time does not.
    with NamedTemporaryFile("r") as usage:
        measured = ["time", "--format=%M %U %S", f"--output={usage.name}"]
        started = time.perf_counter()
        done = subprocess.run([*measured, BINARY, *words], capture_output=True, check=False)
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(f"pairtree {' '.join(map(str, words))} failed:\n{done.stderr.decode()}")
        kilobytes, user, system = usage.read().split()
        return Finished(done.stdout, seconds, int(kilobytes) * 1024, float(user) + float(system))


def train(data: Path, model: Path, options: Options) -> Finished:
    """Train on a prepared file."""
    return run("train", data, "-o", model, "--json", *flags(COSTS | options))
