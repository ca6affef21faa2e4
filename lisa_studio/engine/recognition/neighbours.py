"""The refiner for numbers and angles: the nearest neighbours by HOG, each compared only within its own outline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lisa_studio.engine.recognition.descriptor import SHAPE, STILL, correlation, lengths_of, products
from lisa_studio.engine.recognition.examples import TURN, Examples, short_way
from lisa_studio.progress import Progress, silent, tracked

BLENDED = 8  # the most neighbours that an answer draws on
SOFTNESS = 0.08  # one that is this share farther than the nearest counts 1 / e as much
REACH = 2  # in `Examples.near`: a neighbour with a value further off is another reading, such as the rear for the front
ENOUGH_VIEWS = 3500  # fewer examples are each stored in several framings, because alignment is never exact
FRAMINGS = (
    STILL,
    *((0, 0, scale, 0) for scale in (-0.08, 0.08, -0.16, 0.16)),
    *((dx, dy, 0, 0) for dx, dy in ((-0.025, 0), (0.025, 0), (0, -0.025), (0, 0.025))),
)
NEIGHBOUR_ARRAYS = ("descriptors", "cells")


@dataclass(frozen=True, eq=False)
class Neighbours:
    descriptors: np.ndarray  # (examples, framings, cells, bins) uint8, zero outside the outline
    cells: np.ndarray  # (examples, framings, cells) bool: those inside it

    @classmethod
    def of(cls, examples: Examples, progress: Progress = silent) -> "Neighbours":
        framings = FRAMINGS[: 1 + max(0, ENOUGH_VIEWS // len(examples) - 1) // 2 * 2]  # in opposite pairs
        descriptors = np.empty((len(examples), len(framings), *SHAPE.shape(examples.crops.shape)), np.uint8)
        cells = np.ones(descriptors.shape[:3], bool)
        for index in tracked(range(len(examples)), "Describing the examples", progress):
            descriptors[index] = [SHAPE.describe(examples.crops[index], framing) for framing in framings]
            if not examples.masks[index].all():
                cells[index] = [SHAPE.cells_inside(examples.masks[index], framing) for framing in framings]
        descriptors *= cells[..., None]
        return cls(descriptors, cells)

    def scores(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Cosines with those examples, each in its best framing and over the cells inside its outline."""
        return self._cosines(query, rows).max(axis=1)

    def similarity(self, query: np.ndarray, row: int) -> float:
        """The correlation with that example."""
        framing = self._cosines(query, np.array([row])).argmax() if self.cells.shape[1] > 1 else 0
        return correlation(self.descriptors[row, framing], query)

    def _cosines(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        framings, energies = self.cells.shape[1], np.square(query, dtype=np.float32).sum(axis=1)
        seen = (self.cells[rows] @ energies).ravel() if self._any_masked else energies.sum()
        views = (rows[:, None] * framings + np.arange(framings)).ravel()
        cosines = products(self._views, views, query) / (self._lengths[views] * np.sqrt(np.maximum(seen, 1)))
        return cosines.reshape(-1, framings)

    @cached_property
    def _views(self) -> np.ndarray:
        return self.descriptors.reshape(-1, *self.descriptors.shape[2:])

    @cached_property
    def _lengths(self) -> np.ndarray:
        return lengths_of(self._views)

    @cached_property
    def _any_masked(self) -> bool:
        return not self.cells.all()


def blend(examples: Examples, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The nearest one's values, drawn towards those of others that are almost as near."""
    best = np.argpartition(-scores, min(BLENDED, len(rows)) - 1)[:BLENDED]
    values, gaps = examples.values[rows[best]], np.maximum(1 - scores[best], 1e-6)
    nearest = values[gaps.argmin()]
    offsets = examples.differences(values, nearest)
    weights = np.exp((1 - gaps / gaps.min()) / SOFTNESS) * (abs(offsets) <= REACH * examples.near).all(axis=1)
    blended = nearest + weights @ offsets / weights.sum()
    # An angle is given as the labels give it: from 0 to 360, or from -180 to 180.
    return np.where(examples.is_angle, np.where(examples.is_signed, short_way(blended), blended % TURN), blended)
