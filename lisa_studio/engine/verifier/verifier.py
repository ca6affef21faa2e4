"""A trained verifier: for any box, the class of the object under it, a score, and a better box."""

import queue
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lisa_studio.boxes import Boxes, rotate
from lisa_studio.engine.detection.axes import AXES, SHIFT, SIDES, TURN, decode_turns
from lisa_studio.engine.detection.grouping import Grouping
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.verifier.crops import Conventions, Sources, crop_sides, octaves_for, sample_crops, standardise
from lisa_studio.engine.verifier.network import Activations, Network
from lisa_studio.overlap import paired_ious

# The network's outputs: the alignment axes, how well the box fits already, and background followed by each class.
FIT = len(AXES)
LOGITS = slice(FIT + 1, None)
CROPS_AT_ONCE = 24  # whose maps fit a core's cache


class Judgement(NamedTuple):
    """One look at each of some boxes."""

    boxes: Boxes  # corrected
    classes: np.ndarray  # the likeliest, as indices into the model's
    scores: np.ndarray  # the log-odds of that class, less what a poor fit costs
    logits: np.ndarray  # (n, 1 + classes): background first

    @property
    def probabilities(self) -> np.ndarray:
        odds = np.exp(self.logits - self.logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Verifier:
    network: Network
    margin: float  # around the box in its crop, as in `crop_sides`
    angle_periods: np.ndarray  # of each class
    fit_weight: float = 1.5  # a score includes this times the logarithm of the chance that the box fits
    cascade_weight: float = 0.0  # and this times the proposal's score, less `cascade_offset`
    cascade_offset: float = 0.0
    second_look: float = -3.5  # a proposal that scores this at first is looked at again, where it was moved to,
    unmoved: float = 0.85  # unless that is within this IoU of where it was
    keeps_inside: bool = False  # its labels end at the image's border, so its upright boxes do too
    upright_at_border: bool = False  # and its turned labels are upright there, as tools that allow no overhang ask
    # (classes, 3): the logarithm of each class's usual side, and its spread downwards and upwards. The network sees
    # every box at one size, so it cannot know that a car the size of a car park is none.
    usual_sizes: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    max_size_cost: float = 6.0
    grouping: Grouping = field(default_factory=Grouping)  # of verified boxes into objects
    conventions: Conventions = field(default_factory=Conventions)
    _spare_activations: queue.SimpleQueue[Activations] = field(
        default_factory=queue.SimpleQueue, init=False, repr=False
    )

    @property
    def component_count(self) -> int:
        return self.network.layers[0].weights.shape[2] - 1

    def look(self, pyramid: Pyramid, boxes: Boxes, allowed: np.ndarray) -> Judgement:
        """`allowed` (n, classes) says which classes each box may be given."""
        outputs = np.empty((len(boxes), len(self.network.layers[-1].biases)), np.float32)
        for begin in range(0, len(boxes), CROPS_AT_ONCE):
            some = slice(begin, begin + CROPS_AT_ONCE)
            outputs[some] = self.outputs(*self.crops(pyramid, boxes[some]))
        judgement = self.judge(boxes, outputs, allowed)
        frame = np.array([pyramid.width, pyramid.height])
        return judgement._replace(boxes=self.held_inside(judgement.boxes, judgement.classes, frame))

    def held_inside(self, boxes: Boxes, classes: np.ndarray, frames: np.ndarray) -> Boxes:
        """A box that sticks out becomes what the image holds of its hull, if that is how its class was labelled.

        `frames` is the width and height of the image, or (n, 2) of each box's.
        """
        if not self.keeps_inside:
            return boxes
        hulls = boxes.xyxy
        inside = hulls.clip(0, np.tile(frames, 2))
        sides = inside[:, 2:] - inside[:, :2]
        cut = (inside != hulls).any(axis=1) & (4 * sides >= hulls[:, 2:] - hulls[:, :2]).all(axis=1)
        cut &= self.upright_at_border | (self.angle_periods[classes] == 0)
        return Boxes(np.where(cut[:, None], Boxes.around(inside[:, :2] + sides / 2, sides).array, boxes.array))

    def combined(self, scores: np.ndarray, cascade_scores: np.ndarray) -> np.ndarray:
        return scores + self.cascade_weight * (cascade_scores - self.cascade_offset)

    def size_costs(self, boxes: Boxes, classes: np.ndarray) -> np.ndarray:
        """What each box's score loses for a size that is unusual in its class."""
        if not len(self.usual_sizes):
            return np.zeros(len(boxes))
        usual, below, above = self.usual_sizes[classes].T
        gaps = np.log(boxes.areas) / 2 - usual
        return np.minimum(self.max_size_cost, (gaps / np.where(gaps < 0, below, above)) ** 2 / 2)

    def deserves_second_look(self, before: Boxes, first: Judgement) -> np.ndarray:
        return (first.scores >= self.second_look) & (paired_ious(before, first.boxes) < self.unmoved)

    def crops(self, pyramid: Pyramid, boxes: Boxes) -> tuple[np.ndarray, np.ndarray]:
        """The (n, components, side, side) crops of some boxes, and their aspects, as `standardise` takes them."""
        side = self.network.side
        sides = crop_sides(boxes, self.margin)
        octaves = octaves_for(sides, side, self.conventions)
        colour = self.component_count > 1
        sources = Sources.of((pyramid.octave(number, colour), (0, 0), 2**number) for number in range(octaves.max() + 1))
        crops = sample_crops(sources.table[octaves], boxes, sides, self.component_count, side)
        return crops, np.log(sides[:, 0] / sides[:, 1])

    def outputs(self, crops: np.ndarray, aspects: np.ndarray) -> np.ndarray:
        """The network's, for up to CROPS_AT_ONCE."""
        try:
            activations = self._spare_activations.get_nowait()
        except queue.Empty:
            activations = Activations(self.network, CROPS_AT_ONCE)
        standardise(crops, aspects, self.conventions, activations.inputs)
        outputs = activations.forward(len(crops)).copy()
        self._spare_activations.put(activations)
        return outputs

    def judge(self, boxes: Boxes, outputs: np.ndarray, allowed: np.ndarray) -> Judgement:
        """What the network's outputs for some boxes mean."""
        outputs = outputs.astype(np.float64)
        rows = np.arange(len(boxes))
        logits = outputs[:, LOGITS][:, : 1 + len(self.angle_periods)]
        classes = np.where(allowed, logits[:, 1:], -np.inf).argmax(axis=1)
        others = logits.copy()
        others[rows, 1 + classes] = -np.inf
        odds = logits[rows, 1 + classes] - np.logaddexp.reduce(others, axis=1)
        scores = odds - self.fit_weight * np.logaddexp(0, -outputs[:, FIT])
        steps = outputs[:, : len(AXES)].clip(-self.conventions.max_step, self.conventions.max_step)
        shifts = steps[:, SHIFT] * self.conventions.shift_unit * crop_sides(boxes, self.margin)
        sides = boxes.sides * np.exp(steps[:, SIDES] * self.conventions.sides_unit)
        if not self.angle_periods.any():
            return Judgement(Boxes.around(boxes.centres + shifts, sides), classes, scores, logits)
        periods = self.angle_periods[classes]
        angles = (boxes.angles + decode_turns(outputs[:, TURN], periods)) * (periods > 0)
        return Judgement(
            Boxes.around(boxes.centres + rotate(shifts, boxes.angles), sides, angles), classes, scores, logits
        )
