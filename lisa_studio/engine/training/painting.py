"""The kernels that paint a perturbed copy of an object from its recipe."""

import numpy as np

from lisa_studio.engine.kernels import kernel

RECIPE = np.dtype(
    [
        ("middle", "f4", 2),  # the object's centre in the patch
        ("half_sides", "f4", 2),  # of the object in the patch
        ("source_middle", "f4", 2),
        ("to_source", "f4", (2, 2)),
        ("bulge", "f4", 2),  # how far the object's middle moves against its outline, as when a round thing turns
        ("gamma", "f4"),
        ("contrast", "f4"),
        ("lift", "f4"),
        ("side_light", "f4", 2),  # change of gain per pixel
        ("blur", "f4"),  # the weight of each neighbour
        ("noise", "f4"),
        ("saturation", "f4"),
        ("tint", "f4", 2),
        ("occluder", "i4", 4),  # left, top, right, bottom
        ("backdrop", "i4"),
        ("grain_start", "i4"),
    ],
    align=True,
)
FEATHER = np.float32(2)  # source pixels past its border over which a crop fades into the backdrop
HALF, WHOLE, ZERO, NEUTRAL, WHITE = np.array([0.5, 1, 0, 128, 255], np.float32)


@kernel
def paint_copies(
    source: np.ndarray, recipes: np.ndarray, backdrops: np.ndarray, grain: np.ndarray, patches: np.ndarray
) -> None:
    """Fill each of `patches` (n, layers, height, width) from `source` (1 or 3, height, width) and its recipe."""
    _, layers, height, width = patches.shape
    xs, ys = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    canvas, spare = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for index in range(len(recipes)):
        recipe = recipes[index]
        _map(recipe, xs, ys)
        left, top, right, bottom = np.maximum(recipe.occluder, 0)
        for layer in range(layers):
            backdrop, patch = backdrops[recipe.backdrop, layer], patches[index, layer]
            if layer >= len(source):
                patch[:] = NEUTRAL
                continue
            _sample(source[layer], xs, ys, backdrop, canvas)
            canvas[top:bottom, left:right] = backdrop[top:bottom, left:right]
            if recipe.blur > 0:
                _smooth(canvas.reshape(-1), spare.reshape(-1), 1, recipe.blur)
                _smooth(spare.reshape(-1), canvas.reshape(-1), width, recipe.blur)
            if layer == 0:
                _relight(canvas, recipe, grain[recipe.grain_start :], patch)
            else:
                _recolour(canvas.reshape(-1), recipe.saturation, recipe.tint[layer - 1], patch.reshape(-1))


@kernel
def _map(recipe: np.recarray, xs: np.ndarray, ys: np.ndarray) -> None:
    """The source's fractional pixel indices for each pixel of the patch."""
    (a, b), (c, d) = recipe.to_source
    (x0, y0), (half_width, half_height), (bulge_x, bulge_y) = recipe.middle, recipe.half_sides, recipe.bulge
    source_x, source_y = recipe.source_middle
    per_width, per_height = WHOLE / half_width, WHOLE / half_height
    for row in range(xs.shape[0]):
        for column in range(xs.shape[1]):
            x, y = np.float32(column) + HALF - x0, np.float32(row) + HALF - y0
            u, v = x * per_width, y * per_height
            depth = max(ZERO, WHOLE - HALF * (u * u + v * v)) - HALF  # about zero over the box, which so stays true
            x, y = x + bulge_x * depth, y + bulge_y * depth
            xs[row, column], ys[row, column] = a * x + b * y + source_x - HALF, c * x + d * y + source_y - HALF


@kernel
def _sample(source: np.ndarray, xs: np.ndarray, ys: np.ndarray, backdrop: np.ndarray, canvas: np.ndarray) -> None:
    last_row, last_column = np.uint32(source.shape[0] - 1), np.uint32(source.shape[1] - 1)
    for row in range(xs.shape[0]):
        for column in range(xs.shape[1]):
            x = min(max(xs[row, column], ZERO), np.float32(last_column))
            y = min(max(ys[row, column], ZERO), np.float32(last_row))
            outside = (abs(x - xs[row, column]) + abs(y - ys[row, column])) / FEATHER
            if outside >= 1:
                canvas[row, column] = backdrop[row, column]
                continue
            left, top = np.uint32(x), np.uint32(y)
            right, bottom = min(left + np.uint32(1), last_column), min(top + np.uint32(1), last_row)
            upper = _between(source[top, left], source[top, right], x - np.float32(left))
            lower = _between(source[bottom, left], source[bottom, right], x - np.float32(left))
            canvas[row, column] = _between(_between(upper, lower, y - np.float32(top)), backdrop[row, column], outside)


@kernel
def _between(a: np.float32, b: np.float32, share: np.float32) -> np.float32:
    return np.float32(a) + (np.float32(b) - np.float32(a)) * share


@kernel
def _smooth(source: np.ndarray, target: np.ndarray, step: int, weight: np.float32) -> None:
    target[:step], target[-step:] = source[:step], source[-step:]
    middle, after, inner = source[step:], source[2 * step :], target[step:]
    for i in range(len(after)):
        inner[i] = middle[i] + weight * (source[i] + after[i] - middle[i] - middle[i])


@kernel
def _relight(canvas: np.ndarray, recipe: np.recarray, grain: np.ndarray, patch: np.ndarray) -> None:
    # x / (x + k (1 - x)) bends like a gamma curve and, unlike a power, vectorises.
    bend, contrast, lift, noise = recipe.gamma * recipe.gamma, recipe.contrast, recipe.lift, recipe.noise
    (x0, y0), (per_column, per_row), (height, width) = recipe.middle, recipe.side_light, canvas.shape
    for row in range(height):
        row_grain, row_gain = grain[row * width :], WHOLE + per_row * (np.float32(row) - y0)
        for column in range(width):
            level = canvas[row, column]
            level = WHITE * level / (level + bend * (WHITE - level))
            gain = max(HALF * HALF, row_gain + per_column * (np.float32(column) - x0))
            level = level * gain * contrast + lift + noise * row_grain[column]
            patch[row, column] = np.int32(min(WHITE, max(ZERO, level + HALF)))


@kernel
def _recolour(canvas: np.ndarray, saturation: np.float32, tint: np.float32, patch: np.ndarray) -> None:
    for i in range(len(canvas)):
        patch[i] = np.int32(min(WHITE, max(ZERO, (canvas[i] - NEUTRAL) * saturation + NEUTRAL + tint + HALF)))
