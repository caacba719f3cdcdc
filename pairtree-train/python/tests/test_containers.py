"""However the same cells are held, they give the same model and the same decisions."""

import datetime
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import quick

from pairtree_ml import PairTreeClassifier, PairTreeWarning

FRAMES = {
    "objects": lambda X: X.astype(object),
    "nullable": lambda X: X.convert_dtypes(),
    "nullable objects": lambda X: X.convert_dtypes().astype(object),
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda X: X.astype({"region": "category", "owner": "category"}),
    "narrow": lambda X: X.astype({"age": "uint8", "income": "float32", "amount": ">i4"}),
    "reindexed": lambda X: X.iloc[::-1].copy().iloc[::-1].set_axis(X.index[::-1] + len(X)),
    "arrow": pa.Table.from_pandas,
    "arrow in pieces": lambda X: pa.concat_tables(map(pa.Table.from_pandas, [X[:99], X[99:]])),
    "polars": pl.from_pandas,
    "polars categorical": lambda X: pl.from_pandas(X).cast({"region": pl.Categorical}),
    "polars enum": lambda X: pl.from_pandas(X).cast(
        {"region": pl.Enum(["unused", *sorted(X.region.dropna().unique())])}
    ),
    "polars decimal": lambda X: pl.from_pandas(X).cast({"amount": pl.Decimal(10, 2)}),
    "object array": lambda X: X.to_numpy(object),
    "lists": lambda X: X.to_numpy(object, na_value=None).tolist(),
    "unnamed": lambda X: X.set_axis(range(X.shape[1]), axis=1),
}
ARRAYS = {
    "doubles": lambda X: X,
    "singles": lambda X: X.astype(np.float32),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": lambda X: np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape),
    "masked": lambda X: np.ma.array(np.nan_to_num(X), mask=np.isnan(X)),
    "text": lambda X: X.astype(str),
    "strings": lambda X: X.astype(np.dtypes.StringDType()),
}


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_frames(X, y, costs, convert):
    model = quick().fit(X, y, **costs)
    expected, other = model.decision_function(X), convert(X)
    assert (model.decision_function(other) == expected).all()
    assert (quick().fit(other, y, **costs).decision_function(other) == expected).all()


@pytest.mark.parametrize("convert", ARRAYS.values(), ids=ARRAYS)
@pytest.mark.parametrize("decide", ["fixed", "per-row"])
def test_arrays_of_every_size_agree_with_a_frame(numbers, convert, decide):
    X, y = numbers
    X[::5, 0] = np.nan
    model = PairTreeClassifier(learner="boost", trees=10, decide=decide).fit(convert(X), y)
    methods = ["predict", "decision_function", "predict_proba"][: 2 if decide == "fixed" else 3]
    for method in (getattr(model, name) for name in methods):
        expected = method(pd.DataFrame(X))
        for rows in (0, 1, 7, 8, 1024, 1025, len(X)):
            np.testing.assert_array_equal(method(convert(X[:rows])), expected[:rows], strict=True)


def test_a_wide_array_agrees_with_a_frame_and_is_still_checked(numbers):
    X = np.pad(numbers[0], [(0, 0), (200, 0)])
    model = quick().fit(X, numbers[1])
    assert (model.decision_function(X) == model.decision_function(pd.DataFrame(X))).all()
    X[2000] = np.inf
    with pytest.raises(ValueError, match=r"row 2,?001"):
        model.predict(X)


def test_a_frame_binds_by_name_and_needs_only_what_is_used(X, y):
    model = PairTreeClassifier(max_depth=1).fit(X, y, fp_cost=1, fn_cost=6)
    (used,) = X.columns[model.feature_importances_ > 0]
    loose = pd.DataFrame({"junk": [{}] * len(X), f" {used.upper()}": X[used]})
    assert (model.predict(loose) == model.predict(X)).all()
    with pytest.raises(ValueError, match=f'needs a column "{used}".*did you mean "{used}s"'):
        model.predict(X.rename(columns={used: used + "s"}))


