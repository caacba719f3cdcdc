"""What is timed, against whom, and how many times faster we aim to be."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd

from bench.data import public, synthetic
from bench.data.table import Rows, Table
from bench.product import BOOST, ONE_TREE
from bench.speed import fitting, scoring
from bench.speed.fitting import Settings
from bench.speed.scoring import Kind, Scorer
from bench.timing import Call, Contender

Setup = Callable[[Table], Contender]

TABLES = (*public.SETS, *synthetic.FOR_SPEED)
PYTHON, CLI = "PairTree, Python", "PairTree, command"


@dataclass(frozen=True)
class Target:
    """How many times faster than the fastest of some peers (by default, of all) we aim to be."""

    against: str
    factor: float | None
    peers: Collection[str] = ()
    tables: Collection[str] = TABLES


@dataclass(frozen=True)
class Job:
    """One piece of work, and everyone who does it."""

    name: str
    title: str
    contenders: dict[str, Setup]
    targets: list[Target]
    tables: Collection[str] = TABLES


def _with_nominal(fit: Callable[[Settings, Rows, list[int]], Call], settings: Settings) -> Setup:
    return lambda table: fit(settings, table.coded, list(map(table.features.index, table.levels)))


def _scorers(kind: Kind, rows: slice) -> dict[str, Setup]:
    def setup(scorer: Callable[[Kind, Table], Scorer], table: Table) -> Call:
        return Call(partial(scorer(kind, table), table.coded.x[rows]))

    scorers: dict[str, Callable[[Kind, Table], Scorer]] = {
        PYTHON: scoring.ours,
        "scikit-learn": scoring.by_sklearn,
        "LightGBM": scoring.by_lightgbm,
        "XGBoost": scoring.by_xgboost,
        "tl2cgen": scoring.by_tl2cgen,
    }
    return {name: partial(setup, scorer) for name, scorer in scorers.items()}


def _pandas_read(engine: Literal["c", "pyarrow"], table: Table) -> Call:
    return Call(partial(pd.read_csv, table.path, engine=engine))


def _pandas_targets(factor: float) -> list[Target]:
    return [Target(peer, factor, [peer]) for peer in ("pandas", "pandas with pyarrow")]


FASTEST = "the fastest peer"

JOBS = [
    Job(
        "fit-tree",
        "One exact `pair` tree of depth 6",
        {
            PYTHON: _with_nominal(fitting.ours, ONE_TREE),
            CLI: partial(fitting.our_command, ONE_TREE, key="seconds_fit"),
            "LightGBM": _with_nominal(fitting.by_lightgbm, fitting.LIGHTGBM_TREE),
            "XGBoost": _with_nominal(fitting.by_xgboost, fitting.XGBOOST_TREE),
            "scikit-learn": lambda table: fitting.sklearn_tree(table.coded),
            "empulse": lambda table: fitting.empulse_tree(table.coded),
        },
        [
            Target(FASTEST, 2),
            Target("the fastest exact peer", 10, ["scikit-learn", "empulse"], ["wide"]),
        ],
    ),
    Job(
        "fit-tuned",
        "The default `train`, tuning included, as a whole process",
        {
            CLI: partial(fitting.our_command, {}),
            "empulse": lambda table: fitting.empulse_tuned(table.coded),
        },
        [Target("empulse", 4)],
        # On these two the peer takes minutes.
        [name for name in TABLES if name not in {"wide", "2000-columns"}],
    ),
    Job(
        "fit-boost",
        "100 boosted trees of 8 leaves",
        {
            PYTHON: _with_nominal(fitting.ours, BOOST),
            CLI: partial(fitting.our_command, BOOST, key="seconds_fit"),
            **{
                f"LightGBM, {layout}-wise": _with_nominal(
                    fitting.by_lightgbm, fitting.LIGHTGBM_BOOST | {f"force_{layout}_wise": True}
                )
                for layout in ("col", "row")
            },
        },
        [Target("LightGBM", 2)],
    ),
    Job("score-tree", "Scoring with the tree", _scorers("tree", slice(None)), [Target(FASTEST, 2)]),
    Job(
        "score-boost",
        "Scoring with the 100 trees",
        _scorers("boost", slice(None)),
        [Target(FASTEST, 2)],
    ),
    Job(
        "row-tree",
        "One row through the tree",
        _scorers("tree", slice(1)),
        [Target(FASTEST, None)],
        public.SETS,
    ),
    Job(
        "row-boost",
        "One row through the 100 trees",
        _scorers("boost", slice(1)),
        [Target(FASTEST, None)],
        public.SETS,
    ),
    Job(
        "read",
        "Reading the CSV file",
        {
            CLI: partial(fitting.our_command, ONE_TREE | {"max_depth": 1}, key="seconds_read"),
            "pandas": partial(_pandas_read, "c"),
            "pandas with pyarrow": partial(_pandas_read, "pyarrow"),
        },
        _pandas_targets(1),
    ),
    Job(
        "predict",
        "`predict`, from file to file; pandas decides with scikit-learn's tree",
        {
            CLI: scoring.our_files,
            "pandas": partial(scoring.pandas_files, "c"),
            "pandas with pyarrow": partial(scoring.pandas_files, "pyarrow"),
        },
        _pandas_targets(3),
    ),
]
