"""The estimator follows scikit-learn's conventions, and works inside its tools."""

import pickle

import numpy as np
import pytest
import sklearn
from conftest import quick
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from pairtree_ml import PairTreeClassifier, PairTreeWarning, savings_score, savings_scorer

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Tuning and sampling keep a weighted row whole, but can part its copies."
    ),
}


@parametrize_with_checks(
    [
        PairTreeClassifier(),
        PairTreeClassifier(decide="per-row"),
        PairTreeClassifier(learner="forest", trees=10),
        PairTreeClassifier(learner="boost", decide="per-row"),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
@pytest.mark.filterwarnings("ignore::pairtree_ml.PairTreeWarning")
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::pairtree_ml.PairTreeWarning")
def test_without_tuning_a_weight_is_so_many_copies(numbers):
    (X, y), weights = numbers, np.arange(3000) % 4
    model = PairTreeClassifier(criterion="pair", max_prob=0.01, min_samples=100)
    copied = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).to_blob()
    with pytest.warns(PairTreeWarning, match="750 of weight 0"):
        assert model.fit(X, y, weights).to_blob() == copied


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def savings_by_hand(y, predicted, fp_cost, fn_cost, tp_cost=0, sample_weight=1):
    def cost(acts):
        paid = np.where(y == 1, np.where(acts, tp_cost, fn_cost), np.where(acts, fp_cost, 0))
        return (paid * sample_weight).sum()

    baseline = min(cost(False), cost(True))
    return (baseline - cost(predicted == 1)) / abs(baseline)


@pytest.mark.parametrize("tp_cost", [0, 30, -5000])
def test_every_way_to_savings_agrees_with_the_definition(X, y, costs, tp_cost):
    given = costs | {"tp_cost": tp_cost, "sample_weight": np.arange(len(y)) % 3}
    model = quick().fit(X, y, **costs)
    expected = pytest.approx(savings_by_hand(y, model.predict(X), **given))
    assert savings_score(y, model.predict(X), **given) == expected
    assert savings_scorer(model, X, y, **given) == expected


def test_savings_are_nan_where_the_baseline_is_free():
    assert np.isnan(savings_score([0, 0, 1], [1, 0, 1], fp_cost=1))


@pytest.mark.parametrize("decide", ["fixed", "per-row"])
def test_a_search_routes_each_folds_costs_through_a_pipeline(routing, X, y, costs, decide):
    pipeline = make_pipeline(FunctionTransformer(), PairTreeClassifier(decide=decide))
    grid, folds = {"pairtreeclassifier__max_depth": [2, 5]}, KFold(3)
    search = GridSearchCV(pipeline, grid, scoring=savings_scorer, cv=folds, error_score="raise")
    search.fit(X, y, **costs)

    train, test = next(folds.split(X))
    trained, tested = ({name: it[rows] for name, it in costs.items()} for rows in (train, test))
    model = PairTreeClassifier(decide=decide, max_depth=5).fit(X.iloc[train], y[train], **trained)
    predicted = model.predict(X.iloc[test], **(tested if decide == "per-row" else {}))
    expected = savings_by_hand(y[test], predicted, **tested)
    assert search.cv_results_["split0_test_score"][1] == pytest.approx(expected)
    assert search.best_params_ == {"pairtreeclassifier__max_depth": 5}
    assert savings_scorer(search, X, y, **costs) > 0.1


def test_a_pipeline_routes_costs_to_predict(routing, X, y, costs):
    pipeline = make_pipeline(FunctionTransformer(), PairTreeClassifier(decide="per-row"))
    pipeline.fit(X, y, **costs)
    assert pipeline.predict(X, fp_cost=1, fn_cost=1e6).all()
    assert not pipeline.predict(X, fp_cost=1e6, fn_cost=1).any()


def test_the_scorer_takes_a_cost_under_another_name(routing, X, y, costs):
    renamed = {"fp_cost": costs["fp_cost"], "loss": costs["fn_cost"]}
    model = quick().set_fit_request(fn_cost="loss")
    scorer = savings_scorer.set_score_request(fn_cost="loss")
    expected = cross_val_score(quick(), X, y, scoring=savings_scorer, params=costs)
    assert (cross_val_score(model, X, y, scoring=scorer, params=renamed) == expected).all()


def test_formulas_need_no_routing(X, y):
    model = PairTreeClassifier(fp_cost="0.125 * amount", fn_cost="0.75 * amount")
    assert cross_val_score(model, X, y, scoring=savings_scorer, cv=3).min() > 0.1


def test_arrays_that_were_not_routed_are_missed(X, y, costs):
    search = GridSearchCV(quick(), {}, scoring=savings_scorer, error_score="raise")
    with pytest.raises(ValueError, match=r"array for fp_cost.*enable_metadata_routing"):
        search.fit(X, y, **costs)


def test_the_scorer_takes_other_classifiers(numbers):
    X, y = numbers
    model = LogisticRegression().fit(X, y)
    expected = savings_by_hand(y, model.predict(X), 1, 3)
    assert savings_scorer(model, X, y, fp_cost=1, fn_cost=3) == pytest.approx(expected)


def test_costs_never_guess_the_positive_label(X, y, costs):
    words = np.where(y, "bad", "good")
    with pytest.raises(ValueError, match=r'"good", "bad".*`positive`|"bad", "good".*`positive`'):
        quick().fit(X, words, **costs)
    named = PairTreeClassifier(positive="bad", decide="per-row").fit(X, words, **costs)
    plain = PairTreeClassifier(decide="per-row").fit(X, y, **costs)
    assert named.classes_.tolist() == ["bad", "good"]
    assert ((named.predict(X, **costs) == "bad") == plain.predict(X, **costs)).all()
    assert (named.predict_proba(X) == plain.predict_proba(X)[:, ::-1]).all()
    assert (named.decision_function(X, **costs) == -plain.decision_function(X, **costs)).all()


@pytest.mark.parametrize("pair", [(0, 1), (-1, 1), (0.0, 1.0), (False, True), ("No", "Yes")])
def test_plain_labels_come_back_as_they_went_in(numbers, pair, tmp_path):
    X, y = numbers
    labels = np.array(pair)
    expected = labels[quick().fit(X, y, fp_cost=1, fn_cost=4).predict(X)]
    model = quick().fit(X, labels[y], fp_cost=1, fn_cost=4)
    np.testing.assert_array_equal(model.predict(X), expected, strict=True)
    model.save(tmp_path / "model")
    assert (PairTreeClassifier.load(tmp_path / "model").predict(X) == expected).all()


@pytest.mark.parametrize("dtype", ["boolean", "Int8", "bool[pyarrow]", "category", "object"])
@pytest.mark.parametrize("positive", [None, 1, True])
def test_a_series_of_any_type_gives_the_same_decisions(X, y, costs, dtype, positive):
    expected = quick().fit(X, y, **costs).predict(X)
    model = quick(positive=positive).fit(X, (y == 1).astype(dtype), **costs)
    assert (model.predict(X) == expected).all()


@pytest.mark.parametrize("label", [0, 1, False, "yes", "no", "good", 7])
def test_one_class_gives_one_leaf_and_says_why(numbers, label):
    X, _ = numbers
    with pytest.warns(PairTreeWarning):
        model = quick().fit(X, [label] * len(X))
    assert set(model.predict(X).tolist()) == {label}


def test_a_cost_left_out_of_predict_stays_as_it_was(X, y):
    model = PairTreeClassifier(decide="per-row").fit(X, y, fp_cost=1, fn_cost=9, tp_cost=4)
    assert (model.predict(X, fp_cost=1, fn_cost=9) == model.predict(X)).all()
    assert (model.predict(X, tp_cost=0) != model.predict(X)).any()


def test_without_its_costs_a_per_row_model_ranks_by_log_odds(X, y, costs):
    model = PairTreeClassifier(decide="per-row").fit(X, y, **costs)
    chances = 1 / (1 + np.exp(-model.decision_function(X)))
    np.testing.assert_allclose(chances, model.predict_proba(X)[:, 1])


def test_importances_follow_the_columns(numbers):
    model = PairTreeClassifier(features=[3, 1, 0]).fit(*numbers)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert set(np.argsort(model.feature_importances_)[-2:]) == {0, 3}
    assert model.score(*numbers) > 0.75


def test_a_pickle_decides_alike(X, y, costs):
    model = PairTreeClassifier(learner="boost", trees=10).fit(X, y, **costs)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.decision_function(X) == model.decision_function(X)).all()


def test_a_notebook_draws_the_tree_and_keeps_text_as_text(X, y):
    model = quick()
    assert "PairTreeClassifier" in model._repr_mimebundle_()["text/html"]
    page = model.fit(X.rename(columns={"age": "<i>age"}), y)._repr_mimebundle_()["text/html"]
    assert "south" in page
    assert "<i>age" not in page
