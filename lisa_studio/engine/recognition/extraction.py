"""What recognition takes from an image at a box: the values of some features, and a small straightened picture."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from lisa_studio.boxes import Box, Boxes, rotate
from lisa_studio.engine.detection.channels import BORDER, GREY_PLANES, PLANE_SIDES, compute_planes
from lisa_studio.engine.detection.pyramid import Components, Pyramid, halve, octave_above, warp

Outline = Sequence[Sequence[Sequence[float]]]
"""Polygons, in pixels of the image."""


class Patch(NamedTuple):
    box: Box  # where it was taken
    readings: np.ndarray  # (features,) int8
    crop: Components


class Framing(NamedTuple):
    """Where in a crop to look, from its middle."""

    dx: float = 0  # pixels
    dy: float = 0
    log_scale: float = 0
    radians: float = 0

    def then(self, change: Sequence[float]) -> "Framing":
        """With a further change, which is given in this one's own frame."""
        dx, dy, log_scale, radians = change
        shift = complex(dx, dy) * np.exp(complex(self.log_scale, self.radians))
        return Framing(self.dx + shift.real, self.dy + shift.imag, self.log_scale + log_scale, self.radians + radians)


CENTRED = Framing()


class Offset(NamedTuple):
    """From an aligned box to the one that a crop frames, in the aligned box's own sides."""

    across: float = 0
    down: float = 0
    width: float = 1
    height: float = 1

    def applied(self, box: Box) -> Box:
        x, y = box.centre + rotate(np.array([self.across * box.w, self.down * box.h]), box.angle)
        return Box.around(x, y, self.width * box.w, self.height * box.h, box.angle)


@dataclass(frozen=True, eq=False)
class Extractor:
    """How a patch is taken. A box of any shape and angle is straightened, and stretched to one shape."""

    features: np.ndarray  # (n, 2, 3) int16, as a cascade's: its stages', then a pool of random ones
    stages: int
    logarithms: np.ndarray  # (256,) int8: a reading is the difference between those of two boxes' means
    window: tuple[int, int]  # the box's width and height, in the pixels that the features are placed in
    crop_shape: tuple[int, int, int]  # components, height and width
    box_sides: tuple[float, float]  # the box's width and height in the crop
    least_iou: float  # a box that alignment takes further than this has slid off its object
    angle_period: int  # of the objects, or 0 if they are upright
    offset: Offset  # not neutral if the crops were framed by an earlier detector
    reads_crop: bool  # in place of the image: its examples could only be read again from their crops

    @property
    def equal_framings(self) -> list[Framing]:
        """A straightened object may show in any of these, since its angle is known only within its period."""
        return [Framing(radians=math.radians(angle)) for angle in range(0, 360, self.angle_period or 360)]

    def extract_patch(self, pyramid: Pyramid, box: Box) -> Patch:
        """Early stages ran before the window was aligned, so every feature is read again at the final `box`."""
        octave = partial(pyramid.octave, colour=self.crop_shape[0] > 1)
        crop = _straighten(octave, box, self.box_sides, self.crop_shape)
        return Patch(box, self.read_crop(crop) if self.reads_crop else self._read(octave, box), crop)

    def read_crop(self, crop: Components, framing: Framing = CENTRED) -> np.ndarray:
        """The readings, from a crop alone. A feature that reaches outside it sees its border repeated."""
        return self._read(partial(_halved, crop), self.framed_box(self.box_in_crop, framing))

    @property
    def box_in_crop(self) -> Box:
        _, height, width = self.crop_shape
        return Box.around(width / 2, height / 2, *self.box_sides)

    def framed_box(self, box: Box, framing: Framing) -> Box:
        """Where in the image `framing` looks, for a crop that was taken at `box`."""
        shift = np.array([framing.dx * box.w, framing.dy * box.h]) / self.box_sides
        x, y = box.centre + rotate(shift, box.angle)
        scale = math.exp(framing.log_scale)
        return Box.around(x, y, scale * box.w, scale * box.h, box.angle + math.degrees(framing.radians))

    def mask_of(self, box: Box, outline: Outline) -> np.ndarray:
        """Which pixels of the crop at `box` are inside `outline`. All, if there is none."""
        mask = np.full(self.crop_shape[1:], not outline, np.uint8)
        for polygon in filter(len, outline):
            points = rotate(np.array(polygon) - box.centre, -box.angle) * self.box_sides / (box.w, box.h)
            cv2.fillPoly(mask, [(points + np.array(mask.shape[::-1]) / 2).clip(-1e4, 1e4).astype(np.int32)], (1,))
        return mask > 0

    def feature_boxes(self, feature: int, box: Box) -> Boxes:
        """The two boxes that a feature compares, in the image, for an object at `box`."""
        planes = self.features[feature, :, 0]
        offsets = self.features[feature, :, 1:]
        zoom = np.array([box.w, box.h]) / self.window
        return Boxes.around(box.centre + rotate(offsets * zoom, box.angle), PLANE_SIDES[planes, None] * zoom, box.angle)

    def _read(self, octave: Callable[[int], Components], box: Box) -> np.ndarray:
        plane, right, below = self.features.T
        across, down = (int(abs(offsets).max()) + BORDER for offsets in (right, below))
        components = 3 if plane.max() >= GREY_PLANES else 1
        tile = _straighten(octave, box, self.window, (components, 2 * down, 2 * across))
        planes = compute_planes(tile)
        half = PLANE_SIDES[plane] // 2
        first, second = self.logarithms[planes[plane, down + below - half, across + right - half]]
        return first - second


def reframe(components: Components, framing: Sequence[float], step: float, tile: np.ndarray) -> np.ndarray:
    """Fill `tile` from about the middle of a crop, whose pixels are `step` to each of the tile's."""
    dx, dy, log_scale, radians = framing
    cos, sin = (step * math.exp(log_scale) * part for part in (math.cos(radians), math.sin(radians)))
    _, height, width = components.shape
    _, tile_height, tile_width = tile.shape
    across, down = (tile_width - 1) / 2, (tile_height - 1) / 2
    left = (width - 1) / 2 + dx - cos * across + sin * down
    top = (height - 1) / 2 + dy - sin * across - cos * down
    return warp(components, np.array([[cos, -sin, left], [sin, cos, top]]), tile)


def picture_of(crop: Components) -> np.ndarray:
    """Grey or BGR."""
    return crop[0] if len(crop) == 1 else cv2.cvtColor(np.dstack(list(crop)), cv2.COLOR_YCrCb2BGR)


def _halved(components: Components, times: int) -> Components:
    return _halved(halve(components), times - 1) if times else components


def _straighten(
    octave: Callable[[int], Components], box: Box, sides: tuple[float, float], shape: tuple[int, int, int]
) -> Components:
    """A tile in whose middle `box` stands upright, with those `sides`."""
    steps = np.array([box.w, box.h]) / sides
    number = octave_above(1 / math.sqrt(steps.prod()))
    linear = rotate(np.diag(steps), box.angle).T / 2**number
    origin = np.array(box.centre) / 2**number - 0.5 + linear @ (0.5 - np.array(shape[:0:-1]) / 2)
    return warp(octave(number)[: shape[0]], np.column_stack([linear, origin]), np.empty(shape, np.uint8))
