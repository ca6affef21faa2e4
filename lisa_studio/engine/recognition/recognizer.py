"""Section 3.3: filter, then refine."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lisa_studio.engine.recognition.descriptor import DETAIL, SHAPE
from lisa_studio.engine.recognition.examples import UNKNOWN, Examples, Value
from lisa_studio.engine.recognition.filters import Filter, FilterName, learn_filter
from lisa_studio.engine.recognition.hamming import CodeTable, by_category, distances, nearest
from lisa_studio.engine.recognition.neighbours import Neighbours, blend
from lisa_studio.engine.recognition.sighting import Sighting
from lisa_studio.engine.recognition.svm import Svms

KEPT_SHARE = 0.1  # the paper's usual speed-up is ten
LEAST_CANDIDATES = 5  # a shorter list saves no time worth its mistakes


class Limits(NamedTuple):
    """A match under either is "unknown"."""

    score: float
    similarity: float


class Shortlist(NamedTuple):
    """Nearest first. With no filter it has everything, in the stored order, and no bits."""

    examples: np.ndarray  # for a category, its nearest example
    distances: np.ndarray  # from 0 to 1: the share of the weight that differs
    bits: np.ndarray  # the query's code
    weights: np.ndarray


class Verdict(NamedTuple):
    guesses: dict[str, Value]  # empty if the shortlist is
    known: bool
    scores: np.ndarray  # for each of the shortlist: its SVM's decision value, or its cosine
    similarity: float  # the correlation with the nearest example that has that answer


class Answer(NamedTuple):
    """A recognition, with everything that led to it."""

    sighting: Sighting
    shortlist: Shortlist
    verdict: Verdict
    attributes: dict[str, Value]  # the guesses, or "unknown"
    seconds: dict[str, float]  # of each step


@dataclass(frozen=True, eq=False)
class Index:
    """A filter, with the examples' codes under it."""

    filter: Filter
    examples: Examples

    @cached_property
    def table(self) -> CodeTable:
        return CodeTable.of(self.filter.bits(self.examples.readings))

    def shortlist(self, readings: np.ndarray, count: int, radius: float = 1) -> Shortlist:
        """The `count` nearest categories or examples, of those within `radius`."""
        bits, weights = self.filter.bits(readings), self.filter.weights_for(readings)
        found, total, leaders = distances(self.table, bits, weights), int(weights.sum()), None
        if self.examples.categories:
            found, leaders = by_category(found, self.examples.labels, len(self.examples.categories))
        chosen = nearest(found, count, float(radius * total))
        return Shortlist(chosen if leaders is None else leaders[chosen], found[chosen] / total, bits, weights)


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Tells one category attribute, or some numbers and angles together."""

    examples: Examples
    stages: int  # how many of the readings are the detector's
    weighted: Filter  # D_w. The other filters are learned when they are asked for
    refiner: Svms | Neighbours
    limits: Limits
    closed: bool = False  # every object is of one of the categories, so there are no strangers to keep out
    default_filter: FilterName = FilterName.WEIGHTED
    default_candidates: int | None = None  # None for a tenth
    _indexes: dict[FilterName, Index] = field(default_factory=dict, init=False, repr=False)

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(self.examples.kinds)

    @property
    def choices(self) -> int:
        """How many categories, or else examples, a shortlist is drawn from."""
        return len(self.examples.categories or self.examples)

    @property
    def candidates(self) -> int:
        tenth = max(LEAST_CANDIDATES, math.ceil(KEPT_SHARE * self.choices))
        return min(self.default_candidates or tenth, self.choices)

    def index(self, name: FilterName) -> Index:
        if name not in self._indexes:
            chosen = self.weighted
            if name is not FilterName.WEIGHTED:
                chosen = learn_filter(name, self.examples, self.stages, random_bits=len(chosen.features))
            self._indexes[name] = Index(chosen, self.examples)
        return self._indexes[name]

    def answer(
        self,
        sighting: Sighting,
        filter: FilterName | None = None,
        candidates: int | None = None,
        radius: float | None = None,
    ) -> Answer:
        """Given a `radius` and no `candidates`, the shortlist has everything within it."""
        name = filter or self.default_filter
        index = None if name is FilterName.NONE else self.index(name)
        count = min(candidates or (self.candidates if radius is None else self.choices), self.choices)
        began = time.perf_counter()
        shortlist = (
            index.shortlist(sighting.readings, count, 1 if radius is None else radius) if index else self.everything
        )
        filtered = time.perf_counter()
        descriptor = self.describe(sighting)
        described = time.perf_counter()
        verdict = self.refine(descriptor, shortlist.examples)
        seconds = {
            "filter": filtered - began,
            "describe": described - filtered,
            "refine": time.perf_counter() - described,
        }
        attributes = verdict.guesses if verdict.known else dict.fromkeys(self.attributes, UNKNOWN)
        return Answer(sighting, shortlist, verdict, dict(attributes), seconds)

    @cached_property
    def everything(self) -> Shortlist:
        examples = self.examples
        rows = np.unique(examples.labels, return_index=True)[1] if examples.categories else np.arange(len(examples))
        return Shortlist(rows, np.zeros(len(rows)), np.empty(0, bool), np.empty(0, np.uint8))

    def describe(self, sighting: Sighting) -> np.ndarray:
        return (DETAIL if self.examples.categories else SHAPE).describe(sighting.crop)

    def refine(self, descriptor: np.ndarray, rows: np.ndarray) -> Verdict:
        """Choose among those examples, or among their categories."""
        if not len(rows):
            return Verdict({}, False, np.empty(0), 0)
        if isinstance(self.refiner, Svms):
            labels = self.examples.labels[rows]
            scores = self.refiner.scores(descriptor, labels)
            guesses = self.examples.attributes(rows[scores.argmax()])
            similarity = self.refiner.similarity(descriptor, labels[scores.argmax()])
        else:
            scores = self.refiner.scores(descriptor, rows)
            values = blend(self.examples, rows, scores).tolist()
            guesses = {name: float(f"{value:.7g}") for name, value in zip(self.attributes, values, strict=True)}
            similarity = self.refiner.similarity(descriptor, rows[scores.argmax()])
        known = scores.max() >= self.limits.score and similarity >= self.limits.similarity
        return Verdict(guesses, bool(known), scores, similarity)
