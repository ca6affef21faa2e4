"""An image at the scales that windows of different sizes need."""

import math

import cv2
import numpy as np

from lisa_studio.engine.detection.channels import NEUTRAL_CHROMA
from lisa_studio.engine.detection.resizing import at_least, resize
from lisa_studio.errors import UserError

MAX_LEVEL_PIXELS = 500e6  # twice the largest image, so that any image can be enlarged one step

Components = np.ndarray
"""uint8 of shape (1 or 3, height, width): brightness alone, or brightness, Cr and Cb."""


def _require_image(image: np.ndarray) -> None:
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.size == 0:
        raise UserError("The image must be a path, or a NumPy array of uint8 with at least one pixel.")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise UserError(f"The image has shape {image.shape}; give it as (height, width) or (height, width, 3).")


def components_of(image: np.ndarray, colour: bool) -> Components:
    """Split a grey, BGR or BGRA image of 8 bits. A grey image has no chroma, even with `colour`."""
    if image.shape[2:] in ((), (1,)):
        return np.require(image.reshape(1, *image.shape[:2]), requirements=["C", "W"])
    if colour:
        components = np.empty((3, *image.shape[:2]), np.uint8)
        cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), list(components))
        return components
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[None]


def halve(components: Components) -> Components:
    components = at_least(components, 2, 2)
    count, height, width = components.shape
    halved = np.empty((count, round(height / 2), round(width / 2)), np.uint8)
    for index in range(count):
        # Given a factor in place of a size, OpenCV maps coordinates by exactly that factor.
        cv2.resize(components[index], None, halved[index], 0.5, 0.5, cv2.INTER_AREA)
    return halved


def octave_above(zoom: float) -> int:
    """How often an image can be halved and still be no smaller than `zoom` asks."""
    return max(0, math.floor(-math.log2(zoom) + 1e-9))


def level_length(length: int, zoom: float) -> int:
    """A side of the level with that zoom. Each halving rounds, so it may be a pixel off `length * zoom`."""
    octaves = octave_above(zoom)
    for _ in range(octaves):
        length = max(1, round(length / 2))
    return max(1, round(length * zoom * 2**octaves))


def require_room(width: int, height: int, zoom: float) -> None:
    if width * height * zoom**2 > MAX_LEVEL_PIXELS:
        raise UserError("Finding objects that small would enlarge the image past 500 megapixels; raise the size.")


class Pyramid:
    """Keeps its octaves, in grey and in colour as they are asked for, so that any models share the work on an image."""

    def __init__(self, image: np.ndarray) -> None:
        _require_image(image)
        self.image = image
        self.height, self.width = image.shape[:2]
        self._octaves: dict[bool, list[Components]] = {}

    def octave(self, number: int, colour: bool) -> Components:
        """The image, halved `number` times."""
        octaves = self._octaves.get(colour) or [components_of(self.image, colour)]
        while len(octaves) <= number:
            octaves = [*octaves, halve(octaves[-1])]  # a new list: another thread may be extending the old one
        self._octaves[colour] = octaves
        return octaves[number]

    def level(self, zoom: float, colour: bool) -> Components:
        """The image with `zoom` pixels for each of its own."""
        require_room(self.width, self.height, zoom)
        number = octave_above(zoom)
        octave = self.octave(number, colour)
        rest = zoom * 2**number
        return octave if math.isclose(rest, 1) else resize(octave, rest)

    def cut_level(self, zoom: float, left: float, top: float, tile: np.ndarray) -> np.ndarray:
        """Fill `tile`, of 1 or 3 components, from a level without computing the rest; it may differ by a rounding."""
        number = octave_above(zoom)
        to_source = np.array([[1, 0, left + 0.5], [0, 1, top + 0.5]]) / (zoom * 2**number) - [[0, 0, 0.5], [0, 0, 0.5]]
        return warp(self.octave(number, len(tile) > 1), to_source, tile)


def warp(
    components: Components, to_source: np.ndarray, tile: np.ndarray, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    """Fill `tile` (1 or 3, height, width) through a (2, 3) affine map from its pixel indices to `components`'s."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if max(sides := components.shape[:0:-1]) >= np.iinfo(np.int16).max:  # OpenCV 4 warps no larger an image
        height, width = tile.shape[1:]
        corners = to_source @ np.array([(0, width, 0, width), (0, 0, height, height), (1, 1, 1, 1)])
        left, top = np.clip(corners.min(axis=1) - 1, 0, np.subtract(sides, 1)).astype(int)
        right, bottom = np.maximum(corners.max(axis=1) + 2, 1).astype(int)
        components = components[:, top:bottom, left:right]
        to_source = to_source - [[0, 0, left], [0, 0, top]]
    for component, target in zip(components, tile, strict=False):
        cv2.warpAffine(component, to_source, target.shape[::-1], target, flags, border)
    tile[len(components) :] = NEUTRAL_CHROMA
    return tile
