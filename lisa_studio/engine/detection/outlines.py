"""Boxes as kernels compare them, upright or turned."""

import math

import numpy as np

from lisa_studio.engine.kernels import subkernel
from lisa_studio.engine.memory import at

OUTLINE = np.dtype([(name, "f8") for name in ("x", "y", "half_width", "half_height", "cos", "sin")])


@subkernel
def read_outline(outline: np.recarray, boxes: np.ndarray, index: int) -> None:
    """From a row of a `Boxes.array`."""
    outline.half_width, outline.half_height = at(boxes, 5 * index + 2) / 2, at(boxes, 5 * index + 3) / 2
    outline.x, outline.y = at(boxes, 5 * index) + outline.half_width, at(boxes, 5 * index + 1) + outline.half_height
    radians = math.radians(at(boxes, 5 * index + 4))
    outline.cos, outline.sin = (math.cos(radians), math.sin(radians)) if radians else (1.0, 0.0)


@subkernel
def hull_reach(outline: np.recarray) -> tuple[float, float]:
    """Half the width and half the height of its hull."""
    cos, sin = abs(outline.cos), abs(outline.sin)
    return cos * outline.half_width + sin * outline.half_height, sin * outline.half_width + cos * outline.half_height


@subkernel
def shared_area(first: np.recarray, second: np.recarray, least: float) -> float:
    """Or 0, if a glance shows that it is under `least`."""
    # All is in the first box's frame.
    right, down = second.x - first.x, second.y - first.y
    right, down = first.cos * right + first.sin * down, first.cos * down - first.sin * right
    cos, sin = first.cos * second.cos + first.sin * second.sin, first.cos * second.sin - first.sin * second.cos
    half_width, half_height = second.half_width, second.half_height
    across, along = abs(cos) * half_width + abs(sin) * half_height, abs(sin) * half_width + abs(cos) * half_height
    with_hull = _clamped(right + across, first.half_width) - _clamped(right - across, first.half_width)
    with_hull *= _clamped(down + along, first.half_height) - _clamped(down - along, first.half_height)
    if with_hull < least:
        return 0.0
    if sin == 0 or with_hull == 0:
        return with_hull
    # Green's theorem, over the parts of the second's edges that lie between the first's sides.
    x, y = right - cos * half_width + sin * half_height, down - sin * half_width - cos * half_height
    area = 0.0
    for _ in range(4):
        run, rise = 2 * cos * half_width, 2 * sin * half_width
        begin, end = _clamped(x, first.half_width), _clamped(x + run, first.half_width)
        if begin != end:
            # The mean height of the edge there, held between the first's top and bottom.
            start, stop = y + (begin - x) * rise / run, y + (end - x) * rise / run
            low, high = _clamped(start, first.half_height), _clamped(stop, first.half_height)
            if abs(stop - start) >= 1e-9 * first.half_height:
                low = (high * (stop - high / 2) - low * (start - low / 2)) / (stop - start)
            area -= (end - begin) * low
        x, y = x + run, y + rise
        cos, sin, half_width, half_height = -sin, cos, half_height, half_width
    return area


@subkernel
def _clamped(number: float, limit: float) -> float:
    return min(limit, max(-limit, number))
