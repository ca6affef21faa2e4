import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from lisa_studio import Box, Detector
from lisa_studio.boxes import Boxes
from lisa_studio.detector import EVERY_BOX
from lisa_studio.engine.verifier.crops import Sources, sample_crops
from lisa_studio.engine.verifier.network import Activations, Gradients, Network, Transposes
from lisa_studio.engine.verifier.optimiser import new_network
from tests.random_models import random_picture, random_verified_model

seeds = st.integers(0, 2**32)


def plain_forward(network, inputs):
    maps = inputs.astype(np.float64)
    for number, (weights, biases, stride, padding) in enumerate(network.layers):
        padded = np.pad(maps, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
        patches = sliding_window_view(padded, weights.shape[:2], axis=(1, 2))[:, ::stride, ::stride]
        maps = np.einsum("nyxcij,ijco->nyxo", patches, weights) + biases
        maps = maps if number == len(network.layers) - 1 else maps.clip(0)
    return maps[:, 0, 0]


def loaded(seed, side, count):
    rng = np.random.default_rng(seed)
    network = new_network(side, 2, [(16, 2), (48, 1), (16, 2)], 32, 9, rng)
    for layer in network.layers:
        layer.biases[:] = rng.normal(0, 0.1, len(layer.biases))
    activations, inputs = Activations(network, count), rng.normal(0, 1, (count, side, side, 2)).astype(np.float32)
    activations.inputs[..., 1:-1, 1:-1] = inputs.transpose(0, 3, 1, 2)
    return rng, network, activations, inputs


@settings(max_examples=10)
@given(seeds, st.integers(5, 20), st.integers(1, 8))
def test_the_outputs_are_those_of_plain_convolutions(seed, side, count):
    _, network, activations, inputs = loaded(seed, side, 8)
    assert activations.forward(count) == pytest.approx(plain_forward(network, inputs[:count]), abs=1e-5)


@settings(max_examples=10)
@given(seeds, st.sampled_from([1e-3, 1, 1e3]), st.booleans())
def test_a_quantised_network_gives_the_same_to_three_digits_whatever_shares_its_batch(seed, scale, alike):
    rng = np.random.default_rng(seed)
    network = new_network(16, 2, [(16, 2), (32, 1), (64, 2)], 96, 9, rng)
    inputs = rng.normal(0, scale, (3, 16, 16, 2)) * np.array([1, 100, 0])[:, None, None, None]
    if alike:  # every sum is then about as large as it can be
        inputs[:2] = scale
        for layer in network.layers:
            layer.weights[:] = 0.01
    activations = Activations(network, 3, quantised=True)
    activations.inputs[..., 1:-1, 1:-1] = inputs.transpose(0, 3, 1, 2)
    outputs = activations.forward(3).copy()
    for own, plain in zip(outputs, plain_forward(network, inputs), strict=True):
        assert own == pytest.approx(plain, abs=3e-3 * abs(plain).max() + 1e-12)
    activations.inputs[1:] = 0
    assert np.array_equal(activations.forward(1)[0], outputs[0])


def test_a_very_deep_layer_is_quantised_as_finely_as_any():
    rng = np.random.default_rng(0)
    network, inputs = new_network(64, 2, [(32, 1)], 32, 9, rng), rng.normal(0, 1, (1, 64, 64, 2))
    activations = Activations(network, 1, quantised=True)
    activations.inputs[..., 1:-1, 1:-1] = inputs.transpose(0, 3, 1, 2)
    plain = plain_forward(network, inputs)
    assert activations.forward(1) == pytest.approx(plain, abs=3e-3 * abs(plain).max())


@settings(max_examples=5)
@given(seeds, st.integers(5, 16))
def test_the_gradients_are_the_slopes_of_the_outputs(seed, side):
    rng, network, activations, inputs = loaded(seed, side, 7)
    errors = rng.normal(0, 1, activations.forward(7).shape).astype(np.float32)
    gradients = iter(Gradients(activations, Transposes(network)).backward(errors))
    for number, layer in enumerate(network.layers):
        for name in ("weights", "biases"):
            step = rng.normal(0, 1e-7, getattr(layer, name).shape)
            layers = list(network.layers)
            layers[number] = layer._replace(**{name: getattr(layer, name) + step})
            change = plain_forward(Network(side, tuple(layers)), inputs) - plain_forward(network, inputs)
            assert (next(gradients) * step).sum() == pytest.approx((change * errors).sum(), rel=0.01, abs=1e-10)


@given(seeds)
def test_a_crop_is_the_box_straightened(seed):
    rng, picture = np.random.default_rng(seed), cv2.GaussianBlur(random_picture(seed)[..., 0], (0, 0), 2)
    boxes = Boxes.around(rng.uniform(0, 70, (1, 2)), rng.uniform(5, 50, 2), rng.uniform(0, 360))
    sources = Sources.of([(picture[None], (0, 0), 1)])
    (crop,) = sample_crops(sources.table, boxes, boxes.sides, 3, 12)
    to_crop = cv2.getAffineTransform(
        np.float32(boxes.corners[0, :3] - 0.5), np.float32([(0, 0), (12, 0), (12, 12)]) - 0.5
    )
    assert crop[0] == pytest.approx(
        cv2.warpAffine(picture, to_crop, (12, 12), borderMode=cv2.BORDER_REPLICATE), abs=1.5
    )
    assert (crop[1:] == 128).all()


@pytest.mark.parametrize("period", [0, 90, 360])
def test_the_explanation_ends_where_detection_does(period):
    detector, picture = Detector(random_verified_model(2, True, period)), random_picture(0)
    result, verifier = detector.scan(picture), detector.model.verifier
    alone = [number for number in range(len(result.objects.scores)) if (result.object_of_proposal == number).sum() == 1]
    best = result.objects.proposals[alone[0]]
    last = detector.explain(picture, result.proposals.boxes[best], result.proposals.branches[best])[-1]
    assert last.after.hull == pytest.approx(result.objects.boxes[alone[0]].hull, abs=1e-3)
    assert last.class_index == result.objects.classes[alone[0]]
    assert verifier.combined(last.score, result.proposals.scores[best]) >= result.objects.scores[alone[0]] - 1e-4
    assert last.probabilities.sum() == pytest.approx(1)
    assert np.ptp(last.relevance) > 0


def test_threads_do_not_change_what_is_found():
    detector, picture = Detector(random_verified_model(2, True, 180)), random_picture(0, 160, 120)
    found = detector.detect(picture, threshold=EVERY_BOX, threads=1)
    assert len(found) > 100
    assert detector.detect(picture, threshold=EVERY_BOX, threads=3) == found
    assert {each.angle for each in found if each.class_name == "washer"} == {0}


def test_aligning_keeps_to_the_class_that_was_asked_for():
    detector, boxes = Detector(random_verified_model(2)), [Box(5, 5, 20, 20), Box(30, 20, 15, 25)]
    for name in detector.class_names:
        assert [found.class_name for found in detector.align(random_picture(0), boxes, name.upper())] == [name] * 2
