"""How figures and curves are shown, alike in the terminal, the report and the window."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lisa_studio.engine.evaluation.curve import Curve
from lisa_studio.jobs.evaluation.scoring import Evaluation

ROWS = {
    "AP": ("ap", ".3f"),
    "Threshold": ("threshold", ".2f"),
    "Precision": ("precision", ".1%"),
    "Recall": ("recall", ".1%"),
    "Recall with no threshold": ("max_recall", ".1%"),
    "False positives per megapixel": ("false_per_megapixel", ".2f"),
    "Median centre error": ("median_centre_error", ".1%"),
    "Median size error": ("median_size_error", ".1%"),
    "Windows per megapixel": ("windows_per_megapixel", ",.0f"),
    "Features per megapixel": ("features_per_megapixel", ",.0f"),
    "Milliseconds per megapixel": ("ms_per_megapixel", ".1f"),
}
ATTRIBUTE_ROWS = {
    "accuracy": ("accuracy", ".1%"),
    "named wrongly": ("wrong", ".1%"),
    "mean error": ("mean_error", ".3g"),
    "median error": ("median_error", ".3g"),
    "unknown": ("unknown", ".1%"),
}
BLANK = "-"
LEAST_FALSE_RATE = 0.01  # per megapixel: where the logarithmic axis starts


class Chart(NamedTuple):
    """A plot with a point for each detection."""

    title: str
    x_label: str
    y_label: str
    points: Callable[[Curve], tuple[np.ndarray, np.ndarray]]
    x_ticks: dict[float, str]


def _log_false_rate(curve: Curve) -> np.ndarray:
    return np.log10(curve.false_per_megapixel.clip(LEAST_FALSE_RATE))


SHARE_TICKS = {step / 5: f"{step / 5:g}" for step in range(6)}
CHARTS = (
    Chart("Precision and recall", "Recall", "Precision", lambda curve: (curve.recall, curve.precision), SHARE_TICKS),
    Chart(
        "Misses and false positives",
        "False positives per megapixel",
        "Miss rate",
        lambda curve: (_log_false_rate(curve), 1 - curve.recall),
        {power: f"{10**power:g}" for power in range(-2, 3)},
    ),
)


def formatted(evaluation: Evaluation, threshold: float | None = None) -> dict[str, str]:
    figures = evaluation.figures(threshold)
    rows = ROWS | {
        f"{score.name}: {title}": (f"{score.name}_{key}", spec)
        for score in evaluation.attributes
        for title, (key, spec) in ATTRIBUTE_ROWS.items()
        if f"{score.name}_{key}" in figures
    }
    return {name: BLANK if figures[key] is None else format(figures[key], spec) for name, (key, spec) in rows.items()}
