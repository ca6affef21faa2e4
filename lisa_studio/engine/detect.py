"""A model's objects in an image: scan, group the survivors into proposals, and verify those."""

from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.align import align
from lisa_studio.engine.detection.grouping import group
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.detection.scan import Survivors, scan
from lisa_studio.engine.kernels import map_on_threads, thread_count
from lisa_studio.engine.model import Model
from lisa_studio.engine.verifier.judgement import Judgement
from lisa_studio.engine.verifier.verifier import CROPS_AT_ONCE, Verifier

DROPPED = -1
ALIGN_ROUNDS = 2


class Proposals(NamedTuple):
    """The groups of each branch's survivors, branch after branch."""

    boxes: Boxes
    scores: np.ndarray
    branches: np.ndarray
    windows: np.ndarray  # (n, 3): where each one's most confident window started


class Objects(NamedTuple):
    """Best score first."""

    boxes: Boxes
    scores: np.ndarray
    classes: np.ndarray  # indices into the model's
    proposals: np.ndarray  # the best of those that led to each
    size_costs: np.ndarray  # what each score has lost for an unusual size; nothing if sizes were asked for


class ScanResult(NamedTuple):
    """Every step from windows to objects, before any class's threshold."""

    survivors: list[Survivors]  # of each branch
    proposal_of_survivor: list[np.ndarray]
    proposals: Proposals
    object_of_proposal: np.ndarray  # DROPPED if it scored too little to be verified
    objects: Objects
    in_range: np.ndarray  # whether each object has a size that was asked for


def detect(
    model: Model,
    pyramid: Pyramid,
    min_size: float | None = None,
    max_size: float | None = None,
    speed: float = 0,
    threads: int | None = 1,
) -> ScanResult:
    searches = [branch.search(pyramid.width, pyramid.height, min_size, max_size, speed) for branch in model.branches]
    survivors = scan(searches, pyramid, threads)
    proposals, proposal_of_survivor = propose(model, survivors)
    objects, object_of_proposal = decide(model, pyramid, proposals, speed, threads, not (min_size or max_size))
    smallest = (min_size or min(model.min_size, max_size or np.inf)) / model.size_tolerance
    sizes = objects.boxes.heights
    in_range = (sizes >= smallest) & (sizes <= (max_size or np.inf) * model.size_tolerance)
    return ScanResult(survivors, proposal_of_survivor, proposals, object_of_proposal, objects, in_range)


def propose(model: Model, survivors: list[Survivors]) -> tuple[Proposals, list[np.ndarray]]:
    groups = [
        group(own.boxes, own.confidences, branch.grouping)
        for branch, own in zip(model.branches, survivors, strict=True)
    ]
    if len(groups) == 1:  # as in most models, and on a small image joining would be a twentieth of the time
        boxes, scores, leaders, group_of = groups[0]
        return Proposals(boxes, scores, np.zeros(len(scores), int), survivors[0].starts[leaders]), [group_of]
    counts = [len(each.scores) for each in groups]
    proposals = Proposals(
        Boxes.joined(each.boxes for each in groups),
        np.concatenate([each.scores for each in groups]),
        np.arange(len(groups)).repeat(counts),
        np.concatenate([own.starts[each.leaders] for own, each in zip(survivors, groups, strict=True)]),
    )
    return proposals, [each.group_of + sum(counts[:number]) for number, each in enumerate(groups)]


def decide(
    model: Model,
    pyramid: Pyramid,
    proposals: Proposals,
    speed: float = 0,
    threads: int | None = 1,
    expects_usual_sizes: bool = True,
) -> tuple[Objects, np.ndarray]:
    """The objects, and which each proposal became."""
    if (verifier := model.verifier) is None:
        order = np.argsort(-proposals.scores, kind="stable")
        classes = model.proposed_classes.argmax(axis=1)[proposals.branches[order]]
        boxes = _within_period(model, proposals.boxes[order], classes)
        return Objects(boxes, proposals.scores[order], classes, order, np.zeros(len(order))), np.argsort(order)
    least = np.array([branch.least_score(speed) for branch in model.branches])
    seen = np.flatnonzero(proposals.scores >= least[proposals.branches])
    allowed = model.proposed_classes[proposals.branches[seen]]
    judgement = verify(verifier, pyramid, proposals.boxes[seen], allowed, threads)
    size_costs = verifier.size_costs(judgement.boxes, judgement.classes) * expects_usual_sizes
    scores = verifier.combined(judgement.scores, proposals.scores[seen]) - size_costs
    groups = group(judgement.boxes, scores, verifier.grouping)
    classes = judgement.classes[groups.leaders]
    object_of_proposal = np.full(len(proposals.scores), DROPPED)
    object_of_proposal[seen] = groups.group_of
    objects = Objects(
        _within_period(model, groups.boxes, classes),
        groups.scores,
        classes,
        seen[groups.leaders],
        size_costs[groups.leaders],
    )
    return objects, object_of_proposal


