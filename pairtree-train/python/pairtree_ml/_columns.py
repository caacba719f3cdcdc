"""Turns one column of NumPy, pandas or Polars into arrays that the library can borrow."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: Numbers or objects in one dimension, rows of numbers in two, or codes with their levels.
Cells: TypeAlias = Array | tuple[Array, list[str]]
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
        return _of_polars(column)
    return _of_numpy(np.asarray(column).ravel())


def as_floats(numbers: Array) -> Array:
    """Contiguous floats, which are the same array if it already was that."""
    kind = np.float32 if np.can_cast(numbers.dtype, np.float32) else np.float64
    floats: Array = np.asarray(numbers, kind, "F" if numbers.flags.f_contiguous else "C")
    return floats if floats.flags.aligned else floats.copy("K")


def is_declared_nominal(column: Any, cells: Cells) -> bool:
    """Whether a column's type says that it has levels, though they look like numbers."""
    if not isinstance(cells, tuple):
        return False
    unordered = str(column.dtype).lower().startswith(("category", "categorical", "enum"))
    unordered &= not getattr(column.dtype, "ordered", False)
    return unordered and any(level.lstrip("-").replace(".", "", 1).isdigit() for level in cells[1])


def _of_numpy(values: Array) -> Cells:
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind == "b":
        return values.astype(np.int32), ["False", "True"]
    if kind == "f" or (kind in "iu" and _fit_floats(values)):
        return as_floats(values)
    return np.require(values if kind in "Oiu" else values.astype(str), object, "C")


def _fit_floats(integers: Array) -> bool:
    return integers.size == 0 or max(int(integers.max()), -int(integers.min())) < _EXACT


def _of_pandas(series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind not in "mM":
        return _of_numpy(series.to_numpy())
    if dtype.kind in "iuf":
        values = series.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind == "f" or not (np.abs(values) >= _EXACT).any():
            return as_floats(values)
    array = series.array
    codes, levels = (array.codes, array.categories) if dtype == "category" else array.factorize()
    if levels.dtype.kind in "mM":
        levels = levels.astype(str)
    return codes.astype(np.int32), [str(level) for level in levels.tolist()]


def _of_polars(series: Any) -> Cells:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        raise TypeError(f"column {series.name!r} holds {dtype}; give numbers or text")
    if dtype.is_numeric():
        values = (series if dtype.is_float() else series.cast(pl.Float64)).to_numpy()
        if dtype.is_float() or not (np.abs(values) >= _EXACT).any():
            return as_floats(values)
    if dtype == pl.Duration:
        return _of_polars(series.dt.total_seconds())
    if dtype != pl.Enum:
        series = series.cast(pl.String)
        series = series.cast(pl.Enum(series.drop_nulls().unique()))
    codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return codes, series.dtype.categories.to_list()
