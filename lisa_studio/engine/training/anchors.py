"""The places that the verifier learns from: the labelled objects, and what the cascades propose in the backgrounds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.branch import Branch
from lisa_studio.engine.detection.cascade import NEVER_REJECT
from lisa_studio.engine.detection.grouping import thickened
from lisa_studio.engine.kernels import map_on_threads
from lisa_studio.engine.training.mining import VIEWS_PER_BATCH, as_survivors, sweep_view
from lisa_studio.engine.training.plan import BranchPlan
from lisa_studio.engine.training.settings import Settings
from lisa_studio.engine.training.training_set import Part, TrainingSet
from lisa_studio.engine.training.views import Views
from lisa_studio.overlap import best_overlaps

THINNEST = 0.4  # as in `Grouping`
NO_OBJECT = -1
STRICT_STAGES = 24  # a window that passes these is followed to the end, whatever later thresholds say
MOST_PER_VIEW = 48
SAMPLES_PER_VIEW = 250


class Anchors(NamedTuple):
    parts: list[Part]
    boxes: Boxes  # in their images. The box of an upright class has the angle of the view that it was found in
    flipped: np.ndarray  # whether that view was
    objects: np.ndarray  # the one of `Plan.objects` that each overlaps most, or NO_OBJECT
    vouched: np.ndarray  # (n, classes), from `TrainingImage.vouches_for`
    confidences: np.ndarray  # the cascade's

    def take(self, chosen: np.ndarray) -> "Anchors":
        parts = [self.parts[index] for index in chosen.tolist()]
        arrays = self.flipped, self.objects, self.vouched, self.confidences
        return Anchors(parts, self.boxes[chosen], *(array[chosen] for array in arrays))


def joined(several: list[Anchors]) -> Anchors:
    parts, boxes, *arrays = zip(*several, strict=True)
    return Anchors([part for own in parts for part in own], Boxes.joined(boxes), *map(np.concatenate, arrays))


def labelled_anchors(training_set: TrainingSet) -> Anchors:
    crops = training_set.training.crops
    boxes = training_set.plan.objects.boxes[list(crops)]
    found = _anchors(training_set, list(crops.values()), boxes, np.zeros(len(boxes), bool), np.zeros(len(boxes)))
    return found._replace(objects=np.array(list(crops)))


def mined_anchors(training_set: TrainingSet, branch: Branch, settings: Settings, threads: int | None) -> Anchors:
    """A cascade has learned these very backgrounds, so more of their windows are taken than it lets through."""
    cascade = branch.cascade
    strict = np.arange(len(cascade)) < STRICT_STAGES
    lenient = replace(cascade, thresholds=np.where(strict, cascade.thresholds, NEVER_REJECT))
    plan = BranchPlan(
        branch.classes, branch.grid, branch.min_size, np.isin(training_set.plan.objects.classes, branch.classes)
    )
    views = Views(training_set, plan, training_set.training.backgrounds, cascade.uses_colour)

    def mine_view(number: int) -> tuple[list[Part], Boxes, np.ndarray, np.ndarray]:
        rng = np.random.default_rng([settings.seed, len(cascade), number])
        view = views.draw(rng)
        passed = sweep_view(view, plan, lenient, 1, rng)
        best = np.argsort(-passed.states["confidence"], kind="stable")
        best = np.append(best[: MOST_PER_VIEW // 2], rng.permutation(best[MOST_PER_VIEW // 2 :])[: MOST_PER_VIEW // 2])
        boxes = view.in_image(as_survivors(passed.take(best), cascade.window).boxes)
        return [view.part] * len(best), boxes, np.full(len(best), view.flipped), passed.states["confidence"][best]

    count = max(
        VIEWS_PER_BATCH, min(settings.verifier_samples // SAMPLES_PER_VIEW // len(training_set.plan.branches), 4000)
    )
    parts, boxes, flipped, confidences = zip(*map_on_threads(mine_view, range(count), threads), strict=True)
    flat = [part for own in parts for part in own]
    return _anchors(training_set, flat, Boxes.joined(boxes), np.concatenate(flipped), np.concatenate(confidences))


def rejected_anchors(training_set: TrainingSet) -> Anchors:
    """The suggestions that the user turned down."""
    parts = list[Part]()
    boxes = list[Boxes]()
    for part in training_set.training.backgrounds:
        if len(rejected := training_set.images[part.image].rejected.boxes):
            places = (rejected.centres - part.corner) / part.pixel_size
            inside = ((places >= 0) & (places <= part.shape[::-1])).all(axis=1)
            parts += [part] * inside.sum()
            boxes.append(rejected[inside])
    return _anchors(training_set, parts, Boxes.joined(boxes), np.zeros(len(parts), bool), np.full(len(parts), np.inf))


def _anchors(
    training_set: TrainingSet, parts: list[Part], boxes: Boxes, flipped: np.ndarray, confidences: np.ndarray
) -> Anchors:
    plan = training_set.plan
    objects = np.full(len(boxes), NO_OBJECT)
    vouched = np.zeros((len(boxes), len(plan.classes)), bool)
    images = np.array([part.image for part in parts], np.int64)
    order = np.argsort(images, kind="stable")
    distinct, firsts = np.unique(images[order], return_index=True)
    for index, own in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
        image = plan.images[index]
        vouched[own] = image.vouches_for(boxes[own], len(plan.classes))
        if len(image.objects):
            nearest, _ = best_overlaps(thickened(boxes[own], THINNEST), thickened(image.objects.boxes, THINNEST))
            objects[own] = np.where(nearest < 0, NO_OBJECT, nearest + np.searchsorted(plan.image_of, index))
    return Anchors(parts, boxes, flipped, objects, vouched, confidences)
