"""One window through a cascade, with everything that happened to it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lisa_studio.boxes import Box, Boxes
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.cascade_kernel import (
    EVERY_STAGE,
    MAX_VALUE,
    ONE,
    SUBPIXEL_BITS,
    WINDOW,
    Starts,
    advance,
    alignments_of,
    angles_of,
)
from lisa_studio.engine.detection.channels import PLANE_SIDES, TURNED_PLANES, Tile, compute_planes
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.result import Window


@dataclass(frozen=True, eq=False)
class Trace:
    """Arrays have one entry for each stage that the window met, and describe it after that stage."""

    cascade: Cascade
    branch: int  # of its model
    start: Window
    accepted: bool  # it passed the last stage
    states: np.ndarray  # WINDOW records: before the first stage, then after each
    planes: np.ndarray  # what the features read, around the window
    corner: tuple[int, int]  # of `planes`, in pixels of their level

    def __len__(self) -> int:
        return len(self.states) - 1

    @cached_property
    def values(self) -> np.ndarray:
        planes, corners = (part[: len(self)] for part in self._places(len(self)))
        readings = self.cascade.logarithms[self.planes[planes, corners[..., 1], corners[..., 0]]].astype(np.int32)
        return readings[:, 0] - readings[:, 1]

    @property
    def bins(self) -> np.ndarray:
        return self.cascade.bin_of_value[np.arange(len(self)), self.values + MAX_VALUE]

    @property
    def confidences(self) -> np.ndarray:
        return self.states["confidence"][1:]

    @property
    def thresholds(self) -> np.ndarray:
        return self.cascade.thresholds[: len(self)]

    @property
    def accumulated(self) -> np.ndarray:
        """(stages, 3): dx, dy and scale, as a factor. `curves` tells width from height, and has the angle."""
        return self._shift_and_scale(applied=False)

    @property
    def applied(self) -> np.ndarray:
        """As `accumulated`, of where the features are."""
        return self._shift_and_scale(applied=True)

    @property
    def score(self) -> float:
        return float(self.states["confidence"][-1])

    @property
    def box(self) -> Box:
        """Where the window ended up."""
        return self.boxes(applied=False)[-1]

    @property
    def planes_box(self) -> Box:
        """The part of the image that `planes` covers. A plane's pixel holds the box whose top-left corner it is."""
        return Box(*(np.array([*self.corner, *self.planes.shape[:0:-1]]) * self.pixel_size).tolist())

    @property
    def pixel_size(self) -> float:
        """The side of one pixel of the window's level, in pixels of the image."""
        return self.start[2] / self.cascade.window.height

    def boxes(self, applied: bool) -> Boxes:
        """In the image, before the first stage and then after each: as accumulated, or as last applied."""
        return self._applied_boxes if applied else self._accumulated_boxes

    @cached_property
    def _applied_boxes(self) -> Boxes:
        moved = np.append(True, self.cascade.applies[: len(self)])
        moved[-1] &= self.accepted  # a rejected window is not moved
        return self._accumulated_boxes[np.maximum.accumulate(np.arange(len(moved)) * moved)]

    @cached_property
    def _accumulated_boxes(self) -> Boxes:
        states = self.states
        return self.cascade.window.boxes(
            np.tile(self.start, (len(states), 1)), alignments_of(states), angles_of(states)
        )

    def curves(self, applied: bool) -> dict[str, np.ndarray]:
        """`boxes` against the starting window, by name, after each stage.

        "dx" and "dy" are in spans of the window, and "width" and "height" are factors. A window that turns also has
        "angle", in degrees, which goes on past its period so that the curve has no jumps.
        """
        boxes = self.boxes(applied)
        window = self.cascade.window
        dx, dy = ((boxes.centres[1:] - boxes.centres[0]) / np.multiply(window.span, self.pixel_size)).T
        width, height = (boxes.sides[1:] / boxes.sides[0]).T
        curves = {"dx": dx, "dy": dy, "width": width, "height": height}
        return curves | {"angle": np.unwrap(angles_of(self.states), period=360)[1:]} if window.turns else curves

    def feature_boxes(self, stages_read: int) -> tuple[Boxes, Boxes]:
        """Each stage's two boxes in the image: where the first `stages_read` were read, and where the rest wait."""
        _, corners = self._places(stages_read)
        sides = PLANE_SIDES[self.cascade.features[..., :1]]
        rows = np.concatenate([corners + self.corner, sides, sides], axis=-1) * self.pixel_size
        return Boxes.of(rows[:, 0]), Boxes.of(rows[:, 1])

    def feature_planes(self, stages_read: int) -> np.ndarray:
        """(stages, 2): the planes that those boxes read. Those of edges turn with the window."""
        return self._places(stages_read)[0]

    def _places(self, stages_read: int) -> tuple[np.ndarray, np.ndarray]:
        plane, right, down = np.moveaxis(self.cascade.features.astype(np.int64), -1, 0)
        state = self.states[np.minimum(np.arange(len(plane)), min(stages_read, len(self)))][:, None]
        x = state["x"] + state["across"] * right - state["skew"] * down
        y = state["y"] + state["skew"] * right + state["along"] * down
        centres = (np.stack([x, y], axis=-1) + ONE // 2) >> SUBPIXEL_BITS
        return TURNED_PLANES[state["eighths"], plane], centres - PLANE_SIDES[plane, None] // 2

    def _shift_and_scale(self, applied: bool) -> np.ndarray:
        curves = self.curves(applied)
        return np.column_stack([curves["dx"], curves["dy"], np.sqrt(curves["width"] * curves["height"])])


def trace(cascade: Cascade, pyramid: Pyramid, start: Window, branch: int = 0) -> Trace:
    """Follow the window with that centre and height. On the scan's grid it meets exactly what the scan did."""
    x, y, size = start
    zoom = cascade.window.height / size
    across, down = cascade.window.reach
    fixed_x, fixed_y = round(x * zoom * ONE), round(y * zoom * ONE)
    left, top = math.floor(fixed_x / ONE) - across, math.floor(fixed_y / ONE) - down
    tile = Tile(left, top, 2 * across + 1, 2 * down + 1, cascade.uses_colour)
    planes = compute_planes(pyramid.level(zoom, tile.colour), tile)
    starts = Starts(fixed_x - left * ONE, fixed_y - top * ONE, 0, 0, 1, 1)
    states = np.empty(len(cascade) + 1, WINDOW)
    count, _ = advance(planes, cascade.tables, starts, EVERY_STAGE, np.empty((0, 2), np.int32), states)
    start = fixed_x / ONE / zoom, fixed_y / ONE / zoom, size
    accepted = bool(cascade.passed(states[count - 1]))
    return Trace(cascade, branch, start, accepted, states[:count], planes[..., : tile.width], (left, top))
