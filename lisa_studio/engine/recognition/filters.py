"""The filter step: a feature split at its median is a bit, and a Hamming distance between codes ranks the examples."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lisa_studio.engine.recognition.examples import Examples
from lisa_studio.engine.recognition.hamming import MAX_WEIGHT
from lisa_studio.engine.recognition.triples import MAX_BITS, Triples, boost, boost_in_bags, draw_triples, votes_of

FILTER_ARRAYS = ("features", "splits", "spreads", "weights", "trust")
LEAST_BITS = 32  # a few bits can order every triple of a small set, and nothing else
MAX_MARGIN = 2  # in spreads
RIDGE = 1.0  # added to the variances of the margins, which are about 1


class FilterName(StrEnum):
    WEIGHTED = "weighted"  # D_w
    HAMMING = "hamming"  # D_h
    CASCADE = "cascade"  # D_c
    RANDOM = "random"  # D_r
    POOL = "pool"  # D_a
    NONE = "none"


@dataclass(frozen=True, eq=False)
class Filter:
    """Every array has one entry for each bit."""

    features: np.ndarray  # int32: which of the readings
    splits: np.ndarray  # float32: a bit is set if its reading is greater
    spreads: np.ndarray  # float32: the standard deviation of the reading
    weights: np.ndarray  # float32
    trust: np.ndarray  # (bits, bits) float32, from a query's margins to evidence for each bit; empty for fixed weights

    def bits(self, readings: np.ndarray) -> np.ndarray:
        return readings[..., self.features] > self.splits

    def margins(self, readings: np.ndarray) -> np.ndarray:
        return ((readings[..., self.features] - self.splits) / self.spreads).clip(-MAX_MARGIN, MAX_MARGIN)

    def weights_for(self, readings: np.ndarray) -> np.ndarray:
        """Whole weights for one query's bits, up to MAX_WEIGHT.

        A bit counts little if its reading is close to the split, or if the other readings put it down to something
        that varies among alike examples, such as the light.
        """
        weights = self.weights
        if self.trust.size:
            margins = self.margins(readings)
            weights = weights * np.maximum(np.sign(margins) * (self.trust @ margins), 0)
        if (most := weights.max()) == weights.min():
            return np.ones(len(weights), np.uint8)
        return (weights * (MAX_WEIGHT / most) + 0.5).astype(np.uint8)


def learn_filter(
    name: FilterName,
    examples: Examples,
    stages: int,
    *,
    random_bits: int = MAX_BITS,
    plain: bool = False,
) -> Filter:
    """The first `stages` readings are the detector's, and the rest the random pool's.

    `plain` weights are the paper's: boosted once, and the same for every query.
    """
    readings, everything = examples.readings, np.arange(examples.readings.shape[1], dtype=np.int32)
    splits = medians(readings)
    features = {FilterName.POOL: everything, FilterName.RANDOM: everything[stages:][:random_bits]}.get(
        name, everything[:stages]
    )
    weights, trust = np.ones(len(features), np.float32), np.empty((0, 0), np.float32)
    triples, plain = None, plain or name is FilterName.HAMMING
    if name not in (FilterName.CASCADE, FilterName.RANDOM):
        bits = readings[:, features] > splits[features]
        triples = draw_triples(examples, bits, np.random.default_rng(0))
        votes = votes_of(bits, triples)
        betas = boost(votes, name is not FilterName.HAMMING) if plain else boost_in_bags(votes)
        if np.count_nonzero(betas) >= min(LEAST_BITS, len(features)):
            chosen = np.argsort(-betas, kind="stable")[: np.count_nonzero(betas)]
            features, weights = features[chosen], betas[chosen]
        else:
            features, weights = features[:MAX_BITS], weights[:MAX_BITS]
    spreads = readings[:, features].std(axis=0, dtype=np.float32).clip(1)
    fixed = Filter(features, splits[features], spreads, weights, trust)
    if triples is None or plain:
        return fixed
    # The square root tempers weights that were fitted to few triples, and that the query's own now multiply.
    return Filter(features, fixed.splits, spreads, np.sqrt(weights), _trust(fixed.margins(readings), triples))


def medians(readings: np.ndarray) -> np.ndarray:
    """Half-way between whole values, on whichever side of the median halves the examples better."""
    middle = np.floor(np.median(readings, axis=0))
    lower = abs((readings >= middle).mean(axis=0) - 0.5) < abs((readings > middle).mean(axis=0) - 0.5)
    return (middle + np.where(lower, -0.5, 0.5)).astype(np.float32)


def _trust(margins: np.ndarray, triples: Triples) -> np.ndarray:
    """The inverse of the covariance among alike examples."""
    changes = margins[triples.queries] - margins[triples.alike]
    covariance = changes.T @ changes / max(1, 2 * len(changes))
    return np.linalg.inv(covariance + RIDGE * np.eye(len(covariance))).astype(np.float32)
