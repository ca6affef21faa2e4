"""The refiner for numbers and angles: the nearest neighbours by HOG, each compared only within its own outline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lisa_studio.engine.recognition.descriptor import SHAPE, lengths_of, products
from lisa_studio.engine.recognition.examples import TURN, Examples, short_way

BLENDED = 8  # the most neighbours that an answer draws on
SOFTNESS = 0.08  # one that is this share farther than the nearest counts 1 / e as much
REACH = 2  # in `Examples.near`: a neighbour with a value further off is another reading, such as the rear for the front


@dataclass(frozen=True, eq=False)
class Neighbours:
    descriptors: np.ndarray  # (examples, cells, bins) uint8, zero outside their masks
    masks: np.ndarray  # (examples, cells) bool

    @classmethod
    def of(cls, examples: Examples) -> "Neighbours":
        return cls(np.array(list(map(SHAPE.describe, examples.crops))) * examples.masks[..., None], examples.masks)

    def similarities(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Cosines with those examples, each over the cells of its mask."""
        energies = np.square(query, dtype=np.float32).sum(axis=1)
        seen = self.masks[rows] @ energies if self._any_masked else energies.sum()
        return products(self.descriptors, rows, query) / (self._lengths[rows] * np.sqrt(np.maximum(seen, 1)))

    @cached_property
    def _lengths(self) -> np.ndarray:
        return lengths_of(self.descriptors)

    @cached_property
    def _any_masked(self) -> bool:
        return not self.masks.all()


def blend(examples: Examples, rows: np.ndarray, similarities: np.ndarray) -> np.ndarray:
    """The nearest one's values, drawn towards those of others that are almost as near."""
    best = np.argpartition(-similarities, min(BLENDED, len(rows)) - 1)[:BLENDED]
    values, gaps = examples.values[rows[best]], np.maximum(1 - similarities[best], 1e-6)
    nearest = values[gaps.argmin()]
    offsets = examples.differences(values, nearest)
    weights = np.exp((1 - gaps / gaps.min()) / SOFTNESS) * (abs(offsets) <= REACH * examples.near).all(axis=1)
    blended = nearest + weights @ offsets / weights.sum()
    # An angle is given as the labels give it: from 0 to 360, or from -180 to 180.
    return np.where(examples.is_angle, np.where(examples.is_signed, short_way(blended), blended % TURN), blended)
