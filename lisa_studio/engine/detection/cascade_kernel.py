"""Algorithm 1: the sequential decision with interleaved alignment.

The scan, the trace and the trainer all move their windows through `advance`, so they cannot disagree. A window stays
put until its alignment is applied, so the boxes of several stages are placed at once, as one vector. It then reads that
whole block with no branch to mispredict, even if one of the stages rejects it.
"""

import math
from typing import NamedTuple

import numpy as np

from lisa_studio.engine import memory, simd
from lisa_studio.engine.detection import axes
from lisa_studio.engine.detection.axes import AXES, UPRIGHT
from lisa_studio.engine.kernels import kernel_using, subkernel, whole
from lisa_studio.engine.memory import at, put, scratch
from lisa_studio.engine.simd import LANES, greater, lesser, load, store, zeros

SUBPIXEL_BITS = 8  # places are fixed-point, so that a window reads the same pixels wherever its tile begins
ONE = 1 << SUBPIXEL_BITS
MAX_VALUE = 127  # a feature's value is a whole number from -MAX_VALUE to MAX_VALUE
VALUE_COUNT = 2 * MAX_VALUE + 1
BLOCK = LANES // 2  # stages
BATCH = 256  # windows that go through the stages together; they and their boxes' places fill the first cache

ROW = ("confidence", *AXES)
"""One row of a stage's table. Shifts are in spans of the starting window; its width is scaled by 1 + dw."""
ROW_LANES = len(ROW)

WINDOW = np.dtype(
    [
        *((name, "f4") for name in ROW),  # the sum of the rows read so far
        # What has been applied, in fixed point. A feature at (right, down) is read at
        # (x + across * right - skew * down, y + skew * right + along * down).
        *((name, "i4") for name in ("x", "y", "across", "along", "skew")),
        ("cos", "f4"),  # of its angle
        ("sin", "f4"),
        ("eighths", "i2"),  # of a turn, nearest to the angle, modulo 4
        ("stages_read", "i2"),
    ],
    align=True,
)

# The rows of `Tables.boxes`. After PLANE, there is one for each further eighth of a turn.
RIGHT, DOWN, HALF_SIDE, PLANE = range(4)
# What `advance` gives back: the windows that pass; all, as their last stage left them; or one, after each stage.
SURVIVORS, EVERY_WINDOW, EVERY_STAGE = range(3)


class Tables(NamedTuple):
    """A cascade as the kernels read it."""

    boxes: np.ndarray  # (7, 2 * (stages + BLOCK)) int32: two for each stage
    logarithms: np.ndarray  # (256,) uint8: what a box reads, for each mean
    row_of_value: np.ndarray  # (stages, VALUE_COUNT) uint8
    rows: np.ndarray  # (stages, rows, ROW_LANES) float32
    thresholds: np.ndarray  # (stages,) float32
    applies: np.ndarray  # (stages,) bool
    limits: np.ndarray  # (2, ROW_LANES) float32: the least and the most that a window's sums are applied with
    span: tuple[int, int]  # this and the rest are its `WindowShape`'s
    long_axis: int
    angle_period: int


class Starts(NamedTuple):
    """A lattice of windows' centres, in fixed point."""

    x: int  # of the first
    y: int
    across: int  # from one to the next
    down: int
    columns: int
    rows: int


