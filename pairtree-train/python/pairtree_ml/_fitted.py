"""A model, with what binds it to Python's containers."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._columns import Array, Run
from ._labels import Labels, labels_named
from ._options import Options, from_json, to_json, warn
from ._outcomes import ACTION_COSTS, AMOUNTS, MATRIX, cost_matrix
from ._table import Cost, Table

if TYPE_CHECKING:
    from ._core import _Predictions

_COLUMNS = ("by", "current")
_SETTINGS = ("top", "budget", "act", "favourable")


class Fitted:
    """A model, the columns that it was given, and the label that each action stands for."""

    def __init__(
        self, model: _core.Model, table: Table | None = None, labels: Labels | None = None
    ) -> None:
        facts = json.loads(model.facts())
        self.model = model.with_columns(table.names) if table else model
        self.options = from_json(facts["options"])
        self.training: dict[str, Any] = facts["training"]
        features = self.training["features"]
        self.is_per_row: bool = facts["per_row"]
        described = {_core.python_name(flag): text for flag, text in facts["costs"].items()}
        self.costs = {name: described[name] for name in MATRIX + ACTION_COSTS if name in described}
        self.columns: list[str] = table.names if table else facts["columns"] or features
        self.by_name = table.is_named if table else True
        #: Whether an array's columns are the model's features, so that it needs no table.
        self.is_direct = self.columns == features
        self.earnings = dict(zip(features, facts["importance"], strict=False))

        self.trees: int = facts["trees"]
        self.actions = np.array(facts["actions"], dtype=object)
        has_classes = len(facts["classes"]) == len(self.actions) and all(facts["classes"])
        names = facts["classes" if has_classes else "actions"]
        self.labels = (
            labels.by_action(described["positive"], names) if labels else labels_named(names)
        )
        priced = {name: cost for name, cost in self.costs.items() if cost != "0"}
        #: Whether some mistake costs other than 1.
        self.has_costs = bool(described.keys() - {"label", "positive", *MATRIX}) or priced != {
            "fp_cost": "1",
            "fn_cost": "1",
        }
        first, last = self.labels[[0, -1]]
        #: Whether action 1 is the first of scikit-learn's sorted classes.
        self.is_reversed = len(self.labels) == 2 and type(first) is type(last) and last < first
        self.labels_are_indices = self.labels.dtype == np.int64 and self.labels.tolist() == [0, 1]

    def importances(self) -> Array:
        """Each column's share of the money saved."""
        money: Array = np.array([self.earnings.get(name, 0.0) for name in self.columns])
        return money / float(money.sum() or 1)

    def predict(
        self, X: Any, amounts: Mapping[str, Cost], options: Options, jobs: int | None, **flags: Any
    ) -> "_Predictions":
        """Decides on the rows. `amounts` are costs and the like; `flags` ask for more results."""
        table = self._table(X, [value for value in amounts.values() if isinstance(value, str)])
        options = options | self._formulas(table, amounts, needs_costs=self.is_per_row)
        options["act"] = self._action_of(options.get("act"))
        seed = {"random_state": self.options.get("random_state")}
        found = self.model.predict(table.runs, to_json(options | seed, **flags), jobs)
        warn(found["notices"])
        return found

    def without_costs(self, X: Any, jobs: int | None, **flags: Any) -> "_Predictions":
        """For results that no cost changes. A per-row model is given equal ones."""
        return self.predict(
            X, cost_matrix(1, 1, 0, 0) if self.is_per_row else {}, {}, jobs, **flags
        )

    def gains(self, X: Any, costs: Mapping[str, Cost], jobs: int | None) -> Array:
        """The money that action 1 is expected to save."""
        if all(cost is None for cost in costs.values()) and self.takes_directly(X):
            gains = self.model.matrix_gains(X, jobs)
            if gains is not None:
                return gains
        return self.predict(X, costs, {}, jobs, score=True)["scores"]

    def log_odds(self, X: Any, jobs: int | None) -> Array:
        """Those of action 1's label."""
        logs = np.log(self.probabilities(X, jobs).clip(np.finfo(np.float32).tiny))
        return np.asarray(logs[:, 1] - logs[:, 0])

    def contributions(self, X: Any, jobs: int | None) -> Array:
        """Each column's part in action 1's score, then each derived feature's, and the base."""
        features = self.training["features"]
        found = self.model.contributions(self._table(X, []).runs, jobs)
        found = found.reshape(-1, len(features) + 1)
        names = dict.fromkeys([*self.columns, *features])
        places = dict(zip(names, range(len(names)), strict=True))
        parts = np.zeros((len(found), len(names) + 1))
        parts[:, [*(places[name] for name in features), -1]] = found
        return parts

    def probabilities(self, X: Any, jobs: int | None) -> Array:
        """The probability of each action's label."""
        both = self.model.matrix_probabilities(X, jobs) if self.takes_directly(X) else None
        if both is not None:
            return both
        table = self._table(X, [])
        positive = self.model.estimates(table.runs, jobs)
        return np.column_stack([1 - positive, positive])

    def to_measure(self, X: Any, y: Any, given: Mapping[str, Any]) -> tuple[list[Run], str]:
        """The columns and the options with which the library measures the model on some rows."""
        for name in given.keys() - {*AMOUNTS, *_COLUMNS, *_SETTINGS, "spend"}:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        table = Table.of(X, self.columns, by_name=self.by_name)
        amounts = {name: given[name] for name in (*AMOUNTS, "spend") if name in given}
        options = self._formulas(table, amounts, needs_costs=True)
        options |= {name: table.column(name, given.get(name)) for name in _COLUMNS}
        options |= {name: given.get(name) for name in _SETTINGS}
        options["act"] = self._action_of(options["act"])
        options |= {"label": table.column("y", y), "random_state": self.options.get("random_state")}
        return table.runs, to_json(options)

    def takes_directly(self, X: Any) -> bool:
        """Whether `X` may be worth offering to the model as it is."""
        return self.is_direct and type(X) is np.ndarray

    def _action_of(self, label: Any) -> Any:
        """The name of a label's action. Anything else is left for the library to read."""
        labels = self.labels.tolist()
        is_label = label in labels and label not in self.actions.tolist()
        return self.actions[labels.index(label)] if is_label else label

    def _table(self, X: Any, formulas: list[str]) -> Table:
        def wanted(names: list[str]) -> list[bool]:
            reads = self.model.might_read(names, formulas)
            # A table has no rows unless it has a column.
            return reads if any(reads) else [index == 0 for index in range(len(names))]

        return Table.of(X, self.columns, wanted, self.by_name)

    def _formulas(self, table: Table, amounts: Mapping[str, Cost], needs_costs: bool) -> Options:
        formulas: Options = {name: table.formula(name, value) for name, value in amounts.items()}
        given = {name for name, formula in formulas.items() if formula is not None}
        forms = [form for form in (MATRIX, ACTION_COSTS) if given.intersection(form)]
        left_out = [
            name for form in forms or [tuple(self.costs)] for name in form if name not in given
        ]
        for name in left_out if needs_costs else ():
            if self.costs.get(name) == name and name not in table.names:
                raise ValueError(
                    f"the model was fitted with an array for {name}, so give {name} for these rows "
                    "too; inside a Pipeline or a search, that takes "
                    "sklearn.set_config(enable_metadata_routing=True)"
                )
        # The library would take a cost that is left out of a form for 0.
        return formulas | {name: self.costs.get(name) for name in left_out if forms}
