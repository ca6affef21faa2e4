"""From many boxes on one object to one."""

import math
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine import memory
from lisa_studio.engine.detection import outlines
from lisa_studio.engine.detection.outlines import OUTLINE, hull_reach, read_outline, shared_area
from lisa_studio.engine.kernels import kernel_using, subkernel
from lisa_studio.engine.memory import at, put

_SHELF = 2.0**32  # keeps the places of boxes of different heights apart, in one ascending order
# A box as it is compared: its outline, its hull, and what it has lost for being covered.
_MEMBER = np.dtype([("outline", OUTLINE), *((name, "f8") for name in ("left", "top", "right", "bottom", "cost"))])


class Grouping(NamedTuple):
    """The rule. Each best remaining box takes those that overlap it; a lone box keeps its place and its score."""

    same_object: float = 0.4  # boxes that overlap a better one by this IoU are averaged into it
    softness: float = 4.0  # one that scores this much less than the best counts 1/e as much
    agreement: float = 1.5  # added to a group's score for every e-fold of boxes that agree on it
    # A box that lies wholly in or around a better one is mostly a part of it, but may be the true one. It is not
    # dropped: it loses this much, and this share of the difference between their scores.
    covered_cost: float = 4.0
    covered_share: float = 0.5
    thinnest: float = 0.0  # turned boxes are compared as if at least this thick, as a share of their length


class Groups(NamedTuple):
    """Best score first."""

    boxes: Boxes
    scores: np.ndarray
    leaders: np.ndarray  # the index of each group's best member
    group_of: np.ndarray  # for each box that was given, the group that it joined


def group(boxes: Boxes, scores: np.ndarray, rule: Grouping) -> Groups:
    count = len(scores)
    rows = np.ascontiguousarray(boxes.array)
    scores = scores.astype(np.float64)
    members, places = np.empty(count, _MEMBER), np.empty(count)
    merged, leaders, group_of = np.zeros((count, 5)), np.empty(count, np.int64), np.empty(count, np.int64)
    _describe(rows, float(rule.thinnest), members, places)
    orders = (-scores).argsort(kind="stable"), places.argsort(kind="stable")
    rule = Grouping(*map(float, rule))  # whole numbers would compile another kernel
    leaders = leaders[: _group(rows, members, places, *orders, rule, scores, merged, leaders, group_of)]
    order = (-scores[leaders]).argsort(kind="stable")
    return Groups(Boxes(merged[order]), scores[leaders[order]], leaders[order], order.argsort()[group_of])


def thickened(boxes: Boxes, thinnest: float) -> Boxes:
    """A small error in the angle takes a thin box off its object, so rough ones are compared with more body."""
    sides = np.maximum(boxes.sides, thinnest * boxes.sides.max(axis=1, keepdims=True, initial=0))
    return Boxes.around(boxes.centres, sides, boxes.angles)


@kernel_using(memory, outlines)
def _describe(boxes: np.ndarray, thinnest: float, members: np.ndarray, places: np.ndarray) -> None:
    """Fill `members`, `thickened`. A box's place is its hull's top, on the shelf for hulls up to 2^n pixels high."""
    for index in range(len(members)):
        member = at(members, index)
        outline = member.outline
        read_outline(outline, boxes, index)
        least = thinnest * max(outline.half_width, outline.half_height)
        outline.half_width, outline.half_height = max(outline.half_width, least), max(outline.half_height, least)
        across, down = hull_reach(outline)
        member.left, member.right = outline.x - across, outline.x + across
        member.top, member.bottom = outline.y - down, outline.y + down
        member.cost = 0
        put(places, index, math.ceil(math.log2(2 * down + 1)) * _SHELF + member.top)


@kernel_using(memory, outlines)
def _group(
    boxes: np.ndarray,
    members: np.ndarray,
    places: np.ndarray,
    by_score: np.ndarray,
    by_place: np.ndarray,
    rule: Grouping,
    scores: np.ndarray,
    merged: np.ndarray,
    leaders: np.ndarray,
    group_of: np.ndarray,
) -> int:
    """Fills the last three as in `Groups`, in the order of their leaders' scores, and returns the number of groups.

    Each leader's score becomes its group's.
    """
    count = len(members)
    groups = 0
    for index in range(count):
        put(group_of, index, -1)
    # Without a cost for being covered, only boxes that may be the same object matter.
    least_share = 0.0 if rule.covered_cost or rule.covered_share else rule.same_object / (1 + rule.same_object)
    for rank in range(count):
        leader = at(by_score, rank)
        if at(group_of, leader) >= 0:
            continue
        own, angle = at(members, leader), at(boxes, 5 * leader + 4)
        own_area = 4 * own.outline.half_width * own.outline.half_height
        total = 0.0
        position = 0
        # On each shelf only a band of boxes can touch the leader, which keeps large images from costing n squared.
        while position < count:
            shelf = math.floor(at(places, at(by_place, position)) / _SHELF + 0.5)
            end = max(_count_below(places, by_place, (shelf + 0.5) * _SHELF), position + 1)  # even past a NaN
            position = _count_below(places, by_place, shelf * _SHELF + own.top - (1 << shelf))
            while position < end and at(places, at(by_place, position)) <= shelf * _SHELF + own.bottom:
                other = at(by_place, position)
                member = at(members, other)
                position += 1
                apart = (member.left > own.right) | (member.right < own.left) | (member.bottom < own.top)
                if apart | (at(group_of, other) >= 0):
                    continue
                area = 4 * member.outline.half_width * member.outline.half_height
                shared = shared_area(own.outline, member.outline, least_share * (own_area + area))
                behind = at(scores, leader) - at(scores, other)
                if other == leader or shared >= rule.same_object * (own_area + area - shared):
                    weight = math.exp(-behind / rule.softness)
                    _add(merged, groups, boxes, other, angle, weight)
                    total += weight
                    put(group_of, other, groups)
                else:
                    covered = shared / min(own_area, area)
                    member.cost = max(
                        member.cost, covered * covered * (rule.covered_cost + rule.covered_share * behind)
                    )
            position = end
        for column in range(5 * groups, 5 * groups + 5):
            put(merged, column, at(merged, column) / total)
        put(leaders, groups, leader)
        put(scores, leader, at(scores, leader) + rule.agreement * math.log(total) - own.cost)
        groups += 1
    return groups


@subkernel
def _count_below(numbers: np.ndarray, order: np.ndarray, limit: float) -> int:
    """`np.searchsorted`, which takes numba long to compile."""
    low, high = 0, len(order)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if at(numbers, at(order, middle)) < limit else (low, middle)
    return low


@subkernel
def _add(totals: np.ndarray, row: int, boxes: np.ndarray, index: int, angle: float, weight: float) -> None:
    """Add a box, written as the same rectangle with the angle nearest to `angle`."""
    quarters = math.floor((at(boxes, 5 * index + 4) - angle) / 90 + 0.5)
    exchange = (at(boxes, 5 * index + 3) - at(boxes, 5 * index + 2)) * (quarters & 1)
    changes = -exchange / 2, exchange / 2, exchange, -exchange, -90.0 * quarters
    for column in range(5):
        change = weight * (at(boxes, 5 * index + column) + changes[column])
        put(totals, 5 * row + column, at(totals, 5 * row + column) + change)
