"""A convolutional network, forwards and backwards, as matrix products."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lisa_studio.engine import memory, simd
from lisa_studio.engine.kernels import kernel_using
from lisa_studio.engine.memory import aligned_zeros, at, fill_bytes
from lisa_studio.engine.simd import LANES, PAIRED_PRODUCTS, WIDEST, load, store, where_positive, zeros
from lisa_studio.engine.verifier.products import Matrix, Product, Products


class Layer(NamedTuple):
    """A convolution and, except in the last layer, a ReLU. One as large as its input is a dense layer."""

    weights: np.ndarray  # (side, side, inputs, outputs) float32; outputs are a multiple of LANES
    biases: np.ndarray  # (outputs,) float32
    stride: int
    padding: int


@dataclass(frozen=True, eq=False)
class Network:
    side: int  # of its input, in pixels
    layers: tuple[Layer, ...]

    @property
    def sides(self) -> list[int]:
        """Of the input, and of each layer's output."""
        sides = [self.side]
        for layer in self.layers:
            sides.append((sides[-1] + 2 * layer.padding - len(layer.weights)) // layer.stride + 1)
        return sides


class _Offsets(NamedTuple):
    """Where a layer reads and writes, in numbers from the start of its input and of its output."""

    patches: np.ndarray  # the first input of each output pixel, crop by crop
    taps: np.ndarray  # from there to each of its inputs
    pixels: np.ndarray  # each output pixel
    weights: np.ndarray  # each tap's row of weights


class Activations:
    """Memory to take up to `capacity` crops through a network. For one thread at a time.

    The weights may change in place, unless it is `quantised`, which is faster where the processor allows it.
    """

    def __init__(self, network: Network, capacity: int, quantised: bool = False) -> None:
        layers = network.layers
        paddings = [*(layer.padding for layer in layers), 0]
        sides = [side + 2 * padding for side, padding in zip(network.sides, paddings, strict=True)]
        self.network = network
        self.capacity = capacity
        # (capacity, depth, side, side), with the first layer's padding on each border, which must stay zero.
        self.inputs = aligned_zeros((capacity, layers[0].weights.shape[2], sides[0], sides[0]), np.float32)
        self.maps = [self.inputs.transpose(0, 2, 3, 1)] + [
            aligned_zeros((capacity, side, side, len(layer.biases)), np.float32)
            for side, layer in zip(sides[1:], layers, strict=True)
        ]
        self.offsets = [
            _offsets(layer, *maps, side)
            for layer, maps, side in zip(layers, pairwise(self.maps), network.sides[1:], strict=True)
        ]
        products = [
            Product(
                Matrix(source, own.patches, own.taps),
                Matrix(layer.weights, own.weights),
                Matrix(target, own.pixels),
                len(layer.biases),
                layer.biases,
                rectified=target is not self.maps[-1],
            )
            for layer, own, (source, target) in zip(layers, self.offsets, pairwise(self.maps), strict=True)
        ]
        if quantised and PAIRED_PRODUCTS:  # but for the first layer, whose inputs have signs
            products[1:] = (each if each.width % WIDEST else each.quantised() for each in products[1:])
        self._products = Products(products)

    def forward(self, count: int) -> np.ndarray:
        """(count, outputs) for the first `count` inputs. The next call overwrites them."""
        self._products.run(count, self.capacity)
        return self.maps[-1][:count, 0, 0]


class Transposes:
    """For each layer, its weights as (rows of its kernel, outputs, columns and inputs), to take errors back."""

    def __init__(self, network: Network) -> None:
        by_row = (layer.weights.reshape(len(layer.weights), -1, len(layer.biases)) for layer in network.layers)
        self._views = [weights.swapaxes(1, 2) for weights in by_row]
        self.arrays = [aligned_zeros(view.shape, np.float32) for view in self._views]
        self.update()

    def update(self) -> None:
        """After the weights have changed."""
        for array, view in zip(self.arrays, self._views, strict=True):
            array[...] = view


class Gradients:
    """Memory to take errors back through the layers of some `Activations`."""

    def __init__(self, activations: Activations, transposes: Transposes) -> None:
        layers = activations.network.layers
        self.arrays = [aligned_zeros(array.shape, np.float32) for layer in layers for array in layer[:2]]
        self.activations = activations
        # In each layer's output.
        self._errors = [aligned_zeros(each.shape, np.float32) for each in activations.maps[1:]]
        self._products = []
        for number, (layer, own) in enumerate(zip(layers, activations.offsets, strict=True)):
            above, width = self._errors[number], len(layer.biases)
            inputs = Matrix(activations.maps[number], own.taps, own.patches)
            products = [Product(inputs, Matrix(above, own.pixels), Matrix(self.arrays[2 * number], own.weights), width)]
            outputs = np.arange(width, dtype=np.int32)
            for row, transpose in enumerate(transposes.arrays[number] if number else ()):
                below, run = self._errors[number - 1][0, row], transpose.shape[1]
                errors = Matrix(above, own.pixels, outputs)
                products.append(Product(errors, Matrix(transpose, outputs * run), Matrix(below, own.patches), run))
            self._products.append(Products(products))

    def backward(self, errors: np.ndarray) -> list[np.ndarray]:
        """After `forward` on `capacity` inputs, and from the loss's gradient in its outputs: that in each layer's
        weights and then biases. The next call overwrites them."""
        maps, offsets = self.activations.maps, self.activations.offsets
        self._errors[-1][:, 0, 0] = errors
        for number, products in reversed(list(enumerate(self._products))):
            weights, biases = self.arrays[2 * number : 2 * number + 2]
            below = self._errors[number - 1] if number else self._errors[0][:0]
            rectified = number < len(offsets) - 1
            _prepare(self._errors[number], maps[number + 1], offsets[number].pixels, rectified, biases, weights, below)
            products.run()
        return self.arrays


def _offsets(layer: Layer, source: np.ndarray, target: np.ndarray, side: int) -> _Offsets:
    starts = slice(0, side * layer.stride, layer.stride)
    inner = slice((target.shape[1] - side) // 2, (target.shape[1] + side) // 2)
    taps = _places(source, np.s_[:1, : len(layer.weights), : len(layer.weights), :])
    weights = np.arange(len(taps), dtype=np.int32) * np.int32(len(layer.biases))
    return _Offsets(
        _places(source, np.s_[:, starts, starts, :1]), taps, _places(target, np.s_[:, inner, inner, :1]), weights
    )


def _places(array: np.ndarray, part: tuple[slice, ...]) -> np.ndarray:
    """How many numbers from an array's start each of a part of it lies."""
    steps = (
        np.arange(length)[own] * (stride // array.itemsize)
        for length, own, stride in zip(array.shape, part, array.strides, strict=True)
    )
    return np.ravel(sum(np.ix_(*steps))).astype(np.int32)


@kernel_using(memory, simd)
def _prepare(
    errors: np.ndarray,
    outputs: np.ndarray,
    pixels: np.ndarray,
    rectified: bool,
    biases: np.ndarray,
    weights: np.ndarray,
    below: np.ndarray,
) -> None:
    """Stop the errors of the outputs that a ReLU cut off, and sum the rest into the gradient of the biases. Clear
    what a layer's products add to: the gradient of its weights, and the errors below it."""
    for output in range(0, len(biases), LANES):
        total = zeros(LANES, np.float32)
        for pixel in range(len(pixels)):
            place = at(pixels, pixel) + output
            own = load(errors, place, LANES)
            if rectified:
                own = where_positive(load(outputs, place, LANES), own)
                store(errors, place, own)
            total = total + own
        store(biases, output, total)
    fill_bytes(weights, 0, weights.nbytes, 0)
    fill_bytes(below, 0, below.nbytes, 0)
