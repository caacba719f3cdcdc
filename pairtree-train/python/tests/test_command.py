"""Python and the command make the same models, and open each other's."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

from pairtree_ml import PairTreeClassifier, PairTreePolicy, PairTreeWarning, _core
from pairtree_ml._core import python_name

FORMULAS = ["--cost-fp", "0.125 * amount", "--cost-fn", "0.75 * amount"]
TRAIN = ["train", "loans.csv", "-o", "theirs", "--label", "defaulted"]


@pytest.fixture(autouse=True)
def csv(loans, pairtree):
    loans.to_csv("loans.csv", index=False)


def predictions(pairtree, model, *flags):
    return pd.read_csv(io.BytesIO(pairtree("predict", model, "loans.csv", *flags)))


def their_blob(pairtree, *flags):
    return pairtree("export", "theirs", "--format", "blob", *flags)


def test_every_option_of_train_is_in_python():
    about_files = {"delimiter", "decimal", "encoding", "header-line", "columns", "sheet"}
    flags = json.loads(_core.default_options()).keys() - about_files
    in_fit = {"label", "sample_weight", "groups", "cost0", "cost1"}
    in_fit |= {"treatment", "outcome", "propensity"}
    parameters = {*PairTreeClassifier().get_params(), *PairTreePolicy().get_params()}
    assert {python_name(flag) for flag in flags} == parameters | in_fit


@pytest.mark.parametrize(
    ("parameters", "flags"),
    [
        ({}, ""),
        ({"decide": "per-row", "random_state": 7}, "--decide per-row --seed 7"),
        ({"learner": "boost", "trees": 20, "n_jobs": 1}, "--learner boost --trees 20"),
        ({"learner": "forest", "trees": 5, "folds": 3}, "--learner forest --trees 5 --folds 3"),
        ({"criterion": "gini,aodha", "max_bytes": 99}, "--criterion gini,aodha --max-bytes 99"),
        ({"decreasing": "age", "blob_reasons": True}, "--decreasing age --reasons"),
        ({"ignore": [1], "missing": {"age": 18}}, "--ignore income --missing age=18"),
        ({"where": "age>30", "holdout": 0.25}, "--where age>30 --holdout 0.25"),
        ({"actions": ("lend", "refuse")}, "--actions lend,refuse"),
    ],
)
@pytest.mark.filterwarnings("ignore:left out")
def test_the_same_blob(pairtree, X, y, costs, parameters, flags):
    pairtree(*TRAIN, *FORMULAS, *flags.split())
    # A per-row blob holds the formulas.
    formulas = {"fp_cost": FORMULAS[1], "fn_cost": FORMULAS[3]}
    ours = PairTreeClassifier(**parameters).fit(
        X, y, **formulas if "decide" in parameters else costs
    )
    assert ours.training_["splits"] > 1
    assert ours.to_blob() == their_blob(pairtree)


def test_the_same_blob_from_polars(pairtree, costs):
    frame = pl.read_csv("loans.csv")
    frame.write_csv("loans.csv")
    pairtree(*TRAIN, *FORMULAS)
    ours = PairTreeClassifier().fit(frame.drop("defaulted"), frame["defaulted"], **costs)
    assert ours.to_blob(actions_only=True) == their_blob(pairtree, "--actions-only")
    assert ours.to_blob(reasons=True) == their_blob(pairtree, "--reasons")


def test_the_same_blob_from_an_array_with_weights_and_groups(pairtree, numbers):
    X, y = numbers
    weights, groups = 1 + np.arange(len(y)) % 3, np.arange(len(y)) // 7
    frame = pd.DataFrame(X).add_prefix("x").assign(defaulted=y, w=weights, g=groups)
    frame.to_csv("loans.csv", index=False)
    pairtree(*TRAIN, "--cost-fp", "1", "--cost-fn", "3", "--weight", "w", "--group", "g")
    ours = PairTreeClassifier().fit(X, y, weights, fp_cost=1, fn_cost=3, groups=groups)
    assert ours.to_blob() == their_blob(pairtree)


def test_the_same_blob_without_a_label(pairtree, X, y, costs):
    lend, refuse = y * costs["fn_cost"], (1 - y) * costs["fp_cost"]
    X.assign(lend=lend, refuse=refuse).to_csv("loans.csv", index=False)
    pairtree("train", "loans.csv", "-o", "theirs", "--cost0", "lend", "--cost1", "refuse")
    ours = PairTreeClassifier().fit(X, cost0=lend, cost1=refuse)
    assert ours.to_blob() == their_blob(pairtree)
    assert ours.evaluate(X, cost0=lend, cost1=refuse)["savings"] > 0.1


def test_a_label_or_a_cost_left_in_the_frame_is_no_feature(pairtree, loans):
    pairtree(*TRAIN, "--cost-fp", "400", "--cost-fn", "amount")
    with pytest.warns(PairTreeWarning, match="'amount' is not a feature: it is a cost.*`known`"):
        ours = PairTreeClassifier().fit(
            loans, loans.defaulted, fp_cost=400, fn_cost=loans.amount.to_numpy()
        )
    assert ours.to_blob() == their_blob(pairtree)


@pytest.mark.parametrize("decide", ["fixed", "per-row"])
def test_python_opens_the_commands_model(pairtree, loans, X, y, decide):
    pairtree(*TRAIN, *FORMULAS, "--decide", decide)
    theirs = predictions(pairtree, "theirs", "--score", "--reasons")
    model = PairTreeClassifier.load("theirs")
    shuffled = loans[loans.columns[::-1]].assign(note="extra")
    assert model.classes_.tolist() == [0, 1]
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    assert model.predict(shuffled).tolist() == theirs.action.tolist()
    np.testing.assert_allclose(model.expected_savings(shuffled), theirs.score, 1e-4, 1e-3)
    reasons = theirs.filter(like="reason_").to_numpy(object)
    assert model.reasons(shuffled) == [[it for it in row if pd.notna(it)] for row in reasons]
    figures = json.loads(pairtree("evaluate", "theirs", "loans.csv", "--json"))
    assert model.evaluate(X, y)["savings"] == pytest.approx(figures["savings"])
    assert clone(model).fit(X, y).to_blob() == model.to_blob()


def test_the_command_opens_pythons_model(pairtree, loans, X, y, costs):
    model = PairTreeClassifier(decide="per-row").fit(X, y, **costs)
    model.save("ours")
    loans.assign(**costs).to_csv("loans.csv", index=False)
    assert predictions(pairtree, "ours").action.tolist() == model.predict(X, **costs).tolist()
    figures = json.loads(pairtree("evaluate", "ours", "loans.csv", "--json"))
    assert figures["cost"] == pytest.approx(model.evaluate(X, y, **costs)["cost"])
    assert pairtree("show", "ours", "--full").decode() == model.export("rules")


@pytest.mark.parametrize("format", ["json", "dot", "sql", "c", "rust"])
def test_the_same_exports(pairtree, X, y, format):
    model = PairTreeClassifier().fit(X, y)
    model.save("ours")
    assert (
        model.export(format).strip()
        == pairtree("export", "ours", "--format", format).decode().strip()
    )


def test_the_same_cap(pairtree, X, y, costs):
    model = PairTreeClassifier().fit(X, y, **costs)
    model.save("ours")
    theirs = predictions(pairtree, "ours", "--budget", "50000", "--spend", "amount").action
    with pytest.warns(PairTreeWarning):
        assert model.predict(X, budget=50000, spend=X.amount).tolist() == theirs.tolist()
        assert model.predict(X, top=25).sum() == 25


def test_an_ordered_categorical_is_an_ordered_feature(pairtree, loans, y):
    bands = pd.cut(loans.age, [0, 30, 45, 60, 99])
    X = pd.DataFrame({"band": bands, "unused": bands})
    X.assign(defaulted=y).to_csv("loans.csv", index=False)
    order = [word for it in bands.cat.categories for word in ("--ordered", f"band=`{it}`")]
    pairtree(
        *TRAIN,
        "--cost-fp",
        "1",
        "--cost-fn",
        "4",
        "--ignore",
        "unused",
        "--decreasing",
        "band",
        *order,
    )
    ours = PairTreeClassifier(fp_cost=1, fn_cost=4, ignore="unused", decreasing="band").fit(X, y)
    assert ours.training_["splits"] > 0
    assert ours.to_blob() == their_blob(pairtree)


def test_the_same_scorecard(pairtree, X, y):
    model = PairTreeClassifier(learner="scorecard", derive={"ratio": "amount / age"}).fit(X, y)
    model.save("ours")
    assert (
        model.predict_points(X).tolist() == predictions(pairtree, "ours", "--score").points.tolist()
    )
    assert model.export("points") == pairtree("export", "ours", "--format", "points").decode()
    assert model.contributions(X).shape == (len(X), X.shape[1] + 2)


def test_the_same_sql_for_another_engine(pairtree, X, y):
    model = PairTreeClassifier().fit(X, y)
    model.save("ours")
    flags = ["--dialect", "spark", "--table", "loans", "--keep", "age", "--leaf"]
    theirs = pairtree("export", "ours", "--format", "sql", *flags).decode().strip()
    assert model.export("sql", dialect="spark", table="loans", keep=["age"], leaf=True) == theirs


@pytest.mark.parametrize("parameters", [{}, {"learner": "boost", "trees": 9, "decide": "per-row"}])
def test_leaves_and_contributions(pairtree, X, y, parameters):
    model = PairTreeClassifier(fp_cost=1, fn_cost=4, ignore="income", **parameters).fit(X, y)
    model.save("ours")
    theirs = [str(it).split() for it in predictions(pairtree, "ours", "--leaf").leaf]
    assert model.apply(X).reshape(len(X), -1).astype(str).tolist() == theirs
    parts = model.contributions(X)
    np.testing.assert_allclose(parts.sum(axis=1), model.decision_function(X), atol=1e-4)
    assert parts[:, 0].any() and not parts[:, 1].any() and len(set(parts[:, -1])) == 1


def test_the_same_groups_comparison_and_report(pairtree, X, y):
    old, new = (PairTreeClassifier(max_depth=it, fp_cost=1, fn_cost=4).fit(X, y) for it in (1, 4))
    old.save("old")
    new.save("new")
    theirs = json.loads(pairtree("evaluate", "new", "loans.csv", "--by", "region", "--json"))
    assert new.evaluate(X, y, by="region")["groups"] == theirs["groups"]
    assert new.evaluate(X, y, by=X.region.to_numpy())["groups"] == theirs["groups"]
    theirs, ours = (
        json.loads(pairtree("compare", "old", "new", "loans.csv", "--json")),
        new.compare(old, X, y),
    )
    assert ours["changed"] == theirs["changed"] > 0
    today = new.evaluate(X, y, current=old.predict(X))["current"]
    assert today["cost"] == old.evaluate(X, y)["cost"]
    report = new.report(X, y, title="<Loans>")
    assert "Profit against" in report.html
    assert report._repr_html_().count("<") == 2
