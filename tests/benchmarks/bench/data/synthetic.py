"""Seeded tables whose true chances are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
from numpy.random import Generator

from bench.data.table import FOLDS, Array

# Turns Gaussian columns into features, in place, and returns each row's log-odds about the base.
Signal = Callable[[pd.DataFrame, Generator], Array]

ROWS_A_PART = 1_000_000


def _column(x: pd.DataFrame, at: int) -> Array:
    return x.iloc[:, at].to_numpy(np.float64)


def nothing(x: pd.DataFrame, _: Generator) -> Array:
    """Leave the label unrelated to the features."""
    return np.zeros(len(x))


def slopes(x: pd.DataFrame, _: Generator) -> Array:
    """Add five columns with falling weights."""
    return x.iloc[:, :5].to_numpy(np.float64) @ [1.0, -0.8, 0.6, -0.4, 0.2]


def steps(x: pd.DataFrame, _: Generator) -> Array:
    """Follow a tree of four leaves."""
    a, b, c = (_column(x, at) for at in range(3))
    return np.where(a > 0, np.where(b > 1, -1.5, 1.0), np.where(c > -1, -1.5, 1.5))


def crossed(x: pd.DataFrame, _: Generator) -> Array:
    """Multiply two columns, so that neither tells anything alone."""
    return 2 * _column(x, 0) * _column(x, 1)


def levels(how_many: int) -> Signal:
    """Make the last column nominal, with a random effect for each level, beside the slopes."""

    def signal(x: pd.DataFrame, random: Generator) -> Array:
        effects, codes = random.normal(size=how_many), random.integers(how_many, size=len(x))
        x[x.columns[-1]] = [f"level{code}" for code in codes]
        return slopes(x, random) / 2 + effects[codes]

    return signal


def mostly_blank(x: pd.DataFrame, random: Generator) -> Array:
    """Follow the slopes, then blank nine cells in ten."""
    log_odds = slopes(x, random)
    x[random.random(x.shape) < 0.9] = np.nan
    return log_odds


def in_order(direction: int) -> Signal:
    """Follow the slopes, with every column rising (1), falling (-1) or all equal (0)."""

    def signal(x: pd.DataFrame, random: Generator) -> Array:
        # The last column stays random: with none, an all-equal table has no feature at all.
        ordered = x.columns[:-1]
        x[ordered] = direction * np.sort(x[ordered].to_numpy(), axis=0)
        return slopes(x, random) + _column(x, -1)

    return signal


@dataclass(frozen=True)
class Shape:
    """Gaussian columns, a label drawn from a signal, and log-normal costs unrelated to both."""

    rows: int
    columns: int
    signal: Signal
    # With the slopes, 30% of the rows are then positive.
    base_log_odds: float = -1.18
    # How much more a missed positive costs than a false alarm, in the median.
    miss_cost: float = 2.0
    cost_spread: float = 1.0

    def _draw(self) -> Iterator[tuple[pd.DataFrame, Array]]:
        for seed, start in zip(count(), range(0, self.rows, ROWS_A_PART)):
            random, rows = np.random.default_rng(seed), min(ROWS_A_PART, self.rows - start)
            values = random.standard_normal((rows, self.columns), np.float32)
            x = pd.DataFrame(values).add_prefix("x")
            chance = 1 / (1 + np.exp(-self.base_log_odds - self.signal(x, random)))
            false_alarm, miss = random.lognormal(0, self.cost_spread, (2, rows))
            outcomes = {
                "label": (random.random(rows) < chance).astype(np.int8),
                "cost_fp": false_alarm.astype(np.float32),
                "cost_fn": (self.miss_cost * miss).astype(np.float32),
                "cost_tp": 0,
                "cost_tn": 0,
                "fold": random.permutation(rows) % FOLDS,
            }
            yield x.join(pd.DataFrame(outcomes)), chance

    def parts(self) -> Iterator[pd.DataFrame]:
        """Generate the table a part at a time."""
        return (part for part, _ in self._draw())

    def chances(self) -> Array:
        """Return each row's true chance of being positive."""
        return np.concatenate([chance for _, chance in self._draw()])


FOR_SPEED = {
    "wide": Shape(1_000_000, 20, slopes),
    "200-rows": Shape(200, 10, slopes),
    "2000-columns": Shape(4_000, 2_000, slopes),
    "5000-levels": Shape(100_000, 10, levels(5_000)),
    "blanks": Shape(100_000, 20, mostly_blank),
    "noise": Shape(100_000, 20, nothing),
}
FOR_SAVINGS = {
    "steps": Shape(20_000, 10, steps),
    "slopes": Shape(20_000, 10, slopes),
    "crossed": Shape(20_000, 10, crossed),
    "levels": Shape(20_000, 10, levels(100)),
    "rare": Shape(20_000, 10, slopes, base_log_odds=-4.5, miss_cost=40),
    "small": Shape(1_000, 10, slopes),
    # Were the costs to vary, a per-row model would save money from them alone.
    "no-signal": Shape(20_000, 10, nothing, miss_cost=2.8, cost_spread=0),
}
SHAPES = FOR_SPEED | FOR_SAVINGS
