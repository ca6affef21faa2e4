"""A trained verifier: for any box, the class of the object under it, a score, and a better box."""

import queue
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lisa_studio.boxes import Boxes
from lisa_studio.engine.detection.axes import UPRIGHT
from lisa_studio.engine.detection.grouping import Grouping
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.verifier.crops import Conventions, Sources, crop_sides, octaves_for, sample_crops, standardise
from lisa_studio.engine.verifier.judgement import Judgement, Reading, judge
from lisa_studio.engine.verifier.network import Activations, Network

CROPS_AT_ONCE = 12  # whose maps fit a core's cache beside the weights
MOST_SAMPLED = 8 * CROPS_AT_ONCE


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

    @cached_property
    def reading(self) -> Reading:
        ends_at_border = self.keeps_inside & (self.upright_at_border | (self.angle_periods == UPRIGHT))
        return Reading(self.conventions, float(self.fit_weight), self.angle_periods.astype(np.int64), ends_at_border)

    def look(self, pyramid: Pyramid, boxes: Boxes, allowed: np.ndarray) -> Judgement:
        """`allowed` (n, classes) says which classes each box may be given."""
        sides = crop_sides(boxes, self.margin)
        parts = [np.empty((0, len(self.network.layers[-1].biases)), np.float32)]
        for begin in range(0, len(boxes), MOST_SAMPLED):
            some = slice(begin, begin + MOST_SAMPLED)
            parts.append(self.outputs(*self.crops(pyramid, boxes[some], sides[some])))
        return judge(boxes, sides, np.concatenate(parts), allowed, self.reading, (pyramid.width, pyramid.height))

    def combined(self, scores: np.ndarray, cascade_scores: np.ndarray) -> np.ndarray:
        return scores + self.cascade_weight * (cascade_scores - self.cascade_offset)

    def size_costs(self, boxes: Boxes, classes: np.ndarray) -> np.ndarray:
        """What each box's score loses for a size that is unusual in its class."""
        if not len(self.usual_sizes):
            return np.zeros(len(boxes))
        usual, below, above = self.usual_sizes[classes].T
        gaps = np.log(boxes.areas) / 2 - usual
        return np.minimum(self.max_size_cost, (gaps / np.where(gaps < 0, below, above)) ** 2 / 2)

    def deserves_second_look(self, first: Judgement) -> np.ndarray:
        return (first.scores >= self.second_look) & (first.ious < self.unmoved)

    def crops(self, pyramid: Pyramid, boxes: Boxes, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For boxes with those `crop_sides`: (n, components, side, side) crops and aspects, for `standardise`."""
        octaves = octaves_for(sides, self.network.side, self.conventions)
        colour = self.component_count > 1
        sources = Sources.of((pyramid.octave(number, colour), (0, 0), 2**number) for number in range(octaves.max() + 1))
        crops = sample_crops(sources.table[octaves], boxes, sides, self.component_count, self.network.side)
        return crops, np.log(sides[:, 0] / sides[:, 1])

    def outputs(self, crops: np.ndarray, aspects: np.ndarray) -> np.ndarray:
        """The network's."""
        try:
            activations = self._spare_activations.get_nowait()
        except queue.Empty:
            activations = Activations(self.network, CROPS_AT_ONCE, quantised=True)
        outputs = np.empty((len(crops), len(self.network.layers[-1].biases)), np.float32)
        for begin in range(0, len(crops), CROPS_AT_ONCE):
            some = slice(begin, begin + CROPS_AT_ONCE)
            standardise(crops[some], aspects[some], self.conventions, activations.inputs)
            outputs[some] = activations.forward(len(aspects[some]))
        self._spare_activations.put(activations)
        return outputs