@kernel_using(axes, memory, simd)
def advance(
    planes: np.ndarray, tables: Tables, starts: Starts, wanted: int, centres: np.ndarray, states: np.ndarray
) -> tuple[int, int]:
    """Take windows through the stages. Fills (n, 2) int32 `centres` with the starts of those `wanted`, and `states`.

    Returns how many those are, and how many features counted. Nothing checks bounds here: every start must lie
    `WindowShape.reach` or more inside the planes.
    """
    _, height, width = planes.shape
    boxes, logarithms, row_of_value = tables.boxes, tables.logarithms, tables.row_of_value
    rows, thresholds, applies = tables.rows, tables.thresholds, tables.applies
    pitch, table_size = boxes.shape[1], rows.shape[1] * ROW_LANES
    windows = scratch(BATCH, WINDOW)
    origins = scratch(2 * BATCH, np.int32)
    alive = scratch(BATCH, np.int32)  # begins with the indices of the windows not yet rejected
    passed = scratch(BATCH, np.int32)
    places = scratch(LANES * BATCH, np.int32)
    corners = scratch(LANES * 4, np.int32)
    total = starts.columns * starts.rows
    kept = features = column = row = 0
    for begin in range(0, total, BATCH):
        size = count = min(BATCH, total - begin)
        for index in range(size):
            window = at(windows, index)
            store(window, 0, zeros(ROW_LANES, np.float32))
            window.x, window.y = starts.x + column * starts.across, starts.y + row * starts.down
            window.across = window.along = ONE
            window.skew = window.sin = window.eighths = window.stages_read = 0
            window.cos = 1
            put(origins, 2 * index, window.x)
            put(origins, 2 * index + 1, window.y)
            put(alive, index, index)
            column += 1
            if column == starts.columns:
                column, row = 0, row + 1
        first = 0
        while True:
            if wanted == EVERY_STAGE:
                put(states, first, at(windows, 0))
            if count == 0 or first == len(thresholds):
                break
            last = first + 1  # a block would carry a rejected window's sums past its last stage
            while wanted == SURVIVORS and last - first < BLOCK and last < len(applies) and not at(applies, last - 1):
                last += 1

            right, down = load(boxes, RIGHT * pitch + 2 * first, LANES), load(boxes, DOWN * pitch + 2 * first, LANES)
            to_corner = load(boxes, HALF_SIDE * pitch + 2 * first, LANES) * (width + 1)
            for eighths in range(4):
                plane = load(boxes, (PLANE + eighths) * pitch + 2 * first, LANES)
                store(corners, LANES * eighths, plane * (height * width) - to_corner)
            for position in range(count):
                window = at(windows, at(alive, position))
                x = (right * window.across - down * window.skew + window.x + ONE // 2) >> SUBPIXEL_BITS
                y = (right * window.skew + down * window.along + window.y + ONE // 2) >> SUBPIXEL_BITS
                store(places, LANES * position, y * width + x + load(corners, LANES * window.eighths, LANES))

            for position in range(count):
                window = at(windows, at(alive, position))
                sums = load(window, 0, ROW_LANES)
                stays = True
                read = 0
                for step in range(BLOCK):
                    stage = first + step
                    a = at(logarithms, at(planes, at(places, LANES * position + 2 * step)))
                    b = at(logarithms, at(planes, at(places, LANES * position + 2 * step + 1)))
                    chosen = at(row_of_value, stage * VALUE_COUNT + MAX_VALUE + a - b)
                    sums = sums + load(rows, stage * table_size + chosen * ROW_LANES, ROW_LANES)
                    read += stays
                    stays &= sums[0] >= at(thresholds, stage)
                    if stage + 1 == last:
                        break
                store(window, 0, sums)
                window.stages_read = first + read
                features += read
                put(passed, position, stays)
            # A loop of its own: a store whose place depends on the last window would hold up the next one's reading.
            passing = whole(0)
            for position in range(count):
                put(alive, passing, at(alive, position))
                passing += at(passed, position)
            count = passing

            if at(applies, last - 1):
                _apply(
                    tables.limits, tables.span, tables.long_axis, tables.angle_period, windows, origins, alive, count
                )
            first = last
        if wanted == EVERY_STAGE:
            return first + 1, features
        for position in range(count if wanted == SURVIVORS else size):
            index = at(alive, position) if wanted == SURVIVORS else position
            store(centres, 2 * kept, load(origins, 2 * index, 2))
            put(states, kept, at(windows, index))
            kept += 1
    return kept, features


@subkernel
def _apply(
    limits: np.ndarray,
    span: tuple[int, int],
    long_axis: int,
    angle_period: int,
    windows: np.ndarray,
    origins: np.ndarray,
    alive: np.ndarray,
    count: int,
) -> None:
    """Move the features still to come to where the accumulated alignment, clamped, puts them."""
    least, most = load(limits, 0, ROW_LANES), load(limits, ROW_LANES, ROW_LANES)
    if angle_period != UPRIGHT:
        for position in range(count):
            _turn(at(windows, at(alive, position)), angle_period)
    for position in range(count):
        index = at(alive, position)
        window = at(windows, index)
        store(window, 0, lesser(greater(load(window, 0, ROW_LANES), least), most))
        right, down = window.dx * (span[0] * ONE), window.dy * (span[1] * ONE)
        if angle_period != UPRIGHT:
            scale = ONE + (window.dh if long_axis else window.dw) * ONE
            right, down = window.cos * right - window.sin * down, window.sin * right + window.cos * down
            window.across = window.along = np.int32(scale * window.cos)
            window.skew = np.int32(scale * window.sin)
        else:
            window.across, window.along = ONE + np.int32(window.dw * ONE), ONE + np.int32(window.dh * ONE)
        window.x, window.y = at(origins, 2 * index) + np.int32(right), at(origins, 2 * index + 1) + np.int32(down)


@subkernel
def _turn(window: np.recarray, angle_period: int) -> None:
    """Turn by the inverse of `axes.encode_turns`, and begin to accumulate the turn that then remains.

    Square roots halve the angle in a fraction of the time that an arctangent, a sine and a cosine take.
    """
    cos, sin = window.turn_cos + 1e-30, window.turn_sin + 0.0  # in double precision, and never both zero
    for _ in range(2 if angle_period == 90 else 1):
        longer = math.sqrt(cos * cos + sin * sin) + abs(cos)
        cos, sin = (longer if cos >= 0 else abs(sin)), (sin if cos >= 0 else math.copysign(longer, sin))
    unit = (-1 if angle_period == 360 and window.head < 0 else 1) / math.sqrt(cos * cos + sin * sin)
    cos, sin = cos * unit, sin * unit
    window.dx, window.dy = cos * window.dx + sin * window.dy, cos * window.dy - sin * window.dx  # the centre stays
    window.turn_cos = window.turn_sin = window.head = 0
    cos, sin = cos * window.cos - sin * window.sin, sin * window.cos + cos * window.sin
    window.cos, window.sin = cos, sin
    cos, sin = cos * cos - sin * sin, 2 * cos * sin  # twice the angle, whose quarter of the circle is the eighth
    window.eighths = 2 * (sin < -cos) + ((sin < -cos) == (sin < cos))


def alignments_of(windows: np.ndarray) -> np.ndarray:
    """(n, axes): what contiguous WINDOW records have accumulated."""
    return np.ndarray((len(windows), WINDOW.itemsize // 4), np.float32, windows)[:, 1:ROW_LANES]


def angles_of(windows: np.ndarray) -> np.ndarray:
    """In degrees, from -180 to 180."""
    return np.degrees(np.arctan2(windows["sin"], windows["cos"], dtype=np.float64))
