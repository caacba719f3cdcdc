"""The Rust crate on both boards: its decisions, its limits, and that it cannot panic."""

import dataclasses
import json
import re

import pytest
from rig import reference
from rig.cases import MARKETING
from rig.measure import ALL_PARTS, measure, read_vectors
from rig.tools import FIRMWARE, M0, M4F, ROOT, RigError, build, call, pairtree

MAX_INSTRUCTIONS = {M0: 198, M4F: 140}
MAX_CODE_BYTES = 3072
MAX_STACK_BYTES = 400


def golden(name):
    path = ROOT / "fixtures" / "golden" / name
    return path.with_suffix(".blob").read_bytes(), read_vectors(
        path.with_suffix(".csv").read_text()
    )


def test_the_reference_tree_stays_within_its_limits(board):
    tree = reference.tree()
    result = measure(board, reference.blob(tree), reference.rows(tree)[0])
    assert result.mismatches == 0
    assert reference.MEAN_DEPTH < result.instructions_per_decision <= MAX_INSTRUCTIONS[board]
    assert 0 < result.code_bytes <= MAX_CODE_BYTES
    assert 0 < result.stack_bytes <= MAX_STACK_BYTES
    assert result.static_ram_bytes == 0


def test_negative_values_and_blanks_cost_at_most_a_quarter_more(board):
    tree = reference.tree()
    plain = measure(board, reference.blob(tree), reference.rows(tree)[0])
    for case in (reference.negative(tree), reference.with_blanks(tree)):
        result = measure(board, *case)
        assert result.mismatches == 0
        assert result.instructions_per_decision <= 1.25 * plain.instructions_per_decision


def test_the_stack_does_not_depend_on_the_model(board):
    large = reference.tree(splits=254, features=127)
    small = measure(board, *golden("numbers"))
    result = measure(board, reference.blob(large), reference.rows(large)[0])
    assert (result.mismatches, result.stack_bytes) == (0, small.stack_bytes)


def test_a_closure_is_asked_only_for_the_features_on_the_path(board):
    tree = reference.tree()
    vectors, leaves = reference.rows(tree)
    # A feature is on a leaf's path exactly when some split has narrowed its values.
    needed = sum(values != reference.WHOLE for leaf in leaves for values in leaf.box)
    result = measure(board, reference.blob(tree), vectors)
    assert result.reads_per_decision == round(needed / len(vectors), 2)


def test_every_kind_of_model_decides_as_on_the_host(board, cases):
    for blob in sorted(cases.glob("*.blob")):
        vectors = read_vectors(blob.with_suffix(".csv").read_text(encoding="utf-8"))
        result = measure(board, blob.read_bytes(), vectors, *ALL_PARTS)
        assert result.mismatches == 0, blob.name
        header = blob.with_suffix("") / "model.h"
        if header.exists():
            stated = re.search(r"STACK_BYTES (\d+)", header.read_text(encoding="utf-8"))[1]
            assert result.stack_bytes <= int(stated), blob.name


def test_a_retrained_model_keeps_its_fingerprint_and_changes_its_decisions(cases):
    old, new = ((cases / f"{name}.blob").read_bytes() for name in ("priced", "repriced"))
    rows = ("--format", "vectors", "--data", MARKETING, "--max-rows", "2000")
    vectors = read_vectors(pairtree("export", cases / "repriced.pairtree", *rows))
    predicted = pairtree("predict", cases / "repriced.pairtree", MARKETING).splitlines()[1:2001]
    assert [str(vector.action) for vector in vectors] == [line[-1] for line in predicted]
    assert old[12:16] == new[12:16]
    assert measure(M0, new, vectors, *ALL_PARTS).mismatches == 0
    assert measure(M0, old, vectors, *ALL_PARTS).mismatches > 0


def test_a_wrong_expectation_is_a_mismatch():
    blob, (first, second, *_) = golden("stump")
    wrong = [
        dataclasses.replace(first, action=1 - first.action),
        dataclasses.replace(second, score=7),
    ]
    assert measure(M0, blob, [*wrong, first]).mismatches == len(wrong)


def test_the_loader_names_the_parts_that_it_was_built_without():
    assert measure(M0, *golden("sum")).cargo_features == ["ensembles", "level-sets"]


def test_run_prints_a_line_a_board_for_a_whole_table(cases):
    printed = call(FIRMWARE / "run", cases / "tree.pairtree", MARKETING)
    results = [json.loads(line) for line in printed.splitlines()]
    assert [(each["board"], each["rows"], each["mismatches"]) for each in results] == [
        (M0.name, 37_931, 0),
        (M4F.name, 37_931, 0),
    ]
    for each in results:
        assert (
            each["instructions_per_decision"] < each["max_instructions"] < each["load_instructions"]
        )


def link_without_a_panic_handler(board, *features):
    features = ",".join([*ALL_PARTS, *features])
    options = ("--bin", "no-panic", "--features", features, "--", "-Clink-arg=-Tlink.x")
    return build(FIRMWARE, board.target, *options)


def test_no_panic_is_reachable(board):
    assert link_without_a_panic_handler(board).exists()
    with pytest.raises(RigError, match="undefined symbol: a_panic_is_reachable"):
        link_without_a_panic_handler(board, "control")


def test_the_crate_builds_for_risc_v():
    assert build(ROOT / "pairtree-infer", "riscv32imc-unknown-none-elf").suffix == ".rlib"
