"""Labels and costs, from scikit-learn's conventions to the library's options."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._columns import Array, cells_of
from ._options import Options
from ._table import Cost, Table

MATRIX: tuple[str, ...] = ("fp_cost", "fn_cost", "tp_cost", "tn_cost")
ACTION_COSTS = ("cost0", "cost1")


def classes_of(y: Any) -> Array:
    """The one or two labels in `y`, in order."""
    labels = column_or_1d(y, warn=True)
    try:
        others = labels[labels != labels[0]]
        classes = np.unique(np.concatenate([labels[:1], others[:1]]))
        is_binary = (others == others[:1]).all()
    except TypeError:
        classes = np.array([None])
    if classes[0] is None:
        raise ValueError("y must hold labels of one type, and no blanks")
    if not is_binary or classes.dtype.kind == "f":
        assert_all_finite(labels, input_name="y")
    if not is_binary or (classes.dtype.kind == "f" and (classes % 1).any()):
        if labels.dtype.kind != "O":
            check_classification_targets(labels)
        found = sorted({str(label) for label in labels.tolist()})
        raise ValueError(
            f"Only binary classification is supported. y holds {', '.join(found[:12])}"
            + (" and more" if len(found) > 12 else "")
        )
    return classes


def add_label(table: Table, X: Any, y: Any) -> str:
    """Adds `y`, unless it is a column of the frame. Its name lets the command find it in a CSV."""
    name = getattr(y, "name", None)
    if not isinstance(name, str) or not name.strip():
        return table.add("y", cells_of(y))
    if table.is_named and table.names.count(name) == 1 and np.array_equal(X[name], y):
        return name
    return table.add(name, cells_of(y))


def training_options(
    table: Table, classes: Array | None, costs: Mapping[str, Cost], options: Options
) -> Options:
    """The costs as formulas, and the positive label where scikit-learn's users expect none."""
    found: Options = {
        name: table.formula(name, value, find_twin=True) for name, value in costs.items()
    }
    priced = any(options.get(name) for name in ("costs", "cost_param", "schema")) or any(
        found.get(name) is not None for name in MATRIX + ACTION_COSTS
    )
    if not priced:
        found |= {"fp_cost": 1, "fn_cost": 1}
    if classes is not None and options.get("positive") is None:
        # With unequal costs a wrong guess would swap them, so the library asks.
        is_signed = classes.tolist() == [-1, 1]
        if is_signed or (not priced and len(classes) == 2):
            found["positive"] = str(classes[1])
        elif not priced and classes.tolist() != [0]:
            found["positive"] = str(classes[0])
    return found


def labels_named(actions: list[str]) -> Array:
    """The values that the actions' names stand for: integers, booleans or the names themselves."""
    if all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in actions):
        return np.array([int(name) for name in actions])
    if sorted(name.lower() for name in actions) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in actions])
    return np.array(actions, dtype=object)
