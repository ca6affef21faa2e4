"""Building and running exports, and comparing what they find with what the engine does."""

import importlib.util
import json
import os
import shutil
import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest

from lisa_studio import Detector
from lisa_studio.engine.detection.grouping import Grouping
from lisa_studio.engine.verifier.crops import Conventions
from lisa_studio.model_io.c_export.folder import RUNTIME
from tests.random_models import random_model, random_verified_model

STRICT = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror")
RUNTIME_SOURCES = sorted(RUNTIME.glob("lisa*.c"))
PERIODS = (0, 180, 360, 90)


def needs(*programs):
    """In CI a missing program fails the test, so that none is skipped unseen."""
    skips = not os.environ.get("CI") and not all(map(shutil.which, programs))
    return pytest.mark.skipif(skips, reason=f"needs {' and '.join(programs)}")


def run(*command, **options):
    ended = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def binding_of(folder, symbol):
    specification = importlib.util.spec_from_file_location(symbol, folder / f"{symbol}.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def varied_detector(seed):
    """Seeds 0 to 7 have no verifier. Every constant has a value of its own, so that two cannot change places unseen."""
    rng = np.random.default_rng(seed)
    colour = seed // 4 % 2 == 1
    period = PERIODS[seed % 4]

    def grouping():
        return Grouping(*rng.uniform((0.3, 1, 0.5, 1, 0.2, 0), (0.6, 5, 2, 5, 0.8, 0.9)))

    if seed < 8:
        model = random_model(seed, colour, sloped=seed % 3 == 0, angle_period=period)
    else:
        model = random_verified_model(seed, colour, period)
        verifies_colour = colour != (seed % 3 == 0)
        network = random_verified_model(seed, verifies_colour).verifier.network
        for layer in network.layers:
            layer.biases[:] = rng.normal(0, 0.1, len(layer.biases))
        ranges = {"margin": (0.2, 0.6), "fit_weight": (1, 2), "cascade_weight": (0.1, 0.3), "cascade_offset": (1, 3)}
        ranges |= {"second_look": (-4, -1), "unmoved": (0.5, 0.9), "max_size_cost": (1, 6)}
        verifier = replace(
            model.verifier,
            network=network,
            keeps_inside=seed % 3 > 0,
            upright_at_border=seed % 3 < 2,
            usual_sizes=rng.uniform((2.5, 0.1, 0.1), (3.5, 0.5, 0.5), (3 * (seed % 5 > 0), 3)),
            grouping=grouping(),
            conventions=Conventions(*np.multiply(Conventions(), rng.uniform((0.5,) * 5 + (0.1,), 1.2))),
            **{name: rng.uniform(*limits) for name, limits in ranges.items()},
        )
        model = replace(model, verifier=verifier)
    overhang = rng.uniform(0, 0.3)
    branches = tuple(
        replace(
            branch,
            cascade=replace(branch.cascade, darkness=rng.uniform(4, 16)),
            grid=replace(branch.grid, overhang=overhang),
            grouping=grouping(),
            least_scores=(rng.uniform(-2, 0), rng.uniform(1, 3)),
            fastest_step_factor=1.1 + seed / 20,
            fastest_size_factor=1.6 - seed / 40,
        )
        for branch in model.branches
    )
    classes = tuple(each._replace(threshold=rng.uniform(-4, 0)) for each in model.classes)
    return Detector(replace(model, classes=classes, branches=branches, size_tolerance=rng.uniform(1.1, 1.4)))


def printed_by(program, pixels, folder, *arguments):
    """What an example, given as the words that start it, says of BGR or grey pixels."""
    cv2.imwrite(path := folder / ("photo.ppm" if pixels.ndim == 3 else "photo.pgm"), pixels)
    printed = json.loads(run(*program, path, *arguments))
    return [(each["class"], each["bbox"], each["score"], each.get("obb")) for each in printed]


def assert_same(found, expected, detector, tolerance=0.02):
    """`found` are rows of class, bbox, score and obb. Floats are summed in another order, so a rare box may differ."""
    turned = {each.name for each in detector.classes if each.angle_period}
    rows = np.array([(*bbox, score, *(obb or (0,) * 5)) for _, bbox, score, obb in found]).reshape(-1, 10)
    names = np.array([name for name, *_ in found], object)
    shared = 0
    for each in expected:
        row = (*each.box.hull, each.score, *(each.box.obb if each.class_name in turned else (0,) * 5))
        shared += ((abs(rows - row) < tolerance).all(axis=1) & (names == each.class_name)).any()
    assert shared >= 0.98 * max(len(found), len(expected)), f"{shared} of {len(found)} and {len(expected)}"
    scores = [score for _, _, score, _ in found]
    assert scores == sorted(scores, reverse=True)
