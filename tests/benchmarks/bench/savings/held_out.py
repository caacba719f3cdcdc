"""Measures a method's savings on each fold of a table, after training on the other four."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from bench import peers, product
from bench.data.table import FOLDS, Rows, Table
from bench.places import work
from bench.request import Request, progress


@dataclass(frozen=True)
class Result:
    """For each fold, the savings and the model's size."""

    savings: list[float]
    sizes: list[int]

    @property
    def percent(self) -> float:
        """The mean savings."""
        return 100 * fmean(self.savings)


@dataclass(frozen=True)
class Ours:
    """PairTree with some options."""

    name: str
    options: product.Options
    size_unit = "bytes"

    def measure(self, table: Table, _: Request) -> Result:
        """Run `train` and `evaluate` for each fold."""
        savings, sizes = [], []
        with TemporaryDirectory() as folder:
            model = Path(folder, "model")
            for fold in range(FOLDS):
                options = self.options | {"where": f"fold != {fold}"}
                sizes.append(product.train(table.path, model, options).json()["blob_bytes"])
                held_out = ["--where", f"fold == {fold}", "--json"]
                savings.append(
                    product.run("evaluate", model, table.path, *held_out).json()["savings"]
                )
        return Result(savings, sizes)


@dataclass(frozen=True)
class Peer:
    """Another package's model. Its results are slow and repeatable, so they are kept."""

    name: str
    package: str
    fit: Callable[[Rows], peers.Model]
    takes_levels: bool = False
    size_unit = "nodes"

    def measure(self, table: Table, request: Request) -> Result:
        """Read the result from the cache, or else compute it."""
        key = f"{self.fit.__name__}-{version(self.package)}-{table.name}-{table.digest}"
        cached = work("savings") / f"{key}.json"
        if request.fresh or not cached.exists():
            cached.write_text(json.dumps(asdict(self._compute(table))))
        return Result(**json.loads(cached.read_text()))

    def _compute(self, table: Table) -> Result:
        savings, sizes = [], []
        rows = table.native if self.takes_levels else table.one_hot
        for held_out in map(table.in_fold, range(FOLDS)):
            model, new = self.fit(rows[~held_out]), rows[held_out]
            savings.append(new.savings(model.decide(new)))
            sizes.append(int(model.nodes))
        return Result(savings, sizes)


Method = Ours | Peer


def is_wanted(method: Method, request: Request) -> bool:
    """Apply `--only` and `--skip`."""
    side = "peers" if isinstance(method, Peer) else "cli"
    return request.wants(method.name) and side not in request.skip


def measure(method: Method, tables: list[Table], request: Request) -> list[Result]:
    """Return a method's result on each table."""
    results = []
    for table in tables:
        results.append(method.measure(table, request))
        progress(f"{method.name} on {table.name}: {results[-1].percent:.2f}")
    return results


def mean_percent(results: list[Result]) -> float:
    """Return the mean savings over tables."""
    return fmean(result.percent for result in results)
