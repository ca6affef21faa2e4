"""Every window of one size, stopped at one stage."""

from typing import NamedTuple

import numpy as np

from lisa_studio.engine.detection.branch import Branch
from lisa_studio.engine.detection.pyramid import Pyramid


class Survey(NamedTuple):
    stage: int
    columns: np.ndarray  # the windows' centres, in pixels of the image
    rows: np.ndarray
    passed: np.ndarray  # (rows, columns): how many stages each window has passed
    starts: np.ndarray  # (alive, 2): the centres of the windows that passed them all, the most confident first
    estimates: np.ndarray  # (alive, 2): where each of those estimates the object's centre


def survey(branch: Branch, pyramid: Pyramid, level: int, stage: int) -> Survey:
    """Scan one level as far as `stage`, which is 1 or more."""
    windows = branch.survey(pyramid, level, stage, speed=0)
    read = windows.states["stages_read"]
    alive = branch.cascade.passed(windows.states)
    (columns, column_of), (rows, row_of) = (np.unique(axis, return_inverse=True) for axis in windows.starts.T[:2])
    passed = np.zeros((len(rows), len(columns)), np.int32)
    passed[row_of, column_of] = read - 1 + alive
    order = np.flatnonzero(alive)[np.argsort(-windows.confidences[alive])]
    living = windows._replace(starts=windows.starts[order], states=windows.states[order])
    return Survey(stage, columns, rows, passed, living.starts[:, :2], living.boxes.centres)
