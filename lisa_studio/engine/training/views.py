"""Random views of the backgrounds, at any scale, flipped and turned: an endless supply of windows without objects."""

import math
from typing import NamedTuple

import numpy as np

from lisa_studio.engine.detection.pyramid import octave_above, warp
from lisa_studio.engine.training.material import Background, Material

VIEW_SIDE = 256  # pixels of window centres
ENLARGEMENT = 1.3  # past what the scan does by default
LARGEST_TURN = math.radians(15)
QUARTER_TURNS = 0.2  # the share of views that are turned on their side or upside down
GREY_SHARE = 0.1  # of the samples of a colour model, so that it still works on grey images


class View(NamedTuple):
    image: int
    pixels: np.ndarray  # (1 or 3, height, width), with a margin of the window's reach
    to_image: np.ndarray  # (2, 3) affine map from coordinates in `pixels`


class Views:
    def __init__(self, material: Material, backgrounds: list[Background], colour: bool) -> None:
        self.material, self.backgrounds, self.colour = material, backgrounds, colour
        pixels = np.array([math.prod(background.shape) for background in backgrounds], np.float64)
        own = np.array([not material.images[background.image].stock for background in backgrounds])
        if own.any() and not own.all():
            # The user's own backgrounds are what the detector will meet, so stock must not drown them.
            pixels[own] *= np.clip(pixels[~own].sum() / pixels[own].sum(), 1, 20)
        self._cumulative = np.cumsum(pixels) / pixels.sum()

    def draw(self, rng: np.random.Generator, side: int = VIEW_SIDE) -> View:
        """Larger backgrounds and finer scales come up more often, as they hold more windows."""
        pick, scale, turn, quarter, mirror, grey, *place = rng.random(8).tolist()
        background = self.backgrounds[int(np.searchsorted(self._cumulative[:-1], pick))]
        plan, image = self.material.plan, self.material.images[background.image]
        window, (height, width) = plan.window, background.shape
        largest = ENLARGEMENT * max(1, window.height / plan.min_size)
        zoom = max(largest * scale**0.75, min(largest, max(window.width / width, window.height / height)))
        spans = [
            min(side, max(1, round(width * zoom - window.width / 2))),
            min(side, max(1, round(height * zoom - window.height / 2))),
        ]
        middle = [
            length / 2 + (share - 0.5) * max(0, length - (span + window_side / 2) / zoom)
            for length, share, span, window_side in zip(
                (width, height), place, spans, (window.width, window.height), strict=True
            )
        ]
        angle = (2 * turn - 1) * LARGEST_TURN
        # An object on its side may still be one, and only upright boxes say where objects are.
        if quarter < QUARTER_TURNS and not len(image.objects) + len(image.keep_out):
            turns = 1 + int(3 * quarter / QUARTER_TURNS)
            angle += turns * math.pi / 2
            spans = spans[::-1] if turns % 2 else spans
        shape = 3 if self.colour else 1, spans[1] + 2 * window.reach[1], spans[0] + 2 * window.reach[0]
        cos, sin, flip = math.cos(angle) / zoom, math.sin(angle) / zoom, -1 if mirror < 0.5 else 1
        to_background = np.array([[flip * cos, -sin, middle[0]], [flip * sin, cos, middle[1]]])
        to_background[:, 2] -= to_background[:, :2] @ (shape[2] / 2, shape[1] / 2)
        pixels = _render(background, to_background, zoom, shape, 1 if grey < GREY_SHARE else shape[0])
        to_image = to_background * background.pixel_size
        to_image[:, 2] += background.corner
        return View(background.image, pixels, to_image)


def _render(
    background: Background, to_background: np.ndarray, zoom: float, shape: tuple[int, int, int], layers: int
) -> np.ndarray:
    octave = min(octave_above(zoom), len(background.octaves) - 1)
    to_indices = to_background / 2**octave
    to_indices[:, 2] += to_indices[:, :2].sum(axis=1) / 2 - 0.5  # a pixel's index is half less than its centre
    return warp(background.octaves[octave][:layers], to_indices, np.empty(shape, np.uint8))
