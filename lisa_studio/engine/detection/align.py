"""Rough boxes, moved onto their objects by a cascade."""

import numpy as np

from lisa_studio.boxes import Boxes, angle_between
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.cascade_kernel import WINDOW, alignments_of, angles_of
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.detection.sweep import borrowed_planes, sweep

_NUDGE = 2  # level pixels
_NUDGES = _NUDGE * np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])


def align(cascade: Cascade, pyramid: Pyramid, boxes: Boxes, softness: float) -> tuple[Boxes, np.ndarray]:
    """Where windows that start around each box agree that its object is, and the best one's confidence.

    Nothing is rejected. Several starts average out the noise of reading whole pixels; `softness` is as in `Grouping`.
    """
    window = cascade.window
    margin = np.array(window.reach) + _NUDGE
    sizes = window.sizes_of(boxes)
    zooms = window.height / sizes
    middles = np.round(boxes.centres * zooms[:, None])
    pixels = np.empty((cascade.component_count, *(2 * margin[::-1])), np.uint8)
    columns, rows = (range(middle - _NUDGE, middle + _NUDGE + 1, _NUDGE) for middle in margin.tolist())
    states = np.empty((len(boxes), len(_NUDGES)), WINDOW)
    for own, zoom, (left, top) in zip(states, zooms, middles - margin, strict=True):
        with borrowed_planes(pyramid.cut_level(zoom, left, top, pixels)) as planes:
            own[:] = sweep(cascade.without_rejection, planes, columns, rows).states
    starts = np.empty((*states.shape, 3))
    starts[..., :2] = (middles[:, None] + _NUDGES) / zooms[:, None, None]
    starts[..., 2] = sizes[:, None]
    moved = window.boxes(starts.reshape(-1, 3), alignments_of(states.ravel()), angles_of(states.ravel()))
    ends = moved.array.reshape(*states.shape, 5)
    confidences = states["confidence"]
    best = confidences.max(axis=1)
    if window.turns:
        leading = np.take_along_axis(ends[..., 4], confidences.argmax(axis=1)[:, None], axis=1)
        ends[..., 4] = leading + angle_between(leading, ends[..., 4], min(window.angle_period, 180))
    weights = np.exp((confidences - best[:, None]) / softness).astype(np.float64)[..., None]
    return Boxes((ends * weights).sum(axis=1) / weights.sum(axis=1)), best.astype(np.float64)
