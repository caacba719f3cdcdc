"""Hands one column to the library, which types it."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._core import ArrowColumn, arrow_columns, texts_of

Array: TypeAlias = NDArray[Any]
#: A column of a frame; numbers or objects in one dimension, or rows of numbers in two; codes with
#: their levels, and for a categorical whether it is ordered; or ticks with the name of their type.
Cells: TypeAlias = (
    ArrowColumn
    | Array
    | tuple[Array, list[str]]
    | tuple[Array, list[str], bool]
    | tuple[Array, str]
)
#: Some columns, with their names.
Run: TypeAlias = tuple[list[str], Cells]

# A float64 holds every whole number up to this.
_EXACT = 2**53


def is_a(value: object, library: str, kind: str) -> bool:
    """Tests a value's type without importing a library that the user may not have."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def cells_of(column: Any) -> Cells:
    """The cells of a series or of anything like an array of one dimension."""
    if is_a(column, "pandas", "Series"):
        return _of_pandas(column)
    if is_a(column, "polars", "Series"):
        return arrow_columns(column.to_frame())[0]
    return _of_numpy(unmasked(column).ravel())


def unmasked(values: Any) -> Array:
    """An array in which masked cells are blanks."""
    if not np.ma.is_masked(values):
        return np.asarray(values)
    blank: Any = np.nan if values.dtype.kind in "biuf" else None
    return np.asarray(np.where(np.ma.getmaskarray(values), blank, values.data))


def as_floats(numbers: Array) -> Array:
    """Contiguous floats, which are the same array if it already was that."""
    kind = np.float32 if np.can_cast(numbers.dtype, np.float32) else np.float64
    floats: Array = np.asarray(numbers, kind, "F" if numbers.flags.f_contiguous else "C")
    return floats if floats.flags.aligned else floats.copy("K")


def fit_floats(values: Array) -> bool:
    """Whether an array holds numbers, none of which a float would change."""
    if values.dtype.kind in "iu" and values.size:
        return max(int(values.max()), -int(values.min())) < _EXACT
    return values.dtype.kind in "fiu"


def _of_numpy(values: Array) -> Cells:
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind == "b":
        # As pandas writes them, so that the command gives a CSV of the frame the same levels.
        return values.astype(np.int32), ["False", "True"]
    if kind in "mM":
        ticks = f"{kind}8[{'ns' if values.dtype.str.endswith('[ns]') else 'us'}]"
        return values.astype(ticks, order="C").view(np.int64), ticks
    return as_floats(values) if fit_floats(values) else np.require(values, object, "C")


def _of_pandas(series: Any) -> Cells:
    """pandas has no Arrow interface without pyarrow, and its NumPy columns need none."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _of_numpy(series.to_numpy())
    if dtype == "category":
        levels = texts_of(_of_pandas(dtype.categories.to_series()))
        return series.array.codes.astype(np.int32), levels, bool(dtype.ordered)
    is_pandas_own = dtype.name.startswith(("period", "interval", "Sparse"))
    if is_pandas_own or sys.modules.get("pyarrow") is None:
        return _of_numpy(series.astype(object).to_numpy(na_value=None))
    return arrow_columns(series.to_frame(str(series.name)).reset_index(drop=True))[0]
