"""Support vector regression on the same HOG descriptors: the paper's Tables 2 and 3."""

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVR

from benchmarks.recognition_paper.sets import DataSet
from lisa_studio.engine.recognition.descriptor import SHAPE, unit_rows
from lisa_studio.engine.recognition.examples import Examples
from lisa_studio.engine.recognition.filters import FilterName

KERNELS = {  # as functions of the cosine; cross-validation on the training file chooses among each one's
    "SVR, RBF": [lambda cosines, gamma=gamma: np.exp(2 * gamma * (cosines - 1)) for gamma in (0.3, 1, 3)],
    "SVR, polynomial of degree 2": [lambda cosines: (cosines + 1) ** 2],
    "SVR, linear": [lambda cosines: cosines],
}
PENALTIES = [1, 10, 100]
FOLDS = 3
SEARCHES = {
    "nearest neighbours, no filter": FilterName.NONE,
    "filter and refine, D_w": FilterName.WEIGHTED,
    "filter and refine, D_h": FilterName.HAMMING,
}


def compare(sets: dict[str, DataSet]) -> list[dict[str, object]]:
    rows: dict[str, dict[str, object]] = {name: {"mean error (median)": name} for name in (*KERNELS, *SEARCHES)}
    for data in (sets["head-pose"], sets["view-angle"]):
        stored, queries = data.recognizer.examples, data.queries
        training, testing = (unit_rows(np.array(list(map(SHAPE.describe, each.crops)))) for each in (stored, queries))
        cosines = training @ training.T, testing @ training.T
        guesses = {name: _regress(stored, kernels, *cosines) for name, kernels in KERNELS.items()}
        for name, used in SEARCHES.items():
            verdicts = [data.recognizer.answer(queries.sighting(index), used).verdict for index in range(len(queries))]
            guesses[name] = np.array([list(verdict.guesses.values()) for verdict in verdicts])
        for name, values in guesses.items():
            for attribute, errors in zip(stored.kinds, abs(stored.differences(values, queries.values)).T, strict=True):
                rows[name][f"{data.name}: {attribute}"] = f"{errors.mean():.1f} ({np.median(errors):.1f})"
    return list(rows.values())


def _regress(stored: Examples, kernels: list, training: np.ndarray, testing: np.ndarray) -> np.ndarray:
    """An angle is regressed as its sine and cosine, so that it can wrap."""

    def predict(targets: np.ndarray) -> np.ndarray:
        folds, scale = PredefinedSplit(stored.folds(FOLDS)), targets.std()
        searches = [
            GridSearchCV(
                SVR(kernel="precomputed", epsilon=0.05), {"C": PENALTIES}, scoring="neg_mean_absolute_error", cv=folds
            ).fit(kernel(training), targets / scale)
            for kernel in kernels
        ]
        best = np.argmax([search.best_score_ for search in searches])
        return scale * searches[best].predict(kernels[best](testing))

    columns = [
        np.degrees(np.arctan2(predict(np.sin(np.radians(values))), predict(np.cos(np.radians(values)))))
        if is_angle
        else predict(values)
        for values, is_angle in zip(stored.values.T, stored.is_angle, strict=True)
    ]
    return np.column_stack(columns)
