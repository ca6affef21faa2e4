"""Training a network: Muon for the hidden layers and Adam for the rest.

Muon (Jordan et al., 2024) gives every direction of a layer's update the same length. A small network then needs no
batch normalisation, and learns from far fewer samples.
"""

import math
from collections.abc import Sequence

import numpy as np

from lisa_studio.engine.memory import aligned_copy
from lisa_studio.engine.simd import LANES
from lisa_studio.engine.verifier.network import Layer, Network

MUON_RATE, ADAM_RATE = 0.05, 0.004
MOMENTUM = 0.9
ADAM_MEMORY = 0.99
WEIGHT_DECAY = 0.03  # for each unit of Muon's rate
WARM_UP = 0.03  # of the steps
_QUINTIC = (3.4445, -4.7750, 2.0315)  # Jordan's; a few applications take every singular value near 1
_ITERATIONS = 4


def new_network(
    side: int, inputs: int, convolutions: Sequence[tuple[int, int]], hidden: int, outputs: int, rng: np.random.Generator
) -> Network:
    """3 x 3 `convolutions`, each given by its outputs and its stride, and then two dense layers."""
    layers = []
    size = side
    for depth, stride in convolutions:
        layers.append(_new_layer((3, 3, inputs, depth), stride, 1, rng))
        inputs = depth
        size = (size - 1) // stride + 1
    layers.append(_new_layer((size, size, inputs, hidden), 1, 0, rng))
    layers.append(_new_layer((1, 1, hidden, math.ceil(outputs / LANES) * LANES), 1, 0, rng))
    layers[-1].weights[:] *= 0.05
    return Network(side, tuple(layers))


def _new_layer(shape: tuple[int, int, int, int], stride: int, padding: int, rng: np.random.Generator) -> Layer:
    weights = rng.standard_normal(shape, np.float32) * np.float32(math.sqrt(2 / math.prod(shape[:3])))
    return Layer(aligned_copy(weights), np.zeros(shape[3], np.float32), stride, padding)


class Optimiser:
    """Changes a network's weights in place. Limit BLAS to one thread around it, so that its sums do not vary."""

    def __init__(self, network: Network, pace: float) -> None:
        self._arrays = [array for layer in network.layers for array in (layer.weights, layer.biases)]
        self._hidden = range(0, len(self._arrays) - 2, 2)
        self._means = [np.zeros_like(array) for array in self._arrays]
        self._squares = [np.zeros_like(array) for array in self._arrays]
        self._steps = 0
        self._pace = pace  # multiplies both rates

    def step(self, shards: Sequence[Sequence[np.ndarray]], done: float) -> None:
        """From `Gradients.backward`'s gradients for each shard of a batch, and the share of training done."""
        self._steps += 1
        pace = self._pace * min((done + 1e-3) / WARM_UP, (1 - done) / (1 - WARM_UP))
        for number, (gradient, *others) in enumerate(zip(*shards, strict=True)):
            for other in others:
                gradient += other
            (self._muon if number in self._hidden else self._adam)(number, gradient, pace)

    def _muon(self, number: int, gradient: np.ndarray, pace: float) -> None:
        array, mean = self._arrays[number], self._means[number]
        mean *= MOMENTUM
        mean += gradient
        gradient += MOMENTUM * mean  # Nesterov's look ahead
        array *= 1 - pace * MUON_RATE * WEIGHT_DECAY
        array -= _orthogonalised(gradient.reshape(-1, array.shape[-1]), pace * MUON_RATE).reshape(array.shape)

    def _adam(self, number: int, gradient: np.ndarray, pace: float) -> None:
        array, mean, square = self._arrays[number], self._means[number], self._squares[number]
        mean += (1 - MOMENTUM) * (gradient - mean)
        square += (1 - ADAM_MEMORY) * (gradient * gradient - square)
        unbiased = math.sqrt(1 - ADAM_MEMORY**self._steps) / (1 - MOMENTUM**self._steps)
        array -= pace * ADAM_RATE * unbiased * mean / (np.sqrt(square) + 1e-8)


def _orthogonalised(matrix: np.ndarray, length: float) -> np.ndarray:
    """Newton-Schulz, carried out on the small Gram matrix, so that the tall one is multiplied only twice."""
    gram = matrix.T @ matrix
    # This bounds the largest singular value far more tightly than the matrix's own norm does.
    bound = float(np.linalg.norm(gram.astype(np.float64))) + 1e-20
    gram /= bound
    identity = np.eye(len(gram), dtype=np.float32)
    total = identity * np.float32(length / math.sqrt(bound))
    for iteration in range(_ITERATIONS):
        factor = _QUINTIC[0] * identity + _QUINTIC[1] * gram + _QUINTIC[2] * (gram @ gram)
        total = total @ factor
        if iteration + 1 < _ITERATIONS:
            gram = factor @ gram @ factor
    return matrix @ total
