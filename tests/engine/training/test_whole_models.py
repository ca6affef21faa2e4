"""Cascades with a verifier behind them, trained and then run on scenes that they have not seen."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from lisa_studio import Detector, train
from lisa_studio.boxes import Box, Boxes, angle_between
from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.detector import EVERY_BOX, Cost
from lisa_studio.engine.training import trainer
from lisa_studio.engine.training.images import TrainingClass
from lisa_studio.engine.training.label_habits import with_label_habits
from lisa_studio.engine.training.plan import make_plan
from lisa_studio.engine.training.settings import PRESETS
from lisa_studio.engine.training.trainer import refreshed
from lisa_studio.engine.training.training_set import gather
from lisa_studio.engine.verifier.judgement import held_inside, judge
from lisa_studio.engine.verifier.verifier import Verifier
from lisa_studio.jobs.datasets.data import open_data
from lisa_studio.jobs.evaluation.scoring import evaluate
from lisa_studio.overlap import best_overlaps
from tests.engine.training.scenes import THING, image, learn, quick, shapes

KINDS = ["block", "diamond"]


def on_unseen(detector, kinds, **looks):
    """Each true box, the detection on it, and their IoU. There must be no other detections to speak of."""
    pairs, extra = [], 0
    for seed in range(100, 112):
        pixels, boxes = shapes(seed, kinds, **looks)
        found = detector.detect(pixels)
        nearest, fits = best_overlaps(boxes, [each.box for each in found])
        pairs += [(box, found[index], fit) for box, index, fit in zip(boxes, nearest, fits, strict=True) if fit > 0.5]
        extra += len(found) - (fits > 0.5).sum()
    assert len(pairs) >= 11 * len(kinds)
    assert extra <= 2
    return pairs


def test_one_model_names_each_class_and_gives_each_box_its_shape():
    images = [image(*shapes(seed, KINDS, (0.5, 2)), classes=[0, 1]) for seed in range(20)]
    _, detector = learn(images, quick(stages=19, verifier_samples=20_000), classes=list(map(TrainingClass, KINDS)))
    assert len(detector.branches) == 1
    for kind in KINDS:
        pairs = on_unseen(detector, [kind], aspects=(0.5, 2))
        assert {found.class_name for _, found, _ in pairs} == {kind}
        assert np.median([fit for *_, fit in pairs]) > 0.85


def test_an_image_that_is_incomplete_for_a_class_does_not_teach_that_its_objects_are_background():
    def scene(seed):
        pixels, boxes = shapes(seed, KINDS)
        return image(pixels, boxes, classes=[0, 1]) if seed < 3 else image(pixels, boxes[:1], complete=frozenset([0]))

    _, detector = learn(
        list(map(scene, range(20))), quick(verifier_samples=15_000), classes=list(map(TrainingClass, KINDS))
    )
    assert {found.class_name for _, found, _ in on_unseen(detector, ["diamond"])} == {"diamond"}


@pytest.mark.parametrize(
    ("kind", "period", "labels_turned", "verifier", "error"),
    [("block", 180, True, False, 6), ("wedge", 360, True, True, 4), ("wedge", 360, False, True, 4)],
)
def test_the_window_turns_onto_objects_at_any_angle(kind, period, labels_turned, verifier, error):
    images = [image(*shapes(seed, [kind] * 2, (2, 2.5), labels_turned)) for seed in range(12)]
    settings = quick(stages=42, samples=1200, verifier=verifier, verifier_samples=20_000)
    _, detector = learn(images, settings, classes=[TrainingClass(kind, period)])
    pairs = on_unseen(detector, [kind], aspects=(2, 2.5), turned=True)
    errors = [abs(angle_between(box.angle, found.angle, period)) for box, found, _ in pairs]
    assert np.median(errors) < error
    assert all(0 <= found.angle < period for _, found, _ in pairs)


def test_one_box_is_enough_to_find_others():
    _, detector = learn([image(*shapes(0, ["diamond"]))], quick(stock_negatives=True, verifier_samples=10_000))
    assert detector.about["rough"]
    on_unseen(detector, ["diamond"])


def test_a_few_more_labels_refresh_the_verifier_and_many_more_do_not():
    images = [image(*shapes(seed, ["diamond"])) for seed in range(12)]
    _, first = learn(images[:4], quick())
    weights = first.model.verifier.network.layers[0].weights.copy()
    model = refreshed(first.model, gather(images[:5], THING, quick()), quick(), 1)
    assert model.branches[0].cascade is first.branches[0].cascade
    assert np.array_equal(first.model.verifier.network.layers[0].weights, weights)
    assert not np.array_equal(model.verifier.network.layers[0].weights, weights)
    on_unseen(Detector(model), ["diamond"])
    assert refreshed(model, gather(images, THING, quick()), quick(), 1) is None


def test_an_unusual_size_is_doubted_and_counted_unless_sizes_are_given():
    _, detector = learn([image(*shapes(seed, ["diamond"])) for seed in range(20)], quick(verifier_samples=12_000))
    enlarged, cost = cv2.resize(shapes(100, ["diamond"])[0], None, fx=4, fy=4), Cost()
    (free,) = detector.detect(enlarged, min_size=80)
    doubted = detector.detect(enlarged, threshold=EVERY_BOX)
    on_it = doubted[best_overlaps(free.box, [each.box for each in doubted])[0][0]]
    assert free.score - on_it.score == pytest.approx(detector.model.verifier.max_size_cost, abs=1.5)
    strict = detector.with_thresholds({"thing": free.score - detector.score_scale - 0.5})
    assert not any(each.box.h > 80 for each in strict.detect(enlarged, cost=cost))
    assert cost.unusual_sizes == 1


def test_the_trainer_is_no_worse_than_it_was_on_the_samples_faces():
    """A shorter schedule of the default method keeps it quick. It reaches about 0.95."""
    labels = open_data(SAMPLE_DATA / "labels.json")
    scenes = [each for each in labels.images if each.complete and each.objects()]
    held_out = {each.id for each in scenes[::2]}
    images = tuple(replace(each, split="test" if each.id in held_out else "train") for each in labels.images)
    labels = replace(labels, images=images)
    figures = evaluate(train(labels, settings=PRESETS["instant"]), labels).figures()
    assert figures["ap"] > 0.9


@pytest.mark.parametrize("upright_at_border", [False, True])
def test_a_turned_box_at_the_border_is_written_as_its_labels_are(upright_at_border):
    cut = Box(0, 40, 30, 40) if upright_at_border else Box(-15, 40, 60, 20, 30)
    images = [image(np.zeros((200, 200), np.uint8), [cut, Box(90, 90, 60, 20, 30)])] * 5
    plan = make_plan(images, [TrainingClass("car", 180)], quick())
    verifier = with_label_habits(Verifier(None, 0.4, np.array([180])), plan)
    found = Boxes.of([Box(-15, 40, 60, 20, 30), Box(90, 90, 60, 20, 30)])
    unmoved = np.zeros((2, 16), np.float32)
    held = judge(found, found.sides.copy(), unmoved, np.ones((2, 1), bool), verifier.reading, (200, 200)).boxes
    assert not upright_at_border or np.array_equal(held_inside(found, np.full((2, 2), 200)).array, held.array)
    assert held.angles.tolist() == [0 if upright_at_border else 30, 30]
    assert (held.xyxy[0, 0] == 0) == upright_at_border
    assert held.xyxy[0, 1:] == pytest.approx(found.xyxy[0, 1:])


def test_the_verifier_learns_less_where_the_cascade_alone_finds_everything(monkeypatch):
    monkeypatch.setattr(trainer, "ENOUGH_TO_BE_SURE", 3)
    monkeypatch.setattr(trainer, "SAMPLES_IF_SOLVED", 2400)
    done, _ = learn([image(*shapes(seed, ["diamond"])) for seed in range(20)], quick(verifier_samples=9000))
    assert done.losses[-1].samples == 2400
