"""Generated backgrounds: "dead leaves", shapes of all sizes laid over one another, whose statistics are a photo's."""

from functools import lru_cache, partial

import cv2
import numpy as np

from lisa_studio.engine.kernels import kernel
from lisa_studio.engine.training.images import TrainingImage

SIDE = 320
SHAPES = 500
SMALLEST_RADIUS = 2


def clutter_images(count: int) -> list[TrainingImage]:
    return [TrainingImage(f"clutter {n}", partial(clutter, n), SIDE, SIDE, stock=True) for n in range(count)]


@lru_cache(maxsize=80)  # 25 MB, and all that the instant preset takes: Label trains with that again and again
def clutter(seed: int) -> np.ndarray:
    """A BGR picture, the same for the same seed. Do not write to it."""
    rng = np.random.default_rng(seed)
    radii = SMALLEST_RADIUS * rng.uniform(1, 4) * rng.uniform(0.001, 1, SHAPES) ** -0.6
    radii = np.sort(radii)[::-1] * rng.uniform(0.6, 1.6, SHAPES)  # the large mostly lie under the small
    stretch = np.exp(rng.normal(0, rng.uniform(0.2, 1), SHAPES))
    angles = rng.uniform(0, np.pi, SHAPES) * (rng.random(SHAPES) > rng.random())  # man-made scenes are upright
    outlines = np.column_stack([*rng.uniform(0, SIDE, (2, SHAPES)), radii * stretch, radii / stretch, angles])
    colours = rng.normal(rng.uniform(70, 170), rng.uniform(20, 70), (SHAPES, 1))
    colours = colours + rng.normal(0, rng.uniform(3, 40), (SHAPES, 3))
    picture = np.full((SIDE, SIDE, 3), 128, np.uint8)
    _paint(picture, outlines, rng.random(SHAPES) < rng.random(), colours, rng.normal(0, 18, (SHAPES, 2)))
    textured = picture + (_texture(rng) * _noise(rng, 80, 80).clip(0) * rng.uniform(0, 40))[..., None]
    return cv2.GaussianBlur(textured.clip(0, 255).astype(np.uint8), (0, 0), rng.uniform(0.4, 1.1))


def _texture(rng: np.random.Generator) -> np.ndarray:
    """Like foliage, gravel or ripples: noise of several grains, drawn out along one axis."""
    stretch = np.exp(rng.normal(0, 0.6))
    return np.sum([_noise(rng, grain * stretch, grain / stretch) * rng.random() for grain in (2, 4, 8)], axis=0)


def _noise(rng: np.random.Generator, across: float, down: float) -> np.ndarray:
    coarse = rng.standard_normal((2 + int(SIDE / max(1, down)), 2 + int(SIDE / max(1, across))), np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


@kernel
def _paint(
    picture: np.ndarray, outlines: np.ndarray, square: np.ndarray, colours: np.ndarray, shading: np.ndarray
) -> None:
    """From the topmost shape down, so that each pixel is shaded once."""
    painted = np.zeros((SIDE, SIDE), np.bool_)
    for shape in range(len(outlines) - 1, -1, -1):
        x, y, across, down, angle = outlines[shape]
        cos, sin = np.cos(angle), np.sin(angle)
        wide, tall = abs(across * cos) + abs(down * sin), abs(across * sin) + abs(down * cos)
        for row in range(max(0, int(y - tall)), min(SIDE, int(y + tall) + 1)):
            for column in range(max(0, int(x - wide)), min(SIDE, int(x + wide) + 1)):
                if painted[row, column]:
                    continue
                u = ((column - x) * cos + (row - y) * sin) / across
                v = ((row - y) * cos - (column - x) * sin) / down
                if (max(abs(u), abs(v)) if square[shape] else u * u + v * v) <= 1:
                    painted[row, column] = True
                    shade = u * shading[shape, 0] + v * shading[shape, 1]
                    for component in range(3):
                        picture[row, column, component] = min(255.0, max(0.0, colours[shape, component] + shade))
