"""One proposal through the verifier, with everything that it saw and concluded."""

from typing import NamedTuple

import cv2
import numpy as np

from lisa_studio.boxes import Box, Boxes
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.verifier.crops import crop_sides
from lisa_studio.engine.verifier.judgement import judge
from lisa_studio.engine.verifier.verifier import Verifier

PATCHES = 8  # along each side of the crop


class Look(NamedTuple):
    before: Box
    after: Box
    frame: Box  # the part of the image that the crop shows
    crop: np.ndarray  # (side, side, 3) BGR
    class_index: int
    score: float  # the verifier's own, before the cascade's is added
    probabilities: np.ndarray  # of background, then of each class
    relevance: np.ndarray  # (PATCHES, PATCHES): how far the score falls when that part of the crop is blotted out


def explain(verifier: Verifier, pyramid: Pyramid, box: Box, allowed: np.ndarray) -> list[Look]:
    """The first look and, if the box earns one, the second. `allowed` (classes,) is as in `Verifier.look`."""
    first = _look(verifier, pyramid, box, allowed)
    again = verifier.deserves_second_look(verifier.look(pyramid, Boxes.of(box), allowed[None]))
    return [first, _look(verifier, pyramid, first.after, allowed)] if again else [first]


def _look(verifier: Verifier, pyramid: Pyramid, box: Box, allowed: np.ndarray) -> Look:
    boxes = Boxes.of(box)
    sides = crop_sides(boxes, verifier.margin)
    crops, aspects = verifier.crops(pyramid, boxes, sides)
    judgement = verifier.look(pyramid, boxes, allowed[None])
    (crop,) = crops
    (class_index,) = judgement.classes
    (score,) = judgement.scores
    blotted = _blotted(crop)
    copies = np.zeros(len(blotted), int)
    outputs = verifier.outputs(blotted, aspects[copies])
    same_class = np.tile(np.arange(len(allowed)) == class_index, (len(blotted), 1))
    image = pyramid.width, pyramid.height
    relevance = score - judge(boxes[copies], sides[copies], outputs, same_class, verifier.reading, image).scores
    pixels = np.dstack(list(crop.round().astype(np.uint8)))
    return Look(
        box,
        judgement.boxes[0],
        Boxes.around(boxes.centres, sides, boxes.angles)[0],
        cv2.cvtColor(pixels, cv2.COLOR_YCrCb2BGR if len(crop) > 1 else cv2.COLOR_GRAY2BGR),
        int(class_index),
        float(score),
        judgement.probabilities[0],
        relevance.reshape(PATCHES, PATCHES),
    )


def _blotted(crop: np.ndarray) -> np.ndarray:
    """Copies in each of which a soft spot has lost its detail. A hard edge would be a feature of its own."""
    side = crop.shape[1]
    distances = (np.arange(side) + 0.5) * PATCHES / side - (np.arange(PATCHES)[:, None] + 0.5)
    bells = np.exp(-(distances**2) / 1.5)
    spots = (1.5 * bells[:, None, :, None] * bells[None, :, None, :]).clip(max=1).reshape(-1, 1, side, side)
    blurred = np.stack([cv2.GaussianBlur(component, (0, 0), side / 5) for component in crop])
    return (crop + spots * (blurred - crop)).astype(np.float32)
