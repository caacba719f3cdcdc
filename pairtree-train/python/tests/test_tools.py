"""scikit-learn's tools give right results, or refuse, with named actions and any labels."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

from pairtree_ml import PairTreeClassifier, savings_score

PAIRS = [(0, 1), (2, 1), (False, True), ("good", "bad")]


def named(**parameters):
    return PairTreeClassifier(
        actions=["skip", "call"], teacher="none", max_depth=3, folds=2, **parameters
    )


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("decide", ["fixed", "per-row"])
def test_named_actions_leave_the_classes_alone(numbers, pair, decide, tmp_path):
    X, y = numbers[0], np.array(pair)[numbers[1]]
    model = named(decide=decide, fp_cost=1, fn_cost=2, positive=pair[1])
    for scoring in ("roc_auc", "accuracy"):
        assert cross_val_score(model, X, y, scoring=scoring, cv=2).min() > 0.7
    calibrated = CalibratedClassifierCV(model, cv=2).fit(X, y)
    assert roc_auc_score(y, calibrated.predict_proba(X)[:, 1]) > 0.75

    model.fit(X, y).save(tmp_path / "model")
    for it in (model, PairTreeClassifier.load(tmp_path / "model")):
        assert it.classes_.tolist() == sorted(pair)
        assert ((it.predict_action(X) == "call") == (model.predict(X) == pair[1])).all()
        assert it.score(X, y) > 0.2
    with pytest.warns(match="9"):
        assert (model.predict(X, top=9, act=pair[1]) == pair[1]).sum() == 9


def test_auc_ranks_a_per_row_model_by_probability(X, y):
    model = PairTreeClassifier(decide="per-row", fp_cost=300, fn_cost="amount * 1").fit(X, y)
    assert get_scorer("roc_auc")(model, X, y) == roc_auc_score(y, model.predict_proba(X)[:, 1])
    assert ((model.expected_savings(X) > 0) == model.predict(X)).all()


def test_a_search_chooses_by_savings_where_there_are_costs(numbers):
    X, y = numbers
    model = PairTreeClassifier(fp_cost=1, fn_cost=3, folds=2)
    search = GridSearchCV(model, {"max_depth": [1, 3]}, cv=2).fit(X, y)
    assert 0.2 < search.best_score_ < 0.6
    expected = savings_score(y, search.predict(X), fp_cost=1, fn_cost=3)
    assert search.score(X, y) == pytest.approx(expected)


TOOLS = {
    "voting": lambda it: VotingClassifier([("tree", it)]),
    "soft voting": lambda it: VotingClassifier([("tree", it)], voting="soft"),
    "bagging": lambda it: BaggingClassifier(it, n_estimators=3, random_state=0),
    "stacking": lambda it: StackingClassifier([("tree", it)], cv=2),
}


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
@pytest.mark.filterwarnings("ignore::pairtree_ml.PairTreeWarning")
def test_tools_that_recode_the_labels(numbers, tool):
    X, y = numbers
    assert tool(named(decide="per-row")).fit(X, 2 - y).score(X, 2 - y) > 0.7
    with pytest.raises(ValueError, match="recodes y"):
        tool(named(decide="per-row", fp_cost=1, fn_cost=5, positive=1)).fit(X, 2 - y)


def test_predicted_probabilities_recode_the_labels_too(numbers):
    X, y = numbers
    model = named(decide="per-row", fp_cost=1, fn_cost=2, positive=1)
    assert (cross_val_predict(model, X, y, cv=2) == y).mean() > 0.7
    with pytest.raises(ValueError, match="recodes y"):
        cross_val_predict(model, X, 2 - y, cv=2, method="predict_proba")
