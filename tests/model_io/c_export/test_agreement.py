"""The engine is the reference: the runtime must find what it finds."""

import dataclasses
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lisa_studio import Detector
from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.engine import simd
from lisa_studio.engine.model import Model
from lisa_studio.engine.verifier import network
from lisa_studio.engine.verifier.verifier import Verifier
from lisa_studio.media.images import read_image
from lisa_studio.model_io.c_export.tables import model_source
from tests.c_programs import STRICT, assert_same, needs, printed_by, run
from tests.random_models import random_picture, random_verified_model

pytestmark = needs("cc")


def compare(export, pixels, **options):
    expected = export.detector.detect(pixels, threads=1, **options)
    assert_same(export.runtime(library=export.library, **options).detect(pixels), expected, export.detector)
    return len(expected)


def test_every_kind_of_model_finds_the_same(exports):
    counts = [
        compare(export, random_picture(seed, 131, 103)) + compare(export, random_picture(seed), threshold=-math.inf)
        for seed, export in enumerate(exports)
    ]
    assert min(counts) > 5


@settings(max_examples=150)
@given(
    data=st.data(),
    seed=st.integers(0, 1000),
    width=st.integers(1, 120),
    height=st.integers(1, 120),
    grey=st.booleans(),
    min_size=st.sampled_from([None, 9, 14.5, 30]),
    max_size=st.sampled_from([None, 30, 55]),
    speed=st.sampled_from([0, 0.4, 1]),
    threshold=st.sampled_from([None, -math.inf, -3]),
)
def test_any_image_and_options_give_the_same(exports, data, seed, width, height, grey, **options):
    pixels = random_picture(seed, width, height)
    compare(exports[data.draw(st.integers(0, len(exports) - 1))], pixels[..., 0] if grey else pixels, **options)


@pytest.mark.parametrize(("seed", "width", "height"), [(4, 700, 300), (8, 1100, 45), (13, 40, 800), (1, 900, 1)])
def test_images_of_several_tiles_give_the_same(exports, seed, width, height):
    assert compare(exports[seed], random_picture(seed, width, height), speed=1, threshold=-math.inf)


@pytest.mark.parametrize(("width", "height"), [(1, 15), (60, 1), (300, 3)])
def test_an_octave_with_a_side_of_one_pixel_gives_the_same(exports, width, height):
    assert compare(exports[1], random_picture(0, width, height), threshold=-math.inf)


@pytest.mark.parametrize("seed", [0, 12])
def test_every_pixel_format_gives_the_same_and_a_detector_keeps_nothing_of_the_last_image(exports, seed):
    runtime = exports[seed].runtime(library=exports[seed].library)
    pixels = random_picture(1)
    expected = runtime.detect(pixels)
    assert expected
    runtime.detect(random_picture(2, 150, 90))
    runtime.detect(random_picture(3)[..., 0])
    assert runtime.detect(pixels[..., ::-1], "rgb") == expected
    assert runtime.detect(cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA)) == expected
    assert runtime.detect(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGBA), "rgb") == expected


def test_a_level_whose_size_ends_in_a_half_is_rounded_as_in_the_engine(runtime_of):
    """Two branches' zooms differ in their last bit, which decides that."""
    model = random_verified_model(4)
    branches = (
        dataclasses.replace(each, grid=dataclasses.replace(each.grid, scale_step=1.2)) for each in model.branches
    )
    detector = Detector(dataclasses.replace(model, branches=tuple(branches)))
    assert len({round(105 * each.grid.zoom(1)) for each in detector.model.branches}) == 2
    pixels = random_picture(0, 105, 105)
    expected = detector.detect(pixels)
    assert expected
    assert_same(runtime_of(detector).detect(pixels), expected, detector)


def test_the_bundled_model_finds_the_same_faces(runtime_of):
    detector = Detector.load("face")
    runtime = runtime_of(detector)
    pictures = [read_image(path) for path in sorted(SAMPLE_DATA.glob("scenes/*.jpg"))[:4]]
    expected = [detector.detect(pixels, threads=1) for pixels in pictures]
    assert any(expected)
    for pixels, own in zip(pictures, expected, strict=True):
        assert_same(runtime.detect(pixels), own, detector)


def test_the_quantised_engine_agrees_to_a_tenth_of_a_pixel_and_of_a_score(runtime_of, monkeypatch):
    monkeypatch.setattr(network, "PAIRED_PRODUCTS", simd.PAIRED_PRODUCTS)
    detector = Detector.load("face")
    runtime = runtime_of(detector, threshold=-math.inf)
    for path in sorted(SAMPLE_DATA.glob("scenes/*.jpg"))[:4]:
        pixels = read_image(path)
        expected = detector.detect(pixels, threads=1, threshold=-math.inf)
        assert expected
        assert_same(runtime.detect(pixels), expected, detector, tolerance=0.1)


@needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_64_bit_arm_finds_the_same(exports, tmp_path):
    export = exports[13]
    pixels = random_picture(5, 160, 120)
    run("aarch64-linux-gnu-gcc", *STRICT, "-O2", "-static", *export.folder.glob("*.c"), "-lm", "-o", tmp_path / "arm")
    expected = export.detector.detect(pixels)
    assert expected
    assert_same(printed_by(["qemu-aarch64", tmp_path / "arm"], pixels, tmp_path), expected, export.detector)


def test_a_new_field_of_the_engine_is_not_forgotten(exports):
    """Its default would hide it from the random models."""
    source = model_source(exports[-1].detector.model, "model")
    fields = {field.name for kind in (Model, Verifier) for field in dataclasses.fields(kind) if field.init}
    written_otherwise = {"network", "angle_periods", "usual_sizes", "conventions"}
    left_out = {"about", "recognizers"}
    assert {name for name in fields if f"/* {name} */" not in source} == written_otherwise | left_out


@pytest.mark.parametrize(
    "pixels", [np.zeros((4, 4)), np.zeros(4, np.uint8), np.zeros((0, 4), np.uint8), np.zeros((4, 4, 2), np.uint8)]
)
def test_the_python_file_refuses_what_is_no_image(exports, pixels):
    with pytest.raises(ValueError, match="image"):
        exports[0].runtime(library=exports[0].library).detect(pixels)


@pytest.mark.parametrize("options", [{"min_size": 0.5}, {"min_size": 9, "max_size": 8}, {"speed": math.nan}])
def test_the_python_file_refuses_bad_options(exports, options):
    with pytest.raises(ValueError, match="Sizes must be"):
        exports[0].runtime(library=exports[0].library, **options).detect(random_picture(0))
