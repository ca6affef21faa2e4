"""Fills numba's cache before the kernels are needed. Compiling on a thread would make the window stutter."""

import multiprocessing
import os
import signal
from dataclasses import replace

from lisa_studio.bundled import BundledSample

_NICENESS = 10  # the person at the window comes first
_SCENES = 3
_ENLARGING_SIZE = 16  # so that the scan resizes, as it does for most models


def start_warm_up(*, training: bool = True) -> None:
    """In a process of its own, which ends with this one at the latest.

    A caller that is about to train compiles the `training` kernels itself, while the others are compiled here.
    """
    multiprocessing.get_context("spawn").Process(target=_warm_up, args=(training,), daemon=True).start()


def give_way() -> None:
    """Let other processes have the processor first."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def _warm_up(training: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    give_way()
    _use_detection()
    if training:
        _use_training()


def _use_detection() -> None:
    from lisa_studio.detector import Detector
    from lisa_studio.media.images import read_image

    detector = Detector.load("face")
    scene = read_image(BundledSample.FACES.folder / "scenes" / "01.jpg")
    for found in detector.detect(scene, _ENLARGING_SIZE, threads=1)[:1]:
        detector.align(scene, [found.box])
        detector.trace(scene, *found.window)


def _use_training() -> None:
    """The least that reaches every kernel. It writes nothing, so that it can be killed at any time."""
    import numpy as np

    from lisa_studio.boxes import Boxes
    from lisa_studio.engine.training.settings import Settings
    from lisa_studio.engine.training.trainer import Trainer
    from lisa_studio.engine.training.training_set import gather
    from lisa_studio.engine.verifier.judgement import held_inside
    from lisa_studio.jobs.datasets.data import open_data
    from lisa_studio.jobs.training.choices import make_request
    from lisa_studio.jobs.training.inputs import training_inputs

    labels = open_data(BundledSample.PARTS.folder / "labels.json")
    labels = replace(labels, images=labels.images[:_SCENES])
    least = Settings(stages=3, samples=200, candidates=40, verifier_samples=1000, colour="always")
    request = make_request(labels, None, least)
    training_set = gather(training_inputs(labels, request.class_names).images, request.classes, request.settings, 1)
    trainer = Trainer(training_set, request.settings, 1)
    list(trainer.rounds())
    trainer.model()
    held_inside(Boxes.of(), np.empty((0, 2), np.int64))  # only some turned labels call for it
