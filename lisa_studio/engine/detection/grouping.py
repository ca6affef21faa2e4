"""From the raw hits of a scan to one box for each object."""

from typing import NamedTuple

import numpy as np

from lisa_studio.engine.kernels import kernel

SAME_OBJECT = 0.4  # hits that overlap a better one by this IoU are merged into it
# A box that lies wholly in or around a better one is mostly a part of it, but may be the true one. It is not dropped:
# it loses this much, and this share of the difference between their scores.
COVERED_COST, COVERED_SHARE = 4.0, 0.5
AGREEMENT = 1.5  # added to a box's score for every e-fold of hits that agree on it
SOFTNESS = 4.0  # a hit this much less confident than the best counts 1/e as much


class Groups(NamedTuple):
    """Best score first."""

    boxes: np.ndarray  # (n, 4)
    scores: np.ndarray  # (n,)
    leaders: np.ndarray  # (n,) the index of each group's most confident hit
    group_of_hit: np.ndarray  # (hits,) the group that each hit was merged into


def group(boxes: np.ndarray, confidences: np.ndarray) -> Groups:
    """Each best remaining hit takes those that overlap it. A lone hit keeps its box and its confidence."""
    return Groups(*_group(np.ascontiguousarray(boxes, np.float64), confidences.astype(np.float64)))


@kernel
def _group(boxes: np.ndarray, confidences: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    count, groups = len(boxes), 0
    merged, scores, leaders = np.zeros((count, 4)), np.empty(count), np.empty(count, np.int64)
    group_of_hit, costs = np.full(count, -1), np.zeros(count)
    # Only hits in a band of rows around the leader can touch it, which keeps large images from costing n squared.
    by_top = np.argsort(boxes[:, 1])
    tops, tallest = boxes[by_top, 1], boxes[:, 3].max() if count else 0.0
    for leader in np.argsort(-confidences, kind="mergesort"):
        if group_of_hit[leader] >= 0:
            continue
        x, y, w, h = boxes[leader]
        total = 0.0
        for hit in by_top[np.searchsorted(tops, y - tallest) : np.searchsorted(tops, y + h)]:
            other = boxes[hit]
            across = min(x + w, other[0] + other[2]) - max(x, other[0])
            if group_of_hit[hit] >= 0 or across <= 0:
                continue
            common, area = across * max(0.0, min(y + h, other[1] + other[3]) - max(y, other[1])), other[2] * other[3]
            behind = confidences[leader] - confidences[hit]
            if common >= SAME_OBJECT * (w * h + area - common):
                weight = np.exp(-behind / SOFTNESS)
                for column in range(4):
                    merged[groups, column] += weight * other[column]
                total += weight
                group_of_hit[hit] = groups
            else:
                covered = (common / min(w * h, area)) ** 2
                costs[hit] = max(costs[hit], covered * (COVERED_COST + COVERED_SHARE * behind))
        merged[groups] /= total
        scores[groups], leaders[groups] = confidences[leader] + AGREEMENT * np.log(total) - costs[leader], leader
        groups += 1
    order = np.argsort(-scores[:groups], kind="mergesort")
    return merged[order], scores[order], leaders[order], np.argsort(order)[group_of_hit]
