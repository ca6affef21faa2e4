from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lisa_studio import Box, Detector, UserError
from lisa_studio.detector import EVERY_BOX, Cost
from lisa_studio.engine.detection import scan as scan_module
from lisa_studio.engine.detection.cascade import STAGE_ARRAYS
from lisa_studio.engine.detection.cascade_kernel import alignments_of
from lisa_studio.engine.detection.channels import BORDER, Tile, compute_planes
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.detection.resizing import resize
from lisa_studio.engine.detection.scan import Search, scan
from lisa_studio.engine.detection.window import WindowShape
from tests.engine.detection.plain_algorithm import PLANES, box_reader, classify
from tests.random_models import random_model, random_picture, random_verified_model

seeds = st.integers(0, 2**32)


@settings(max_examples=8)
@given(seeds, st.integers(14, 70), st.sampled_from([13, 33, 36, 70]), st.integers(-20, 20), st.sampled_from([1, 3]))
def test_planes_hold_the_boxes_of_the_plain_channels(seed, width, height, corner, count):
    components = np.random.default_rng(seed).integers(0, 256, (count, 40, 50), np.uint8)
    planes = compute_planes(components, Tile(corner, -corner, width, height, True))
    box = box_reader(np.concatenate([components, np.full((3 - count, 40, 50), 128, np.uint8)]))
    for plane, (channel, side) in zip(planes, PLANES, strict=True):
        rows, columns = (range(BORDER - side // 2, length - BORDER - side // 2 + 1) for length in (height, width))
        plain = [[box(channel, side, x + corner, y - corner) for x in columns] for y in rows]
        assert plane[np.ix_(rows, columns)].tolist() == plain


@settings(max_examples=20)
@given(seeds, st.booleans(), st.booleans(), st.integers(-1, 2), st.sampled_from([0, 0, 90, 180, 360]))
def test_scan_and_trace_agree_with_the_plain_algorithm(seed, colour, sloped, level, period):
    detector, pyramid = Detector(random_model(seed, colour, 14, sloped, period)), Pyramid(random_picture(seed, 32, 26))
    (branch,) = detector.branches
    found, zoom = detector.survey(pyramid, 0, level), branch.grid.zoom(level)
    (survivors,) = scan([Search(branch.cascade, branch.grid, range(level, level + 1))], pyramid)
    box, agreed = box_reader(pyramid.level(zoom, branch.cascade.uses_colour)), []
    for start, state, alignment, end in zip(
        found.starts, found.states, alignments_of(found.states), found.boxes, strict=True
    ):
        trace = detector.trace(pyramid, *start)
        assert (trace.accepted, len(trace)) == (start.tolist() in survivors.starts.tolist(), state["stages_read"])
        assert (trace.score, trace.box.obb) == (state["confidence"], pytest.approx(end.obb))
        accepted, values, confidence, accumulated = classify(branch.cascade, box, *np.round(start[:2] * zoom))
        same = (trace.accepted, trace.values.tolist(), trace.score) == (accepted, values, confidence)
        agreed.append(same and np.allclose(alignment, accumulated, atol=1e-5 * bool(period), rtol=0))
    assert np.mean(agreed) >= (0.95 if period else 1)  # a sine in single precision may round a place the other way
    assert (found.windows, found.features) == (len(found.starts), found.states["stages_read"].sum())
    assert survivors.features == found.features
    assert survivors.states.tobytes() == found.states[branch.cascade.passed(found.states)].tobytes()


@settings(max_examples=10)
@given(seeds, st.booleans(), st.sampled_from([0, 360]))
def test_survivors_do_not_depend_on_tiles_threads_or_other_cascades(seed, colour, period):
    pyramid = Pyramid(random_picture(seed, 150, 110)[..., [0, 1, 2] if colour else 0])
    searches = [
        Search(each.cascade, each.grid, range(3)) for each in random_verified_model(seed, colour, period).branches
    ]
    (alone,) = scan(searches[:1], pyramid)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"TILE_WIDTH": 37, "TILE_HEIGHT": 23, "PIXELS_PER_THREAD": 0}.items():
            patch.setattr(scan_module, name, value)
        patch.setattr(scan_module, "_plan", scan_module._plan.__wrapped__)
        tiled, _ = scan(searches, pyramid, threads=3)
    rows = [
        sorted(np.column_stack([each.starts, each.confidences, each.boxes.array]).tolist()) for each in (alone, tiled)
    ]
    assert rows[0] == rows[1]


@pytest.mark.parametrize("colour", [False, True])
def test_an_image_prepared_by_any_model_gives_the_usual_boxes(colour):
    preparer, detector = Detector(random_model(3, not colour)), Detector(random_model(4, colour))
    picture = random_picture(0)
    usual, prepared = detector.detect(picture, threshold=EVERY_BOX), preparer.prepare(picture)
    preparer.detect(prepared)
    picture[:] = 0  # as a camera reuses its buffer
    assert detector.detect(prepared, threshold=EVERY_BOX) == usual != []


def test_one_detector_serves_several_threads_at_several_speeds():
    detector = Detector(random_model(3))
    jobs = [(random_picture(n, 90 + 7 * n, 80), n % 3 / 2) for n in range(24)]

    def detect(job):
        return detector.detect(job[0], threshold=EVERY_BOX, speed=job[1])

    expected = list(map(detect, jobs))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(detect, jobs)) == expected
    assert any(expected)


