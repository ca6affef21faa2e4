"""The refiner for numbers and angles: the nearest neighbours by HOG, each compared only within its own outline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pydantic
from pydantic import Field

from lisa_studio.engine.detection.pyramid import Components
from lisa_studio.engine.kernels import kernel, kernel_using
from lisa_studio.engine.recognition import descriptor
from lisa_studio.engine.recognition.descriptor import Hog, lengths_of, products
from lisa_studio.engine.recognition.examples import MAX_NUMBER, Examples
from lisa_studio.engine.recognition.extraction import CENTRED, Framing
from lisa_studio.progress import Progress, silent, tracked

ENOUGH_VIEWS = 3500  # fewer examples are each stored in several framings, because alignment is never exact
FRAMINGS = (
    CENTRED,
    *(Framing(log_scale=scale) for scale in (-0.08, 0.08, -0.16, 0.16)),
    *(Framing(dx, dy) for dx, dy in ((-2, 0), (2, 0), (0, -2), (0, 2))),
)
NEIGHBOUR_ARRAYS = ("descriptors", "cells")


@pydantic.dataclasses.dataclass(frozen=True)
class Blending:
    """An answer is the nearest neighbour's values, drawn towards those of others that are almost as near."""

    neighbours: Annotated[int, Field(ge=1, le=1000)]  # the most that it draws on
    softness: Annotated[float, Field(ge=1e-3, le=100)]  # one that is this share farther counts 1 / e as much
    # For each number. A neighbour whose value is further off is another reading, such as the rear for the front.
    reaches: tuple[Annotated[float, Field(ge=0, le=10 * MAX_NUMBER)], ...]


@dataclass(frozen=True, eq=False)
class Neighbours:
    hog: Hog
    blending: Blending
    descriptors: np.ndarray  # (examples, framings, cells, bins) uint8, zero outside the outline
    cells: np.ndarray  # (examples, framings, cells) bool: those inside it

    @classmethod
    def of(cls, examples: Examples, progress: Progress = silent) -> "Neighbours":
        extractor = examples.extractor
        hog = Hog.over(extractor, span=1.1, side=15)  # numbers and angles show in the whole figure
        pairs = max(0, ENOUGH_VIEWS // (len(examples) * len(extractor.equal_framings)) - 1) // 2
        framings = [turn.then(each) for turn in extractor.equal_framings for each in FRAMINGS[: 1 + 2 * pairs]]
        descriptors = np.empty((len(examples), len(framings), *hog.shape(extractor.crop_shape[0])), np.uint8)
        cells = np.ones(descriptors.shape[:3], bool)
        for index in tracked(range(len(examples)), "Describing the examples", progress):
            descriptors[index] = [hog.describe(examples.crops[index], framing) for framing in framings]
            if not examples.masks[index].all():
                cells[index] = [hog.grid.cells_inside(examples.masks[index], framing) for framing in framings]
        descriptors *= cells[..., None]
        return cls(hog, Blending(8, 0.08, tuple(2 * examples.near)), descriptors, cells)

    def describe(self, crop: Components, framing: Framing) -> np.ndarray:
        return self.hog.describe(crop, framing)

    def scores(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Cosines with those examples, each in its best framing and over the cells inside its outline."""
        return self._best_views(query, rows)[0]

    def similarity(self, query: np.ndarray, row: int) -> float:
        """The correlation with that example."""
        framing = self._best_views(query, np.array([row]))[1].item() if self.cells.shape[1] > 1 else 0
        return self.hog.correlation(self.descriptors[row, framing], query)

    def blend(self, examples: Examples, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The values that those examples give, with those scores."""
        count = self.blending.neighbours
        softness = self.blending.softness
        return _blend(examples.values, rows, scores, count, softness, self._reaches, examples.lowest_angles)

    def _best_views(self, query: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _best_views(self._views, self._lengths, self.cells, self._any_masked, query, rows)

    @cached_property
    def _views(self) -> np.ndarray:
        return self.descriptors.reshape(-1, *self.descriptors.shape[2:])

    @cached_property
    def _lengths(self) -> np.ndarray:
        return lengths_of(self._views)

    @cached_property
    def _any_masked(self) -> bool:
        return not self.cells.all()

    @cached_property
    def _reaches(self) -> np.ndarray:
        return np.array(self.blending.reaches)


@kernel_using(descriptor, allocates=True)
def _best_views(
    views: np.ndarray, lengths: np.ndarray, cells: np.ndarray, masked: bool, query: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`, its greatest cosine with `query` and the framing that has it."""
    framings = cells.shape[1]
    energies = np.zeros(len(query), np.int32)
    for cell in range(len(query)):
        for value in query[cell]:
            energies[cell] += np.int32(value) * np.int32(value)
    whole = energies.sum()
    chosen = (rows[:, None] * framings + np.arange(framings)).ravel()
    dots = products(views, chosen, query)
    cosines = np.zeros(len(rows), np.float32)
    best = np.zeros(len(rows), np.int64)
    for position, row in enumerate(rows):
        for framing in range(framings):
            seen = (energies * cells[row, framing]).sum() if masked else whole
            cosine = dots[position * framings + framing] / (lengths[row * framings + framing] * np.sqrt(max(seen, 1)))
            if cosine > cosines[position]:
                cosines[position] = cosine
                best[position] = framing
    return cosines, best


@kernel
def _blend(
    values: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    count: int,
    softness: float,
    reaches: np.ndarray,
    lowest_angles: np.ndarray,
) -> np.ndarray:
    best = np.full(min(count, len(rows)), -1)  # positions in `rows`, by falling score
    for position in range(len(rows)):
        place = len(best)
        while place and (best[place - 1] < 0 or scores[best[place - 1]] < scores[position]):
            place -= 1
        if place < len(best):
            best[place + 1 :] = best[place:-1].copy()
            best[place] = position
    nearest = values[rows[best[0]]]
    least_gap = max(1 - scores[best[0]], 1e-6)
    is_angle = ~np.isnan(lowest_angles)
    sums = np.zeros(len(nearest))
    total = 0.0
    for position in best:
        offsets = values[rows[position]] - nearest
        offsets = np.where(is_angle, (offsets + 180) % 360 - 180, offsets)
        if (np.abs(offsets) <= reaches).all():
            weight = np.exp((1 - max(1 - scores[position], 1e-6) / least_gap) / softness)
            sums += weight * offsets
            total += weight
    blended = nearest + sums / total
    return np.where(is_angle, (blended - lowest_angles) % 360 + lowest_angles, blended)
