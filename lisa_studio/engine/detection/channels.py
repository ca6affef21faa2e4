"""The planes that features read: channels of the image, each averaged over boxes of a few sizes.

A plane holds at every pixel the mean of the box whose top-left corner is there, so a box costs one byte read where an
integral image costs four reads of four bytes. Planes are computed as flat runs of bytes, which vectorises well; the
price is that their outermost `BORDER` pixels hold nonsense.
"""

import numpy as np

from lisa_studio.engine.kernels import kernel

CHANNEL_NAMES = (
    "brightness",
    "vertical edges",
    "horizontal edges",
    "rising edges",
    "falling edges",
    "edge strength",
    "red against green",
    "blue against yellow",
)
BRIGHTNESS, FIRST_EDGES, EDGE_STRENGTH, FIRST_CHROMA = 0, 1, 5, 6
BOX_SIDES = (2, 4, 8)
SIDE_COUNT = len(BOX_SIDES)
GREY_PLANES = FIRST_CHROMA * SIDE_COUNT
COLOUR_PLANES = len(CHANNEL_NAMES) * SIDE_COUNT
PLANE_CHANNELS = np.arange(COLOUR_PLANES) // SIDE_COUNT
PLANE_SIDES = np.tile(BOX_SIDES, len(CHANNEL_NAMES))
BORDER = max(BOX_SIDES) // 2 + 2  # from a box's centre to past the last pixel that its gradients touch
SCRATCH_PLANES = 5


def plane_count(colour: bool) -> int:
    return COLOUR_PLANES if colour else GREY_PLANES


def compute_planes(layers: np.ndarray, buffer: np.ndarray | None = None) -> np.ndarray:
    """The planes, shape (planes, height, width), of `layers`: brightness and, for colour, Cr and Cb.

    `layers` is uint8 of shape (1 or 3, height, width). `buffer` is memory to reuse, of `buffer_size` bytes or more.
    """
    count, (height, width) = plane_count(len(layers) > 1), layers.shape[1:]
    if buffer is None:
        buffer = np.zeros(buffer_size(layers.shape), np.uint8)
    planes = buffer[: (count + SCRATCH_PLANES) * height * width].reshape(-1, height * width)
    _fill_planes(layers.reshape(len(layers), -1), width, planes[:count], planes[count:])
    return planes[:count].reshape(count, height, width)


def buffer_size(shape: tuple[int, ...]) -> int:
    return (plane_count(shape[0] > 1) + SCRATCH_PLANES) * shape[1] * shape[2]


@kernel
def _fill_planes(layers: np.ndarray, width: int, planes: np.ndarray, scratch: np.ndarray) -> None:
    _pool(layers[0], width, planes, BRIGHTNESS)
    _edges(layers[0], width, scratch)
    for edges in range(SCRATCH_PLANES):
        _pool(scratch[edges], width, planes, FIRST_EDGES + edges)
    for chroma in range(len(layers) - 1):
        _stretch_chroma(layers[1 + chroma], scratch[0])
        _pool(scratch[0], width, planes, FIRST_CHROMA + chroma)


@kernel
def _pool(source: np.ndarray, width: int, planes: np.ndarray, channel: int) -> None:
    """Each box is the mean of four boxes of half its side."""
    for index in range(SIDE_COUNT):
        half, target = 1 << index, planes[channel * SIDE_COUNT + index]
        _mean_of_four(source, source[half:], source[half * width :], source[half * width + half :], target)
        source = target


@kernel
def _mean_of_four(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(d)):
        target[i] = _mean(_mean(a[i], b[i]), _mean(c[i], d[i]))


@kernel
def _edges(grey: np.ndarray, width: int, edges: np.ndarray) -> None:
    """Four orientations, each strongest along its own direction and zero 45 degrees away, and the strength."""
    at = width + 1
    count = len(grey) - 2 * at
    _orientations(grey[at - 1 :], grey[at + 1 :], grey[1:], grey[at + width :], edges[0, at:], edges[1, at:], count)
    _orientations(grey, grey[2 * at :], grey[2:], grey[2 * width :], edges[2, at:], edges[3, at:], count)
    _strength(edges[0], edges[1], edges[2], edges[3], edges[4])


@kernel
def _orientations(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, first: np.ndarray, second: np.ndarray, count: int
) -> None:
    """How far the gradient from a to b exceeds the one across it, from c to d, and the reverse."""
    for i in range(count):
        along, across = _distance(a[i], b[i]), _distance(c[i], d[i])
        first[i], second[i] = _doubled(_excess(along, across)), _doubled(_excess(across, along))


@kernel
def _strength(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = _mean(a[i] | b[i], c[i] | d[i])  # one of each pair is zero


@kernel
def _stretch_chroma(chroma: np.ndarray, target: np.ndarray) -> None:
    """Real colours stay near the neutral 128; doubling their distance from it keeps more of them apart."""
    for i in range(len(target)):
        target[i] = _doubled(_excess(chroma[i], np.uint8(64)))


# Each of these returns a byte, so that the compiler finds the one vector instruction that does it.


@kernel
def _mean(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8((np.uint16(a) + np.uint16(b) + np.uint16(1)) >> np.uint16(1))


@kernel
def _excess(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(max(a, b) - b)


@kernel
def _distance(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(max(a, b) - min(a, b))


@kernel
def _doubled(a: np.uint8) -> np.uint8:
    return np.uint8(a + min(a, np.uint8(~a)))
