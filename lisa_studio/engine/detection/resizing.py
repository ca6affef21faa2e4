"""Bilinear resizing that gives the very bytes of OpenCV's, with which models are defined, in a third of its time."""

import math

import numpy as np

from lisa_studio.engine import memory, simd
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.memory import at, put, scratch
from lisa_studio.engine.simd import LANES, converted, load, pick_pairs, store

_WEIGHT_ONE = 2048  # of OpenCV's fixed point
_RUN = LANES // 2  # pixels whose neighbours all lie within LANES pixels of the source
_STRIP = 1024  # columns that are resized together


def at_least(components: np.ndarray, height: int, width: int) -> np.ndarray:
    """With the bottom and the right border repeated, if that is needed to have such a size."""
    _, rows, columns = components.shape
    if rows >= height and columns >= width:
        return components
    return np.pad(components, [(0, 0), (0, max(0, height - rows)), (0, max(0, width - columns))], mode="edge")


def resize(components: np.ndarray, zoom: float) -> np.ndarray:
    """(n, height, width) uint8, by a `zoom` of over a half."""
    count, height, width = components.shape
    rows, columns = round(height * zoom), round(width * zoom)
    if (rows, columns) == (height, width):
        return components
    resized = np.empty((count, rows, max(columns, LANES)), np.uint8)
    _resize(at_least(components, 1, LANES), width, 1 / zoom, resized)
    return np.ascontiguousarray(resized[..., :columns])


@kernel_using(memory, simd)
def _resize(source: np.ndarray, width: int, step: float, target: np.ndarray) -> None:
    """Each row of the source is stretched once, and each row of the target blends two of those."""
    count, height, pitch = source.shape
    _, rows, columns = target.shape
    firsts = scratch(_STRIP // _RUN, np.int32)  # where each run reads in a row of the source
    lanes = scratch(2 * _STRIP, np.uint8)  # from there, each pixel's two neighbours
    weights, next_weights = scratch(_STRIP, np.int32), scratch(_STRIP, np.int32)
    stretched = scratch(2 * _STRIP, np.int32)  # the latest even row, and the latest odd one
    for strip in range(0, columns, _STRIP):
        left = min(strip, columns - LANES)
        length = min(_STRIP, columns - left)
        for x in range((length + _RUN - 1) & -_RUN):
            before, weight, next_weight = _locate(left + x, step)
            if before < 0 or before >= width - 1:
                before, weight, next_weight = (0 if before < 0 else width - 1), _WEIGHT_ONE, 0
            if x % _RUN == 0:
                put(firsts, x // _RUN, min(before, pitch - LANES))
            put(lanes, 2 * x, before - at(firsts, x // _RUN))
            put(lanes, 2 * x + 1, min(at(lanes, 2 * x) + 1, LANES - 1))
            put(weights, x, weight)
            put(next_weights, x, next_weight)
        for component in range(count):
            latest = -1
            for y in range(rows):
                before, weight, next_weight = _locate(y, step)
                upper, lower = min(max(before, 0), height - 1), min(before + 1, height - 1)
                for row in range(max(upper, latest + 1), lower + 1):
                    start = (component * height + row) * pitch
                    for x in range(0, length, _RUN):
                        pairs = pick_pairs(
                            load(source, start + at(firsts, x // _RUN), LANES), load(lanes, 2 * x, LANES)
                        )
                        blend = (pairs & 255) * load(weights, x, _RUN) + (pairs >> 8) * load(next_weights, x, _RUN)
                        store(stretched, (row & 1) * _STRIP + x, blend >> 4)
                latest = lower
                # The shifts take the two weights' 22 bits off in OpenCV's steps.
                for begin in range(0, length, LANES):
                    x = min(begin, length - LANES)
                    above = load(stretched, (upper & 1) * _STRIP + x, LANES) * weight >> 16
                    below = load(stretched, (lower & 1) * _STRIP + x, LANES) * next_weight >> 16
                    store(
                        target, (component * rows + y) * columns + left + x, converted(above + below + 2 >> 2, np.uint8)
                    )


@subkernel
def _locate(position: int, step: float) -> tuple[int, int, int]:
    """The source's pixel before a position in the target, and the weights of that pixel and of the next."""
    place = np.float32((position + 0.5) * step - 0.5)
    before = math.floor(place)
    share = place - np.float32(before)
    return before, round((np.float32(1) - share) * np.float32(_WEIGHT_ONE)), round(share * np.float32(_WEIGHT_ONE))
