"""What the network's outputs mean."""

import math
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine import memory
from lisa_studio.engine.detection import axes, outlines
from lisa_studio.engine.detection.axes import AXES, UPRIGHT
from lisa_studio.engine.detection.outlines import OUTLINE, set_outline, shared_area
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.memory import at, put, scratch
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


def judge(
    boxes: Boxes,
    crop_sides: np.ndarray,
    outputs: np.ndarray,
    allowed: np.ndarray,
    conventions: Conventions,
    fit_weight: float,
    angle_periods: np.ndarray,
) -> Judgement:
    """`allowed` (n, classes) says which classes each box may be given. The last three are a `Verifier`'s."""
    count, classes = allowed.shape
    logits = outputs[:, _BACKGROUND : _BACKGROUND + 1 + classes]
    judgement = Judgement(
        Boxes(boxes.array.copy()), np.empty(count, np.int64), np.empty(count), np.empty(count), logits
    )
    results = judgement.boxes.array, *judgement[1:4]
    _judge(crop_sides, outputs, np.ascontiguousarray(allowed), conventions, float(fit_weight), angle_periods, *results)
    return judgement


@kernel_using(axes, memory, outlines)
def _judge(
    crop_sides: np.ndarray,
    outputs: np.ndarray,
    allowed: np.ndarray,
    units: Conventions,
    fit_weight: float,
    angle_periods: np.ndarray,
    boxes: np.ndarray,
    classes: np.ndarray,
    scores: np.ndarray,
    ious: np.ndarray,
) -> None:
    """Moves `boxes`, and fills the three arrays after it."""
    count, class_count = allowed.shape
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

        width, height, angle = at(boxes, 5 * index + 2), at(boxes, 5 * index + 3), at(boxes, 5 * index + 4)
        x, y = at(boxes, 5 * index) + width / 2, at(boxes, 5 * index + 1) + height / 2
        set_outline(before, x, y, width, height, angle)
        right = _step(outputs, own + _DX, units.max_step) * units.shift_unit * at(crop_sides, 2 * index)
        down = _step(outputs, own + _DY, units.max_step) * units.shift_unit * at(crop_sides, 2 * index + 1)
        x, y = x + before.cos * right - before.sin * down, y + before.sin * right + before.cos * down
        width *= math.exp(_step(outputs, own + _DW, units.max_step) * units.sides_unit)
        height *= math.exp(_step(outputs, own + _DH, units.max_step) * units.sides_unit)
        period = at(angle_periods, best)
        if period == UPRIGHT:
            angle = 0.0
        else:  # as `axes.decode_turns`
            laps = math.degrees(math.atan2(np.float64(at(outputs, own + _TURN_SIN)), at(outputs, own + _TURN_COS)))
            angle += laps / (4 if period == 90 else 2) + 180 * (period == 360 and at(outputs, own + _HEAD) < 0)
        set_outline(after, x, y, width, height, angle)
        put(boxes, 5 * index, x - width / 2)
        put(boxes, 5 * index + 1, y - height / 2)
        put(boxes, 5 * index + 2, width)
        put(boxes, 5 * index + 3, height)
        put(boxes, 5 * index + 4, angle)
        shared = shared_area(before, after, 0.0)
        areas = 4 * (before.half_width * before.half_height + after.half_width * after.half_height)
        put(ious, index, shared / (areas - shared))


@subkernel
def _softplus(number: float) -> float:
    return max(number, 0.0) + math.log1p(math.exp(-abs(number)))


@subkernel
def _step(outputs: np.ndarray, place: int, limit: float) -> float:
    return min(limit, max(-limit, np.float64(at(outputs, place))))
