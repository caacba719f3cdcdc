"""However the same cells are held, they give the same model and the same decisions."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pairtree_ml import PairTreeClassifier, PairTreeWarning

FRAMES = {
    "objects": lambda X: X.astype(object),
    "nullable": lambda X: X.convert_dtypes(),
    "nullable objects": lambda X: X.convert_dtypes().astype(object),
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda X: X.astype({"region": "category", "owner": "category"}),
    "narrow": lambda X: X.astype({"age": "uint8", "income": "float32", "amount": ">i4"}),
    "reindexed": lambda X: X.iloc[::-1].copy().iloc[::-1].set_axis(X.index[::-1]),
    "arrow": pa.Table.from_pandas,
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
}


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_frames(X, y, costs, convert):
    model = PairTreeClassifier().fit(X, y, **costs)
    expected, other = model.decision_function(X), convert(X)
    assert (model.decision_function(other) == expected).all()
    assert (PairTreeClassifier().fit(other, y, **costs).decision_function(other) == expected).all()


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
    model = PairTreeClassifier().fit(X, numbers[1])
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
        model = PairTreeClassifier().fit(convert(X.assign(id=range(len(X)), day=days)), y)
    assert [str(it.message).split()[1] for it in caught] == ["'id'", "'day'"]
    assert caught[0].filename == __file__
    assert model.n_features_in_ == len(model.feature_importances_) == 7


@pytest.mark.filterwarnings("ignore::pairtree_ml.PairTreeWarning")
def test_every_column_of_an_array_is_a_feature():
    X = np.arange(200).reshape(-1, 1)
    assert PairTreeClassifier().fit(X, X[:, 0] > 80).score(X, X[:, 0] > 80) == 1


def test_columns_named_like_the_outcomes_stay_features(X, y, costs):
    renamed = X.rename(columns={"age": "y", "income": "fn_cost", "owner": "1"})
    model = PairTreeClassifier().fit(renamed, y.to_numpy(), **costs)
    assert (model.predict(renamed) == PairTreeClassifier().fit(X, y, **costs).predict(X)).all()


def test_rows_unlike_the_training_rows_are_pointed_out(X, y, costs, numbers):
    model = PairTreeClassifier().fit(X, y, **costs)
    strange = X.replace({"region": {"north": "west"}})
    with pytest.warns(PairTreeWarning, match="level unseen in training") as caught:
        model.predict(strange)
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="`strict` refuses"):
        model.predict(strange, strict=True)

    model = PairTreeClassifier().fit(*numbers)
    numbers[0][2500, 0] = np.nan
    with pytest.warns(PairTreeWarning, match=r"never blank in training.*row 2,?501"):
        model.predict(numbers[0])
