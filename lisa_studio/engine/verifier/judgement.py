"""What the network's outputs mean."""

import math
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine import memory
from lisa_studio.engine.detection import axes, outlines
from lisa_studio.engine.detection.axes import AXES, UPRIGHT
from lisa_studio.engine.detection.outlines import OUTLINE, hull_reach, read_outline, shared_area
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.memory import at, put, scratch
from lisa_studio.engine.verifier import crops
from lisa_studio.engine.verifier.crops import Conventions

# The network's outputs: the alignment axes, how well the box fits already, and background followed by each class.
_DX, _DY, _DW, _DH, _TURN_COS, _TURN_SIN, _HEAD = range(len(AXES))
FIT = len(AXES)
_BACKGROUND = FIT + 1
LOGITS = slice(_BACKGROUND, None)


class Judgement(NamedTuple):
    """One look at each of some boxes."""

    boxes: Boxes  # corrected
    classes: np.ndarray  # the likeliest, as indices into the model's
    scores: np.ndarray  # the log-odds of that class, less what a poor fit costs
    ious: np.ndarray  # of each box before and after
    logits: np.ndarray  # (n, 1 + classes): background first

    @property
    def probabilities(self) -> np.ndarray:
        odds = np.exp(self.logits - self.logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class Reading(NamedTuple):
    """How a `Verifier` reads its outputs."""

    units: Conventions
    fit_weight: float
    angle_periods: np.ndarray  # of each class
    ends_at_border: np.ndarray  # for each class, whether its boxes are `held_inside`


def judge(
    boxes: Boxes,
    crop_sides: np.ndarray,
    outputs: np.ndarray,
    allowed: np.ndarray,
    reading: Reading,
    image: tuple[int, int],
) -> Judgement:
    """In an `image` of that width and height. `allowed` (n, classes) says which classes each box may be given."""
    moved, count = boxes.array.copy(), len(boxes)
    classes, scores, ious = np.empty(count, np.int64), np.empty(count), np.empty(count)
    _judge(crop_sides, outputs, np.ascontiguousarray(allowed), reading, image, moved, classes, scores, ious)
    return Judgement(Boxes(moved), classes, scores, ious, outputs[:, LOGITS][:, : 1 + allowed.shape[1]])


def held_inside(boxes: Boxes, images: np.ndarray) -> Boxes:
    """A box that sticks out becomes what its image, of (n, 2) sides, holds of its hull, unless that is little."""
    held = boxes.array.copy()
    _hold_each_inside(held, images)
    return Boxes(held)


@kernel_using(memory, outlines)
def _hold_each_inside(boxes: np.ndarray, images: np.ndarray) -> None:
    outline = at(scratch(1, OUTLINE), 0)
    for index in range(len(boxes)):
        read_outline(outline, boxes, index)
        _hold_inside(outline, at(images, 2 * index), at(images, 2 * index + 1), boxes, index)


@kernel_using(axes, crops, memory, outlines)
def _judge(
    crop_sides: np.ndarray,
    outputs: np.ndarray,
    allowed: np.ndarray,
    reading: Reading,
    image: tuple[int, int],
    boxes: np.ndarray,
    classes: np.ndarray,
    scores: np.ndarray,
    ious: np.ndarray,
) -> None:
    """Moves `boxes`, and fills the three arrays after it."""
    count, class_count = allowed.shape
    units, fit_weight, angle_periods, ends_at_border = reading
    both = scratch(2, OUTLINE)
    before, after = at(both, 0), at(both, 1)
    for index in range(count):
        own = index * outputs.shape[1]
        best, highest = 0, -math.inf
        for number in range(class_count):
            if at(allowed, index * class_count + number) and at(outputs, own + _BACKGROUND + 1 + number) > highest:
                best, highest = number, at(outputs, own + _BACKGROUND + 1 + number)
        others = np.float64(at(outputs, own + _BACKGROUND))
        for number in range(class_count):
            if number != best:
                others += _softplus(at(outputs, own + _BACKGROUND + 1 + number) - others)
        put(classes, index, best)
        put(scores, index, highest - others - fit_weight * _softplus(-np.float64(at(outputs, own + FIT))))

        read_outline(before, boxes, index)
        right = _step(outputs, own + _DX, units.max_step) * units.shift_unit * at(crop_sides, 2 * index)
        down = _step(outputs, own + _DY, units.max_step) * units.shift_unit * at(crop_sides, 2 * index + 1)
        x, y = before.x + before.cos * right - before.sin * down, before.y + before.sin * right + before.cos * down
        width = 2 * before.half_width * math.exp(_step(outputs, own + _DW, units.max_step) * units.sides_unit)
        height = 2 * before.half_height * math.exp(_step(outputs, own + _DH, units.max_step) * units.sides_unit)
        angle = at(boxes, 5 * index + 4)
        period = at(angle_periods, best)
        if period == UPRIGHT:
            angle = 0.0
        else:  # the inverse of `axes.encode_turns`
            around = math.degrees(math.atan2(np.float64(at(outputs, own + _TURN_SIN)), at(outputs, own + _TURN_COS)))
            angle += around / (4 if period == 90 else 2) + 180 * (period == 360 and at(outputs, own + _HEAD) < 0)
        _write(boxes, index, x - width / 2, y - height / 2, width, height, angle)
        read_outline(after, boxes, index)
        if at(ends_at_border, best):
            _hold_inside(after, image[0], image[1], boxes, index)
        shared = shared_area(before, after, 0.0)
        areas = 4 * (before.half_width * before.half_height + after.half_width * after.half_height)
        put(ious, index, shared / (areas - shared))


@subkernel
def _hold_inside(outline: np.recarray, width: int, height: int, boxes: np.ndarray, index: int) -> None:
    """Changes both a row of `boxes` and its `outline`."""
    across, down = hull_reach(outline)
    x, y = outline.x, outline.y
    left, top = max(x - across, 0.0), max(y - down, 0.0)
    right, bottom = min(x + across, np.float64(width)), min(y + down, np.float64(height))
    sticks_out = x < across or y < down or x + across > width or y + down > height
    if sticks_out and 2 * (right - left) >= across and 2 * (bottom - top) >= down:
        _write(boxes, index, left, top, right - left, bottom - top, 0.0)
        read_outline(outline, boxes, index)


@subkernel
def _write(boxes: np.ndarray, index: int, x: float, y: float, width: float, height: float, angle: float) -> None:
    put(boxes, 5 * index, x)
    put(boxes, 5 * index + 1, y)
    put(boxes, 5 * index + 2, width)
    put(boxes, 5 * index + 3, height)
    put(boxes, 5 * index + 4, angle)


@subkernel
def _softplus(number: float) -> float:
    return max(number, 0.0) + math.log1p(math.exp(-abs(number)))


@subkernel
def _step(outputs: np.ndarray, place: int, limit: float) -> float:
    return min(limit, max(-limit, np.float64(at(outputs, place))))