def verify(verifier: Verifier, pyramid: Pyramid, boxes: Boxes, allowed: np.ndarray, threads: int | None) -> Judgement:
    """Look at every box, and again at each promising one where the first look moved it."""
    parts = min(thread_count(threads), len(boxes) // CROPS_AT_ONCE)
    if parts > 1:
        shares = [np.arange(first, len(boxes), parts) for first in range(parts)]
        judged = map_on_threads(lambda own: verify(verifier, pyramid, boxes[own], allowed[own], 1), shares, parts)
        order = np.argsort(np.concatenate(shares))
        moved, *arrays = zip(*judged, strict=True)
        return Judgement(Boxes.joined(moved)[order], *(np.concatenate(each)[order] for each in arrays))
    judgement = verifier.look(pyramid, boxes, allowed)
    if len(again := np.flatnonzero(verifier.deserves_second_look(judgement))):
        second = verifier.look(pyramid, judgement.boxes[again], allowed[again])
        judgement.boxes.array[again] = second.boxes.array
        for earlier, later in zip(judgement[1:], second[1:], strict=True):
            earlier[again] = later
    return judgement


def align_boxes(model: Model, pyramid: Pyramid, boxes: Boxes, wanted: np.ndarray) -> tuple[Objects, np.ndarray]:
    """Each rough box on the object under it, in the order given, and the branch that placed it.

    `wanted` (classes,) says which classes it may be. Nothing is rejected: a low score says that no object is there.
    """
    tried = [
        (number, *_align_by(model, pyramid, boxes, number, proposed & wanted))
        for number, proposed in enumerate(model.proposed_classes)
        if (proposed & wanted).any()
    ]
    branches, moved, scores, classes = zip(*tried, strict=True)
    best = np.argmax(scores, axis=0)
    rows = np.arange(len(boxes))
    chosen = np.array(classes)[best, rows]
    placed = _within_period(model, Boxes.joined(moved)[best * len(boxes) + rows], chosen)
    return Objects(placed, np.array(scores)[best, rows], chosen, rows, np.zeros(len(rows))), np.array(branches)[best]


def _align_by(
    model: Model, pyramid: Pyramid, boxes: Boxes, number: int, allowed: np.ndarray
) -> tuple[Boxes, np.ndarray, np.ndarray]:
    branch = model.branches[number]
    verifier = model.verifier
    moved = boxes
    for _ in range(1 if verifier else ALIGN_ROUNDS):
        moved, confidences = align(branch.cascade, pyramid, moved, branch.grouping.softness)
    if verifier is None:
        return moved, confidences, np.full(len(boxes), allowed.argmax())
    # The cascade knows nothing of a box's shape or angle, so the box itself may be the better start.
    each = np.tile(allowed, (len(boxes), 1))
    first = verifier.look(pyramid, Boxes.joined([boxes, moved]), np.vstack([each, each]))
    better = first.scores.reshape(2, -1).argmax(axis=0) * len(boxes) + np.arange(len(boxes))
    second = verifier.look(pyramid, first.boxes[better], each)
    return second.boxes, verifier.combined(second.scores, confidences), second.classes


def _within_period(model: Model, boxes: Boxes, classes: np.ndarray) -> Boxes:
    """The same rectangles, each with an angle from 0 up to its class's period."""
    if not any(each.angle_period for each in model.classes):
        return boxes
    periods = np.array([each.angle_period or 0 for each in model.classes])[classes]
    laps = np.floor(boxes.angles / np.maximum(periods, 1))
    sides = np.where(((periods == 90) & (laps % 2 == 1))[:, None], boxes.sides[:, ::-1], boxes.sides)
    return Boxes.around(boxes.centres, sides, (boxes.angles - laps * periods) * (periods > 0))
