"""Labels and costs, from scikit-learn's arguments to columns and the library's options."""

from collections.abc import Mapping
from typing import Any

from ._columns import cells_of
from ._labels import Labels
from ._options import Options
from ._table import Cost, Table

MATRIX: tuple[str, ...] = ("fp_cost", "fn_cost", "tp_cost", "tn_cost")
ACTION_COSTS = ("cost0", "cost1")
#: Everything that says what a row is worth.
AMOUNTS = (*MATRIX, *ACTION_COSTS, "sample_weight")


def cost_matrix(*costs: Cost) -> dict[str, Cost]:
    return dict(zip(MATRIX, costs, strict=True))


def add_label(table: Table, y: Any, labels: Labels) -> str:
    """Adds `y`, unless it is a column of the frame. Its name lets the command find it in a CSV."""
    name = getattr(y, "name", None)
    if not isinstance(name, str) or not name.strip():
        name = "y"
    table.check_order("y", y)
    return name if table.has_copy(name, cells_of(y)) else table.add(name, labels.cells())


def add_amounts(
    table: Table, labels: Labels | None, amounts: Mapping[str, Cost], options: Options
) -> None:
    """Puts the amounts in `options` as formulas, with each mistake at 1 if there are no costs."""
    options |= {name: table.formula(name, value, find_twin=True) for name, value in amounts.items()}
    sources = (*MATRIX, *ACTION_COSTS, "costs", "cost_param", "schema")
    has_costs = any(options.get(name) for name in sources)
    if not has_costs:
        options |= {"fp_cost": 1, "fn_cost": 1}
    if labels:
        options["positive"] = labels.positive(options["positive"], has_costs)
