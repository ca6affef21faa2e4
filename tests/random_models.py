"""Models and pictures made of random numbers, which reach corners that a trained model does not."""

from dataclasses import replace

import cv2
import numpy as np

from lisa_studio.engine.detection.axes import AXES, TURN
from lisa_studio.engine.detection.branch import Branch
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.channels import plane_count
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.window import WindowShape
from lisa_studio.engine.model import Model
from lisa_studio.engine.result import ModelClass
from lisa_studio.engine.verifier.judgement import LOGITS
from lisa_studio.engine.verifier.optimiser import new_network
from lisa_studio.engine.verifier.verifier import Verifier


def random_branch(seed, colour=False, stages=14, sloped=False, angle_period=0):
    rng = np.random.default_rng(seed)
    width, height, context, bins = (int(n) for n in rng.integers((8, 8, -2, 2), (22, 22, 4, 9)))
    window = WindowShape(width, height, context, rng.uniform(0, 0.5), tuple(rng.uniform(1, 2, 2)), angle_period)
    across, down = (int(extent * (0.7 if angle_period else 1)) for extent in window.extent)
    features = rng.integers((0, -across, -down), (plane_count(colour), across + 1, down + 1), (stages, 2, 3))
    moves, slopes = rng.normal(0, 0.15, (2, stages, bins, len(AXES))).astype(np.float32)
    for table in (moves, slopes):
        table[..., TURN] *= angle_period > 0
    cascade = Cascade(
        window,
        features.astype(np.int16),
        np.sort(rng.integers(-30, 30, (stages, bins - 1))).astype(np.int16),
        rng.normal(0.1, 1, (stages, bins)).astype(np.float32),
        moves,
        slopes * np.float32(2 * sloped),
        rng.normal(-2, 0.7, stages).astype(np.float32),
        rng.random(stages) < 0.4,
    )
    bands, mean = np.zeros((stages, 2, 3), np.float32), np.zeros((height, width), np.uint8)
    return Branch(cascade, Grid(window, 0.25, rng.uniform(1.2, 1.6)), (0,), height, cascade.thresholds + 1, bands, mean)


def random_model(seed, colour=False, stages=14, sloped=False, angle_period=0):
    """Of one class, "thing", with one cascade and no verifier."""
    branch = random_branch(seed, colour, stages, sloped, angle_period)
    return Model((ModelClass("thing", 0.0, angle_period or None),), (branch,), branch.min_size)


def random_verified_model(seed, colour=False, angle_period=0, names=("nut", "bolt", "washer")):
    """Two cascades and a verifier. The first proposes every class but the last, and may turn."""
    rng, last = np.random.default_rng(seed), len(names) - 1
    first = replace(random_branch(seed, colour, angle_period=angle_period), classes=tuple(range(last)))
    second = random_branch(seed + 1)
    second = replace(second, classes=(last,), grid=replace(second.grid, scale_step=first.grid.scale_step))
    network = new_network(16, 4 if colour else 2, [(16, 2), (16, 2)], 32, LOGITS.start + 1 + len(names), rng)
    network.layers[-1].weights[:] *= 20
    periods = np.array([angle_period] * last + [0])
    classes = tuple(ModelClass(name, -1.0, int(period) or None) for name, period in zip(names, periods, strict=True))
    verifier = Verifier(network, 0.4, periods, cascade_weight=0.2)
    return Model(classes, (first, second), min(first.min_size, second.min_size), verifier)


def random_picture(seed, width=70, height=56):
    """BGR, with both smooth parts and noise."""
    rng = np.random.default_rng(seed)
    smooth = cv2.resize(rng.integers(0, 256, (height // 5 + 1, width // 5 + 1, 3), np.uint8), (width, height))
    return (smooth + rng.normal(0, 12, smooth.shape)).clip(0, 255).astype(np.uint8)
