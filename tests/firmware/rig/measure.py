"""Runs a blob on a board, against the decisions that the host expects."""

import csv
import functools
import io
import math
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .tools import FIRMWARE, Board, RigError, build, counts, emulate, flash_and_ram, flashed

# These match `src/bin/measure.rs`.
BLOB_ADDRESS = 0x1_0000
ROWS_ADDRESS = 0x20_0000
ROWS_BYTES = 0x1F_0000

ALL_PARTS = ("ensembles", "formulas", "level-sets", "policy", "wide")
STAKE_COLUMNS = ["false_positive", "false_negative"]


@dataclass(frozen=True)
class Vector:
    """A row, and the decision expected on it."""

    features: list[float]
    score: int
    action: int
    stakes: tuple[float, ...] = ()

    def pack(self) -> bytes:
        """Return the row as the firmware reads it."""
        numbers = [*self.features, *(self.stakes or (0, 0))]
        return struct.pack(f"<{len(numbers)}fiI", *numbers, self.score, self.action)


@dataclass(frozen=True)
class Result:
    """What one board did with a blob."""

    board: str
    rows: int
    mismatches: int
    instructions_per_decision: float
    max_instructions: int
    load_instructions: int
    code_bytes: int
    stack_bytes: int
    static_ram_bytes: int
    reads_per_decision: float
    cargo_features: list[str]


def read_vectors(text: str) -> list[Vector]:
    """Parse the output of `pairtree export --format vectors`."""
    header, *lines = csv.reader(io.StringIO(text))
    width = len(header) - (4 if header[-4:-2] == STAKE_COLUMNS else 2)
    rows = ([float(cell) if cell else math.nan for cell in line] for line in lines)
    return [Vector(row[:width], int(row[-2]), int(row[-1]), tuple(row[width:-2])) for row in rows]


def _build(board: Board, features: list[str], *link_arguments: str) -> Path:
    link = (f"-Clink-arg={argument}" for argument in link_arguments)
    options = ("--bin", "measure", "--features", ",".join(features), "--", *link)
    return build(FIRMWARE, board.target, *options)


@functools.cache
def _firmware(board: Board, *features: str) -> tuple[bytes, int, int]:
    """Return the program, and the flash and RAM of the same code linked for its measured part."""
    roots = ("--entry=measured_load", "--undefined=measured_decide")
    flash, ram = flash_and_ram(_build(board, [*features], "-Tfootprint.ld", *roots))
    return _build(board, [*features], "-Tlink.x").read_bytes(), flash, ram


def pack_rows(fingerprint: bytes, vectors: list[Vector]) -> bytes:
    """Return what the firmware expects at `ROWS_ADDRESS`."""
    start = fingerprint + struct.pack("<2I", len(vectors[0].features), len(vectors))
    return start + b"".join(vector.pack() for vector in vectors)


def batches(vectors: list[Vector]) -> list[list[Vector]]:
    """Split rows into as many as a board holds at a time."""
    step = ROWS_BYTES // len(vectors[0].pack())
    return [vectors[start : start + step] for start in range(0, len(vectors), step)]


def _run(board: Board, features: list[str], blob: bytes, vectors: list[Vector]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        elf, model, rows = (Path(folder, name) for name in ("elf", "model", "rows"))
        elf.write_bytes(_firmware(board, *features)[0])
        model.write_bytes(blob)
        rows.write_bytes(pack_rows(blob[12:16], vectors))
        loads = (*flashed(model, BLOB_ADDRESS), *flashed(rows, ROWS_ADDRESS))
        return counts(emulate(board, elf, *board.enlarged, *loads))


def _needed_features(board: Board, blob: bytes, first: Vector, given: list[str]) -> list[str]:
    """Add the features that the loader asks for."""
    features = given
    while needed := _run(board, features, blob, [first]).get("needs"):
        features = sorted([*features, needed])
    return features


def measure(board: Board, blob: bytes, vectors: list[Vector], *extra_features: str) -> Result:
    """Decide on every row, in firmware built with only the parts that the blob needs."""
    if len(blob) > ROWS_ADDRESS - BLOB_ADDRESS:
        message = f"the blob has {len(blob):,} bytes, too many for the boards; set --max-bytes"
        raise RigError(message)
    features = _needed_features(board, blob, vectors[0], [*extra_features])
    runs = [_run(board, features, blob, batch) for batch in batches(vectors)]
    mismatches, ticks, reads = (
        sum(int(run[name]) for run in runs) for name in ("mismatches", "ticks", "reads")
    )
    _, flash, ram = _firmware(board, *features)
    return Result(
        board=board.name,
        rows=len(vectors),
        mismatches=mismatches,
        instructions_per_decision=round(ticks / board.ticks_per_instruction / len(vectors), 1),
        max_instructions=board.instructions(max(int(run["most_ticks"]) for run in runs)),
        load_instructions=board.instructions(int(runs[0]["load"])),
        code_bytes=flash,
        stack_bytes=max(int(run["stack"]) for run in runs),
        static_ram_bytes=ram,
        reads_per_decision=round(reads / len(vectors), 2),
        cargo_features=[name for name in features if name != "stakes"],
    )
