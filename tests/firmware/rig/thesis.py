"""Per-row models of the thesis's three sets, which the benchmarks fetch from PyPI."""

import functools
import importlib
import sys
from pathlib import Path
from typing import Any

from .measure import Vector, read_vectors
from .tools import ROOT, export_blob, pairtree

ROWS = 2000

# Linear formulas, near each set's own costs.
COSTS = {
    "marketing": ("--cost-fp=1", "--cost-tp=1", "--cost-fn=max(0.00616 * balance, 1)"),
    "credit": ("--cost-fp=0.043 * MonthlyIncome + 550", "--cost-fn=2.25 * MonthlyIncome"),
    "pakdd": ("--cost-fp=0.3 * PERSONAL_NET_INCOME + 20", "--cost-fn=0.74 * PERSONAL_NET_INCOME"),
}
LEARNERS = {"tree": (), "boosted": ("--learner", "boost", "--max-bytes", "4096")}


@functools.cache
def _table(name: str) -> Any:
    sys.path.append(str(ROOT / "tests" / "benchmarks"))
    table = importlib.import_module("bench.data.public").prepare(name)
    return table.drop(columns=["fold", "cost_fp", "cost_fn", "cost_tp", "cost_tn"])


def trained(name: str, learner: str, folder: Path) -> tuple[bytes, str, list[Vector]]:
    """Return a model's blob, its generated C, and the host's decisions on random rows."""
    whole, sample, model = (folder / file for file in ("whole.csv", "sample.csv", "model"))
    _table(name).to_csv(whole, index=False)
    _table(name).sample(ROWS, random_state=0).to_csv(sample, index=False)
    options = ("--label", "label", "--decide", "per-row", *COSTS[name], *LEARNERS[learner])
    pairtree("train", whole, *options, "-o", model)
    vectors = read_vectors(pairtree("export", model, "--format", "vectors", "--data", sample))
    return export_blob(model), pairtree("export", model, "--format", "c-code"), vectors
