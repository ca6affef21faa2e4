"""The table of unique codes (the paper's T), and the search in it."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from lisa_studio.engine.kernels import kernel

WORD_BITS = 64
WEIGHT_BITS = 4
MAX_WEIGHT = 2**WEIGHT_BITS - 1
NEAREST_OF_CATEGORY = 3  # a category's distance is the mean over this many of its examples: one alone is noisy


class CodeTable(NamedTuple):
    words: np.ndarray  # (words, unique codes) uint64: word by word, so that a search vectorises over the codes
    row_of_example: np.ndarray  # (examples,) uint32

    @classmethod
    def of(cls, bits: np.ndarray) -> "CodeTable":
        """From (examples, bits) bool."""
        unique, rows = np.unique(pack(bits), axis=0, return_inverse=True)
        return cls(np.ascontiguousarray(unique.T), rows.ravel().astype(np.uint32))


def pack(bits: np.ndarray) -> np.ndarray:
    """(n, bits) bool as (n, words) uint64."""
    return np.ascontiguousarray(np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % WORD_BITS))), 1, "little")).view(
        "<u8"
    )


@intrinsic
def _ones(context: Any, word: Any) -> Any:
    """The processor's own count of set bits."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


@kernel
def distances(table: CodeTable, bits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each example, the sum of the `weights`, 0 to MAX_WEIGHT, of the `bits` in which its code differs.

    The weights are split into their binary digits, so 64 weighted bits cost four counts.
    """
    sums = np.zeros(table.words.shape[1], np.uint64)
    digits = np.empty(WEIGHT_BITS, np.uint64)
    for word, stored in enumerate(table.words):
        code, digits[:] = np.uint64(0), 0
        for place in range(min(WORD_BITS, len(bits) - word * WORD_BITS)):
            code |= np.uint64(bits[word * WORD_BITS + place]) << np.uint64(place)
            for digit in range(WEIGHT_BITS):
                digits[digit] |= np.uint64(weights[word * WORD_BITS + place] >> digit & 1) << np.uint64(place)
        ones, twos, fours, eights = digits
        if twos | fours | eights:
            for row in range(len(sums)):
                differing = stored[row] ^ code
                low = _ones(differing & ones) + np.uint64(2) * _ones(differing & twos)
                high = _ones(differing & fours) + np.uint64(2) * _ones(differing & eights)
                sums[row] += low + np.uint64(4) * high
        else:
            for row in range(len(sums)):
                sums[row] += _ones((stored[row] ^ code) & ones)
    by_example = np.empty(len(table.row_of_example), np.uint32)
    for example, row in enumerate(table.row_of_example):
        by_example[example] = sums[row]
    return by_example


@kernel
def nearest(distances: np.ndarray, count: int, radius: float) -> np.ndarray:
    """The indices of the `count` least `distances` that are within `radius`, nearest first. A counting sort."""
    places = np.zeros(distances.max() + 2, np.int32)
    for distance in distances:
        places[distance + 1] += 1
    limit = 0  # the least distance that is left out
    while limit < len(places) - 1 and limit <= radius and places[limit] < count:
        places[limit + 1] += places[limit]
        limit += 1
    found = np.empty(places[limit], np.int64)
    for index, distance in enumerate(distances):
        if distance < limit:
            found[places[distance]] = index
            places[distance] += 1
    return found[:count]


@kernel
def by_category(distances: np.ndarray, labels: np.ndarray, categories: int) -> tuple[np.ndarray, np.ndarray]:
    """Each category's distance, and its nearest example."""
    least = np.full((categories, NEAREST_OF_CATEGORY), np.inf)
    leaders = np.zeros(categories, np.int64)
    for example, label in enumerate(labels):
        distance = float(distances[example])
        if distance < least[label, 0]:
            leaders[label] = example
        for place in range(NEAREST_OF_CATEGORY):
            least[label, place], distance = min(least[label, place], distance), max(least[label, place], distance)
    means = np.empty(categories, np.uint32)
    for label in range(categories):
        total, count = 0.0, 0
        while count < NEAREST_OF_CATEGORY and least[label, count] < np.inf:
            total, count = total + least[label, count], count + 1
        means[label] = round(total / count)
    return means, leaders