def test_a_category_of_numbers_is_nominal(numbers):
    codes = np.random.default_rng(0).integers(0, 30, 3000)
    X, y = pd.DataFrame({"branch": pd.Categorical(codes)}), (codes % 2) & numbers[1]
    model = PairTreeClassifier(splits="subset", max_depth=1).fit(X, y, fp_cost=1, fn_cost=9)
    assert (model.predict(X) == codes % 2).all()


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.DataFrame, lambda it: pd.DataFrame(it, dtype="Int64")]
)
@pytest.mark.filterwarnings("ignore:.*almost perfectly")
def test_codes_too_long_for_a_float_stay_apart(numbers, make):
    X = make({"code": 2**60 + numbers[1]})
    assert PairTreeClassifier(nominal="code").fit(X, numbers[1]).score(X, numbers[1]) == 1


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_identifiers_and_dates_are_left_out_with_a_warning(X, y, convert):
    days = [datetime.datetime(2024, 1, 1 + row % 28) for row in range(len(X))]
    with pytest.warns(PairTreeWarning) as caught:
        model = quick().fit(convert(X.assign(id=range(len(X)), day=days)), y)
    assert [str(it.message).split()[1] for it in caught] == ["'id'", "'day'"]
    assert caught[0].filename == __file__
    assert model.n_features_in_ == len(model.feature_importances_) == 7


@pytest.mark.filterwarnings("ignore::pairtree_ml.PairTreeWarning")
def test_every_column_of_an_array_is_a_feature():
    X = np.arange(200).reshape(-1, 1)
    assert quick().fit(X, X[:, 0] > 80).score(X, X[:, 0] > 80) == 1


def test_columns_named_like_the_outcomes_stay_features(X, y, costs):
    renamed = X.rename(columns={"age": "y", "income": "fn_cost", "owner": "1"})
    model = quick().fit(renamed, y.to_numpy(), **costs)
    assert (model.predict(renamed) == quick().fit(X, y, **costs).predict(X)).all()


def test_rows_unlike_the_training_rows_are_pointed_out(X, y, costs, numbers):
    model = quick().fit(X, y, **costs)
    strange = X.replace({"region": {"north": "west"}})
    with pytest.warns(PairTreeWarning, match="level unseen in training") as caught:
        model.predict(strange)
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="`strict` refuses"):
        model.predict(strange, strict=True)

    model = quick().fit(*numbers)
    numbers[0][2500, 0] = np.nan
    with pytest.warns(PairTreeWarning, match=r"never blank in training.*row 2,?501"):
        model.predict(numbers[0])


DURATIONS = {
    "pandas": lambda it: pd.DataFrame({"wait": it}),
    "polars": lambda it: pl.DataFrame({"wait": it}),
    "numpy": lambda it: it.reshape(-1, 1),
}


@pytest.mark.parametrize("make", DURATIONS.values(), ids=DURATIONS)
@pytest.mark.filterwarnings("ignore:.*almost perfectly")
def test_a_duration_is_its_seconds(make):
    waits = np.random.default_rng(0).integers(0, 900, 500).astype("m8[ms]")
    model = quick().fit(make(waits), waits > np.timedelta64(400, "ms"))
    assert model.predict(np.array([[0.3], [0.5]])).tolist() == [False, True]


def test_a_record_batch_binds_by_name(X, y):
    model = quick().fit(X, y)
    batch = pa.RecordBatch.from_pandas(X[X.columns[::-1]])
    assert (model.predict(batch) == model.predict(X)).all()


def test_pandas_needs_no_pyarrow(X, y, monkeypatch):
    frame = X.convert_dtypes()
    expected = quick().fit(frame, y).decision_function(frame)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert (quick().fit(frame, y).decision_function(frame) == expected).all()


def test_truths_can_be_scored_as_numbers(X, y):
    model = quick().fit(X, y, fp_cost=1, fn_cost=4)
    assert (model.decision_function(X.astype({"owner": int})) == model.decision_function(X)).all()


@pytest.mark.parametrize("code", [np.float32(-999.9), np.inf])
@pytest.mark.parametrize("by_column", [False, True])
def test_missing_codes_of_any_type(numbers, code, by_column):
    X, y = numbers[0].astype(np.float32), numbers[1]
    blanked, coded = (np.where(X > 1, it, X) for it in (np.nan, code))
    missing = {f"x{at}": code for at in range(5)} if by_column else code
    model = quick(missing=missing).fit(coded, y)
    assert (model.predict(coded) == quick().fit(blanked, y).predict(blanked)).all()


@pytest.mark.parametrize("parameters", [{"features": [3, 4, 2, 1, 0]}, {"ignore": [1]}])
@pytest.mark.parametrize("make", [np.asarray, lambda X: pd.DataFrame(X, columns=list("abcde"))])
def test_a_loaded_model_keeps_the_order_of_its_columns(numbers, parameters, make, tmp_path):
    X, y = numbers
    model = quick(**parameters).fit(make(X), y)
    model.save(tmp_path / "model")
    assert (PairTreeClassifier.load(tmp_path / "model").predict(X) == model.predict(X)).all()
