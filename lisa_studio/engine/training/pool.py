"""The pool of features, and what its boxes read on a set of samples."""

from dataclasses import dataclass

import cv2
import numpy as np

from lisa_studio.engine import memory
from lisa_studio.engine.detection import cascade_kernel, channels
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.cascade_kernel import MAX_VALUE, ONE, SUBPIXEL_BITS, WINDOW
from lisa_studio.engine.detection.sweep import borrowed_planes, sweep
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.kernels import kernel_using, map_on_threads
from lisa_studio.engine.memory import at, put, scratch
from lisa_studio.engine.training.positives import Poses

SPOT_STEP = 2  # pixels between the places where a box may be centred
PATCHES_AT_ONCE = 12  # whose planes fit in the cache
PATCHES_PER_TASK = 192


class FeaturePool:
    """Every box that a feature may use. A feature is two boxes of one family: brightness, edges or colour."""

    def __init__(self, window: WindowShape, colour: bool) -> None:
        step = SPOT_STEP * max(1, round((window.span[0] * window.span[1]) ** 0.5 / 32))
        rights, downs = (np.arange(-extent, extent + 1, step) for extent in window.extent)
        planes = np.arange(channels.plane_count(colour))
        self.shape = len(planes), len(downs), len(rights)
        self.spots = np.stack(np.meshgrid(rights, downs), axis=-1).reshape(-1, 2)
        outside = ~window.holds(self.spots)  # the corners of a disc's lattice are drawn in to its rim
        self.spots[outside] = self.spots[outside] * window.extent[0] / np.hypot(*self.spots[outside].T)[:, None]
        # As in `Cascade.features`.
        self.boxes = np.column_stack([planes.repeat(len(self.spots)), np.tile(self.spots, (len(planes), 1))])
        families = channels.PLANE_FAMILIES[planes]
        # For each plane, the first and one past the last plane of its family.
        self.families = np.column_stack([np.searchsorted(families, families, side) for side in ("left", "right")])


@dataclass
class Samples:
    """Positives, then negatives, as the cascade so far has left them. The trainer updates them stage by stage."""

    patches: tuple[np.ndarray, np.ndarray]
    poses: Poses  # of the positives
    readings: np.ndarray  # (boxes, n) uint8: what each box of the pool reads where the applied alignment has it
    residuals: np.ndarray  # (positives, axes): the alignment that they still need
    confidences: np.ndarray  # (n,) float32
    alive: np.ndarray  # (n,) bool

    @property
    def positives(self) -> int:
        return len(self.residuals)

    def values(self, feature: np.ndarray) -> np.ndarray:
        """Of the feature with those two box indices, plus MAX_VALUE."""
        return self.readings[feature[0]] + np.uint8(MAX_VALUE) - self.readings[feature[1]]

    def living(self, confidences: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The sorted confidences of the positives, and of the negatives, not yet rejected."""
        scores = self.confidences if confidences is None else confidences
        split = self.positives
        return np.sort(scores[:split][self.alive[:split]]), np.sort(scores[split:][self.alive[split:]])


def read_samples(
    cascade: Cascade, pool: FeaturePool, patches: tuple[np.ndarray, np.ndarray], poses: Poses, threads: int | None
) -> Samples:
    """Take positive and negative `patches` through `cascade`, and read the pool where they end up."""
    total = len(patches[0]) + len(patches[1])
    readings = np.empty((len(pool.boxes), total), np.uint8)
    _, components, height, width = patches[0].shape

    def read(task: tuple[np.ndarray, int]) -> bytes:
        some, first = task
        by_sample = np.empty((len(some), pool.shape[0], len(pool.spots)), np.uint8)
        states = []
        for begin in range(0, len(some), PATCHES_AT_ONCE):
            strip = some[begin : begin + PATCHES_AT_ONCE].transpose(1, 2, 0, 3).reshape(components, height, -1)
            with borrowed_planes(np.ascontiguousarray(strip)) as planes:
                columns, rows = range(width // 2, strip.shape[2], width), range(height // 2, height, height)
                windows = sweep(cascade, planes, columns, rows, keep_rejected=True).states
                corners = channels.corner_offsets(*planes.shape[1:])
                _read_boxes(planes, cascade.logarithms, pool.spots, corners, windows, by_sample[begin:])
            states.append(windows.tobytes())
        readings[:, first : first + len(some)] = cv2.transpose(by_sample.reshape(len(some), -1))
        return b"".join(states)

    tasks = [
        (part[begin : begin + PATCHES_PER_TASK], offset + begin)
        for part, offset in zip(patches, (0, len(patches[0])), strict=True)
        for begin in range(0, len(part), PATCHES_PER_TASK)
    ]
    states = np.frombuffer(b"".join(map_on_threads(read, tasks, threads)), WINDOW)
    residuals = poses.residuals(cascade.window, states[: len(patches[0])])
    return Samples(patches, poses, readings, residuals, states["confidence"].copy(), cascade.passed(states))


@kernel_using(cascade_kernel, memory)
def _read_boxes(
    planes: np.ndarray,
    logarithms: np.ndarray,
    spots: np.ndarray,
    corners: np.ndarray,
    windows: np.ndarray,
    readings: np.ndarray,
) -> None:
    """Fill `readings` (windows, planes, spots) with what each plane's box reads at (n, 2) offsets from each window.

    `corners` is from `corner_offsets`. A feature's value is its first box's reading minus its second's.
    """
    pixels = scratch(len(spots), np.int32)
    target = 0
    for index in range(len(windows)):
        window = at(windows, index)
        for spot in range(len(spots)):
            right, down = at(spots, 2 * spot), at(spots, 2 * spot + 1)
            x = (window.x + ONE // 2 + window.across * right - window.skew * down) >> SUBPIXEL_BITS
            y = (window.y + ONE // 2 + window.skew * right + window.along * down) >> SUBPIXEL_BITS
            put(pixels, spot, y * planes.shape[2] + x)
        for plane in range(readings.shape[1]):
            corner = at(corners, window.eighths * corners.shape[1] + plane)
            for spot in range(len(spots)):
                put(readings, target + spot, at(logarithms, at(planes, corner + at(pixels, spot))))
            target += len(spots)
