"""Savings as a scikit-learn metric and as a scorer."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils import column_or_1d
from sklearn.utils.metadata_routing import MetadataRequest

from . import _core
from ._classifier import PairTreeClassifier
from ._columns import unmasked
from ._labels import Labels
from ._options import Options, to_json
from ._outcomes import AMOUNTS, add_amounts, cost_matrix
from ._table import Cost, Table


def savings_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    fp_cost: Cost = None,
    fn_cost: Cost = None,
    tp_cost: Cost = None,
    tn_cost: Cost = None,
    sample_weight: Cost = None,
    positive: str | float | None = None,
) -> float:
    """The share of the cheaper constant action's cost that the predictions save.

    The costs and `positive` mean what they do in `PairTreeClassifier`. The result is NaN if that
    constant action costs nothing.
    """
    truth, predicted = column_or_1d(unmasked(y_true)), column_or_1d(unmasked(y_pred))
    rows = len(truth)
    if len(predicted) != rows:
        raise ValueError(f"y_true has {rows} values, but y_pred has {len(predicted)}")
    both = Labels.of(np.concatenate([truth, predicted]))
    table = Table(rows)
    options: Options = {
        "features": table.add("wrong", (both.codes[:rows] ^ both.codes[rows:]).astype(np.float32)),
        "label": table.add("y_true", (both.codes[:rows], both.texts)),
        "positive": positive,
    }
    costs = cost_matrix(fp_cost, fn_cost, tp_cost, tn_cost)
    add_amounts(table, both, costs | {"sample_weight": sample_weight}, options)
    return _or_nan(_core.savings(table.runs, to_json(options)))


class _SavingsScorer:
    """Unlike a scorer from `make_scorer`, it lets a per-row model decide by the rows' costs."""

    def __init__(self, **requests: bool | str | None) -> None:
        self._requests = dict.fromkeys(AMOUNTS, True) | requests

    def __call__(
        self, estimator: Any, X: Any, y: Any = None, sample_weight: Cost = None, **costs: Cost
    ) -> float:
        """The savings of a classifier, or of a pipeline or search that ends in one."""
        while isinstance(estimator, Pipeline) or hasattr(estimator, "best_estimator_"):
            if isinstance(estimator, Pipeline):
                X = estimator[:-1].transform(X) if len(estimator) > 1 else X
                estimator = estimator[-1]
            else:
                estimator = estimator.best_estimator_
        if isinstance(estimator, PairTreeClassifier):
            figures = estimator.evaluate(X, y, sample_weight=sample_weight, **costs)
            return _or_nan(figures["savings"])
        if not costs:
            raise ValueError(
                f"savings_scorer was given no costs, and {type(estimator).__name__} keeps none; "
                "route them with sklearn.set_config(enable_metadata_routing=True)"
            )
        return savings_score(y, estimator.predict(X), sample_weight=sample_weight, **costs)  # type: ignore[arg-type]

    def get_metadata_routing(self) -> MetadataRequest:
        """Asks for the costs and the weights of the rows that are scored."""
        request = MetadataRequest(owner=repr(self))
        for name, alias in self._requests.items():
            request.score.add_request(param=name, alias=alias)
        return request

    def set_score_request(self, **requests: bool | str | None) -> "_SavingsScorer":
        """A scorer that takes some amounts under other names, or not at all."""
        return _SavingsScorer(**self._requests | requests)

    def _accept_sample_weight(self) -> bool:
        """What a search asks each of several scorers while routing is off."""
        return True

    def __repr__(self) -> str:
        return "savings_scorer"


def _or_nan(savings: float | None) -> float:
    return math.nan if savings is None else savings


savings_scorer = _SavingsScorer()
