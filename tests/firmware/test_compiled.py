"""Models exported as C, on both boards and for other cores."""

import dataclasses

import pytest
from rig import reference
from rig.compiled import DECIDE, WARNINGS, measure_code
from rig.measure import read_vectors
from rig.tools import M0, M4F, call

MAX_INSTRUCTIONS = {M0: 100, M4F: 54}
OTHER_CORES = {
    "avr": ("avr-gcc", "-mmcu=atmega2560"),
    "risc-v": ("riscv64-unknown-elf-gcc", "-march=rv32imc", "-mabi=ilp32", "-ffreestanding"),
}


def test_the_reference_tree_stays_within_its_limit(board):
    tree = reference.tree()
    (first, *rest), _ = reference.rows(tree)
    wrong = dataclasses.replace(first, action=1 - first.action)
    result = measure_code(board, reference.c_code(tree), [wrong, *rest])
    assert result.mismatches == 1
    assert reference.MEAN_DEPTH < result.instructions_per_decision <= MAX_INSTRUCTIONS[board]


def test_every_kind_of_model_decides_as_on_the_host(board, cases):
    headers = sorted(cases.glob("*/code.h"))
    assert headers
    for header in headers:
        vectors = read_vectors(header.parent.with_suffix(".csv").read_text(encoding="utf-8"))
        result = measure_code(board, header.read_text(encoding="utf-8"), vectors)
        assert result.mismatches == 0, header.parent.name


@pytest.mark.parametrize("core", OTHER_CORES)
def test_it_compiles_for_other_cores_without_warnings(core, cases, tmp_path):
    (tmp_path / "decide.c").write_text(DECIDE.replace("model.h", "code.h"))
    for name in ("tree", "tree-per-row", "priced", "diagnose"):
        options = ("-std=c99", "-Os", *WARNINGS, "-I", cases / name, "-c", "decide.c", "-o", name)
        call(*OTHER_CORES[core], *options, cwd=tmp_path)
        assert (tmp_path / name).exists()
