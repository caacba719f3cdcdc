"""Runs a model's generated C on a board, against the decisions that the host expects."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from .measure import ROWS_ADDRESS, Vector, batches, pack_rows
from .tools import FIRMWARE, Board, build_c, call, counts, emulate, flash_and_ram, flashed

WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror")
DECIDE = '#include "model.h"\nint decide(const float *row) { return model_decide(row); }\n'


@dataclass(frozen=True)
class CodeResult:
    """What one board did with `--format c-code`."""

    board: str
    rows: int
    mismatches: int
    instructions_per_decision: float
    max_instructions: int
    code_bytes: int


def measure_code(board: Board, header: str, vectors: list[Vector]) -> CodeResult:
    """Decide on every row. GNU C is the harder case, since it may fuse floating-point steps."""
    with tempfile.TemporaryDirectory() as folder:
        source, code, elf, rows = (Path(folder, name) for name in ("m.c", "m.o", "elf", "rows"))
        Path(folder, "model.h").write_text(header, encoding="utf-8")
        source.write_text(DECIDE)
        gcc = ("arm-none-eabi-gcc", *board.gcc_flags, "-O2")
        call(*gcc, "-std=gnu99", *WARNINGS, "-c", source, "-o", code)
        # Without the C library, which also shows that none is needed.
        alone = ("-nostdlib", f"-T{FIRMWARE}/footprint.ld", "-Wl,--entry=decide,--gc-sections")
        call(*gcc, *alone, code, "-lgcc", "-o", elf)
        flash = flash_and_ram(elf)[0]
        build_c(board, elf, f"-DROWS={ROWS_ADDRESS}", FIRMWARE / "c" / "decide.c", code)
        runs = []
        for batch in batches(vectors):
            rows.write_bytes(pack_rows(bytes(4), batch))
            runs.append(counts(emulate(board, elf, *board.enlarged, *flashed(rows, ROWS_ADDRESS))))
    ticks = sum(int(run["ticks"]) for run in runs)
    return CodeResult(
        board=board.name,
        rows=len(vectors),
        mismatches=sum(int(run["mismatches"]) for run in runs),
        instructions_per_decision=round(ticks / board.ticks_per_instruction / len(vectors), 1),
        max_instructions=board.instructions(max(int(run["most_ticks"]) for run in runs)),
        code_bytes=flash,
    )
