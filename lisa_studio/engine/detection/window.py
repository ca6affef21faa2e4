"""The window's shape, and how far alignment may move it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lisa_studio.engine.detection.channels import BORDER


@dataclass(frozen=True)
class WindowShape:
    """In pixels of a pyramid level."""

    width: int
    height: int
    context: int = 0  # how far outside the window a feature's box may be centred; negative for inside
    max_shift: float = 0.25  # in widths and heights
    max_scale: float = 1.35

    @property
    def extent(self) -> tuple[int, int]:
        """The farthest that a feature's box is centred from the window's centre, across and down."""
        return self.width // 2 + self.context, self.height // 2 + self.context

    @cached_property
    def reach(self) -> tuple[int, int]:
        """How many pixels to each side of its starting centre a window may depend on, across and down."""
        across, down = (
            math.ceil(extent * self.max_scale + side * self.max_shift) + BORDER
            for extent, side in zip(self.extent, (self.width, self.height), strict=True)
        )
        return across, down

    def clamp(self, alignments: np.ndarray) -> np.ndarray:
        """`alignments` (..., 3) of dx, dy and ds, held within the limits."""
        low = (-self.max_shift, -self.max_shift, 1 / self.max_scale - 1)
        return alignments.clip(low, (self.max_shift, self.max_shift, self.max_scale - 1))

    def boxes(self, starts: np.ndarray, alignments: np.ndarray | None = None) -> np.ndarray:
        """The boxes (..., 4) of windows that start at (..., 3) centre x, centre y and height, moved by `alignments`."""
        sides = starts[..., 2:] * (self.width / self.height, 1)
        middle = starts[..., :2]
        if alignments is not None:
            moves = self.clamp(alignments)
            middle, sides = middle + moves[..., :2] * sides, sides * (1 + moves[..., 2:])
        return np.concatenate([middle - sides / 2, sides], axis=-1)
