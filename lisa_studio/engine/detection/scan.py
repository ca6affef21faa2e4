"""The scan: every window of each grid through its cascade, a tile at a time. Cascades share the tiles' planes."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.cascade_kernel import WINDOW, alignments_of, angles_of
from lisa_studio.engine.detection.channels import Tile
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.pyramid import Pyramid, level_length
from lisa_studio.engine.detection.sweep import Sweep, borrowed_planes, sweep
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.kernels import map_on_threads

TILE_WIDTH, TILE_HEIGHT = 480, 240  # pixels of window centres; with its margins, a tile's planes fill a core's cache
PIXELS_PER_THREAD = 100_000  # an image with fewer is done before a thread has started


class Search(NamedTuple):
    """What one cascade is to scan."""

    cascade: Cascade
    grid: Grid
    levels: range


class Survivors(NamedTuple):
    """The windows that one cascade kept, and what they cost."""

    shape: WindowShape
    starts: np.ndarray  # (n, 3): centre x, centre y and size, in pixels of the image
    states: np.ndarray  # (n,) WINDOW
    windows: int
    features: int

    @property
    def confidences(self) -> np.ndarray:
        return self.states["confidence"]

    @property
    def boxes(self) -> Boxes:
        """Where they ended up."""
        angles = angles_of(self.states) if self.shape.turns else 0
        return self.shape.boxes(self.starts, alignments_of(self.states), angles)


class _Patch(NamedTuple):
    """One cascade's windows in one tile."""

    search: int
    size: float
    columns: range  # their centres, in pixels of the level
    rows: range


class _Task(NamedTuple):
    zoom: float  # of its level
    tile: Tile  # that its windows depend on
    patches: list[_Patch]


def scan(
    searches: Sequence[Search], image: Pyramid, threads: int | None = 1, keep_rejected: bool = False
) -> list[Survivors]:
    """For each search, the windows that pass; with `keep_rejected`, every window, as its last stage left it."""
    colour = any(search.cascade.uses_colour for search in searches)
    if image.width * image.height < PIXELS_PER_THREAD:
        threads = 1
    zooms = {level: search.grid.zoom(level) for search in searches for level in search.levels}
    pictures = {zoom: image.level(zoom, colour) for _, zoom in sorted(zooms.items())}
    tasks = [task for level in sorted(zooms) for task in _tasks(searches, level, zooms[level], image, colour)]

    def run(task: _Task) -> list[Sweep]:
        left, top = task.tile[:2]
        with borrowed_planes(pictures[task.zoom], task.tile) as planes:
            return [
                sweep(searches[search].cascade, planes, _less(columns, left), _less(rows, top), keep_rejected)
                for search, _, columns, rows in task.patches
            ]

    parts: list[list] = [[] for _ in searches]
    for task, sweeps in zip(tasks, map_on_threads(run, tasks, threads), strict=True):
        for patch, own in zip(task.patches, sweeps, strict=True):
            parts[patch.search].append((own, (task.tile.left, task.tile.top, patch.size)))
    return [_joined(search.cascade.window, own) for search, own in zip(searches, parts, strict=True)]


def _tasks(searches: Sequence[Search], level: int, zoom: float, image: Pyramid, colour: bool) -> Iterator[_Task]:
    width, height = level_length(image.width, zoom), level_length(image.height, zoom)
    grids = [
        (number, grid.size(level), grid.centres(width, grid.window.span[0]), grid.centres(height, grid.window.span[1]))
        for number, (_, grid, levels) in enumerate(searches)
        if level in levels
    ]
    across, down = math.ceil(width / TILE_WIDTH), math.ceil(height / TILE_HEIGHT)
    for row, column in product(range(down), range(across)):
        patches = []
        left = width
        top = height
        right = 0
        bottom = 0
        for number, size, columns, rows in grids:
            columns, rows = _share(columns, column, across), _share(rows, row, down)
            if columns and rows:
                patches.append(_Patch(number, size, columns, rows))
                sideways, upwards = searches[number].cascade.window.reach
                left, right = min(left, columns[0] - sideways), max(right, columns[-1] + sideways)
                top, bottom = min(top, rows[0] - upwards), max(bottom, rows[-1] + upwards)
        if patches:
            yield _Task(zoom, Tile(left, top, right - left, bottom - top, colour), patches)


def _share(centres: range, part: int, parts: int) -> range:
    return centres[len(centres) * part // parts : len(centres) * (part + 1) // parts]


def _less(centres: range, corner: int) -> range:
    return range(centres.start - corner, centres.stop - corner, centres.step)


def _joined(shape: WindowShape, parts: list[tuple[Sweep, tuple[int, int, float]]]) -> Survivors:
    """Each sweep comes with its tile's corner, and its windows' size."""
    if not parts:
        return Survivors(shape, np.empty((0, 3)), np.empty(0, WINDOW), 0, 0)
    sweeps, places = zip(*parts, strict=True)
    centres, states, windows, features = zip(*sweeps, strict=True)
    starts = np.array(places).repeat([len(own) for own in states], axis=0)
    starts[:, :2] = (starts[:, :2] + np.concatenate(centres)) * starts[:, 2:] / shape.height
    records = np.frombuffer(b"".join([own.tobytes() for own in states]), WINDOW)
    return Survivors(shape, starts, records, sum(windows), sum(features))
