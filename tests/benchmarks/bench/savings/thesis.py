"""Table 4.11 of Marques (2016), beside the same criteria as built here."""

from bench import markdown
from bench.request import Request
from bench.savings.held_out import Ours, measure

CRITERIA = ("bahnsen", "aodha", "pair")
# Credit has no nominal column, so it has one line.
PRINTED = {
    ("marketing", "one-vs-rest"): (47.24, 47.36, 47.16),
    ("marketing", "multiway"): (47.16, 46.82, 46.49),
    ("credit", "multiway"): (47.51, 45.41, 50.59),
    ("pakdd", "one-vs-rest"): (28.37, 28.64, 29.82),
    ("pakdd", "multiway"): (28.37, 28.65, 29.82),
}


def compare(request: Request) -> str:
    """The thesis's three criteria, beside its printed results."""
    criteria = list(filter(request.wants, CRITERIA))
    rows = []
    for (name, splits), printed in PRINTED.items():
        if name not in request.table_names([name]):
            continue
        tables, row = [request.load(name)], [name, f"`{splits}`"]
        for criterion in criteria:
            method = Ours(f"{criterion}, {splits}", {"criterion": criterion, "splits": splits})
            [ours] = measure(method, tables, request)
            row.append(f"{printed[CRITERIA.index(criterion)]:.2f} / {ours.percent:.2f}")
        rows.append(row)
    header = ["Table", "Splits", *(f"`{criterion}`" for criterion in criteria)]
    return markdown.table("Savings in %, the thesis's / ours:", header, rows)
