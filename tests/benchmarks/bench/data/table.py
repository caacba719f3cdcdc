"""A CSV file of features, a label, four costs and a fold, and the same rows as arrays."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

Array = NDArray[Any]

FOLDS = 5
OUTCOMES = ("fp", "fn", "tp", "tn")
NOT_FEATURES = ("label", "fold", *(f"cost_{outcome}" for outcome in OUTCOMES))


@dataclass(frozen=True)
class Rows:
    """Features, labels and costs. The costs are keyed as `fit` takes them, as in `fp_cost`."""

    x: Array
    label: Array
    costs: dict[str, Array]
    # The columns of `x` that hold level codes, for the peers that take them.
    nominal: tuple[int, ...] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame, x: Array) -> Self:
        """Join the label and costs of `frame` to the features `x`."""
        costs = {f"{it}_cost": frame[f"cost_{it}"].to_numpy(np.float64) for it in OUTCOMES}
        return cls(x, frame["label"].to_numpy(), costs)

    def __getitem__(self, which: Array | slice) -> "Rows":
        """Select rows."""
        costs = {name: cost[which] for name, cost in self.costs.items()}
        return Rows(self.x[which], self.label[which], costs, self.nominal)

    def expected_costs(self, chance: Array) -> tuple[Array, Array]:
        """Return what actions 0 and 1 cost on rows that are positive with this chance."""
        fp, fn, tp, tn = (self.costs[f"{outcome}_cost"] for outcome in OUTCOMES)
        return chance * fn + (1 - chance) * tn, chance * tp + (1 - chance) * fp

    def cheaper_action(self, chance: Array) -> Array:
        """Return each row's action with the lower expected cost."""
        cost0, cost1 = self.expected_costs(chance)
        return (cost1 < cost0).astype(np.int8)

    def as_weighted_classes(self) -> tuple[Array, Array]:
        """Recast the costs for an ordinary classifier: the cheaper action, weighted by the gap."""
        cost0, cost1 = self.expected_costs(self.label)
        return self.cheaper_action(self.label), np.abs(cost0 - cost1)

    def cost(self, actions: Array) -> float:
        """Return what these actions cost in all."""
        cost0, cost1 = self.expected_costs(self.label)
        return float(np.where(actions == 1, cost1, cost0).sum())

    def savings(self, actions: Array) -> float:
        """Return the share of the cheaper constant action's cost that these actions save."""
        baseline = min(float(cost.sum()) for cost in self.expected_costs(self.label))
        return (baseline - self.cost(actions)) / abs(baseline)


@dataclass(frozen=True)
class Table:
    """A prepared file, read when it is first needed."""

    name: str
    path: Path

    @classmethod
    def write(cls, path: Path, parts: Iterable[pd.DataFrame]) -> Self:
        """Write the parts, one below another. An interrupted run leaves no file at `path`."""
        draft = path.with_suffix(".draft")
        with draft.open("wb") as file:
            for at, part in enumerate(parts):
                options = pyarrow.csv.WriteOptions(include_header=at == 0, quoting_style="none")
                columns = pa.Table.from_pandas(part, preserve_index=False)
                pyarrow.csv.write_csv(columns, file, options)
        return cls(path.stem, draft.replace(path))

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the file's contents."""
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every column."""
        return pd.read_csv(self.path, engine="pyarrow")

    @cached_property
    def features(self) -> list[str]:
        """The names of the features."""
        return [name for name in self.frame.columns if name not in NOT_FEATURES]

    @cached_property
    def levels(self) -> dict[str, "pd.Index[str]"]:
        """The levels of each nominal feature."""
        nominal = self.frame[self.features].select_dtypes(exclude="number")
        return {name: pd.Index(sorted(nominal[name].dropna().unique())) for name in nominal.columns}

    def encode(self, frame: pd.DataFrame) -> Array:
        """Return the features as one float32 matrix, with levels as 1, 2, ... and no level as 0."""
        codes = {
            name: levels.get_indexer(pd.Index(frame[name])) + 1
            for name, levels in self.levels.items()
        }
        return frame[self.features].assign(**codes).to_numpy(np.float32)

    @cached_property
    def coded(self) -> Rows:
        """The rows, with a column of codes for each nominal feature."""
        return Rows.of(self.frame, np.ascontiguousarray(self.encode(self.frame)))

    @cached_property
    def native(self) -> Rows:
        """The same, with the nominal columns marked."""
        return replace(self.coded, nominal=tuple(map(self.features.index, self.levels)))

    @cached_property
    def one_hot(self) -> Rows:
        """The rows, with a 0/1 column for each level."""
        return Rows.of(self.frame, pd.get_dummies(self.frame[self.features]).to_numpy(np.float32))

    def in_fold(self, fold: int) -> Array:
        """Mark the rows of one fold."""
        return (self.frame["fold"] == fold).to_numpy()
