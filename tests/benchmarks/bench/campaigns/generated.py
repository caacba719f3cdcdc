"""Randomised campaigns whose effects are known. Arm 0 is the control."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
FEATURES = [f"x{index}" for index in range(8)]
MEAN_SALE = 50.0


@dataclass(frozen=True)
class Design:
    """How a campaign's rows are drawn."""

    rows: int
    shares: tuple[float, ...]
    #: What each treatment costs a row.
    cost: float
    #: For each treatment, what it adds to the mean outcome.
    lifts: Callable[[Floats], list[Floats]]
    #: Whether the outcome is a rare sale of a log-normal amount, and not a noisy number.
    has_sales: bool = False

    def means(self, x: Floats) -> Floats:
        """Return each row's mean outcome in each arm."""
        usual = np.exp(0.5 * x[:, 0] - 0.3 * x[:, 4]) if self.has_sales else x[:, 0] + x[:, 4] ** 2
        return usual[:, None] + np.column_stack([np.zeros(len(x)), *self.lifts(x)])

    def gains(self, frame: pd.DataFrame) -> Floats:
        """Return each row's true gain from each arm, net of its cost."""
        means = self.means(frame[FEATURES].to_numpy())
        return means - means[:, :1] - self.cost * (np.arange(len(self.shares)) > 0)

    def draw(self, seed: int, rows: int | None = None) -> pd.DataFrame:
        """Return a campaign with the features, `arm` and `outcome`."""
        random, rows = np.random.default_rng(seed), rows or self.rows
        x = random.normal(size=(rows, len(FEATURES))).round(3)
        x[:, 3], x[:, 7] = random.integers(2, size=rows), random.integers(5, size=rows)
        arm = random.choice(len(self.shares), rows, p=self.shares)
        mean = self.means(x)[np.arange(rows), arm]
        sales = (random.random(rows) < mean / MEAN_SALE) * random.lognormal(-0.5, 1, rows)
        outcome = MEAN_SALE * sales if self.has_sales else mean + 3 * random.normal(size=rows)
        return pd.DataFrame(x, columns=FEATURES).assign(arm=arm, outcome=outcome.round(2))


def _rising(values: Floats) -> Floats:
    return 1 / (1 + np.exp(-2 * values))


DESIGNS = {
    "steps, 2 arms": Design(
        20_000, (0.5, 0.5), 0.4, lambda x: [1.0 * (x[:, 1] > 0) * x[:, 3] + 0.8 * (x[:, 2] > 1)]
    ),
    "rare sales, 3 arms": Design(
        60_000,
        (1 / 3,) * 3,
        0.8,
        lambda x: [2 * _rising(x[:, 1] - 0.5), 2 * _rising(-x[:, 2]) * x[:, 3]],
        has_sales=True,
    ),
    "smooth, 4 arms": Design(
        20_000,
        (0.25,) * 4,
        0.3,
        lambda x: [0.5 * x[:, 1], 0.6 * np.sin(1.5 * x[:, 2]), 0.3 * (x[:, 5] - x[:, 1])],
    ),
    "unequal, 5 arms": Design(
        30_000,
        (0.1, 0.4, 0.25, 0.15, 0.1),
        0.5,
        lambda x: [_rising(x[:, 1]), x[:, 3] * (x[:, 2] > 0), 0.6 * x[:, 5], 0.2 * x[:, 7]],
    ),
}
NO_EFFECT = Design(10_000, (1 / 3,) * 3, 0, lambda x: [0 * x[:, 0]] * 2, has_sales=True)
