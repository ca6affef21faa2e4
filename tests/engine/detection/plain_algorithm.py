"""Algorithm 1 and its features in plain Python, a pixel and a stage at a time. Shares no code with the kernels."""

import math
from bisect import bisect_right
from functools import cache

import numpy as np

PLANES = [(0, 2)] + [(channel, side) for channel in range(8) for side in (4, 8)]
EDGES = {1: ((1, 0), (0, 1)), 2: ((0, 1), (1, 0)), 3: ((1, 1), (-1, 1)), 4: ((-1, 1), (1, 1))}


def mean(a, b, c, d):
    return ((a + b + 1) // 2 + (c + d + 1) // 2 + 1) // 2


def box_reader(layers):
    """A function of a channel, a box's side and its top-left corner."""
    rows = layers.tolist()

    def pixel(layer, x, y):
        return rows[layer][min(max(y, 0), len(rows[0]) - 1)][min(max(x, 0), len(rows[0][0]) - 1)]

    @cache
    def box(channel, side, x, y):
        if channel == 5 and side == 4:
            return mean(*(box(edges, 4, x, y) for edges in EDGES))
        if side > 1:
            half = side // 2
            return mean(*(box(channel, half, x + dx, y + dy) for dy in (0, half) for dx in (0, half)))
        if channel == 0:
            return pixel(0, x, y)
        if channel in EDGES:
            along, across = (abs(pixel(0, x + dx, y + dy) - pixel(0, x - dx, y - dy)) for dx, dy in EDGES[channel])
            return min(255, 2 * max(0, along - across))
        return min(255, 2 * max(0, pixel(channel - 5, x, y) - 64))

    return box


def classify(cascade, box, x, y):
    """Whether the window centred there passes, its stages' values, its confidence and its accumulated alignment."""
    window, single = cascade.window, np.float32
    shift, factor = single(window.max_shift), window.max_scale
    limits = (-shift, shift), (-shift, shift), (single(1 / factor - 1), single(factor - 1))
    confidence, accumulated, applied, values = single(0), np.zeros(3, single), (0, 0, 1), []
    for stage in range(len(cascade)):
        readings = []
        for plane, right, down in cascade.features[stage].tolist():
            channel, side = PLANES[plane]
            column = math.floor(x + applied[0] + applied[2] * right + 0.5)
            row = math.floor(y + applied[1] + applied[2] * down + 0.5)
            level = box(channel, side, column - side // 2, row - side // 2)
            readings.append(round(127 * math.log((level + 8) / 8) / math.log(263 / 8)))
        values.append(readings[0] - readings[1])
        found = bisect_right(cascade.edges[stage].tolist(), values[-1])
        confidence += cascade.confidences[stage, found]
        accumulated += cascade.moves[stage, found] + cascade.slopes[stage, found] * single(values[-1] / 127)
        if confidence < cascade.thresholds[stage]:
            return False, values, confidence, accumulated
        if cascade.applies[stage]:
            accumulated[:] = [min(high, max(low, part)) for part, (low, high) in zip(accumulated, limits, strict=True)]
            dx, dy, ds = (accumulated.astype(float) * (window.width, window.height, 1) * 256).astype(int) / 256
            applied = dx, dy, 1 + ds
    return True, values, confidence, accumulated
