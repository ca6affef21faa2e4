"""An image at the scales that windows of different sizes need."""

import math

import cv2
import numpy as np

from lisa_studio.engine.kernels import kernel
from lisa_studio.errors import UserError

MAX_LEVEL_PIXELS = 500e6  # twice the largest image, so that any image can be enlarged one step
NEUTRAL_CHROMA = 128

Layers = np.ndarray
"""uint8 of shape (1 or 3, height, width): brightness alone, or brightness, Cr and Cb."""


def layers_of(image: np.ndarray, colour: bool) -> Layers:
    """Split a grey, BGR or BGRA image of 8 bits. A grey image has no chroma layers, even with `colour`."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.size == 0:
        raise UserError("The image must be a NumPy array of uint8 with at least one pixel, as cv2.imread gives.")
    if image.ndim == 2 or image.shape[2:] == (1,):
        return np.require(image.reshape(1, *image.shape[:2]), requirements=["C", "W"])
    if image.shape[2:] not in ((3,), (4,)):
        raise UserError(f"The image has shape {image.shape}; give it as (height, width) or (height, width, 3).")
    if colour:
        layers = np.empty((3, *image.shape[:2]), np.uint8)
        cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), list(layers))
        return layers
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[None]


def halve(layers: Layers) -> Layers:
    return _resize(layers, 0.5, cv2.INTER_AREA)


def _resize(layers: Layers, zoom: float, interpolation: int) -> Layers:
    if min(layers.shape[1:]) * zoom < 1:
        short = math.ceil(1 / zoom)
        layers = np.pad(layers, [(0, 0), *((0, max(0, short - side)) for side in layers.shape[1:])], mode="edge")
    count, height, width = layers.shape
    resized = np.empty((count, round(height * zoom), round(width * zoom)), np.uint8)
    for index in range(count):
        # Given a factor in place of a size, OpenCV maps coordinates by exactly that factor.
        cv2.resize(layers[index], None, resized[index], zoom, zoom, interpolation)
    return resized


def octave_above(zoom: float) -> int:
    """How often an image can be halved and still be no smaller than `zoom` asks."""
    return max(0, math.floor(-math.log2(zoom) + 1e-9))


class Pyramid:
    """Keeps its octaves, so that several windows or scans of one image share the work."""

    def __init__(self, image: np.ndarray, colour: bool) -> None:
        self._octaves = [layers_of(image, colour)]
        self.colour = colour
        self.height, self.width = image.shape[:2]

    def level(self, zoom: float) -> Layers:
        """The image with `zoom` pixels for each of its own."""
        if self.width * self.height * zoom**2 > MAX_LEVEL_PIXELS:
            raise UserError("Finding objects that small would enlarge the image past 500 megapixels; raise the size.")
        layers, rest = self._octave_for(zoom)
        return layers if math.isclose(rest, 1) else _resize(layers, rest, cv2.INTER_LINEAR)

    def cut_level(self, zoom: float, left: float, top: float, tile: np.ndarray) -> np.ndarray:
        """Fill `tile` from `level(zoom)` without computing the rest of it; pixels may differ by a rounding."""
        layers, rest = self._octave_for(zoom)
        to_source = np.array([[1, 0, left + 0.5], [0, 1, top + 0.5]]) / rest - [[0, 0, 0.5], [0, 0, 0.5]]
        return warp(layers, to_source, tile)

    def _octave_for(self, zoom: float) -> tuple[Layers, float]:
        """The smallest octave that is large enough, and the zoom that remains."""
        octave, octaves = octave_above(zoom), self._octaves
        while len(octaves) <= octave:
            # A new list each time: another thread may be extending the old one.
            self._octaves = octaves = [*octaves, halve(octaves[-1])]
        return octaves[octave], zoom * 2**octave


def warp(layers: Layers, to_source: np.ndarray, tile: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """Fill `tile` as `cut` does, through a (2, 3) affine map from its pixel indices to those of `layers`."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for layer, target in zip(layers, tile, strict=False):
        cv2.warpAffine(layer, to_source, target.shape[::-1], target, flags, border)
    tile[len(layers) :] = NEUTRAL_CHROMA
    return tile


@kernel
def cut(layers: Layers, left: int, top: int, tile: np.ndarray) -> np.ndarray:
    """Fill `tile` (1 or 3, height, width) from `layers`, repeating their border where it sticks out."""
    for index in range(min(len(layers), len(tile))):
        _cut(layers[index], left, top, tile[index])
    tile[len(layers) :] = NEUTRAL_CHROMA
    return tile


@kernel
def _cut(layer: np.ndarray, left: int, top: int, tile: np.ndarray) -> None:
    (height, width), tile_width = layer.shape, tile.shape[1]
    begin, end = min(max(-left, 0), tile_width), min(max(width - left, 0), tile_width)
    for y in range(len(tile)):
        source, target = layer[min(max(top + y, 0), height - 1)], tile[y]
        target[:begin] = source[0]
        inside, copy = source[left + begin :], target[begin:]
        for x in range(end - begin):
            copy[x] = inside[x]
        target[end:] = source[width - 1]
