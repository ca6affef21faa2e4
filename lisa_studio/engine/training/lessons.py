"""Perturbed crops around anchors, with what the verifier should say of each, and the loss for saying otherwise."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lisa_studio.boxes import Boxes, angle_between, rotate
from lisa_studio.engine.detection.axes import AXES, SHIFT, SIDES, TURN, encode_turns
from lisa_studio.engine.detection.channels import NEUTRAL_CHROMA
from lisa_studio.engine.detection.grouping import thickened
from lisa_studio.engine.evaluation.matching import MATCH_IOU
from lisa_studio.engine.kernels import kernel
from lisa_studio.engine.training.anchors import NO_OBJECT, THINNEST, Anchors
from lisa_studio.engine.training.positives import draw_turns, head_turn, turned_sides
from lisa_studio.engine.training.settings import Perturbation
from lisa_studio.engine.training.training_set import TrainingSet
from lisa_studio.engine.training.views import GREY_SHARE
from lisa_studio.engine.verifier.crops import crop_sides, octaves_for, sample_crops
from lisa_studio.engine.verifier.judgement import FIT, LOGITS, held_inside
from lisa_studio.engine.verifier.verifier import Verifier
from lisa_studio.overlap import paired_ious

ON_OBJECT, OFF_OBJECT = 0.4, 0.28  # IoU; a crop between the two may be called either
POOR_FIT, GOOD_FIT = 0.35, 0.8  # IoU; the wanted chance that a box fits rises from 0 to 1 between the two
SHIFT_JITTER, SIDES_JITTER, TURN_JITTER = 0.14, 0.2, 14.0  # standard deviations of a rough box
TURN_UNIT = 3.0  # the radius of the circle on which the turn is regressed
ALIGNMENT_WEIGHT, FIT_WEIGHT = 0.5, 0.5
SMALL_ERROR = 0.15  # under this, the alignment's loss is squared
SMOOTHING = 0.002  # labels are sometimes wrong, so no answer is rewarded for being surer than this
GRAIN = 2**16

LOOK = np.dtype(
    [
        *((name, "f4") for name in ("gamma", "gain", "noise", "saturation")),
        ("slope", "f4", 2),  # change of gain across the crop, to the right and down
        ("tint", "f4", 2),
        ("occluder", "i4", 4),  # left, top, right, bottom
        ("grain_start", "i4"),
    ],
    align=True,
)


class Lessons(NamedTuple):
    sources: np.ndarray  # as `sample_crops` takes them: addresses, which are good while their training set lives
    frames: Boxes  # one of negative width gives the mirror image
    aspects: np.ndarray
    looks: np.ndarray  # LOOK records
    alignments: np.ndarray  # (n, axes), in the network's units
    alignment_weights: np.ndarray  # (n, axes)
    fits: np.ndarray
    right_answers: np.ndarray  # (n, 1 + classes) bool: any of these will do

    def take(self, chosen: slice) -> "Lessons":
        return Lessons(*(field[chosen] for field in self))  # type: ignore[arg-type]

    def crops(self, verifier: Verifier, grain: np.ndarray) -> np.ndarray:
        side = verifier.network.side
        crops = sample_crops(self.sources, self.frames, self.frames.sides, verifier.component_count, side)
        _restyle(crops, self.looks, grain)
        return crops

    def errors(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The loss's gradient in the network's outputs; and for each crop the losses of its class and its box."""
        errors = np.zeros_like(outputs)
        logits = outputs[:, LOGITS][:, : self.right_answers.shape[1]]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-12
        right = odds * self.right_answers
        total = odds.sum(axis=1, keepdims=True)
        total_right = right.sum(axis=1, keepdims=True)
        wanted = (1 - SMOOTHING) * right / total_right + SMOOTHING / odds.shape[1]
        errors[:, LOGITS][:, : odds.shape[1]] = odds / total - wanted
        gaps = outputs[:, : len(AXES)] - self.alignments
        errors[:, : len(AXES)] = ALIGNMENT_WEIGHT * self.alignment_weights * (gaps / SMALL_ERROR).clip(-1, 1)
        errors[:, FIT] = FIT_WEIGHT * (expit(outputs[:, FIT]) - self.fits)
        return errors, np.log(total / total_right)[:, 0], (self.alignment_weights * abs(gaps)).sum(axis=1)


