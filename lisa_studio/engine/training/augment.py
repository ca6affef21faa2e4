"""The kernels that render a perturbed copy of an object from its recipe."""

import numpy as np

from lisa_studio.engine.detection import channels
from lisa_studio.engine.detection.channels import NEUTRAL_CHROMA
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.training import lighting
from lisa_studio.engine.training.lighting import LIGHT, lit, to_byte

RECIPE = np.dtype(
    [
        ("middle", "f4", 2),  # the object's centre in the patch
        ("half_sides", "f4", 2),  # of the object in the patch
        ("source_middle", "f4", 2),
        ("to_source", "f4", (2, 2)),
        ("bulge", "f4", 2),  # how far the object's middle moves against its outline, as when a round thing turns
        ("light", LIGHT),
        ("blur", "f4"),  # the variance, in square pixels
        ("noise", "f4"),
        ("saturation", "f4"),
        ("tint", "f4", 2),
        ("occluder", "i4", 4),  # left, top, right, bottom
        ("frame", "i4", 4),  # the same for the image's border, past which its last pixels repeat as in a scan
        ("backdrop", "i4"),
        ("grain_start", "i4"),
    ],
    align=True,
)
FEATHER = np.float32(2)  # source pixels past its border over which a crop fades into the backdrop
HALF, WHOLE, ZERO = np.array([0.5, 1, 0], np.float32)


@kernel_using(channels, lighting, allocates=True)
def render_copies(
    source: np.ndarray,
    recipes: np.ndarray,
    first: int,
    step: int,
    backdrops: np.ndarray,
    grain: np.ndarray,
    patches: np.ndarray,
) -> None:
    """Fill `patches[first::step]`, each (components, height, width), from `source` (1 or 3, height, width)."""
    _, components, height, width = patches.shape
    corners = np.empty((height, width), np.uint32)
    shares = np.empty((3, height, width), np.float32)
    canvas = np.empty((height, width), np.float32)
    spare = np.empty((height, width), np.float32)
    for index in range(first, len(recipes), step):
        recipe = recipes[index]
        _map(recipe, source.shape, corners, shares)
        for component in range(components):
            backdrop = backdrops[recipe.backdrop, component]
            patch = patches[index, component]
            if component >= len(source):
                patch[:] = NEUTRAL_CHROMA
                continue
            _sample(source[component], corners, shares, backdrop, canvas)
            _occlude(canvas, backdrop, recipe.occluder)
            passes = int(np.ceil(2 * recipe.blur))
            for _ in range(passes):
                _smooth(canvas.reshape(-1), spare.reshape(-1), 1, np.float32(recipe.blur / passes / 2))
                _smooth(spare.reshape(-1), canvas.reshape(-1), width, np.float32(recipe.blur / passes / 2))
            if component == 0:
                _relight(canvas, recipe, grain[recipe.grain_start :], patch)
            else:
                _recolour(canvas.reshape(-1), recipe.saturation, recipe.tint[component - 1], patch.reshape(-1))
            _repeat_border(patch, recipe.frame)


@subkernel
def _map(recipe: np.recarray, source_shape: tuple[int, ...], corners: np.ndarray, shares: np.ndarray) -> None:
    """For each pixel of the patch: the first of the four source pixels around it, and the shares of those to the
    right, those below, and the backdrop."""
    (a, b), (c, d) = recipe.to_source
    x0, y0 = recipe.middle
    half_width, half_height = recipe.half_sides
    bulge_x, bulge_y = recipe.bulge
    source_x, source_y = recipe.source_middle
    per_width, per_height = WHOLE / half_width, WHOLE / half_height
    last_x, last_y = np.float32(source_shape[2] - 1.01), np.float32(source_shape[1] - 1.01)
    for row in range(corners.shape[0]):
        indices = corners[row]
        right = shares[0, row]
        below = shares[1, row]
        fade = shares[2, row]
        for column in range(len(indices)):
            x, y = np.float32(np.int32(column)) + HALF - x0, np.float32(row) + HALF - y0
            u, v = x * per_width, y * per_height
            depth = max(ZERO, WHOLE - HALF * (u * u + v * v)) - HALF  # about zero over the box, which so stays true
            x, y = x + bulge_x * depth, y + bulge_y * depth
            x, y = a * x + b * y + source_x - HALF, c * x + d * y + source_y - HALF
            inside_x, inside_y = min(max(x, ZERO), last_x), min(max(y, ZERO), last_y)
            left, top = np.floor(inside_x), np.floor(inside_y)
            indices[column] = np.int32(top) * np.int32(source_shape[2]) + np.int32(left)
            right[column], below[column] = inside_x - left, inside_y - top
            fade[column] = min(WHOLE, (abs(x - inside_x) + abs(y - inside_y)) / FEATHER)


