"""Savings against the size of the device blob."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from bench import markdown
from bench.places import work
from bench.request import Request
from bench.savings import BOOST, EMPULSE_BOOST, LIGHTGBM, PER_ROW, SKLEARN_TREE
from bench.savings.held_out import Ours, is_wanted, mean_percent, measure

LIMITS = (128, 256, 1_024, 4_096)
MODELS = (
    Ours("boost, per-row", BOOST | PER_ROW),
    Ours("boost, fixed", BOOST),
    Ours("tree, per-row", PER_ROW),
    Ours("tree, fixed", {}),
)
LANDMARKS = (LIGHTGBM, EMPULSE_BOOST, SKLEARN_TREE)
PLOT_NAME = "savings-by-size.svg"


def _draw(curves: dict[str, list[float]], landmarks: dict[str, float], path: Path) -> None:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, curve), marker in zip(curves.items(), "os^D", strict=False):
        axes.plot(LIMITS, curve, marker=marker, markersize=4, label=name)
    for name, percent in landmarks.items():
        axes.axhline(percent, color="grey", linestyle=":", linewidth=1)
        place = axes.get_yaxis_transform()
        axes.text(1.01, percent, name, transform=place, va="center", color="dimgrey", size=9)
    axes.set_xscale("log", base=2)
    axes.set_xticks(LIMITS, [f"{limit:,}" for limit in LIMITS])
    axes.set(xlabel="Limit on the blob, bytes", ylabel="Mean held-out savings, %")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="PairTree", loc="lower right", frameon=False)
    # With a fixed salt and no date, the same figures give the same file.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pairtree"}):
        figure.savefig(path, metadata={"Date": None})


def plot(request: Request) -> str:
    """Savings against bytes, as a table and a plot."""
    tables = request.public_tables()

    def at_limit(model: Ours, limit: int) -> float:
        limited = Ours(f"{model.name}, {limit} bytes", model.options | {"max_bytes": limit})
        return mean_percent(measure(limited, tables, request))

    models = [model for model in MODELS if request.wants(model.name)]
    curves = {model.name: [at_limit(model, limit) for limit in LIMITS] for model in models}
    wanted = [peer for peer in LANDMARKS if is_wanted(peer, request)]
    landmarks = {peer.name: mean_percent(measure(peer, tables, request)) for peer in wanted}
    _draw(curves, landmarks, path := work("images") / PLOT_NAME)
    rows = ([name, *(f"{percent:.2f}" for percent in curve)] for name, curve in curves.items())
    header = ["Model", *(f"{limit:,}" for limit in LIMITS)]
    image = f"![Savings against the blob's size]({path})\n\n"
    return image + markdown.table("Mean held-out savings in %, by `--max-bytes`:", header, rows)
