"""What the refiners compare: histograms over a grid of cells, one byte a bin."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from lisa_studio.engine.detection.channels import NEUTRAL_CHROMA
from lisa_studio.engine.detection.pyramid import Components
from lisa_studio.engine.kernels import kernel
from lisa_studio.engine.recognition.extraction import CENTRED, Extractor, Framing, reframe

_CHROMA_BINS = 4  # more and less than neutral, of Cr and of Cb
_MASKED_SHARE = 0.8  # a cell is the object's if its outline covers this much of it
_LEAST_CELLS = 8
_PATTERNS = np.arange(256, dtype=np.uint8)
_IS_UNIFORM = np.bitwise_count(_PATTERNS ^ (_PATTERNS >> 1 | _PATTERNS << 7)) <= 2
_BIN_OF_PATTERN = (np.cumsum(_IS_UNIFORM) * _IS_UNIFORM).astype(np.uint8)  # the others share bin 0
_PATTERN_BINS = int(_BIN_OF_PATTERN.max()) + 1

_Cells = Annotated[int, Field(ge=1, le=128)]


@dataclass(frozen=True)
class CellGrid:
    """About the middle of a crop."""

    rows: _Cells
    columns: _Cells
    cell: Annotated[int, Field(ge=1, le=16)]  # a cell's side, in samples
    step: Annotated[float, Field(ge=0.1, le=10)]  # between samples, in pixels of the crop

    @classmethod
    def over(cls, extractor: Extractor, span: float, side: int, cell: int) -> "CellGrid":
        """`span` times the box's sides, in about `side` squared cells."""
        width, height = (span * each for each in extractor.box_sides)
        pixels = (width * height) ** 0.5 / side
        return cls(max(1, round(height / pixels)), max(1, round(width / pixels)), cell, pixels / cell)

    def __len__(self) -> int:
        return self.rows * self.columns

    def cut(self, crop: Components, framing: Framing, margin: int) -> Components:
        shape = len(crop), self.rows * self.cell + 2 * margin, self.columns * self.cell + 2 * margin
        return reframe(crop, framing, self.step, np.empty(shape, np.uint8))

    def means(self, samples: np.ndarray) -> np.ndarray:
        return cv2.resize(samples.astype(np.float32), (self.columns, self.rows), interpolation=cv2.INTER_AREA)

    def cells_inside(self, mask: np.ndarray, framing: Framing) -> np.ndarray:
        """(cells,) bool, from a mask of the crop's size. All, if it is too thin to hold a few."""
        inside = self.means(self.cut(mask[None] * np.uint8(255), framing, 0)[0]).ravel() >= 255 * _MASKED_SHARE
        return inside if inside.sum() >= _LEAST_CELLS else np.ones_like(inside)


@dataclass(frozen=True)
class Hog:
    """Histograms of oriented gradients, and each cell's colour."""

    grid: CellGrid
    orientations: Annotated[int, Field(ge=2, le=64)]  # over the full circle: dark on light is not light on dark
    flatness: Annotated[float, Field(ge=0, le=10)]  # a cell with this share of the mean cell's gradient counts half
    full_chroma: Annotated[float, Field(ge=1, le=1000)]  # this far from neutral, colour counts as much as edges

    @classmethod
    def over(cls, extractor: Extractor, span: float, side: int) -> "Hog":
        return cls(CellGrid.over(extractor, span, side, cell=5), orientations=16, flatness=0.1, full_chroma=64)

    def shape(self, components: int) -> tuple[int, int]:
        """A descriptor's cells and bins."""
        return len(self.grid), self.orientations + _CHROMA_BINS * (components > 1)

    def describe(self, crop: Components, framing: Framing = CENTRED) -> np.ndarray:
        """(cells, bins) uint8."""
        tile = self.grid.cut(crop, framing, margin=1)
        grey = tile[0].astype(np.float32)
        lengths, angles = cv2.cartToPolar(grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1])
        bins = [self._normalised(_histograms(lengths, angles, self.grid.cell, self.orientations))]
        for chroma in tile[1:, 1:-1, 1:-1]:
            bins.append((self.grid.means(chroma)[..., None] - NEUTRAL_CHROMA) * np.array([1, -1]) / self.full_chroma)
        return _as_bytes(np.dstack(bins)).reshape(len(self.grid), -1)

    def correlation(self, stored: np.ndarray, query: np.ndarray) -> float:
        """From -1 to 1: how far the edges run the same ways, over the cells that `stored` has.

        It judges whether a best match is any good. A cosine cannot, because noise has a high one with everything.
        """
        return _correlation(stored, query, self.orientations)

    def centred_units(self, descriptors: np.ndarray) -> np.ndarray:
        """A float32 row for each of (n, cells, bins) `descriptors`, whose products are correlations."""
        edges = descriptors[..., : self.orientations].astype(np.float32)
        return unit_rows(edges - edges.mean(axis=2, keepdims=True))

    def _normalised(self, histograms: np.ndarray) -> np.ndarray:
        """Square roots of shares, so that no one strong edge rules a comparison."""
        totals = histograms.sum(axis=2)
        around = (totals + cv2.blur(totals, (3, 3))) / 2
        return np.sqrt(histograms / (around + self.flatness * totals.mean() + 1e-3)[..., None])


