"""The scan: every window of the grid through the cascade, a tile at a time."""

import math
import queue
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.channels import buffer_size, compute_planes
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.pyramid import Layers, Pyramid, cut
from lisa_studio.engine.detection.sequence import ONE, WINDOW, Batch, advance, new_batch
from lisa_studio.engine.kernels import kernel, map_on_threads

TILE_SIDE = 256  # pixels of window centres; with its margins, a tile's planes about fill a core's cache

_spare_buffers: queue.SimpleQueue[np.ndarray] = queue.SimpleQueue()


class Scan(NamedTuple):
    """The windows that a scan kept, and what it cost."""

    starts: np.ndarray  # (n, 3): centre x, centre y and size, in pixels of the image
    states: np.ndarray  # (n,) WINDOW
    windows: int
    features: int

    @property
    def confidences(self) -> np.ndarray:
        return self.states["confidence"]

    @property
    def alignments(self) -> np.ndarray:
        return alignments_of(self.states)


class Tile(NamedTuple):
    layers: Layers
    size: float
    columns: range
    rows: range


def alignments_of(states: np.ndarray) -> np.ndarray:
    """The accumulated dx, dy and ds, shape (n, 3), of contiguous WINDOW records."""
    return states.view(np.float32).reshape(-1, WINDOW.itemsize // 4)[:, 1:4]


def scan(
    cascade: Cascade, grid: Grid, pyramid: Pyramid, levels: range, threads: int | None = 1, keep_rejected: bool = False
) -> Scan:
    """The raw hits on `levels`; with `keep_rejected`, every window, as it was when its last stage was read."""
    tiles = [tile for level in levels for tile in _tiles(grid, pyramid, grid.size(level))]
    parts = map_on_threads(lambda tile: _scan_tile(cascade, tile, pyramid.colour, keep_rejected), tiles, threads)
    found = [part for part in parts if len(part.starts)]
    return Scan(
        np.concatenate([np.empty((0, 3)), *(part.starts for part in found)]),
        np.frombuffer(b"".join(part.states.data for part in found), WINDOW),
        sum(part.windows for part in parts),
        sum(part.features for part in parts),
    )


def _tiles(grid: Grid, pyramid: Pyramid, size: float) -> Iterator[Tile]:
    layers = pyramid.level(grid.window.height / size)
    height, width = layers[0].shape
    for rows in _split(grid.centres(height, grid.window.height)):
        for columns in _split(grid.centres(width, grid.window.width)):
            yield Tile(layers, size, columns, rows)


def _split(centres: range) -> list[range]:
    length = math.ceil(len(centres) / math.ceil(len(centres) * centres.step / TILE_SIDE))
    return [centres[begin : begin + length] for begin in range(0, len(centres), length)]


def _scan_tile(cascade: Cascade, tile: Tile, colour: bool, keep_rejected: bool) -> Scan:
    across, down = cascade.window.reach
    left, top = tile.columns[0] - across, tile.rows[0] - down
    shape = (3 if colour else 1, tile.rows[-1] + down - top, tile.columns[-1] + across - left)
    pixels = cut(tile.layers, left, top, np.empty(shape, np.uint8))
    columns, rows = (range(a, a + len(c) * c.step, c.step) for a, c in ((across, tile.columns), (down, tile.rows)))
    batch, count, features = sweep(cascade, pixels, grid_starts(columns, rows))
    kept = slice(None) if keep_rejected else batch.alive[:count]
    starts = _in_image(batch.starts[kept], left, top, tile.size / cascade.window.height, tile.size)
    return Scan(starts, batch.windows[kept], len(batch.starts), features)


def sweep(cascade: Cascade, pixels: np.ndarray, starts: np.ndarray) -> tuple[Batch, int, int]:
    """Run windows through the whole cascade. Returns them, the number that live, and the features read."""
    size = buffer_size(pixels.shape)
    try:
        buffer = _spare_buffers.get_nowait()
    except queue.Empty:
        buffer = np.zeros(size, np.uint8)
    if len(buffer) < size:
        buffer = np.zeros(size, np.uint8)
    batch = new_batch(starts)
    count, features = advance(compute_planes(pixels, buffer), cascade.tables, batch, len(starts), 0, len(cascade))
    _spare_buffers.put(buffer)
    return batch, count, features


def grid_starts(columns: range, rows: range) -> np.ndarray:
    """Every pairing of `columns` and `rows`, row by row, as `Batch.starts`."""
    return _grid_starts(columns.start, columns.step * ONE, len(columns), rows.start, rows.step * ONE, len(rows), ONE)


@kernel
def _grid_starts(left: int, across: int, columns: int, top: int, down: int, rows: int, one: int) -> np.ndarray:
    starts = np.empty((rows * columns, 2), np.int32)
    for row in range(rows):
        for column in range(columns):
            starts[row * columns + column] = left * one + column * across, top * one + row * down
    return starts


def _in_image(starts: np.ndarray, left: int, top: int, scale: float, size: float) -> np.ndarray:
    placed = np.full((len(starts), 3), size)
    if len(starts):
        placed[:, :2] = (starts / ONE + (left, top)) * scale
    return placed
