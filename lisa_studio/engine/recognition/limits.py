"""Where "unknown" begins, measured on examples that are held out."""

import numpy as np

from lisa_studio.engine.recognition.descriptor import SHAPE, unit_rows
from lisa_studio.engine.recognition.examples import Examples
from lisa_studio.engine.recognition.neighbours import Neighbours
from lisa_studio.engine.recognition.recognizer import Limits
from lisa_studio.engine.recognition.svm import fit_svms
from lisa_studio.progress import Progress

NO_LIMIT = -1e9
NAMED_STRANGERS = 0.04  # the share of held-out strangers that may get a name
FOLDS = 5
FEW_CATEGORIES = 5  # up to this many, they are too few to stand for all strangers
STRANGER_SIMILARITY = 0.87  # two faces of different people are rarely more alike, even in the same light
MOST_QUERIES = 400
LEAST_QUERIES = 5
LOST_SHARE = 0.02  # of held-out examples; the limit for a poor match lies below even these


def stranger_limits(examples: Examples, described: np.ndarray, progress: Progress) -> Limits:
    """For categories that a new object may be none of. Whole categories are held out, and play the strangers."""
    count, labels = len(examples.categories), examples.labels
    similarity = poor_match_limits(examples, described[0]).similarity
    if count <= FEW_CATEGORIES:
        similarity = max(similarity, STRANGER_SIMILARITY)
    if count < 3:
        return Limits(NO_LIMIT, similarity)
    scores = []
    for fold in range(folds := min(FOLDS, count)):
        progress("Holding out strangers", fold / folds)
        strangers = labels % folds == fold
        kept, known = np.unique(labels[~strangers], return_inverse=True)
        svms = fit_svms(described[:, ~strangers], known)
        queries = described[0, _some(np.flatnonzero(strangers), MOST_QUERIES // 2)]
        scores += [svms.scores(query, np.arange(len(kept))).max() for query in queries]
    return Limits(float(np.quantile(scores, 1 - NAMED_STRANGERS)), similarity)


def poor_match_limits(examples: Examples, stored: np.ndarray | Neighbours) -> Limits:
    """For where there are no strangers, only objects unlike anything stored.

    Each example is matched without its own group. New pictures match less well than those of the same set do, so the
    limit is half-way from the poorest such matches down to the similarity of any two examples.
    """
    queries = _some(np.arange(len(examples)), MOST_QUERIES)
    if isinstance(stored, np.ndarray):
        units = unit_rows(stored)
        similarities = units[queries] @ units.T
    else:
        rows = np.arange(len(examples))
        similarities = np.array([stored.similarities(SHAPE.describe(crop), rows) for crop in examples.crops[queries]])
    apart = examples.groups[queries, None] != examples.groups
    if len(queries) < LEAST_QUERIES or not apart.any():
        return Limits(NO_LIMIT, float(similarities.min()) * STRANGER_SIMILARITY)
    poorest = np.quantile(np.where(apart, similarities, 0).max(axis=1), LOST_SHARE)
    return Limits(NO_LIMIT, float(poorest + min(poorest, np.median(similarities[apart]))) / 2)


def _some(indices: np.ndarray, most: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(indices)[:most]
