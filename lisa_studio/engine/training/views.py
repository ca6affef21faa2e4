"""Random views of the backgrounds, at any scale, flipped and turned: an endless supply of windows without objects."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.pyramid import octave_above, warp
from lisa_studio.engine.training.lighting import relight_view
from lisa_studio.engine.training.plan import BranchPlan
from lisa_studio.engine.training.training_set import Part, TrainingSet

VIEW_SIDE = 256  # pixels of window centres
ENLARGEMENT = 1.3  # past what the scan does by default
LARGEST_TURN = 15.0
QUARTER_TURNS = 0.2  # the share of views that are turned on their side or upside down
REFLECTED = 0.7  # the share that are continued by a reflection, which is less bland than the repeated border of a scan
GREY_SHARE = 0.1  # of the samples of a colour model, so that it still works on grey images
STOCK_SHARE = 0.25  # of the views, at most, where the user has backgrounds of their own to speak of


class View(NamedTuple):
    part: Part
    pixels: np.ndarray  # (1 or 3, height, width), with a margin of the window's reach
    to_image: np.ndarray  # (2, 3) affine map from coordinates in `pixels`
    angle: float
    flipped: bool

    def in_image(self, boxes: Boxes) -> Boxes:
        """From boxes in `pixels`."""
        linear = self.to_image[:, :2]
        angles = self.angle + boxes.angles * (-1 if self.flipped else 1)
        return Boxes.around(boxes.centres @ linear.T + self.to_image[:, 2], boxes.sides * np.hypot(*linear[0]), angles)


class Views:
    def __init__(
        self, training_set: TrainingSet, branch: BranchPlan, backgrounds: list[Part], colour: bool, light: float = 0
    ) -> None:
        self.training_set = training_set
        self.branch = branch
        self.backgrounds = backgrounds
        self.colour = colour
        self.light = light
        self._any_way_up = bool(training_set.any_way_up[list(branch.classes)].all())
        # Where a mirror image is another class, it is a negative as it stands, and an object once it is flipped.
        self._may_flip = all(training_set.plan.classes[index].mirror for index in branch.classes)
        own = np.array([not training_set.images[part.image].stock for part in backgrounds])
        # A part may be kept finer than any window needs, for the verifier.
        finest = np.array([branch.window.height / branch.min_size * part.pixel_size for part in backgrounds])
        self._zooms = np.where(own, np.minimum(2 ** np.ceil(np.log2(finest)), 1), 1) * max(
            1, branch.window.height / branch.min_size
        )
        pixels = np.array([math.prod(part.shape) for part in backgrounds]) * self._zooms**2
        if own.any() and not own.all():
            # The user's own backgrounds are what the detector will meet, so stock must not drown them.
            pixels[own] *= np.clip(pixels[~own].sum() / pixels[own].sum() * (1 / STOCK_SHARE - 1), 1, 20)
        self._cumulative = np.cumsum(pixels) / pixels.sum()

    def draw(self, rng: np.random.Generator, side: int = VIEW_SIDE) -> View:
        """Larger backgrounds and finer scales come up more often, as they hold more windows."""
        pick, scale, turn, quarter, flip, grey, border, *place = rng.random(9).tolist()
        number = int(np.searchsorted(self._cumulative[:-1], pick))
        part = self.backgrounds[number]
        window = self.branch.window
        image = self.training_set.images[part.image]
        sides = np.array(window.span)
        lengths = np.array(part.shape[::-1])
        largest = ENLARGEMENT * self._zooms[number]
        zoom = max(largest * scale**0.75, min(largest, (sides / lengths).max()))
        spans = (lengths * zoom - sides / 2).clip(1, side).astype(int)
        middle = lengths / 2 + (np.array(place) - 0.5) * (lengths - (spans + sides / 2) / zoom).clip(0)
        angle = (2 * turn - 1) * (45 if window.turns else LARGEST_TURN)
        # An object on its side or reflected in the border may still be one, where no box says so.
        empty = bool(image.complete) and not len(image.objects) + len(image.ignore_regions)
        turns = int(4 * quarter) if window.turns or self._any_way_up else 0
        if empty and not turns and quarter < QUARTER_TURNS:
            turns = 1 + int(3 * quarter / QUARTER_TURNS)
        angle += 90 * turns
        width, height = ((spans[::-1] if turns % 2 else spans) + 2 * np.array(window.reach)).tolist()
        cos, sin = math.cos(math.radians(angle)) / zoom, math.sin(math.radians(angle)) / zoom
        sign = -1 if flip < 0.5 and self._may_flip else 1
        to_part = np.array([[sign * cos, -sin, middle[0]], [sign * sin, cos, middle[1]]])
        to_part[:, 2] -= to_part[:, :2] @ (width / 2, height / 2)
        octave = min(octave_above(zoom), len(part.octaves) - 1)
        pixels = warp(
            part.octaves[octave][: 1 if grey < GREY_SHARE else None],
            _between_indices(to_part / 2**octave),
            np.empty((3 if self.colour else 1, height, width), np.uint8),
            cv2.BORDER_REFLECT if empty and border < REFLECTED else cv2.BORDER_REPLICATE,
        )
        if self.light:
            relight_view(pixels[0], self.light, window, rng)
        to_image = to_part * part.pixel_size
        to_image[:, 2] += part.corner
        return View(part, pixels, to_image, angle, sign < 0)


def _between_indices(affine: np.ndarray) -> np.ndarray:
    """The same map for pixel indices, which are half less than the coordinates of the pixels' centres."""
    affine[:, 2] += affine[:, :2].sum(axis=1) / 2 - 0.5
    return affine