def test_speed_reads_fewer_features_of_the_same_windows():
    detector, usual, fast = Detector(random_model(3)), Cost(), Cost()
    detector.detect(random_picture(0), cost=usual)
    detector.detect(random_picture(0), cost=fast, speed=1)
    assert fast.windows == usual.windows
    assert fast.features < usual.features


def test_speed_thins_the_grid_and_gives_up_the_smallest_sizes_unless_they_are_asked_for():
    (branch,) = random_model(3).branches
    branch = replace(branch, fastest_step_factor=2, fastest_size_factor=2)
    usual, fast, asked = (
        branch.search(300, 200, *options) for options in [(None, None, 0), (None, None, 1), (branch.min_size, None, 1)]
    )
    assert usual.grid == branch.grid
    assert fast.grid.step == asked.grid.step == 2 * usual.grid.step
    assert fast.levels.start > usual.levels.start == asked.levels.start


@given(st.integers(8, 400), st.integers(8, 60), st.floats(0.01, 0.5))
def test_every_whole_object_is_within_half_a_step_of_a_window(length, side, step):
    grid = Grid(WindowShape(side, side), step, 2**0.5)
    centres = np.array(grid.centres(length, side))
    for middle in np.arange(side / 2, length - side / 2):
        assert abs(centres - middle).min() <= grid.pixel_step(side) / 2 + 0.5


@settings(max_examples=100)
@given(seeds, st.integers(2, 40), st.one_of(st.integers(2, 40), st.integers(1000, 1100)), st.floats(0.5001, 3))
def test_resizing_gives_the_bytes_of_opencv(seed, height, width, zoom):
    components = np.random.default_rng(seed).integers(0, 256, (2, height, width), np.uint8)
    expected = [cv2.resize(each, None, None, zoom, zoom, cv2.INTER_LINEAR) for each in components]
    assert np.array_equal(resize(components, zoom), expected)


@given(st.floats(0.07, 2.5))
def test_a_level_keeps_coordinates(zoom):
    ys, xs = np.mgrid[:301, :411] + 0.5
    spot = (255 * np.exp(-((xs - 250.3) ** 2 + (ys - 170.6) ** 2) / 800)).round().astype(np.uint8)
    level = Pyramid(spot).level(zoom, False)[0]
    moments = cv2.moments(level)
    centre = [(moments[name] / moments["m00"] + 0.5) / zoom for name in ("m10", "m01")]
    assert centre == pytest.approx([250.3, 170.6], abs=0.3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (10, 40_000), (3000, 2, 4), (30, 30, 1)])
@pytest.mark.parametrize("period", [0, 360])
def test_images_of_any_shape_are_scanned_traced_and_aligned(shape, period):
    model = (
        random_verified_model(1, True, period)
        if period and max(shape) < 100
        else random_model(1, True, angle_period=period)
    )
    detector, image = Detector(model), np.full(shape, 90, np.uint8)
    assert all(np.isfinite(found.box).all() for found in detector.detect(image, min_size=6, threshold=EVERY_BOX))
    assert len(detector.trace(image, 0, 0, 500)) >= 1
    assert np.isfinite(detector.align(image, [Box(-5, -5, 300, 300)])[0].box).all()


def test_a_cascade_whose_arrays_are_in_fortran_order_finds_the_same():
    model = random_model(3)
    (branch,) = model.branches
    cascade = replace(
        branch.cascade, **{name: np.asfortranarray(getattr(branch.cascade, name)) for name in STAGE_ARRAYS}
    )
    reordered = Detector(replace(model, branches=(replace(branch, cascade=cascade),)))
    assert reordered.detect(random_picture(0)) == Detector(model).detect(random_picture(0)) != []


def test_a_view_or_a_read_only_image_detects_like_its_copy():
    detector, view = Detector(random_model(3)), random_picture(0, 200, 100)[:, ::-2, 1]
    frozen = view.copy()
    frozen.flags.writeable = False
    assert detector.detect(view) == detector.detect(frozen) == detector.detect(view.copy()) != []


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (None, {}, "NumPy array of uint8"),
        (np.zeros((9, 9)), {}, "NumPy array of uint8"),
        (np.zeros((9, 9, 2), np.uint8), {}, "has shape"),
        (np.zeros((9, 9), np.uint8), {"min_size": float("nan")}, "A size must be"),
        (np.zeros((9, 9), np.uint8), {"min_size": 50, "max_size": 20}, "swap them"),
        (np.zeros((9, 9), np.uint8), {"speed": 2}, "from 0 to 1"),
        (np.zeros((4000, 4000), np.uint8), {"min_size": 1}, "raise the size"),
    ],
)
def test_bad_arguments_are_named(image, options, message):
    with pytest.raises(UserError, match=message):
        Detector(random_model(1)).detect(image, **options)
