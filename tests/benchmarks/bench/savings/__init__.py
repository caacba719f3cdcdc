"""The suites that measure money saved on held-out rows."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from bench import markdown, peers
from bench.data import public, synthetic
from bench.data.table import FOLDS, Table
from bench.product import Options
from bench.request import Request
from bench.savings.held_out import Method, Ours, Peer, is_wanted, mean_percent, measure

PER_ROW: Options = {"decide": "per-row"}
FOREST: Options = {"learner": "forest", "max_bytes": 16_384}
BOOST: Options = {"learner": "boost"}

LIGHTGBM = Peer("LightGBM, per-row", "lightgbm", peers.lightgbm_per_row)
EMPULSE_BOOST = Peer("empulse boost, fixed", "empulse", peers.empulse_boost)
SKLEARN_TREE = Peer("scikit-learn tree, fixed", "scikit-learn", peers.sklearn_tree)

# Each of our models stands above the peers of its kind.
METHODS: list[Method] = [
    Ours("PairTree tree, fixed (the default)", {}, 42.5),
    SKLEARN_TREE,
    Peer("empulse tree, fixed", "empulse", peers.empulse_tuned_tree),
    Ours("PairTree tree, per-row", PER_ROW, 43.6),
    Peer("scikit-learn tree, per-row", "scikit-learn", peers.sklearn_per_row),
    Ours("PairTree forest, per-row, 16 KB", FOREST | PER_ROW, 43.8),
    Peer("empulse forest, fixed", "empulse", peers.empulse_forest),
    Ours("PairTree boost, fixed, 4 KB", BOOST | {"max_bytes": 4_096}, 44.7),
    EMPULSE_BOOST,
    Ours("PairTree boost, per-row, 1 KB", BOOST | PER_ROW | {"max_bytes": 1_024}, 44.5),
    Ours("PairTree boost, per-row, 4 KB", BOOST | PER_ROW | {"max_bytes": 4_096}, 45.2),
    LIGHTGBM,
]


def _row(method: Method, tables: list[Table], request: Request) -> list[str]:
    results = measure(method, tables, request)
    sizes = [size for result in results for size in result.sizes]
    mean, target = mean_percent(results), ""
    if method.target and [table.name for table in tables] == list(public.SETS):
        target = markdown.judged(str(method.target), met=mean >= method.target)
    return [
        method.name,
        *(f"{result.percent:.2f}" for result in results),
        f"{mean:.2f}",
        f"{min(sizes):,} to {max(sizes):,} {method.size_unit}",
        target,
    ]


def _rows(tables: list[Table], request: Request) -> list[list[str]]:
    return [_row(method, tables, request) for method in METHODS if is_wanted(method, request)]


def _header(tables: list[Table]) -> list[str]:
    return ["Model", *(table.name for table in tables), "Mean", "Size"]


def on_public_sets(request: Request) -> str:
    """Savings on the three public sets, beside the peers."""
    tables = [request.load(name) for name in request.table_names(public.SETS)]
    header = [*_header(tables), "Target"]
    return markdown.table("Held-out savings in %:", header, _rows(tables, request))


def _ideal_percent(table: Table, *, per_row: bool) -> float:
    """Decide from the true chances, and from each row's costs or else the mean costs."""
    rows, chance = table.one_hot, synthetic.SHAPES[table.name].chances()
    means = {name: np.full_like(cost, cost.mean()) for name, cost in rows.costs.items()}
    actions = (rows if per_row else replace(rows, costs=means)).cheaper_action(chance)
    folds = map(table.in_fold, range(FOLDS))
    return 100 * fmean(rows[fold].savings(actions[fold]) for fold in folds)


def on_synthetic_tables(request: Request) -> str:
    """Savings on tables with a known signal, and on pure noise."""
    tables = [request.load(name) for name in request.table_names(synthetic.FOR_SAVINGS)]
    rows = [row[:-1] for row in _rows(tables, request)]
    for decides, per_row in (("fixed", False), ("per-row", True)):
        ideal = [_ideal_percent(table, per_row=per_row) for table in tables]
        cells = (f"{percent:.2f}" for percent in (*ideal, fmean(ideal)))
        rows.append([f"The true chances, {decides}", *cells, ""])
    return markdown.table("Held-out savings in %:", _header(tables), rows)
