"""What the refiners compare: histograms of oriented gradients, one byte a bin."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lisa_studio.engine.detection.pyramid import NEUTRAL_CHROMA, warp
from lisa_studio.engine.kernels import kernel
from lisa_studio.engine.recognition.sighting import CROP_SPAN

CELL = 5  # pixels of the crop
ORIENTATIONS = 16  # over the full circle: dark on light is not light on dark
CHROMA_BINS = 4  # more and less than neutral, of Cr and of Cb
FULL_CHROMA = 64  # a cell this far from neutral has as much colour as it has edges
FLATNESS = 0.1  # a cell with this share of the mean cell's gradient counts half
MASKED_SHARE = 0.8  # a cell is the object's if its outline covers this much of it
LEAST_CELLS = 8

Jitter = Sequence[float]
"""dx and dy in the crop's sides, the logarithm of a scale, and a turn in radians."""
STILL = (0, 0, 0, 0)


@dataclass(frozen=True)
class Layout:
    """A grid of cells about the middle of a crop."""

    span: float  # its sides, in the box's

    def grid(self, crop_shape: tuple[int, ...]) -> tuple[int, int]:
        rows, columns = (max(1, round(side * self.span / CROP_SPAN / CELL)) for side in crop_shape[-2:])
        return rows, columns

    def shape(self, crop_shape: tuple[int, ...]) -> tuple[int, int]:
        """A descriptor's cells and bins."""
        rows, columns = self.grid(crop_shape)
        return rows * columns, ORIENTATIONS + CHROMA_BINS * (crop_shape[-3] > 1)

    def describe(self, crop: np.ndarray, jitter: Jitter = STILL) -> np.ndarray:
        """(cells, bins) uint8."""
        tile = self._cut(crop, jitter)
        grey = tile[0].astype(np.float32)
        lengths, angles = cv2.cartToPolar(grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1])
        bins = [_normalised(_histograms(lengths, angles))]
        for chroma in tile[1:]:
            bins.append((_cell_means(chroma)[..., None] - NEUTRAL_CHROMA) * np.array([1, -1]) / FULL_CHROMA)
        return (np.dstack(bins).clip(0, 1) * 255 + 0.5).astype(np.uint8).reshape(self.shape(crop.shape))

    def cells_inside(self, mask: np.ndarray, jitter: Jitter = STILL) -> np.ndarray:
        """(cells,) bool, from a mask of the crop's size. All, if it is too thin to hold a few."""
        inside = _cell_means(self._cut(mask[None] * np.uint8(255), jitter)[0]).ravel() >= 255 * MASKED_SHARE
        return inside if inside.sum() >= LEAST_CELLS else np.ones_like(inside)

    def _cut(self, layers: np.ndarray, jitter: Jitter) -> np.ndarray:
        """The grid, with a pixel around it for the gradients."""
        rows, columns = self.grid(layers.shape)
        tile = np.empty((len(layers), rows * CELL + 2, columns * CELL + 2), np.uint8)
        dx, dy, scale, turn = jitter
        linear = np.exp(scale) * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        middle = np.array(layers.shape[:0:-1]) * (0.5 + dx, 0.5 + dy) - 0.5
        return warp(layers, np.column_stack([linear, middle - linear @ (np.array(tile.shape[:0:-1]) - 1) / 2]), tile)


DETAIL = Layout(0.9)
"""For categories, which differ in small things, and whose corners are mostly background."""

SHAPE = Layout(1.1)
"""For numbers and angles, which show in the whole figure."""


def _cell_means(layer: np.ndarray) -> np.ndarray:
    return cv2.resize(layer[1:-1, 1:-1].astype(np.float32), None, None, 1 / CELL, 1 / CELL, cv2.INTER_AREA)


def _normalised(histograms: np.ndarray) -> np.ndarray:
    """Square roots of shares, so that no one strong edge rules a comparison."""
    totals = histograms.sum(axis=2)
    around = (totals + cv2.blur(totals, (3, 3))) / 2
    return np.sqrt(histograms / (around + FLATNESS * totals.mean() + 1e-3)[..., None])


@kernel
def _histograms(lengths: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Each gradient is shared among the two nearest orientations of the four nearest cells."""
    height, width = lengths.shape
    sums = np.zeros((height // CELL + 2, width // CELL + 2, ORIENTATIONS), np.float32)
    for y in range(height):
        row, down = _split((y + 0.5) / CELL + 0.5)
        for x in range(width):
            column, right = _split((x + 0.5) / CELL + 0.5)
            first, onward = _split(angles[y, x] * (ORIENTATIONS / (2 * np.pi)))
            for orientation, share in ((first % ORIENTATIONS, 1 - onward), ((first + 1) % ORIENTATIONS, onward)):
                vote = lengths[y, x] * share
                sums[row, column, orientation] += vote * (1 - down) * (1 - right)
                sums[row, column + 1, orientation] += vote * (1 - down) * right
                sums[row + 1, column, orientation] += vote * down * (1 - right)
                sums[row + 1, column + 1, orientation] += vote * down * right
    return sums[1:-1, 1:-1]


@kernel
def _split(position: float) -> tuple[int, float]:
    return int(position), position - int(position)


@kernel
def correlation(stored: np.ndarray, query: np.ndarray) -> float:
    """From -1 to 1: how far the edges run the same ways, over the cells that `stored` has.

    It judges whether a best match is any good. A cosine cannot, because noise has a high one with everything.
    """
    together = stored_energy = query_energy = 0.0
    for cell in range(len(stored)):
        a = b = ab = aa = bb = np.int64(0)
        for orientation in range(ORIENTATIONS):
            x, y = np.int64(stored[cell, orientation]), np.int64(query[cell, orientation])
            a, b, ab, aa, bb = a + x, b + y, ab + x * y, aa + x * x, bb + y * y
        if a:
            together += ab - a * b / ORIENTATIONS
            stored_energy += aa - a * a / ORIENTATIONS
            query_energy += bb - b * b / ORIENTATIONS
    return together / max(1.0, np.sqrt(stored_energy * query_energy))


def lengths_of(descriptors: np.ndarray) -> np.ndarray:
    """The Euclidean length of each of (n, cells, bins) `descriptors`, but at least 1, as a flat patch has none."""
    return np.sqrt(np.einsum("ncb,ncb->n", descriptors, descriptors, dtype=np.float32)).clip(1)


def unit_rows(descriptors: np.ndarray) -> np.ndarray:
    """(n, cells * bins) float32, whose products are cosines."""
    return descriptors.reshape(len(descriptors), -1) / lengths_of(descriptors)[:, None]


@kernel
def products(descriptors: np.ndarray, rows: np.ndarray, query: np.ndarray) -> np.ndarray:
    """The dot product of `query` with each of those `rows` of `descriptors`."""
    table, flat = descriptors.reshape(len(descriptors), -1), query.reshape(-1).astype(np.int16)
    results = np.empty(len(rows), np.float32)
    for position, row in enumerate(rows):
        stored, total = table[row], np.int32(0)
        for index in range(len(flat)):
            total = np.int32(total + np.int32(stored[index]) * np.int32(flat[index]))  # in 32 bits, it vectorises
        results[position] = total
    return results
