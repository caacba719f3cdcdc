"""The contenders at training. Each starts from the same float32 matrix.

The peers' classes and weights are made from the costs before their clock starts.
"""

import warnings
from collections.abc import Collection
from typing import Any

import lightgbm
import xgboost
from sklearn.tree import DecisionTreeClassifier

from bench import peers, product
from bench.data.table import Rows, Table
from bench.places import work
from bench.product import BOOST, ONE_TREE, Options
from bench.timing import CORES, Call, Command

DEPTH, TREES, LEAVES = ONE_TREE["max_depth"], BOOST["trees"], BOOST["leaves"]

Settings = dict[str, Any]

# Naming the histograms' layout spares LightGBM its trial of both.
LIGHTGBM_TREE: Settings = {
    "num_iterations": 1,
    "max_depth": DEPTH,
    "num_leaves": 2**DEPTH,
    "force_col_wise": True,
}
LIGHTGBM_BOOST: Settings = {"num_iterations": TREES, "num_leaves": LEAVES}
XGBOOST_TREE: Settings = {"rounds": 1, "max_depth": DEPTH}
XGBOOST_BOOST: Settings = {"rounds": TREES, "max_leaves": LEAVES, "grow_policy": "lossguide"}


def ours(options: Options, rows: Rows, nominal: Collection[int] = ()) -> Call:
    """Fit through the Python package."""
    # The package is built after this module is imported.
    import pairtree_ml

    warnings.filterwarnings("ignore", category=pairtree_ml.PairTreeWarning)
    model = pairtree_ml.PairTreeClassifier(nominal=list(nominal), **options)
    return Call(lambda: model.fit(rows.x, rows.label, **rows.costs))


def our_command(options: Options, table: Table, key: str | None = None) -> Command:
    """Run `pairtree train`."""
    return Command(lambda: product.train(table.path, work("models") / table.name, options), key)


def by_lightgbm(settings: Settings, rows: Rows, nominal: Collection[int] = ()) -> Call:
    """Bin and fit with LightGBM."""
    action, gap = rows.as_weighted_classes()
    settings = settings | {"objective": "binary", "num_threads": CORES, "verbose": -1}

    def fit() -> lightgbm.Booster:
        examples = lightgbm.Dataset(rows.x, action, weight=gap, categorical_feature=list(nominal))
        return lightgbm.train(settings, examples)

    return Call(fit)


def by_xgboost(settings: Settings, rows: Rows, nominal: Collection[int] = ()) -> Call:
    """Bin and fit with XGBoost."""
    action, gap = rows.as_weighted_classes()
    settings = settings | {"objective": "binary:logistic", "nthread": CORES}
    rounds = settings.pop("rounds")
    kinds = ["c" if at in nominal else "q" for at in range(rows.x.shape[1])]

    def fit() -> xgboost.Booster:
        examples = xgboost.QuantileDMatrix(
            rows.x,
            action,
            weight=gap,
            feature_types=kinds,
            enable_categorical=True,
            max_bin=settings.get("max_bin"),
        )
        return xgboost.train(settings, examples, rounds)

    return Call(fit)


def sklearn_tree(rows: Rows) -> Call:
    """Fit scikit-learn's exact tree."""
    action, gap = rows.as_weighted_classes()
    tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=0)
    return Call(lambda: tree.fit(rows.x, action, gap))


def empulse_tree(rows: Rows) -> Call:
    """Fit empulse's exact tree. Its default criterion would stop short of the depth."""
    peers.load_empulse()
    return Call(lambda: peers.empulse_tree(rows, criterion="gini", max_depth=DEPTH))