def draw_lessons(
    training_set: TrainingSet,
    verifier: Verifier,
    anchors: Anchors,
    labelled: np.ndarray,
    perturbation: Perturbation,
    rng: np.random.Generator,
) -> Lessons:
    """One for each anchor. The `labelled` are the objects' own boxes, and are moved as proposals would be."""
    objects = training_set.plan.objects
    images = training_set.images
    count = len(labelled)
    near = anchors.objects != NO_OBJECT
    truths, classes = objects.boxes[anchors.objects], objects.classes[anchors.objects]
    periods = verifier.angle_periods[classes]
    upright = periods == 0
    turns, flips = draw_turns(training_set, classes, perturbation, rng)
    # A turn blurs where an upright box's edges are, so half of the copies have only the quarter turns.
    turns = np.where(rng.random(count) < 0.5, turns, 90 * np.round(turns / 90) * training_set.any_way_up[classes])
    angles = np.where(labelled & upright, turns, anchors.boxes.angles)
    truths = Boxes.around(
        truths.centres,
        np.where(upright[:, None], turned_sides(truths.sides, angles), truths.sides),
        np.where(upright, angles, truths.angles),
    )
    starts = Boxes(np.where(labelled[:, None], truths.array, anchors.boxes.array))
    roughness = np.where(labelled, rng.choice([0.3, 0.55, 1.0], count), rng.uniform(0.1, 0.5, count))
    boxes = _jittered(starts, roughness, np.where(near, periods, 0), rng)
    flips = np.where(near, flips, anchors.flipped)

    sides = crop_sides(boxes, verifier.margin)
    signs = np.where(flips, -1, 1)
    remaining = angle_between(boxes.angles, truths.angles) * signs + flips * head_turn(truths)
    # With a period of 90, the nearest way to write the true box may have its sides swapped.
    swapped = (periods == 90) & (abs(angle_between(0, remaining, 180)) > 45)
    alignments = np.empty((count, len(AXES)), np.float32)
    alignments[:, SHIFT] = (
        rotate(truths.centres - boxes.centres, -boxes.angles) / sides / verifier.conventions.shift_unit
    )
    alignments[:, 0] *= signs
    alignments[:, SIDES] = (
        np.log(np.where(swapped[:, None], truths.sides[:, ::-1], truths.sides) / boxes.sides)
        / verifier.conventions.sides_unit
    )
    alignments[:, TURN] = encode_turns(remaining, periods) * (TURN_UNIT, TURN_UNIT, 1)

    closeness = near * paired_ious(thickened(boxes, THINNEST), thickened(truths, THINNEST))
    overlap = paired_ious(boxes, truths)
    learns_box = closeness > OFF_OBJECT
    if verifier.keeps_inside and verifier.upright_at_border:
        # A turned box on a cut object is as good as the upright one that it will become.
        limits = np.array([(image.width, image.height) for image in (images[part.image] for part in anchors.parts)])
        as_reported = near * paired_ious(held_inside(boxes, limits), truths)
        learns_box &= as_reported <= np.maximum(overlap, MATCH_IOU)
        closeness = np.maximum(closeness, as_reported)
        overlap = np.maximum(overlap, as_reported)
    fits = near * (overlap - POOR_FIT) / (GOOD_FIT - POOR_FIT)
    weights = np.ones((count, len(AXES)), np.float32) * learns_box[:, None]
    weights[:, TURN] *= encode_turns(np.ones(count), periods) != 0
    right = np.column_stack([np.ones(count, bool), ~anchors.vouched]) & (closeness < ON_OBJECT)[:, None]
    right[np.arange(count), 1 + classes] |= closeness > OFF_OBJECT

    side = verifier.network.side
    octaves = octaves_for(sides, side, verifier.conventions) + (rng.random(count) < 0.3 * perturbation.blur)
    aspects = np.log(sides[:, 0] / sides[:, 1]) + rng.normal(0, 0.15 * perturbation.distortion, count)
    frames = Boxes.around(boxes.centres, sides * np.column_stack([signs, np.ones(count)]), boxes.angles)
    looks = _draw_looks(count, side, perturbation, rng)
    sources = training_set.sources(anchors.parts, octaves)
    return Lessons(sources, frames, aspects, looks, alignments, weights, fits.clip(0, 1), right)


