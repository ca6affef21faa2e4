"""Boxes and their overlaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """In pixels of the upright image; (0, 0) is the top-left corner of the first pixel."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, x: float, y: float, w: float, h: float) -> "Box":
        """The box of that size whose centre is (x, y)."""
        return cls(float(x - w / 2), float(y - h / 2), float(w), float(h))

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2


def as_boxes(boxes: ArrayLike) -> np.ndarray:
    """One box, several or none, as a float array of shape (n, 4)."""
    return np.asarray(boxes, np.float64).reshape(-1, 4)


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:] / 2


def areas(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2] * boxes[..., 3]


def intersections(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The area that each of `first` shares with each of `second`, shape (n, m)."""
    a, b = as_boxes(first)[:, None], as_boxes(second)[None]
    extent = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return extent.clip(0).prod(-1)


def ious(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Intersection over union of each of `first` with each of `second`, shape (n, m)."""
    common = intersections(first, second)
    return common / (areas(as_boxes(first))[:, None] + areas(as_boxes(second))[None] - common)
