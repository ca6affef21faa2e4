"""What the verifier sees of a box: a square crop in the box's own frame, whatever its shape."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine import memory, simd
from lisa_studio.engine.detection import channels
from lisa_studio.engine.detection.channels import NEUTRAL_CHROMA
from lisa_studio.engine.detection.pyramid import Components
from lisa_studio.engine.detection.resizing import at_least
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.memory import address_of, array_at, at
from lisa_studio.engine.simd import LANES, Vector, converted, greater, lesser, load, load_pairs, store, zeros

SMALLEST_SIDE = 8  # of a crop, in pixels
SOURCE = np.dtype([(name, "i8") for name in ("address", "components", "height", "width", "left", "top", "pixel_size")])
_HALF = np.float32(0.5)


class Conventions(NamedTuple):
    """What a verifier's inputs and outputs mean. They are saved with it."""

    longest_step: float = 1.5  # pixels between two samples; past that, the next octave is read
    least_contrast: float = 12.0  # added to a crop's own, so that noise in a flat one is not blown up
    chroma_unit: float = 16.0
    shift_unit: float = 0.1  # of a crop's side; this and the next keep the outputs near 1
    sides_unit: float = 0.2  # of the logarithm of a box's side
    max_step: float = 6.0  # in those units


def crop_sides(boxes: Boxes, margin: float) -> np.ndarray:
    """(n, 2) in the image. The margin is the same all round, so that a thin box that is off shows its object."""
    return boxes.sides + margin * (boxes.widths + boxes.heights)[:, None] / 2


def octaves_for(sides: np.ndarray, side: int, conventions: Conventions) -> np.ndarray:
    """How often the image is halved before crops with those (n, 2) `sides` are sampled at `side` pixels."""
    steps = np.sqrt(sides[:, 0] * sides[:, 1]) / side
    return np.ceil(np.log2(steps / conventions.longest_step)).clip(0).astype(np.int64)


class Sources(NamedTuple):
    """Pictures that crops are sampled from, as one table, so that one call of a kernel samples from any of them."""

    table: np.ndarray  # SOURCE records
    pictures: list[Components]  # keeps their addresses good

    @classmethod
    def of(cls, placed: Iterable[tuple[Components, tuple[int, int], int]]) -> "Sources":
        """Each picture comes with its corner in its image, and the size of its pixels there."""
        rows = []
        pictures = []
        for picture, corner, pixel_size in placed:
            pictures.append(np.ascontiguousarray(at_least(picture, 2, 2)))
            rows.append((address_of(pictures[-1]), *pictures[-1].shape, *corner, pixel_size))
        return cls(np.array(rows, SOURCE), pictures)


def sample_crops(sources: np.ndarray, boxes: Boxes, sides: np.ndarray, components: int, side: int) -> np.ndarray:
    """(n, components, side, side) float32, each from its own row of a `Sources.table`, whose border repeats.

    A crop has its box's centre and angle, and those (n, 2) `sides`. A negative width gives the mirror image.
    """
    crops = np.empty((len(boxes), components, side, side), np.float32)
    _sample(sources, np.ascontiguousarray(boxes.array), np.ascontiguousarray(sides), _lattice(side), crops)
    return crops


@cache
def _lattice(side: int) -> np.ndarray:
    """(2, side, side): how far right of a crop's centre each pixel's is, and how far down, as shares of its side."""
    shares = (np.arange(side, dtype=np.float32) + _HALF) * np.float32(1 / side) - _HALF
    return np.array(np.meshgrid(shares, shares))


@kernel_using(channels, memory, simd)
def _sample(sources: np.ndarray, boxes: np.ndarray, sides: np.ndarray, lattice: np.ndarray, crops: np.ndarray) -> None:
    count, components, side, _ = crops.shape
    pixels = side * side
    for index in range(count):
        source = at(sources, index)
        picture = array_at(source.address, np.uint8)
        width, height, size = source.width, source.height, source.pixel_size
        centre_x = np.float32((at(boxes, 5 * index) + at(boxes, 5 * index + 2) / 2 - source.left) / size)
        centre_y = np.float32((at(boxes, 5 * index + 1) + at(boxes, 5 * index + 3) / 2 - source.top) / size)
        angle = at(boxes, 5 * index + 4) * (math.pi / 180)
        cos, sin = math.cos(angle) / size, math.sin(angle) / size
        across, down = at(sides, 2 * index), at(sides, 2 * index + 1)
        for begin in range(0, pixels, LANES):
            pixel = min(begin, pixels - LANES)
            u, v = load(lattice, pixel, LANES), load(lattice, pixels + pixel, LANES)
            x = v * (-sin * down) + centre_x - _HALF + u * (cos * across)
            y = v * (cos * down) + centre_y - _HALF + u * (sin * across)
            for component in range(components):
                levels = zeros(LANES, np.float32) + NEUTRAL_CHROMA
                if component < source.components:
                    levels = _blend(picture, component, height, width, x, y)
                store(crops, (index * components + component) * pixels + pixel, levels)


@subkernel
def _blend(picture: np.ndarray, component: int, height: int, width: int, x: Vector, y: Vector) -> Vector:
    """What lies between the pixels of a uint8 picture of 2 x 2 or more, at those indices. Its border repeats."""
    x, y = lesser(greater(x, 0), width - 1), lesser(greater(y, 0), height - 1)
    left, top = lesser(converted(x, np.int32), width - 2), lesser(converted(y, np.int32), height - 2)
    right, down = x - converted(left, np.float32), y - converted(top, np.float32)
    corners = (top + component * height) * width + left
    upper, lower = load_pairs(picture, corners), load_pairs(picture, corners + width)
    above, below = converted(upper & 255, np.float32), converted(lower & 255, np.float32)
    above = above + right * (converted(upper >> 8, np.float32) - above)
    below = below + right * (converted(lower >> 8, np.float32) - below)
    return above + down * (below - above)


@kernel_using(channels, memory, simd)
def standardise(crops: np.ndarray, aspects: np.ndarray, conventions: Conventions, inputs: np.ndarray) -> None:
    """Fill the inside of padded `inputs` (n, components + 1, side, side) from `crops` (n, components, side, side).

    Brightness loses its mean and most of its contrast. The last input is each crop's logarithm of width over height.
    """
    count, components, side, _ = crops.shape
    padded = inputs.shape[2]
    for index in range(count):
        total = squares = 0.0
        for row in range(0, side, 2):
            for column in range(0, side, 2):
                level = at(crops, (index * components * side + row) * side + column)
                total += level
                squares += level * level
        samples = ((side + 1) // 2) * ((side + 1) // 2)
        mean = np.float32(total / samples)
        contrast = math.sqrt(max(0.0, squares / samples - mean * mean)) + conventions.least_contrast
        for component in range(components + 1):
            middle, unit = (NEUTRAL_CHROMA, conventions.chroma_unit) if component else (mean, contrast)
            for row in range(side):
                target = ((index * (components + 1) + component) * padded + row) * padded
                target += (padded - side) // 2 * (padded + 1)
                for begin in range(0, side, SMALLEST_SIDE):
                    column = min(begin, side - SMALLEST_SIDE)
                    levels = zeros(SMALLEST_SIDE, np.float32) + at(aspects, index)
                    if component < components:
                        levels = load(
                            crops, ((index * components + component) * side + row) * side + column, SMALLEST_SIDE
                        )
                        levels = (levels - middle) * (1 / unit)
                    store(inputs, target + column, levels)
