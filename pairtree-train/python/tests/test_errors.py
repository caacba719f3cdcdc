"""Bad input raises an ordinary error that names the parameter."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import quick

from pairtree_ml import PairTreeClassifier, PairTreeError, savings_score


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"learner": "bush"}, ValueError, "`learner`.*`tree`, `forest`, `boost`"),
        ({"criterion": "gain"}, ValueError, "`criterion`.*`signed-pair`"),
        ({"max_depth": -1}, ValueError, "`max_depth`.*whole number"),
        ({"max_prob": "low"}, ValueError, "`max_prob`.*a number"),
        ({"max_prob": 7}, ValueError, "`max_prob`"),
        ({"max_prob": np.nan}, ValueError, "max_prob must be finite"),
        ({"random_state": -1}, ValueError, "`random_state`"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"folds": object()}, TypeError, "cannot be the value of an option"),
        ({"ignore": "agee"}, ValueError, '`ignore` needs a column "agee".*did you mean "age"'),
        ({"ignore": "--seed"}, ValueError, '`ignore` needs a column "--seed"'),
        ({"nominal": [9]}, ValueError, "position 9, but X has 5 columns"),
        ({"nominal": [True]}, TypeError, "names or positions"),
        ({"fn_cost": "2 *"}, ValueError, "`fn_cost`"),
        ({"fn_cost": np.inf}, ValueError, "fn_cost must be finite"),
        ({"fn_cost": [1, 2]}, ValueError, "fn_cost has 2 values, but there are 3000 rows"),
        ({"fn_cost": ["a"] * 3000}, TypeError, "fn_cost must be a number"),
        ({"fn_cost": np.ones((3000, 2))}, ValueError, "one value a row"),
        ({"fn_cost": [1.0] * 2999 + [np.nan]}, ValueError, r"row 3,?000.*fn_cost"),
        ({"fp_cost": 1e300, "fn_cost": 1, "decide": "per-row"}, ValueError, "within 1e37"),
        ({"test_costs": "no such file"}, FileNotFoundError, "no such file"),
    ],
)
def test_bad_parameters(X, y, parameters, error, message):
    with pytest.raises(error, match=message):
        PairTreeClassifier(**parameters).fit(X, y)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, 2, 1], "Only binary.*0, 1, 2"),
        ([0, 1, np.nan, 1], "contains NaN"),
        (["EU", "NA", "EU", "NA"], "read as a blank"),
        (["a", "A", "a", "A"], "case and spacing"),
        ([], "must hold labels"),
        (["a", None, "a", None], "no blanks"),
        ([None] * 4, "blanks"),
        (pd.Series(["a", None, "b", "a"], dtype="string"), "blanks|NaN"),
        ([0.5, 1.5, 0.5, 1.5], "continuous"),
        ([0, 1], "y has 2 values, but there are 4 rows"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(np.eye(4), labels)


@pytest.mark.parametrize("rows", [1, 100, 3000])
@pytest.mark.parametrize("value", [np.inf, -1e39])
def test_a_number_that_no_feature_can_hold(numbers, rows, value):
    model = quick().fit(*numbers)
    X = numbers[0][:rows]
    X[-1, 0] = value
    with pytest.raises(ValueError, match='column "x0"'):
        model.predict(X)


def test_bad_containers(X, y):
    model = quick().fit(X, y)
    with pytest.raises(TypeError, match="collect"):
        model.predict(pl.from_pandas(X).lazy())
    with pytest.raises(ValueError, match='both named "age"'):
        model.predict(pd.concat([X, X.age], axis=1))
    with pytest.raises(ValueError, match="at least one row"):
        model.fit(X[:0], y[:0])


def test_an_array_of_another_width_is_never_reshaped(numbers):
    model = quick().fit(*numbers)
    with pytest.raises(ValueError, match=r"X has 10 features.*expecting 5"):
        model.predict(numbers[0].reshape(-1, 10))


def test_a_per_row_model_asks_for_its_costs(X, y, costs):
    model = PairTreeClassifier(decide="per-row").fit(X, y, **costs)
    with pytest.raises(ValueError, match="array for fn_cost"):
        model.predict(X, fp_cost=1)
    with pytest.raises(ValueError, match="within 1e37"):
        model.predict(X, fp_cost=1, fn_cost=1e300)
    with pytest.raises(TypeError, match="fn_costs"):
        model.evaluate(X, y, fn_costs=1)


def test_bad_files(X, y, tmp_path):
    model, path = quick().fit(X, y), tmp_path / "model"
    with pytest.raises(FileNotFoundError):
        PairTreeClassifier.load(path)
    with pytest.raises(OSError, match="cannot"):
        model.save(path / "in no folder")
    model.save(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="damaged"):
        PairTreeClassifier.load(path)


def test_predictions_must_be_labels():
    with pytest.raises(ValueError, match="Only binary"):
        savings_score([0, 1, 1], [0, 1, 2])


def test_an_error_says_where_it_lies(X, y):
    with pytest.raises(PairTreeError) as caught:
        quick().fit(X, y).predict(X.assign(age=[30] * 6 + ["old"] * 2994))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.row, error.column) == (None, 7, "age")


def test_masked_costs_and_labels_are_blanks(X, y, costs):
    mask = np.arange(len(y)) == 4
    with pytest.raises(ValueError, match=r"row 5.*fn_cost.*blank"):
        quick().fit(X, y, fn_cost=np.ma.array(costs["fn_cost"], mask=mask))
    with pytest.raises(ValueError, match="NaN"):
        quick().fit(X, np.ma.array(y, mask=mask))


@pytest.mark.parametrize("name", ["y", "fn_cost", "sample_weight", "groups"])
def test_a_series_in_another_order_is_refused(X, y, name):
    ordered = X.sort_values("age")
    given = {"y": y.loc[ordered.index], name: y if name == "y" else X.amount}
    with pytest.raises(ValueError, match=f"{name} has the index of X in another order"):
        quick().fit(ordered, **given)
