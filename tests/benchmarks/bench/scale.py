"""The suite that shows how time and memory grow with the input."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import markdown, product
from bench.data import synthetic
from bench.data.synthetic import Shape
from bench.data.table import Table
from bench.places import work
from bench.product import BOOST, ONE_TREE, Options
from bench.request import Request, progress
from bench.timing import Command, Timing, alone

WIDE = synthetic.SHAPES["wide"]

TRAININGS: dict[str, Options] = {
    "`train`, one tree": ONE_TREE,
    "`train`, 100 boosted trees": BOOST,
    "`train`, the default": {},
}
ORDERS = {"rising": 1, "falling": -1, "all equal": 0}


@contextmanager
def _generated(shape: Shape, rows: int) -> Iterator[Path]:
    """Write a table that is too large to keep, in a folder that its models can share."""
    with TemporaryDirectory(dir=work("data")) as folder:
        yield Table.write(Path(folder, "table.csv"), replace(shape, rows=rows).parts()).path


def _time_wide(rows: int, request: Request) -> dict[str, Timing]:
    with _generated(WIDE, rows) as data:
        model, output = data.with_name("model"), data.with_name("output")
        product.train(data, model, ONE_TREE)
        runs = {name: partial(product.train, data, output, it) for name, it in TRAININGS.items()}
        runs["`predict`"] = partial(product.run, "predict", model, data, "-o", output)
        runs["`evaluate`"] = partial(product.run, "evaluate", model, data)
        timings = {}
        for name in filter(request.wants, runs):
            timings[name] = alone(Command(runs[name]))
            progress(f"{name} on {rows:,} rows: {timings[name]}")
        return timings


def _growth(request: Request) -> str:
    sizes = (request.rows // 100, request.rows // 10, request.rows)
    small, medium, large = (_time_wide(rows, request) for rows in sizes)
    rows = []
    for name, timing in large.items():
        growth = timing.seconds / medium[name].seconds
        rows.append([name, *map(str, (small[name], medium[name], timing)), markdown.figure(growth)])
    header = ["Command", *(f"{size:,} rows" for size in sizes), "Growth in time, last step"]
    return markdown.table("Whole processes on 20 columns:", header, rows)


def _fit_seconds(direction: int, rows: int) -> float:
    with _generated(replace(WIDE, signal=synthetic.in_order(direction)), rows) as data:
        train = partial(product.train, data, data.with_name("model"), ONE_TREE)
        return alone(Command(train, "seconds_fit")).seconds


def _orders(request: Request) -> str:
    sizes = (request.rows // 1_000, request.rows // 100, request.rows // 10)
    rows = []
    for name in filter(request.wants, ORDERS):
        seconds = [_fit_seconds(ORDERS[name], size) for size in sizes]
        power = math.log(seconds[-1] / seconds[0], sizes[-1] / sizes[0])
        rows.append([name, *map(markdown.duration, seconds), f"{power:.2f}"])
    header = ["Columns", *(f"{size:,} rows" for size in sizes), "Power of the rows"]
    return markdown.table("Fitting one tree to ordered columns:", header, rows)


def with_rows(request: Request) -> str:
    """Time and memory up to 10 million rows, and on ordered columns."""
    return _growth(request) + _orders(request)