@subkernel
def _sample(
    source: np.ndarray, corners: np.ndarray, shares: np.ndarray, backdrop: np.ndarray, canvas: np.ndarray
) -> None:
    upper = source.reshape(-1)
    lower = source.reshape(-1)[source.shape[1] :]
    around = np.empty((4, corners.shape[1]), np.uint8)
    for row in range(len(corners)):
        for column, at in enumerate(corners[row]):  # apart from the blending, so that the blending vectorises
            around[0, column] = upper[at]
            around[1, column] = upper[at + np.uint32(1)]
            around[2, column] = lower[at]
            around[3, column] = lower[at + np.uint32(1)]
        for column in range(corners.shape[1]):
            above = _between(around[0, column], around[1, column], shares[0, row, column])
            below = _between(around[2, column], around[3, column], shares[0, row, column])
            level = _between(above, below, shares[1, row, column])
            canvas[row, column] = _between(level, backdrop[row, column], shares[2, row, column])


@subkernel
def _between(a: np.float32, b: np.float32, share: np.float32) -> np.float32:
    return np.float32(a) + (np.float32(b) - np.float32(a)) * share


@subkernel
def _occlude(canvas: np.ndarray, backdrop: np.ndarray, occluder: np.ndarray) -> None:
    left, top, right, bottom = occluder
    for row in range(max(top, 0), min(bottom, canvas.shape[0])):
        for column in range(max(left, 0), min(right, canvas.shape[1])):
            canvas[row, column] = backdrop[row, column]


@subkernel
def _smooth(source: np.ndarray, target: np.ndarray, step: int, weight: np.float32) -> None:
    for i in range(step):  # numba takes seconds to compile the assignment of one slice to another
        target[i] = source[i]
        target[-1 - i] = source[-1 - i]
    middle = source[step:]
    after = source[2 * step :]
    inner = target[step:]
    for i in range(len(after)):
        inner[i] = middle[i] + weight * (source[i] + after[i] - middle[i] - middle[i])


@subkernel
def _relight(canvas: np.ndarray, recipe: np.recarray, grain: np.ndarray, patch: np.ndarray) -> None:
    light = recipe.light
    noise = recipe.noise
    x0, y0 = recipe.middle
    height, width = canvas.shape
    gamma = light.gamma
    contrast = light.contrast
    lift = light.lift
    per_column, per_row = light.slope
    for row in range(height):
        row_grain = grain[row * width :]
        for column in range(width):
            side_light = per_row * (np.float32(row) - y0) + per_column * (np.float32(np.int32(column)) - x0)
            level = lit(canvas[row, column], gamma, side_light, contrast, lift)
            patch[row, column] = to_byte(level + noise * row_grain[column])


@subkernel
def _repeat_border(patch: np.ndarray, frame: np.ndarray) -> None:
    left, top, right, bottom = frame
    if right - left < patch.shape[1] or bottom - top < patch.shape[0]:
        for row in range(patch.shape[0]):
            for column in range(patch.shape[1]):
                patch[row, column] = patch[min(max(row, top), bottom - 1), min(max(column, left), right - 1)]


@subkernel
def _recolour(canvas: np.ndarray, saturation: np.float32, tint: np.float32, patch: np.ndarray) -> None:
    for i in range(len(canvas)):
        patch[i] = to_byte((canvas[i] - NEUTRAL_CHROMA) * saturation + NEUTRAL_CHROMA + tint)
