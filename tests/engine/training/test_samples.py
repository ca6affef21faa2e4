import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lisa_studio.boxes import Box, Boxes, angle_between, rotate
from lisa_studio.engine.detection.axes import AXES, SHIFT, SIDES, TURN, laps_of
from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.training import training_set as training_set_module
from lisa_studio.engine.training.alignment import RIDGE, SMOOTHING, fit_regressors
from lisa_studio.engine.training.anchors import labelled_anchors
from lisa_studio.engine.training.boosting import PRIOR_WEIGHT, balanced_weights, bin_edges, bin_lookup, confidence_table
from lisa_studio.engine.training.images import TrainingClass
from lisa_studio.engine.training.lessons import GRAIN, draw_lessons
from lisa_studio.engine.training.mining import is_background, mine
from lisa_studio.engine.training.plan import make_plan
from lisa_studio.engine.training.pool import FeaturePool, read_samples
from lisa_studio.engine.training.positives import UNPERTURBED, Poses, perturb
from lisa_studio.engine.training.training_set import gather
from lisa_studio.engine.training.views import Views
from lisa_studio.engine.verifier.optimiser import new_network
from lisa_studio.engine.verifier.verifier import Verifier
from lisa_studio.overlap import ious
from tests.engine.training.scenes import THING, flags, image, learn, pure, quick

seeds = st.integers(0, 2**32)
BLANK = np.zeros((300, 400), np.uint8)
MOVED = UNPERTURBED.model_copy(update={"shift": 1, "scale": 1})


def decode_turns(points, period):
    """The degrees that (n, 3) values of the TURN axes stand for."""
    cos, sin, head = points.T
    degrees = np.degrees(np.arctan2(sin, cos)) / laps_of(period) + 180 * ((period == 360) & (head < 0))
    return degrees * bool(period)


def views_of(training_set, light=0):
    return Views(training_set, training_set.plan.branches[0], training_set.training.backgrounds, False, light)


def copies_of(training_set, views, perturbation, count):
    side = training_set.training
    return perturb(side, side.objects_of(views.branch), views, perturbation, count, np.random.default_rng(0))


def bars(period):
    """White bars of several shapes on black."""
    images = []
    for width, angle in [(60, 20), (90, 100), (110, 250), (75, 330), (100, 0)]:
        box = Box.around(200, 150, width, 40, angle * bool(period))
        along = rotate(np.argwhere(BLANK == 0)[:, ::-1] + 0.5 - box.centre, -box.angle)
        inside = (abs(along) <= (box.w / 2, box.h / 2)).all(axis=1)
        images.append(image(255 * inside.reshape(BLANK.shape).astype(np.uint8), [box]))
    return gather(images, [TrainingClass("bar", period, rotation=0)], quick())


def box_of(weights, xs, ys):
    """Centre, length, thickness and angle of a bar, from its moments."""
    points = np.stack([xs.ravel(), ys.ravel()])
    spreads, directions = np.linalg.eigh(np.cov(points, aweights=weights.ravel()))
    angle = np.degrees(np.arctan2(*directions[::-1, 1]))
    return (*np.average(points, axis=1, weights=weights.ravel()), *(12 * spreads[::-1]) ** 0.5), angle


@pytest.mark.parametrize("period", [0, 180])
def test_a_copys_pose_leads_from_its_window_to_the_object(period):
    training_set = bars(period)
    views = views_of(training_set)
    views.backgrounds = [part._replace(octaves=[0 * part.octaves[0]]) for part in views.backgrounds]
    copies = copies_of(training_set, views, MOVED, 50)
    for patch, box in zip(copies.patches[:, 0] / 255, copies.poses.boxes(views.branch.window), strict=True):
        found, angle = box_of(patch, *(np.indices(patch.shape)[::-1] + 0.5))
        assert found == pytest.approx(box.obb[:4], abs=1)
        assert abs(angle_between(angle, box.angle, 180)) < 2
    assert np.ptp(copies.poses.shifts, axis=0).min() > 0.15
    assert np.ptp(copies.poses.angles) >= period


@pytest.mark.parametrize("period", [0, 180, 360])
def test_a_lessons_answer_leads_from_its_crop_to_the_object(period):
    training_set, rng = bars(period), np.random.default_rng(0)
    verifier = Verifier(new_network(64, 2, [(16, 2)], 16, 10, rng), 2.0, np.array([period]))
    anchors = labelled_anchors(training_set).take(np.arange(40) % 4)
    lessons = draw_lessons(training_set, verifier, anchors, np.ones(40, bool), MOVED, rng)
    crops, units = lessons.crops(verifier, np.zeros(GRAIN, np.float32)), verifier.conventions
    turns = decode_turns(lessons.alignments[:, TURN], period)
    for crop, sides, answer, turn in zip(crops, abs(lessons.frames.sides), lessons.alignments, turns, strict=True):
        found, angle = box_of(crop[0], *((np.indices((64, 64))[::-1] - 31.5) * sides[:, None, None] / 64))
        own_sides = sides - sides.sum() / 3  # without the margin
        wanted = *answer[SHIFT] * units.shift_unit * sides, *own_sides * np.exp(answer[SIDES] * units.sides_unit)
        assert found == pytest.approx(wanted, abs=2.5)
        assert abs(angle_between(angle, turn, 180)) < 2
    assert (lessons.frames.widths < 0).any()


