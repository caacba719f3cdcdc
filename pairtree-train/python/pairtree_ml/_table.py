"""The table that the library reads: the user's columns, then labels and costs given beside them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from ._columns import Array, Cells, Run, as_floats, cells_of, is_a, is_declared_nominal

#: One number, a number for each row, or a formula over the columns.
Cost: TypeAlias = float | str | ArrayLike | None


@dataclass
class Table:
    """Named columns of one length."""

    rows: int
    #: The names of the user's columns, converted or not.
    names: list[str] = field(default_factory=list)
    #: Whether those names are the user's own.
    is_named: bool = False
    runs: list[Run] = field(default_factory=list)
    #: The columns whose type makes them nominal.
    nominal: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        X: Any,
        positions: list[str] | None = None,
        wanted: Callable[[list[str]], Iterable[bool]] | None = None,
        by_name: bool = True,
    ) -> "Table":
        """Converts the `wanted` columns. Unless they bind by name, `positions` names them."""
        if is_a(X, "polars", "LazyFrame"):
            raise TypeError("X is a LazyFrame; call its collect() first")
        if is_a(X, "pyarrow", "Table"):
            X = X.to_pandas()
        is_pandas = is_a(X, "pandas", "DataFrame")
        if not (is_pandas or is_a(X, "polars", "DataFrame")):
            return cls._of_array(X, positions)
        given = list(X.columns)
        is_named = by_name and any(isinstance(name, str) for name in given)
        names = [str(name) for name in given] if is_named else _named(len(given), positions)
        table = cls(len(X), names, is_named)
        columns = (column for _, column in X.items()) if is_pandas else X.iter_columns()
        chosen = wanted(names) if wanted else [True] * len(names)
        for name, column in compress(zip(names, columns, strict=True), chosen):
            cells = cells_of(column)
            table.runs.append(([name], cells))
            if is_declared_nominal(column, cells):
                table.nominal.append(name)
        return table

    @classmethod
    def _of_array(cls, X: Any, positions: list[str] | None) -> "Table":
        if isinstance(X, np.ma.MaskedArray):
            X = np.where(np.ma.getmaskarray(X), np.nan if X.dtype.kind in "biuf" else None, X.data)  # type: ignore[arg-type]
        if type(X) is not np.ndarray or X.ndim != 2 or not X.size:
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=0)
        names = _named(X.shape[1], positions)
        if X.dtype.kind in "biuf":
            X = as_floats(X)
            if X.flags.c_contiguous:
                return cls(len(X), names, runs=[(names, X)])
        runs = [([name], cells_of(column)) for name, column in zip(names, X.T, strict=True)]
        return cls(len(X), names, runs=runs)

    def add(self, name: str, cells: Cells) -> str:
        """Adds a column, and returns the name that it got."""
        rows = len(cells[0] if isinstance(cells, tuple) else cells)
        if rows != self.rows:
            raise ValueError(f"{name} has {rows} values, but there are {self.rows} rows")
        while name in self.names or any(name in names for names, _ in self.runs):
            name += "_"
        self.runs.append(([name], cells))
        return name

    def formula(self, name: str, value: Cost, find_twin: bool = False) -> str | None:
        """A cost or a weight as a formula, for which an array becomes a column.

        With `find_twin`, an array that copies a column of the frame is taken for that column, so
        that the library can keep it out of the features.
        """
        if value is None or isinstance(value, str):
            return value
        try:
            numbers = np.asarray(value).astype(np.float64, order="C", copy=False)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} must be a number, an array or a formula: {error}") from None
        if numbers.ndim == 0:
            if not math.isfinite(numbers):
                raise ValueError(f"{name} must be finite, not {numbers}")
            return repr(float(numbers)).removesuffix(".0")
        if numbers.size != len(numbers):
            raise ValueError(f"{name} must have one value a row, not the shape {numbers.shape}")
        numbers = as_floats(numbers.ravel())
        return (find_twin and self._twin_of(numbers)) or self.add(name, numbers)

    def _twin_of(self, numbers: Array) -> str | None:
        if not self.is_named or len(numbers) != self.rows:
            return None
        for (name,), cells in self.runs[: len(self.names)]:
            if isinstance(cells, tuple) or cells.dtype == object:
                continue
            if cells[-1] == numbers[-1] and np.array_equal(cells, numbers):
                return name if numbers.min() < numbers.max() else None
        return None


def _named(width: int, positions: list[str] | None) -> list[str]:
    if positions is None:
        return [f"x{index}" for index in range(width)]
    if width != len(positions):
        raise ValueError(
            f"X has {width} features, but PairTreeClassifier is expecting {len(positions)} "
            "features as input"
        )
    return positions