def _jittered(boxes: Boxes, roughness: np.ndarray, periods: np.ndarray, rng: np.random.Generator) -> Boxes:
    count = len(boxes)
    spread = roughness[:, None]
    shifts = rng.normal(0, SHIFT_JITTER, (count, 2)) * spread * thickened(boxes, THINNEST).sides
    growth = rng.normal(0, SIDES_JITTER * 0.7, (count, 2)) + rng.normal(0, SIDES_JITTER * 0.7, (count, 1))
    turns = rng.normal(0, TURN_JITTER, count) * roughness
    # A half turn is a new picture of a class that has no head, and a likely mistake for one that has.
    turns += 180 * (rng.random(count) < np.where(periods == 360, 0.25, 0.5))
    centres = boxes.centres + rotate(shifts, boxes.angles)
    return Boxes.around(centres, boxes.sides * np.exp(growth * spread), boxes.angles + turns * (periods > 0))


def _draw_looks(count: int, side: int, perturbation: Perturbation, rng: np.random.Generator) -> np.ndarray:
    looks = np.empty(count, LOOK)
    light = perturbation.light
    looks["gamma"] = np.exp(rng.normal(0, 0.8 * light, count))
    looks["gain"] = np.exp(rng.normal(-0.2 * light, 0.5 * light, count))
    looks["noise"] = (rng.random(count) < 0.4) * rng.uniform(0, 10 * perturbation.noise, count)
    looks["saturation"] = np.exp(rng.normal(0, 0.5 * light, count)) * (rng.random(count) >= GREY_SHARE * (light > 0))
    looks["slope"] = rng.normal(0, 0.4 * light, (count, 2))
    looks["tint"] = rng.normal(0, 6 * light, (count, 2)) * (looks["saturation"] > 0)[:, None]
    extent = rng.uniform(0.15, 0.45, (count, 2)) * (rng.random((count, 1)) < perturbation.occlusion)
    corner = rng.random((count, 2)) * (1 - extent)
    looks["occluder"] = np.hstack([corner, corner + extent]) * side
    looks["grain_start"] = rng.integers(0, GRAIN - side * side, count)
    return looks


@kernel
def _restyle(crops: np.ndarray, looks: np.ndarray, grain: np.ndarray) -> None:
    """Occlude each crop with a corner of its neighbour, and change its light and colour."""
    count, components, side, _ = crops.shape
    white = np.float32(255)
    half = np.float32(0.5)
    per_pixel = np.float32(1 / side)
    for index in range(count):
        look = looks[index]
        other = (index + 1) % count
        left, top, right, bottom = look.occluder
        for component in range(components):
            for row in range(top, bottom):
                for column in range(left, right):
                    crops[index, component, row, column] = crops[other, component, row - top, column - left]
    for index in range(count):
        look = looks[index]
        gamma = look.gamma
        gain = look.gain
        noise = look.noise
        saturation = look.saturation
        across = look.slope[0]
        for row in range(side):
            levels = crops[index, 0, row]
            specks = grain[look.grain_start + row * side :]
            row_gain = np.float32(1) + look.slope[1] * (np.float32(row) * per_pixel - half)
            for column in range(side):
                level = levels[column]
                bent = white * level / (level + gamma * (white - level))  # as in `lighting.lit`
                side_light = row_gain + across * (np.float32(np.int32(column)) * per_pixel - half)
                levels[column] = bent * gain * side_light + noise * specks[column]
            for chroma in range(1, components):
                levels = crops[index, chroma, row]
                tint = look.tint[chroma - 1]
                for column in range(side):
                    levels[column] = (levels[column] - NEUTRAL_CHROMA) * saturation + NEUTRAL_CHROMA + tint
