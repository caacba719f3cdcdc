"""The peers' models that make decisions, each tuned on its training rows alone."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.tree import DecisionTreeClassifier

from bench.data.table import Array, Rows

TUNING_FOLDS = 3
TREE_GRID: dict[str, Sequence[object]] = {
    "max_leaf_nodes": [8, 16, 32, 64, 128],
    "min_samples_leaf": [20, 200],
}


@dataclass(frozen=True)
class Model:
    """A fitted model. To decide, it reads the rows' features and at most their costs."""

    decide: Callable[[Rows], Array]
    nodes: int


def _tuned(fit: Callable[..., Model], rows: Rows, grid: Mapping[str, Sequence[object]]) -> Model:
    splits = KFold(TUNING_FOLDS, shuffle=True, random_state=0).split(rows.x)
    folds = [(rows[train], rows[test]) for train, test in splits]

    def cost(settings: dict[str, object]) -> float:
        return sum(test.cost(fit(train, **settings).decide(test)) for train, test in folds)

    candidates = list(ParameterGrid(grid))
    costs = Parallel(n_jobs=-1, prefer="threads")(map(delayed(cost), candidates))
    return fit(rows, **candidates[np.argmin(costs)])


def _weighted_tree(rows: Rows, **settings: object) -> Model:
    action, gap = rows.as_weighted_classes()
    tree = DecisionTreeClassifier(random_state=0, **settings).fit(rows.x, action, gap)
    return Model(lambda new: tree.predict(new.x), tree.tree_.node_count)


def _entropy_tree(rows: Rows, **settings: object) -> Model:
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0, **settings)
    tree.fit(rows.x, rows.label)
    nodes = tree.tree_.node_count
    return Model(lambda new: new.cheaper_action(tree.predict_proba(new.x)[:, 1]), nodes)


def sklearn_tree(rows: Rows) -> Model:
    """Fit a Gini tree to the cheaper action, weighted by what it saves."""
    return _tuned(_weighted_tree, rows, TREE_GRID)


def sklearn_per_row(rows: Rows) -> Model:
    """Fit an entropy tree to the label, and decide by each row's costs."""
    return _tuned(_entropy_tree, rows, TREE_GRID)


def lightgbm_per_row(rows: Rows) -> Model:
    """Boost on the label until cross-validation says to stop, and decide by each row's costs."""
    settings = {"objective": "binary", "num_leaves": 16, "learning_rate": 0.05, "verbose": -1}
    examples = lightgbm.Dataset(rows.x, rows.label, categorical_feature=list(rows.nominal))
    stop = lightgbm.early_stopping(50, verbose=False)
    losses: dict[str, Any] = lightgbm.cv(
        settings, examples, 2_000, nfold=TUNING_FOLDS, callbacks=[stop]
    )
    booster = lightgbm.train(settings, examples, len(losses["valid binary_logloss-mean"]))
    nodes = sum(2 * tree["num_leaves"] - 1 for tree in booster.dump_model()["tree_info"])
    return Model(lambda new: new.cheaper_action(np.asarray(booster.predict(new.x))), nodes)


def catboost_per_row(rows: Rows) -> Model:
    """Boost on the label with the default settings, and decide by each row's costs."""

    def pool(part: Rows) -> catboost.Pool:
        frame = pd.DataFrame(part.x).astype(dict.fromkeys(rows.nominal, int))
        return catboost.Pool(frame, part.label, cat_features=list(rows.nominal))

    model = catboost.CatBoostClassifier(verbose=False, allow_writing_files=False).fit(pool(rows))
    nodes = int((2 * model.get_tree_leaf_counts() - 1).sum())
    return Model(lambda new: new.cheaper_action(model.predict_proba(pool(new))[:, 1]), nodes)


@contextmanager
def _unquoted() -> Iterator[None]:
    """Drop the tracebacks that would print empulse's source, which is AGPL."""
    try:
        yield
    except Exception as error:
        message = f"empulse: {error!r}"
        raise (ValueError if isinstance(error, ValueError) else RuntimeError)(message) from None


@cache
@_unquoted()
def load_empulse() -> ModuleType:
    """Import its models, which takes seconds, and silence its warnings, which quote it too."""
    warnings.filterwarnings("ignore", module="empulse")
    return import_module("empulse.models")


def _empulse(kind: str, rows: Rows, count_nodes: Callable[[Any], int], **settings: object) -> Model:
    classifier = getattr(load_empulse(), kind)
    with _unquoted():
        model = classifier(**settings).fit(rows.x, rows.label, **rows.costs)
        return Model(_unquoted()(lambda new: model.predict(new.x)), count_nodes(model))


def empulse_tree(rows: Rows, **settings: object) -> Model:
    """Fit one cost-sensitive tree."""
    return _empulse(
        "CSTreeClassifier", rows, lambda it: 2 * it.get_n_leaves() - 1, random_state=0, **settings
    )


def empulse_tuned_tree(rows: Rows) -> Model:
    """Fit the cost-sensitive tree whose size and criterion cross-validation prefers."""
    return _tuned(empulse_tree, rows, TREE_GRID | {"criterion": ["cost", "gini"]})


def empulse_boost(rows: Rows) -> Model:
    """Boost on the expected cost, with the default settings."""

    def nodes(boosted: Any) -> int:
        return sum(tree.count("\n") for tree in boosted.estimator_.get_booster().get_dump())

    return _empulse("CSBoostClassifier", rows, nodes)
