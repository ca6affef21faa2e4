"""The planes that features read: channels of the image, each averaged over boxes of a few sizes.

A plane holds at every pixel the mean of the box whose top-left corner is there, so a box costs one byte read where an
integral image costs four reads of four bytes. Planes are computed as flat runs of bytes, which vectorises well; the
price is that their outermost `BORDER` pixels hold nonsense.
"""

from typing import NamedTuple

import numpy as np

from lisa_studio.engine import memory, simd
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.memory import aligned_zeros, at, copy_bytes, fill_bytes
from lisa_studio.engine.simd import BYTE_LANES, capped_sum, excess, greater, lesser, load, mean, shifted, store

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
BRIGHTNESS = 0
FIRST_EDGES = 1
EDGE_STRENGTH = 5
FIRST_CHROMA = 6
# Every channel has boxes of 4 and of 8 pixels. Only brightness repays the time that boxes of 2 take.
PLANE_CHANNELS = np.array([BRIGHTNESS, *np.repeat(range(len(CHANNEL_NAMES)), 2)])
PLANE_SIDES = np.array([2, *(4, 8) * len(CHANNEL_NAMES)])
GREY_PLANES = 1 + 2 * FIRST_CHROMA
COLOUR_PLANES = len(PLANE_SIDES)
PLANE_NAMES = tuple(f"{CHANNEL_NAMES[each]}, {side}" for each, side in zip(PLANE_CHANNELS, PLANE_SIDES, strict=True))
PLANE_FAMILIES = np.digitize(PLANE_CHANNELS, (FIRST_EDGES, FIRST_CHROMA))  # brightness, edges or colour
EDGES_CLOCKWISE = tuple(FIRST_EDGES + step for step in (0, 2, 1, 3))  # each channel is the last, turned by 45 degrees
BORDER = 6  # from the largest box's centre to past the last pixel that it depends on
NEUTRAL_CHROMA = np.uint8(128)
_BELOW = 4  # rows past a band's last that its boxes read
_BAND = 32  # rows that go through every step together, while they are in the cache


def _turned_planes() -> np.ndarray:
    """(eighths of a turn modulo 4, planes): which plane a turned window reads in place of each."""
    planes = np.tile(np.arange(COLOUR_PLANES), (len(EDGES_CLOCKWISE), 1))
    for eighths, row in enumerate(planes):
        for channel, turned in zip(EDGES_CLOCKWISE, np.roll(EDGES_CLOCKWISE, -eighths), strict=True):
            row[np.equal(PLANE_CHANNELS, channel)] = np.flatnonzero(np.equal(PLANE_CHANNELS, turned))
    return planes


TURNED_PLANES = _turned_planes()


def plane_count(colour: bool) -> int:
    return COLOUR_PLANES if colour else GREY_PLANES


