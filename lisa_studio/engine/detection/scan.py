"""The scan: every window of each grid through its cascade, a tile at a time. Cascades share the tiles' planes."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.cascade_kernel import WINDOW, alignments_of, angles_of
from lisa_studio.engine.detection.channels import Tile
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.pyramid import Pyramid, level_length, require_room
from lisa_studio.engine.detection.sweep import Sweep, borrowed_planes, sweep
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.kernels import map_on_threads

TILE_WIDTH, TILE_HEIGHT = 352, 352  # pixels of window centres; the planes that a batch of windows reads fit the cache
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
    columns: range  # their centres, in pixels of the tile
    rows: range
    place: tuple[int, int, float]  # the tile's corner in its level, and the windows' size in the image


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
    tasks = _plan(tuple((search.grid, search.levels) for search in searches), image.width, image.height, colour)
    pictures = {zoom: image.level(zoom, colour) for zoom in dict.fromkeys(task.zoom for task in tasks)}

    def run(task: _Task) -> list[Sweep]:
        with borrowed_planes(pictures[task.zoom], task.tile) as planes:
            return [
                sweep(searches[search].cascade, planes, columns, rows, keep_rejected)
                for search, columns, rows, _ in task.patches
            ]

    parts: list[list] = [[] for _ in searches]
    for task, sweeps in zip(tasks, map_on_threads(run, tasks, threads), strict=True):
        for patch, own in zip(task.patches, sweeps, strict=True):
            parts[patch.search].append((own, patch.place))
    return [_joined(search.cascade.window, own) for search, own in zip(searches, parts, strict=True)]


@lru_cache(maxsize=16)  # a camera's pictures are all of one size
def _plan(searches: tuple[tuple[Grid, range], ...], width: int, height: int, colour: bool) -> list[_Task]:
    tasks = []
    for level in sorted({level for _, levels in searches for level in levels}):
        numbers = [number for number, (_, levels) in enumerate(searches) if level in levels]
        grids = [searches[number][0] for number in numbers]
        zoom = grids[-1].zoom(level)
        require_room(width, height, zoom)
        across = _strips(grids, 0, level_length(width, zoom), TILE_WIDTH)
        for (top, tall, rows), (left, wide, columns) in product(
            _strips(grids, 1, level_length(height, zoom), TILE_HEIGHT), across
        ):
            patches = [
                _Patch(number, own_columns, own_rows, (left, top, grid.size(level)))
                for number, grid, own_columns, own_rows in zip(numbers, grids, columns, rows, strict=True)
            ]
            tasks.append(_Task(zoom, Tile(left, top, wide, tall, colour), patches))
    return tasks


def _strips(grids: list[Grid], axis: int, length: int, longest: int) -> list[tuple[int, int, list[range]]]:
    """Cut one side of a level. For each part: where its tiles begin, their length, and each grid's centres there."""
    parts = math.ceil(length / longest)
    every = [(grid.centres(length, grid.window.span[axis]), grid.window.reach[axis]) for grid in grids]
    strips = []
    for part in range(parts):
        shares = [(own[len(own) * part // parts : len(own) * (part + 1) // parts], reach) for own, reach in every]
        if ends := [end for own, reach in shares if own for end in (own[0] - reach, own[-1] + reach)]:
            begin = min(ends)
            strips.append(
                (begin, max(ends) - begin, [range(own.start - begin, own.stop - begin, own.step) for own, _ in shares])
            )
    return strips


def _joined(shape: WindowShape, parts: list[tuple[Sweep, tuple[int, int, float]]]) -> Survivors:
    """Each sweep comes with its patch's place."""
    if not parts:
        return Survivors(shape, np.empty((0, 3)), np.empty(0, WINDOW), 0, 0)
    sweeps, places = zip(*parts, strict=True)
    centres, states, windows, features = zip(*sweeps, strict=True)
    starts = np.array(places).repeat([len(own) for own in states], axis=0)
    starts[:, :2] = (starts[:, :2] + np.concatenate(centres)) * starts[:, 2:] / shape.height
    records = np.frombuffer(b"".join([own.tobytes() for own in states]), WINDOW)
    return Survivors(shape, starts, records, sum(windows), sum(features))
