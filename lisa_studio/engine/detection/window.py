"""The window's shape, and how far alignment may move it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lisa_studio.boxes import Boxes, rotate
from lisa_studio.engine.detection.axes import AXES, SHIFT, SIDES, UPRIGHT
from lisa_studio.engine.detection.channels import BORDER


@dataclass(frozen=True)
class WindowShape:
    """In pixels of a pyramid level.

    The features of an upright window follow its width and its height. A window that turns cannot know at first which
    way its object lies, so its features fill a disc on the long side, and follow that side alone.
    """

    width: int
    height: int
    context: int = 0  # how far outside the window a feature's box may be centred; negative for inside
    max_shift: float = 0.25  # in spans
    max_scales: tuple[float, float] = (1.35, 1.35)  # of the width and of the height, up or down
    angle_period: int = UPRIGHT

    @property
    def turns(self) -> bool:
        return self.angle_period != UPRIGHT

    @property
    def long_axis(self) -> int:
        return int(self.height > self.width)

    @cached_property
    def span(self) -> tuple[int, int]:
        """The width and height of what it looks at. Shifts and the grid's steps are shares of these."""
        long_side = max(self.width, self.height)
        return (long_side, long_side) if self.turns else (self.width, self.height)

    @property
    def extent(self) -> tuple[int, int]:
        """The farthest that a feature's box is centred from the window's centre, across and down."""
        return self.span[0] // 2 + self.context, self.span[1] // 2 + self.context

    @cached_property
    def reach(self) -> tuple[int, int]:
        """How many pixels to each side of its starting centre a window may depend on, across and down."""
        scales = (self.max_scales[self.long_axis],) * 2 if self.turns else self.max_scales
        shift = self.max_shift * (math.sqrt(2) if self.turns else 1)
        across, down = (
            math.ceil(extent * scale + side * shift) + BORDER
            for extent, scale, side in zip(self.extent, scales, self.span, strict=True)
        )
        return across, down

    @cached_property
    def limits(self) -> np.ndarray:
        """(2, axes): the least and the most of each."""
        limits = np.full((2, len(AXES)), np.inf) * [[-1], [1]]
        limits[:, SHIFT] = [[-self.max_shift], [self.max_shift]]
        limits[:, SIDES] = np.power(self.max_scales, [[-1.0], [1.0]]) - 1
        return limits

    def holds(self, offsets: np.ndarray) -> np.ndarray:
        """Whether a feature's box may be centred at each of (..., 2) offsets from the window's centre."""
        if self.turns:
            return np.hypot(offsets[..., 0], offsets[..., 1]) <= self.extent[0]
        return np.asarray((abs(offsets) <= self.extent).all(axis=-1))

    def sizes_of(self, boxes: Boxes) -> np.ndarray:
        """The height of the window that suits each box best: with its area or, if it turns, with its long side."""
        if self.turns:
            return boxes.sides[:, self.long_axis] * self.height / self.span[0]
        return np.sqrt(boxes.areas * self.height / self.width)

    def boxes(self, starts: np.ndarray, alignments: np.ndarray | None = None, angles: np.ndarray | float = 0) -> Boxes:
        """Of windows that start at (n, 3) centre x, centre y and height, moved by (n, axes) `alignments` and turned."""
        sides = starts[:, 2:] * (self.width / self.height, 1)
        if alignments is None:
            return Boxes.around(starts[:, :2], sides, angles)
        moves = np.minimum(np.maximum(alignments, self.limits[0]), self.limits[1])
        shifts = moves[:, SHIFT]
        scales = 1 + moves[:, SIDES]
        if not self.turns:
            return Boxes.around(starts[:, :2] + shifts * sides, sides * scales)
        shifts = rotate(shifts * sides[:, self.long_axis, None], angles)
        return Boxes.around(starts[:, :2] + shifts, sides * scales, np.mod(angles, self.angle_period))
