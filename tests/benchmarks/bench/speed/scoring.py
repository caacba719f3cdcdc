"""The contenders at scoring: fitted models, each as a function of a float32 matrix.

All features are taken as numbers, so that every model has threshold splits alone. The peers stop
at their raw scores, where that is quicker.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal

import pandas as pd
import tl2cgen
import treelite
from sklearn.ensemble import HistGradientBoostingClassifier

from bench import product
from bench.data.table import Array, Rows, Table
from bench.places import work
from bench.product import BOOST, ONE_TREE
from bench.speed import fitting
from bench.timing import CORES, Call, Command

Kind = Literal["tree", "boost"]
Scorer = Callable[[Array], object]

# These keep the unmeasured fitting short.
SAMPLE_CELLS = 1_000_000
BINS = 63


def _sample(table: Table) -> Rows:
    return table.coded[: SAMPLE_CELLS // len(table.features)]


@cache
def ours(kind: Kind, table: Table) -> Scorer:
    """Decide through the Python package."""
    model: Any = fitting.ours(ONE_TREE if kind == "tree" else BOOST, _sample(table)).call()
    return model.predict


@cache
def by_sklearn(kind: Kind, table: Table) -> Scorer:
    """Score with scikit-learn's tree, or its histogram booster."""
    rows = _sample(table)
    if kind == "tree":
        tree: Any = fitting.sklearn_tree(rows).call()
        return partial(tree.predict, check_input=False)
    booster = HistGradientBoostingClassifier(
        max_iter=fitting.TREES, max_leaf_nodes=fitting.LEAVES, max_bins=BINS, early_stopping=False
    )
    return booster.fit(rows.x, *rows.as_weighted_classes()).decision_function


@cache
def _lightgbm_model(kind: Kind, table: Table) -> Any:
    settings = fitting.LIGHTGBM_TREE if kind == "tree" else fitting.LIGHTGBM_BOOST
    return fitting.by_lightgbm(settings | {"max_bin": BINS}, _sample(table)).call()


def by_lightgbm(kind: Kind, table: Table) -> Scorer:
    """Score with LightGBM."""
    return partial(_lightgbm_model(kind, table).predict, raw_score=True, num_threads=CORES)


@cache
def by_xgboost(kind: Kind, table: Table) -> Scorer:
    """Score with XGBoost, straight from the array."""
    settings = fitting.XGBOOST_TREE if kind == "tree" else fitting.XGBOOST_BOOST
    booster: Any = fitting.by_xgboost(settings | {"max_bin": BINS}, _sample(table)).call()
    return partial(booster.inplace_predict, predict_type="margin", validate_features=False)


@cache
def by_tl2cgen(kind: Kind, table: Table) -> Scorer:
    """Score with LightGBM's model compiled to C, and told how often each branch is taken."""
    model = treelite.frontend.from_lightgbm(_lightgbm_model(kind, table))
    library = work("models") / f"{table.name}-{kind}.so"
    counts = library.with_suffix(".json")
    tl2cgen.annotate_branch(model, tl2cgen.DMatrix(_sample(table).x), counts)
    tl2cgen.export_lib(model, "gcc", library, {"annotate_in": str(counts)})
    predictor = tl2cgen.Predictor(library, nthread=CORES)
    return lambda x: predictor.predict(tl2cgen.DMatrix(x), pred_margin=True)


def our_files(table: Table) -> Command:
    """Run `pairtree predict`."""
    model, output = work("models") / f"{table.name}-tree", work("output") / "ours.csv"
    product.train(table.path, model, ONE_TREE)
    return Command(lambda: product.run("predict", model, table.path, "-o", output))


def pandas_files(engine: Literal["c", "pyarrow"], table: Table) -> Call:
    """Read with pandas, decide with scikit-learn's tree and write with pandas."""
    decide, output = by_sklearn("tree", table), work("output") / "pandas.csv"

    def predict() -> None:
        frame = pd.read_csv(table.path, usecols=table.features, engine=engine)
        pd.DataFrame({"action": decide(table.encode(frame))}).to_csv(output, index=False)

    return Call(predict)