@dataclass(frozen=True)
class Lbp:
    """Histograms of uniform local binary patterns, which see the texture that gradients pass over."""

    grid: CellGrid
    radius: Annotated[int, Field(ge=1, le=8)]  # in samples
    blur: Annotated[float, Field(ge=0.1, le=8)]
    spill: Annotated[float, Field(ge=0, le=1)]  # how much a cell counts in each of its neighbours

    @classmethod
    def over(cls, extractor: Extractor, span: float, side: int) -> "Lbp":
        return cls(CellGrid.over(extractor, span, side, cell=8), radius=2, blur=0.8, spill=0.2)

    def shape(self, components: int) -> tuple[int, int]:
        return len(self.grid), _PATTERN_BINS

    def describe(self, crop: Components, framing: Framing = CENTRED) -> np.ndarray:
        """(cells, bins) uint8."""
        grey = cv2.GaussianBlur(self.grid.cut(crop[:1], framing, self.radius)[0].astype(np.float32), (0, 0), self.blur)
        counts = _pattern_counts(grey, self.radius, self.grid.cell, _BIN_OF_PATTERN)
        weights = np.array([self.spill, 1, self.spill]) / (1 + 2 * self.spill) / self.grid.cell
        return _as_bytes(np.sqrt(cv2.sepFilter2D(counts, -1, weights, weights))).reshape(len(self.grid), -1)


def detail_hog(extractor: Extractor) -> Hog:
    """For categories, which differ in small things, and whose corners are mostly background."""
    return Hog.over(extractor, span=0.9, side=12)


def _as_bytes(shares: np.ndarray) -> np.ndarray:
    return (shares.clip(0, 1) * 255 + 0.5).astype(np.uint8)


@kernel
def _histograms(lengths: np.ndarray, angles: np.ndarray, cell: int, orientations: int) -> np.ndarray:
    """Each gradient is shared among the two nearest orientations of the four nearest cells."""
    height, width = lengths.shape
    sums = np.zeros((height // cell + 2, width // cell + 2, orientations), np.float32)
    for y in range(height):
        row, down = _split((y + 0.5) / cell + 0.5)
        for x in range(width):
            column, right = _split((x + 0.5) / cell + 0.5)
            first, onward = _split(angles[y, x] * (orientations / (2 * np.pi)))
            first = first if first < orientations else 0
            second = first + 1 if first + 1 < orientations else 0
            for orientation, share in ((first, 1 - onward), (second, onward)):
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
def _pattern_counts(grey: np.ndarray, radius: int, cell: int, bin_of_pattern: np.ndarray) -> np.ndarray:
    """A pixel's pattern says which of eight around it are brighter."""
    height, width = grey.shape[0] - 2 * radius, grey.shape[1] - 2 * radius
    counts = np.zeros((height // cell, width // cell, _PATTERN_BINS), np.float32)
    patterns = np.zeros((height, width), np.uint8)
    for bit in range(8):
        across = radius + round(radius * np.cos(bit * np.pi / 4))
        down = radius + round(radius * np.sin(bit * np.pi / 4))
        for y in range(height):
            middle, other = grey[y + radius, radius:], grey[y + down, across:]
            for x in range(width):
                patterns[y, x] |= np.uint8(other[x] > middle[x]) << bit
    for y in range(height):
        for x in range(width):
            counts[y // cell, x // cell, bin_of_pattern[patterns[y, x]]] += 1
    return counts


@kernel
def _correlation(stored: np.ndarray, query: np.ndarray, orientations: int) -> float:
    together = stored_energy = query_energy = 0.0
    for cell in range(len(stored)):
        a = b = ab = aa = bb = np.int64(0)
        for orientation in range(orientations):
            x, y = np.int64(stored[cell, orientation]), np.int64(query[cell, orientation])
            a = a + x
            b = b + y
            ab = ab + x * y
            aa = aa + x * x
            bb = bb + y * y
        if a:
            together += ab - a * b / orientations
            stored_energy += aa - a * a / orientations
            query_energy += bb - b * b / orientations
    return together / max(1.0, np.sqrt(stored_energy * query_energy))


def lengths_of(descriptors: np.ndarray) -> np.ndarray:
    """The Euclidean length of each of (n, cells, bins) `descriptors`, but at least 1, as a flat patch has none."""
    return np.sqrt(np.einsum("ncb,ncb->n", descriptors, descriptors, dtype=np.float32)).clip(1)


def unit_rows(descriptors: np.ndarray) -> np.ndarray:
    """(n, cells * bins) float32, whose products are cosines."""
    return descriptors.reshape(len(descriptors), -1) / lengths_of(descriptors)[:, None]


@kernel
def products(descriptors: np.ndarray, rows: np.ndarray, query: np.ndarray) -> np.ndarray:
    """The dot product of `query` with each of those `rows` of `descriptors`, which are bytes."""
    table = descriptors.reshape(len(descriptors), -1)
    flat = query.reshape(-1).astype(np.int16)
    results = np.empty(len(rows), np.float32)
    for position, row in enumerate(rows):
        stored = table[row]
        total = np.int32(0)
        for index in range(len(flat)):
            total = np.int32(total + np.int32(stored[index]) * np.int32(flat[index]))  # in 32 bits, it vectorises
        results[position] = total
    return results
