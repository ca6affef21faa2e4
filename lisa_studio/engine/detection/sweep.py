"""A lattice of windows on one set of planes, through one cascade."""

import queue
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.cascade_kernel import EVERY_WINDOW, ONE, SURVIVORS, WINDOW, Starts, advance
from lisa_studio.engine.detection.channels import Tile, compute_planes
from lisa_studio.engine.detection.pyramid import Components
from lisa_studio.engine.memory import aligned_zeros

_spare_buffers: queue.SimpleQueue[np.ndarray] = queue.SimpleQueue()


class Sweep(NamedTuple):
    """The windows that were kept, row by row."""

    centres: np.ndarray  # (n, 2) where they started, in whole pixels of the planes
    states: np.ndarray  # (n,) WINDOW
    windows: int  # all that started
    features: int

    def take(self, chosen: np.ndarray) -> "Sweep":
        return self._replace(centres=self.centres[chosen], states=self.states[chosen])


def sweep(cascade: Cascade, planes: np.ndarray, columns: range, rows: range, keep_rejected: bool = False) -> Sweep:
    """The windows centred on those pixels that pass; with `keep_rejected`, all, as their last stages left them."""
    starts = Starts(columns.start * ONE, rows.start * ONE, columns.step * ONE, rows.step * ONE, len(columns), len(rows))
    windows = len(columns) * len(rows)
    centres, states = np.empty((windows, 2), np.int32), np.empty(windows, WINDOW)
    wanted = EVERY_WINDOW if keep_rejected else SURVIVORS
    count, features = advance(planes, cascade.tables, starts, wanted, centres, states)
    # As bytes, since NumPy copies records a field at a time.
    return Sweep(centres[:count] // ONE, np.frombuffer(states[:count].tobytes(), WINDOW), windows, features)


@contextmanager
def borrowed_planes(components: Components, tile: Tile | None = None) -> Iterator[np.ndarray]:
    """`compute_planes`. Fresh memory costs more than the planes do, so buffers are lent to one thread at a time."""
    tile = tile or Tile.of(components)
    try:
        buffer = _spare_buffers.get_nowait()
    except queue.Empty:
        buffer = None
    if buffer is None or len(buffer) < tile.buffer_bytes:
        buffer = aligned_zeros((tile.buffer_bytes,), np.uint8)
    yield compute_planes(components, tile, buffer)
    _spare_buffers.put(buffer)
