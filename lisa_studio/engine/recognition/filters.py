"""The filter step: a feature split at its median is a bit, and a Hamming distance between codes ranks the examples."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import pydantic
from pydantic import Field

from lisa_studio.engine.kernels import kernel, kernel_using
from lisa_studio.engine.recognition import hamming
from lisa_studio.engine.recognition.examples import Examples
from lisa_studio.engine.recognition.hamming import MAX_WEIGHT, CodeTable
from lisa_studio.engine.recognition.triples import MAX_BITS, Triples, boost, boost_in_bags, draw_triples, votes_of

FILTER_ARRAYS = ("features", "splits", "spreads", "weights", "trust")
LEAST_BITS = 32  # a few bits can order every triple of a small set, and nothing else
RIDGE = 1.0  # added to the variances of the margins, which are about 1
_WORTH_SCREENING = 4  # times as many examples as screening would keep


class FilterName(StrEnum):
    WEIGHTED = "weighted"  # D_w
    HAMMING = "hamming"  # D_h
    CASCADE = "cascade"  # D_c
    RANDOM = "random"  # D_r
    POOL = "pool"  # D_a
    NONE = "none"


@pydantic.dataclasses.dataclass(frozen=True)
class Ranking:
    max_margin: Annotated[float, Field(ge=0.1, le=100)]  # from its split, in spreads, that a reading is believed
    averaged: Annotated[int, Field(ge=1, le=100)]  # a category is as far as this many of its examples: one is noisy
    screened: Annotated[int, Field(ge=0, le=1000)]  # of a large table, weigh only this many shortlists' worth; 0: all
    screening_bits: Annotated[int, Field(ge=0, le=10_000)]  # so many of the first, and best, choose those


RANKING = Ranking(max_margin=2, averaged=3, screened=16, screening_bits=192)


class Shortlist(NamedTuple):
    """Nearest first. With no filter it has everything, in the stored order, and no bits."""

    examples: np.ndarray  # for a category, its nearest example
    distances: np.ndarray  # from 0 to 1: the share of the weight that differs
    bits: np.ndarray  # the query's code
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Filter:
    """Every array has one entry for each bit."""

    features: np.ndarray  # int32: which of the readings
    splits: np.ndarray  # float32: a bit is set if its reading is greater
    spreads: np.ndarray  # float32: the standard deviation of the reading
    weights: np.ndarray  # float32
    trust: np.ndarray  # (bits, bits) float32, from a query's margins to evidence for each bit; empty for fixed weights
    ranking: Ranking = RANKING
    too_few_chosen: bool = False  # boosting chose under LEAST_BITS, so the first features stand in, with equal weights

    def bits(self, readings: np.ndarray) -> np.ndarray:
        return readings[..., self.features] > self.splits

    def margins(self, readings: np.ndarray) -> np.ndarray:
        return _margins(readings, self.features, self.splits, self.spreads, self.ranking.max_margin)

    def code_of(self, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One query's bits, and whole weights for them, up to MAX_WEIGHT.

        A bit counts little if its reading is close to the split, or if the other readings put it down to something
        that varies among alike examples, such as the light.
        """
        margins = self.margins(readings)
        return _weighed(margins, self.weights, self.trust @ margins if self.trust.size else np.sign(margins))


@kernel
def _margins(
    readings: np.ndarray, features: np.ndarray, splits: np.ndarray, spreads: np.ndarray, most: float
) -> np.ndarray:
    margins = np.empty(len(features), np.float32)
    for bit, feature in enumerate(features):
        margins[bit] = min(max((readings[feature] - splits[bit]) / spreads[bit], -most), most)
    return margins


