"""The figures, with a panel for each data set."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.lisa_paper.measures import Curve

PANEL_INCHES = 4.2
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")  # Okabe and Ito's
COLOURS = dict(zip(("sparse", "medium", "dense"), PALETTE, strict=False))
LINES = {"SDP": "--", "SDP+LISA": "-"}


def miss_rates(curves: dict[str, dict[tuple[str, str], Curve]], path: Path) -> None:
    figure, panels = _panels(curves, "false positives per megapixel", "miss rate")
    for name, panel in panels.items():
        most = max(len(curve.misses) for curve in curves[name].values()) + 1
        for (method, grid), curve in curves[name].items():
            misses = np.pad(curve.misses, (0, most - len(curve.misses)), "edge")
            label = f"{method}, {grid}: {curve.features / 1e6:.1f}M"
            rates = np.arange(most) / curve.megapixels
            panel.step(rates[1:], misses[1:], LINES[method], where="post", color=COLOURS[grid], label=label)
        panel.set_ylim(bottom=0)
        panel.legend(title="features per megapixel", fontsize="small", title_fontsize="small")
    figure.savefig(path)


def errors_by_stage(errors: dict[str, dict[str, list[float]]], path: Path) -> None:
    figure, panels = _panels(errors, "features evaluated", "mean regression error, 1 without alignment")
    for name, panel in panels.items():
        for (variant, by_stage), colour in zip(errors[name].items(), PALETTE, strict=False):
            panel.plot(range(1, len(by_stage)), by_stage[1:], color=colour, label=variant)
        panel.set_ylim(bottom=0)
        panel.legend(fontsize="small")
    figure.savefig(path)


def _panels(names: Iterable[str], x_label: str, y_label: str) -> tuple[Figure, dict[str, Axes]]:
    row = list(names)
    figure = Figure((PANEL_INCHES * len(row), PANEL_INCHES), layout="constrained")
    panels = figure.subplot_mosaic([row])
    for name, panel in panels.items():
        panel.set(title=name, xlabel=x_label, ylabel=y_label, xscale="log")
        panel.grid(alpha=0.3)
    return figure, panels
