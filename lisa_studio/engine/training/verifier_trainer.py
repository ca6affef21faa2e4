"""Training the verifier: batches of lessons, drawn most often where it is still wrong."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import cycle
from operator import call
from typing import NamedTuple

import numpy as np

from lisa_studio.engine.detection.branch import Branch
from lisa_studio.engine.kernels import map_on_threads
from lisa_studio.engine.training.anchors import NO_OBJECT, joined, labelled_anchors, mined_anchors, rejected_anchors
from lisa_studio.engine.training.label_habits import with_label_habits
from lisa_studio.engine.training.lessons import GRAIN, Lessons, draw_lessons
from lisa_studio.engine.training.settings import Settings
from lisa_studio.engine.training.training_set import TrainingSet
from lisa_studio.engine.verifier.crops import standardise
from lisa_studio.engine.verifier.judgement import LOGITS
from lisa_studio.engine.verifier.network import Activations, Gradients, Transposes
from lisa_studio.engine.verifier.optimiser import Optimiser, new_network
from lisa_studio.engine.verifier.verifier import Verifier

CONVOLUTIONS = ((16, 2), (32, 2), (32, 1), (64, 2))  # outputs and stride
SIDE, SIDE_FOR_CLASSES = 32, 40  # pixels; classes often differ in a detail
HIDDEN = 96
LARGEST_MAP = 4  # pixels across the last convolution's output; larger crops get another
MARGIN = 0.4
SHARDS = 4  # a fixed number, so that the result does not depend on the number of threads
SHARD_SIZE = 30
STEPS_PER_DRAW = 20
SAMPLES_PER_DRAW = STEPS_PER_DRAW * SHARDS * SHARD_SIZE
LABELLED_SHARE, NEAR_SHARE = 0.42, 0.18  # of the lessons: objects, proposals that touch one, and the rest background
EASY_LOSS = 0.02  # an anchor that it gets right is still drawn as if it had this loss
HARD_LOSS = 1.5  # and one that it gets wrong, no more than this: it may be a forgotten label
CONTINUED_PACE = 0.5
HURRIED_STEPS = 200


class Losses(NamedTuple):
    """Means over the latest lessons."""

    samples: int  # so far
    class_loss: float
    box_loss: float


class VerifierTrainer:
    """Learns a verifier for some branches: a new one or, more gently, a copy of `previous`."""

    def __init__(
        self,
        training_set: TrainingSet,
        branches: Sequence[Branch],
        settings: Settings,
        threads: int | None,
        previous: Verifier | None = None,
    ) -> None:
        self._training_set = training_set
        self._settings = settings
        self._threads = threads
        labelled = labelled_anchors(training_set)
        mined = [mined_anchors(training_set, branch, settings, threads) for branch in branches]
        self._anchors = joined([labelled, *mined, rejected_anchors(training_set)])
        self._labelled = np.arange(len(self._anchors.parts)) < len(labelled.parts)
        self._rng = np.random.default_rng([settings.seed, len(self._labelled)])
        self._pace = CONTINUED_PACE if previous else 1
        if previous:
            verifier = replace(previous, network=deepcopy(previous.network))
        else:
            verifier = _new_verifier(training_set, settings, self._rng)
        self.verifier = with_label_habits(verifier, training_set.plan)
        self.steps = settings.verifier_samples // (SHARDS * SHARD_SIZE)
        self._step = 0
        self._left = 1.0  # of the schedule

    def hurry(self) -> None:
        """Go through the rest of the schedule in a few steps."""
        self.steps = min(self.steps, self._step + HURRIED_STEPS)

    def run(self) -> Iterator[Losses]:
        network = self.verifier.network
        rng = self._rng
        optimiser = Optimiser(network, self._pace)
        transposes = Transposes(network)
        per_shard = [Gradients(Activations(network, SHARD_SIZE), transposes) for _ in range(SHARDS)]
        grain = rng.standard_normal(GRAIN, np.float32)
        losses = self._first_losses()
        batch = SHARDS * SHARD_SIZE

        def show(gradients: Gradients, shard: Lessons) -> None:
            crops = shard.crops(self.verifier, grain)
            standardise(crops, shard.aspects, self.verifier.conventions, gradients.activations.inputs)

        def learn(gradients: Gradients, shard: Lessons) -> tuple[np.ndarray, np.ndarray]:
            errors, class_losses, box_losses = shard.errors(gradients.activations.forward(SHARD_SIZE))
            gradients.backward(errors / batch)
            return class_losses, box_losses

        def update() -> None:
            optimiser.step([each.arrays for each in per_shard], 1 - self._left)
            transposes.update()
            self._left -= self._left / (self.steps - self._step)
            self._step += 1

        while self._step < self.steps:
            chosen = self._choose(losses, batch * min(STEPS_PER_DRAW, self.steps - self._step))
            anchors = self._anchors.take(chosen)
            labelled = self._labelled[chosen]
            lessons = draw_lessons(
                self._training_set, self.verifier, anchors, labelled, self._settings.perturbation, rng
            )
            shards = [lessons.take(slice(start, start + SHARD_SIZE)) for start in range(0, len(chosen), SHARD_SIZE)]
            pairs = list(zip(cycle(per_shard), shards))
            map_on_threads(call, (partial(show, *pair) for pair in pairs[:SHARDS]), self._threads)
            results = []
            for first in range(0, len(pairs), SHARDS):
                now, following = pairs[first : first + SHARDS], pairs[first + SHARDS : first + 2 * SHARDS]
                results += map_on_threads(call, (partial(learn, *pair) for pair in now), self._threads)
                # The update is one thread's work, so the others cut the next crops meanwhile.
                jobs: list[Callable[[], None]] = [update, *(partial(show, *pair) for pair in following)]
                map_on_threads(call, jobs, self._threads)
            class_losses, box_losses = map(np.concatenate, zip(*results, strict=True))
            losses[chosen] += 0.6 * (class_losses.clip(max=HARD_LOSS) - losses[chosen])
            yield Losses(self._step * batch, float(class_losses.mean()), float(box_losses.mean()))

    def _first_losses(self) -> np.ndarray:
        """Until an anchor has been drawn, it is taken to be as hard as the cascade found it."""
        ranks = np.argsort(np.argsort(self._anchors.confidences, kind="stable")) / len(self._labelled)
        return np.where(self._labelled, 0.3, 0.3 * ranks**4 + np.isinf(self._anchors.confidences) * HARD_LOSS)

    def _choose(self, losses: np.ndarray, count: int) -> np.ndarray:
        anchors = self._anchors
        labelled = self._labelled
        near = ~labelled & (anchors.objects != NO_OBJECT)
        far = ~labelled & ~near & anchors.vouched.any(axis=1)
        classes = self._training_set.plan.objects.classes[anchors.objects[labelled]]
        chances = losses + EASY_LOSS
        chances[labelled] = (losses[labelled] + 0.5) / np.sqrt(np.bincount(classes)[classes])
        chances[~(labelled | near | far)] = 0
        for kind, share in ((labelled, LABELLED_SHARE), (near, NEAR_SHARE), (far, 1 - LABELLED_SHARE - NEAR_SHARE)):
            chances[kind] *= share / (chances[kind].sum() or 1)
        return self._rng.choice(len(chances), count, p=chances / chances.sum())


def _new_verifier(training_set: TrainingSet, settings: Settings, rng: np.random.Generator) -> Verifier:
    classes = training_set.plan.classes
    colour = settings.colour == "always" or (settings.colour == "auto" and training_set.in_colour)
    side = settings.verifier_side or (SIDE_FOR_CLASSES if len(classes) > 1 else SIDE)
    convolutions = list(CONVOLUTIONS)
    if side // 8 > LARGEST_MAP:
        convolutions.append(CONVOLUTIONS[-1])
    outputs = LOGITS.start + 1 + len(classes)
    network = new_network(side, 4 if colour else 2, convolutions, HIDDEN, outputs, rng)
    return Verifier(network, MARGIN, np.array([each.angle_period for each in classes]))