@kernel_using(hamming, allocates=True)
def _weighed(margins: np.ndarray, weights: np.ndarray, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bits = margins > 0
    scaled = np.empty_like(weights)
    whole = np.ones(len(weights), np.uint8)
    for bit in range(len(bits)):
        scaled[bit] = weights[bit] * max(evidence[bit] if bits[bit] else -evidence[bit], np.float32(0))
    most = scaled.max()
    if most > scaled.min():
        for bit in range(len(bits)):
            whole[bit] = int(scaled[bit] * (np.float32(MAX_WEIGHT) / most) + np.float32(0.5))
    return bits, whole


@dataclass(frozen=True, eq=False)
class CodeIndex:
    """A filter, with the examples' codes under it."""

    filter: Filter
    examples: Examples

    @cached_property
    def table(self) -> CodeTable:
        return CodeTable.of(self.filter.bits(self.examples.readings))

    def shortlist(self, readings: np.ndarray, count: int, radius: float = 1) -> Shortlist:
        """The `count` nearest categories or examples, of those within `radius`."""
        examples = self.examples
        ranking = self.filter.ranking
        bits, weights = self.filter.code_of(readings)
        if examples.categories:
            each = hamming.distances(self.table, bits, weights)
            found, rows = hamming.by_category(each, examples.labels, len(examples.categories), ranking.averaged)
        elif 0 < _WORTH_SCREENING * ranking.screened * count <= len(examples):
            rows, found = hamming.screened_distances(
                self.table, bits, weights, count, ranking.screened, ranking.screening_bits
            )
        else:
            rows = None
            found = hamming.distances(self.table, bits, weights)
        total = int(weights.sum())
        chosen = hamming.nearest(found, count, float(radius * total))
        return Shortlist(chosen if rows is None else rows[chosen], found[chosen] / total, bits, weights)


def learn_filter(name: FilterName, examples: Examples, random_bits: int = MAX_BITS) -> Filter:
    stages = examples.extractor.stages
    everything = np.arange(examples.readings.shape[1], dtype=np.int32)
    if name is FilterName.RANDOM:
        return median_bits(examples, everything[stages:][:random_bits])
    # A cascade in front of a verifier is short, and has too few features to choose from. Random ones fill it up.
    counts = {FilterName.POOL: len(everything), FilterName.WEIGHTED: max(stages, MAX_BITS)}
    offered = median_bits(examples, everything[: counts.get(name, stages)])
    if name is FilterName.CASCADE:
        return offered
    bits = offered.bits(examples.readings)
    triples = draw_triples(examples, bits, np.random.default_rng(0))
    votes = votes_of(bits, triples)
    betas = boost(votes, weighted=False) if name is FilterName.HAMMING else boost_in_bags(votes)
    if np.count_nonzero(betas) >= min(LEAST_BITS, len(betas)):
        chosen = with_weights(offered, betas)
    else:
        chosen = replace(with_weights(offered, np.arange(len(betas)) < MAX_BITS), too_few_chosen=True)
    if name is FilterName.HAMMING:
        return chosen
    # The square root tempers weights that were fitted to few triples, and that the query's own now multiply.
    return replace(chosen, weights=np.sqrt(chosen.weights), trust=_trust(chosen, examples, triples))


def median_bits(examples: Examples, features: np.ndarray) -> Filter:
    """A bit for each of those features, with equal weights."""
    readings = examples.readings[:, features]
    spreads = readings.std(axis=0, dtype=np.float32).clip(1)
    return Filter(
        features, medians(readings), spreads, np.ones(len(features), np.float32), np.empty((0, 0), np.float32)
    )


def with_weights(offered: Filter, betas: np.ndarray) -> Filter:
    """The bits that have a beta, heaviest first."""
    weights = betas.astype(np.float32)
    kept = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    return Filter(offered.features[kept], offered.splits[kept], offered.spreads[kept], weights[kept], offered.trust)


def medians(readings: np.ndarray) -> np.ndarray:
    """Half-way between whole values, on whichever side of the median halves the examples better."""
    middle = np.floor(np.median(readings, axis=0))
    lower = abs((readings >= middle).mean(axis=0) - 0.5) < abs((readings > middle).mean(axis=0) - 0.5)
    return (middle + np.where(lower, -0.5, 0.5)).astype(np.float32)


def _trust(chosen: Filter, examples: Examples, triples: Triples) -> np.ndarray:
    """The inverse of the margins' covariance among alike examples."""
    margins = np.array([chosen.margins(readings) for readings in examples.readings])
    changes = margins[triples.queries] - margins[triples.alike]
    covariance = changes.T @ changes / max(1, 2 * len(changes))
    return np.linalg.inv(covariance + RIDGE * np.eye(len(covariance))).astype(np.float32)