def corner_offsets(height: int, width: int) -> np.ndarray:
    """Shaped as TURNED_PLANES: from a box's centre in the first plane of that size to its corner in its own."""
    return (TURNED_PLANES * height - PLANE_SIDES // 2) * width - PLANE_SIDES // 2


class Tile(NamedTuple):
    """A part of an image. Where it sticks out the border repeats, and chroma that the image lacks is neutral."""

    left: int
    top: int
    width: int
    height: int
    colour: bool

    @classmethod
    def of(cls, components: np.ndarray) -> "Tile":
        """All of an image."""
        return cls(0, 0, components.shape[2], components.shape[1], len(components) > 1)

    @property
    def stride(self) -> int:
        """Its planes are this wide, since rows of whole vectors are quickest."""
        return -(-self.width // BYTE_LANES) * BYTE_LANES

    @property
    def buffer_bytes(self) -> int:
        """For its planes, its three components and two bands of scratch."""
        return ((COLOUR_PLANES + 3) * (self.height + _BELOW) + 2 * (_BAND + _BELOW)) * self.stride


def compute_planes(components: np.ndarray, tile: Tile | None = None, buffer: np.ndarray | None = None) -> np.ndarray:
    """The planes (planes, height, stride) of uint8 `components` (1 or 3, height, width), or of a tile of them.

    The components are brightness and, for colour, Cr and Cb. The planes lie in `buffer`, which is from `aligned_zeros`.
    """
    tile = tile or Tile.of(components)
    buffer = aligned_zeros((tile.buffer_bytes,), np.uint8) if buffer is None else buffer
    assert len(buffer) >= tile.buffer_bytes
    planes = np.ndarray((plane_count(tile.colour), tile.height, tile.stride), np.uint8, buffer)
    _fill(planes, components, tile.left, tile.top)
    return planes


@kernel_using(memory, simd)
def _fill(planes: np.ndarray, components: np.ndarray, left: int, top: int) -> None:
    """Places are offsets from the start of `planes`, after which the buffer holds the tile and two bands of scratch."""
    count, height, width = planes.shape
    pixels = height * width
    grey = count * pixels
    chromas = (count - GREY_PLANES) // 2
    first = grey + (1 + chromas) * pixels
    second = first + (_BAND + _BELOW) * width
    _cut(components, left, top, 1 + chromas, planes, grey)
    for begin in range(0, pixels, _BAND * width):
        length = min(_BAND * width, pixels - begin)
        lag = min(begin, 4 * width)  # boxes of 8 wait for those of 4 below them
        for channel in range(FIRST_CHROMA + chromas):
            fours = (1 + 2 * channel) * pixels + begin
            if channel == EDGE_STRENGTH:
                _edge_strength(planes, (1 + 2 * FIRST_EDGES) * pixels + begin, 2 * pixels, fours, length)
            else:
                values = second if channel < EDGE_STRENGTH and channel % 2 == 0 else first
                twos = values
                if channel == BRIGHTNESS:
                    values, twos = grey + begin, begin
                elif channel >= FIRST_CHROMA:
                    _stretch_chroma(
                        planes, grey + (1 + channel - FIRST_CHROMA) * pixels + begin, first, length + 3 * width
                    )
                elif values == first:
                    along, across = (1, width) if channel == FIRST_EDGES else (width + 1, width - 1)
                    _edges(planes, grey + begin, along, across, first, second, length + 3 * width)
                _double_box(planes, values, 1, twos, min(length + 2 * width, pixels - begin))
                _double_box(planes, twos, 2, fours, length)
            _double_box(planes, fours - lag, 4, fours + pixels - lag, lag + length - 4 * width)


@subkernel
def _double_box(planes: np.ndarray, source: int, side: int, target: int, length: int) -> None:
    """From the means over boxes of a constant `side`, those over boxes of twice that. It may work in place."""
    lower = source + side * planes.shape[2]
    above, below = load(planes, source, BYTE_LANES), load(planes, lower, BYTE_LANES)
    for i in range(BYTE_LANES, length + BYTE_LANES, BYTE_LANES):
        next_above, next_below = load(planes, source + i, BYTE_LANES), load(planes, lower + i, BYTE_LANES)
        means = mean(mean(above, shifted(above, next_above, side)), mean(below, shifted(below, next_below, side)))
        store(planes, target + i - BYTE_LANES, means)
        above, below = next_above, next_below


@subkernel
def _edges(planes: np.ndarray, grey: int, along: int, across: int, first: int, second: int, length: int) -> None:
    """How far the gradient in one direction exceeds the one across it, and the reverse. Both are zero half way."""
    for i in range(0, length, BYTE_LANES):
        a, b = load(planes, grey + i - along, BYTE_LANES), load(planes, grey + i + along, BYTE_LANES)
        c, d = load(planes, grey + i - across, BYTE_LANES), load(planes, grey + i + across, BYTE_LANES)
        one, other = greater(a, b) - lesser(a, b), greater(c, d) - lesser(c, d)
        store(planes, first + i, capped_sum(excess(one, other), excess(one, other)))
        store(planes, second + i, capped_sum(excess(other, one), excess(other, one)))


@subkernel
def _edge_strength(planes: np.ndarray, edges: int, step: int, target: int, length: int) -> None:
    for i in range(0, length, BYTE_LANES):
        a, b = load(planes, edges + i, BYTE_LANES), load(planes, edges + step + i, BYTE_LANES)
        c, d = load(planes, edges + 2 * step + i, BYTE_LANES), load(planes, edges + 3 * step + i, BYTE_LANES)
        store(planes, target + i, mean(mean(a, b), mean(c, d)))


@subkernel
def _stretch_chroma(planes: np.ndarray, chroma: int, target: int, length: int) -> None:
    """Real colours stay near neutral; doubling their distance from it keeps more of them apart."""
    for i in range(0, length, BYTE_LANES):
        raised = excess(load(planes, chroma + i, BYTE_LANES), NEUTRAL_CHROMA // 2)
        store(planes, target + i, capped_sum(raised, raised))


@subkernel
def _cut(components: np.ndarray, left: int, top: int, count: int, planes: np.ndarray, target: int) -> None:
    given, rows, columns = components.shape
    _, height, width = planes.shape
    begin, end = min(max(-left, 0), width), min(max(columns - left, 0), width)
    for component in range(min(given, count)):
        for y in range(height):
            source = (component * rows + min(max(top + y, 0), rows - 1)) * columns
            fill_bytes(planes, target, begin, at(components, source))
            copy_bytes(planes, target + begin, components, source + left + begin, end - begin)
            fill_bytes(planes, target + end, width - end, at(components, source + columns - 1))
            target += width
    fill_bytes(planes, target, max(count - given, 0) * height * width, NEUTRAL_CHROMA)