def test_a_mined_patch_scores_in_training_what_it_scored_in_the_scan():
    trainer, detector = learn(flags(), pure(stages=6))
    cascade, no_poses = detector.branches[0].cascade, Poses(np.empty((0, 2)), np.empty((0, 2)), np.empty(0))
    negatives, _ = mine(views_of(trainer.training_set), cascade, 200, 64, 0.01, [5], 2)
    patches = negatives.patches[:0], negatives.patches
    samples = read_samples(cascade, FeaturePool(cascade.window, False), patches, no_poses, 2)
    assert cascade.applies.any()
    assert samples.alive.sum() == 200
    assert samples.confidences.tolist() == negatives.confidences.tolist()


def test_a_negatives_box_is_where_its_pixels_came_from(monkeypatch):
    monkeypatch.setattr(training_set_module, "MAX_BACKGROUND_PIXELS", 1e6)
    ramp = np.tile(np.linspace(0, 255, 1600).astype(np.uint8), (1200, 1))
    training_set = gather([*flags(complete=frozenset()), *(image(ramp) for _ in range(3))], THING, quick())
    views = views_of(training_set)
    window = views.branch.window
    negatives, _ = mine(views, Cascade.blank(window, 0, 2), 300, 64, 1, [0], 2)
    assert training_set.background_pixels(stock=False) < 1.1e6
    assert len({background.pixel_size for background in views.backgrounds}) > 1
    middles = negatives.patches[:, 0, window.reach[1], window.reach[0]]
    assert np.median(abs(middles - Boxes(negatives.boxes).centres[:, 0] * 255 / 1600)) < 1.5


@settings(max_examples=15)
@given(seeds, st.floats(20, 70))
def test_no_alignment_takes_a_negative_onto_an_object(seed, size):
    rng, truth = np.random.default_rng(seed), Box(150, 120, 60, 40)
    plan = make_plan([image(BLANK, [truth])], THING, quick())
    (branch,) = plan.branches
    starts = rng.uniform((100, 80, size), (260, 200, size), (400, 3))
    clear = is_background(plan, branch, 0, branch.window.boxes(starts))
    moves = rng.uniform(-0.5, 0.5, (100 * clear.sum(), len(AXES)))
    moves[:, SIDES] = moves[:, -1:]
    assert clear.any()
    assert ious(truth, branch.window.boxes(starts[clear].repeat(100, axis=0), moves)).max() < 0.5


@given(seeds)
def test_a_table_is_equation_7_on_bins_of_equal_weight(seed):
    rng, settings = np.random.default_rng(seed), quick(bins=5, shrinkage=1)
    weights = balanced_weights(rng.normal(1, 1, 2000), rng.normal(-1, 1, 3000), settings)
    values = rng.integers(80, 255, 2000), rng.integers(0, 200, 3000)
    histograms = [np.bincount(v, w, 255) for v, w in zip(values, weights, strict=True)]
    edges = bin_edges(sum(histograms), settings)
    bins, labels = bin_lookup(edges)[np.concatenate(values)], np.repeat([1, -1], [2000, 3000])
    for row, step in enumerate(confidence_table(*histograms, edges, settings)):
        inside = np.concatenate(weights) * (bins == row)
        assert inside.sum() == pytest.approx(1 / 5, abs=0.02)
        assert step == pytest.approx(inside @ labels / (inside.sum() + PRIOR_WEIGHT), abs=1e-6)


@given(seeds)
def test_regressors_are_the_joint_least_squares_solution(seed):
    rng = np.random.default_rng(seed)
    bins, residuals = rng.integers(0, 4, (3, 500)), rng.normal(0, 0.1, (500, len(AXES)))
    design = np.hstack([np.eye(4)[stage] for stage in bins])
    penalty = np.vstack([RIDGE**0.5 * np.eye(12), SMOOTHING**0.5 * np.kron(np.eye(3), np.diff(np.eye(4), axis=0))])
    expected = np.linalg.pinv(np.vstack([design, penalty]))[:, :500] @ residuals
    assert fit_regressors(bins, bins, residuals, quick(bins=4)).moves.reshape(12, -1) == pytest.approx(
        expected, abs=1e-6
    )


def test_light_alone_does_not_tell_positives_from_negatives():
    flat = np.full((300, 400), 150, np.uint8)
    training_set = gather([image(flat, [(150, 100, 40, 40)]) for _ in range(5)], THING, quick())
    copies = copies_of(training_set, views_of(training_set), UNPERTURBED.model_copy(update={"light": 0.5}), 2000)
    views = views_of(training_set, 0.5)
    window = views.branch.window
    negatives, _ = mine(views, Cascade.blank(window, 0, 2), 2000, 640, 6, [0], 2)

    def spreads(patches):
        row, middle = patches[:, 0, window.reach[1]].astype(float), window.reach[0]
        return row[:, middle].std(), (row[:, middle - 3] - row[:, middle + 3]).std()

    assert spreads(negatives.patches) == pytest.approx(spreads(copies.patches), rel=0.35)  # unlit, they are 0
    assert min(spreads(copies.patches)) > 3
