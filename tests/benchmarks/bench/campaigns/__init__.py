"""The suites on generated campaigns."""

import io
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from bench import markdown, product
from bench.campaigns.generated import DESIGNS, FEATURES, NO_EFFECT, Design
from bench.campaigns.peers import PEERS
from bench.request import Request, progress

SEEDS = (1, 2)
FRESH_ROWS = 20_000
DRAWS = 300
DRAW_ROWS = 5_000
FITS_WITH_NO_EFFECT = 20

#: Fits to some rows, and gives the arms of others with the CPU time of the fit.
Method = Callable[[Design, pd.DataFrame, pd.DataFrame], tuple[Any, float]]


def _written(frame: pd.DataFrame, folder: str) -> Path:
    frame.to_csv(path := Path(folder, "rows.csv"), index=False)
    return path


def _train(design: Design, rows: pd.DataFrame, folder: str, learner: str) -> float:
    costs = (f"--treatment-cost={arm}={design.cost}" for arm in range(1, len(design.shares)))
    options = {"treatment": "arm", "control": 0, "outcome": "outcome", "learner": learner}
    words = [*product.flags(options | {"threads": 1}), *costs]
    return product.run(
        "train", _written(rows, folder), "-o", Path(folder, "model"), *words
    ).cpu_seconds


def _predict(rows: pd.DataFrame, folder: str) -> Any:
    output = product.run("predict", Path(folder, "model"), _written(rows, folder)).output
    return pd.read_csv(io.BytesIO(output))["action"].to_numpy()


def _ours(
    learner: str, design: Design, rows: pd.DataFrame, fresh: pd.DataFrame
) -> tuple[Any, float]:
    with TemporaryDirectory() as folder:
        seconds = _train(design, rows, folder, learner)
        return _predict(fresh, folder), seconds


def _theirs(
    name: str, design: Design, rows: pd.DataFrame, fresh: pd.DataFrame
) -> tuple[Any, float]:
    with threadpool_limits(1):
        started = time.process_time()
        policy = PEERS[name](design, rows)
        seconds = time.process_time() - started
        return policy(fresh[FEATURES].to_numpy()), seconds


def _captured(method: Method, design: Design, seed: int) -> tuple[float, float]:
    """Return the share of what perfect targeting gains over the best single arm, and CPU time."""
    fresh = design.draw(0, FRESH_ROWS)
    arms, seconds = method(design, design.draw(seed), fresh)
    gains = design.gains(fresh)
    single, perfect = gains.mean(axis=0).max(), gains.max(axis=1).mean()
    return (gains[np.arange(len(fresh)), arms].mean() - single) / (perfect - single), seconds


def against_peers(request: Request) -> str:
    """Gain captured on generated campaigns, beside econml and causalml."""
    methods: dict[str, Method] = {f"PairTree {it}": partial(_ours, it) for it in ("tree", "boost")}
    methods |= {name: partial(_theirs, name) for name in PEERS if "peers" not in request.skip}
    rows = []
    for name in filter(request.wants, methods):
        runs = [[_captured(methods[name], it, seed) for seed in SEEDS] for it in DESIGNS.values()]
        shares, seconds = np.mean(runs, axis=1).T
        cells = (
            f"{100 * share:.0f} ({spent:.1f} s)"
            for share, spent in zip(shares, seconds, strict=True)
        )
        rows.append([name, *cells, f"{100 * shares.mean():.0f}"])
        progress(" | ".join(rows[-1]))
    title = "Share of the attainable gain in %, with the CPU time of a fit:"
    return markdown.table(title, ["Model", *DESIGNS, "Mean"], rows)


def _coverage(design: Design, fitted_to: Design) -> float:
    with TemporaryDirectory() as folder:
        _train(fitted_to, fitted_to.draw(1), folder, "tree")
        many = design.draw(0, 200_000)
        truth = DRAW_ROWS * design.gains(many)[np.arange(len(many)), _predict(many, folder)].mean()
        costs = [f"--treatment-cost={arm}={design.cost}" for arm in range(1, len(design.shares))]

        def covers(seed: int) -> bool:
            rows = _written(design.draw(seed, DRAW_ROWS), folder)
            found = product.run("evaluate", Path(folder, "model"), rows, "--json", *costs).json()
            return bool(found["gain_interval"]["low"] <= truth <= found["gain_interval"]["high"])

        return float(np.mean([covers(seed) for seed in range(100, 100 + DRAWS)]))


def honesty(_: Request) -> str:
    """Coverage of a campaign's interval, and models of campaigns with no effect."""
    pairs = {name: (design, design) for name, design in DESIGNS.items()}
    # A model of no effect treats nobody, and its gain is then exactly 0.
    pairs["no effect, 3 arms"] = (NO_EFFECT, DESIGNS["rare sales, 3 arms"])
    rows = [[f"Coverage: {name}", f"{_coverage(*pair):.1%}"] for name, pair in pairs.items()]
    for learner in ("tree", "boost"):
        draws = (NO_EFFECT.draw(seed) for seed in range(FITS_WITH_NO_EFFECT))
        idle = [not _ours(learner, NO_EFFECT, it, it)[0].any() for it in draws]
        rows.append([f"No effect: control for all, by {learner}", f"{np.mean(idle):.0%}"])
    return markdown.table("Shares of draws:", ["Check", "Share"], rows)
