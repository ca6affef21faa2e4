"""One cascade of a model, with its grid and what training measured about it."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from lisa_studio.engine.detection.cascade import Cascade
from lisa_studio.engine.detection.grid import Grid
from lisa_studio.engine.detection.grouping import Grouping
from lisa_studio.engine.detection.pyramid import Pyramid
from lisa_studio.engine.detection.scan import Search, Survivors, scan

BAND_QUANTILES = (0.05, 0.5, 0.95)
EVERY_PROPOSAL = -1e9  # as a least score


@dataclass(frozen=True, eq=False)
class Branch:
    """It proposes the objects of some classes that have about one shape."""

    cascade: Cascade
    grid: Grid
    classes: tuple[int, ...]  # indices into the model's; one, unless a verifier tells them apart
    min_size: float  # of the smallest windows that are scanned by default
    fastest_thresholds: np.ndarray  # (stages,) float32: the thresholds at speed 1
    # (stages, 2, quantiles) float32: confidence of the validation positives, then negatives, that reached each stage
    bands: np.ndarray
    mean_image: np.ndarray  # (height, width) uint8: the mean object, framed by its box
    grouping: Grouping = field(default_factory=Grouping)  # of its windows into proposals
    least_scores: tuple[float, float] = (EVERY_PROPOSAL,) * 2  # of a proposal that is verified, at speeds 0 and 1
    # At speed 1, the grid's step and `min_size` are so many times as large.
    fastest_step_factor: float = 1.0
    fastest_size_factor: float = 1.0
    _last_speed: dict[float, Cascade] = field(default_factory=dict, init=False, repr=False)

    def cascade_at(self, speed: float) -> Cascade:
        """The cascade with its thresholds raised, from not at all (0) to `fastest_thresholds` (1)."""
        if speed == 0:
            return self.cascade
        if (cascade := self._last_speed.get(speed)) is None:
            usual = self.cascade.thresholds.astype(np.float64)
            raised = usual + speed * (self.fastest_thresholds - usual)
            self._last_speed.clear()
            self._last_speed[speed] = cascade = replace(self.cascade, thresholds=raised.astype(np.float32))
        return cascade

    def grid_at(self, speed: float) -> Grid:
        return replace(self.grid, step=self.grid.step * self.fastest_step_factor**speed) if speed else self.grid

    def min_size_at(self, speed: float) -> float:
        """It rises first, since the finest level takes half of the time and holds few of the objects."""
        return float(self.min_size * self.fastest_size_factor ** math.sqrt(speed))

    def survey(self, pyramid: Pyramid, level: int, stages: int | None, speed: float) -> Survivors:
        cascade = self.cascade_at(speed) if stages is None else self.cascade_at(speed)[:stages]
        return scan([Search(cascade, self.grid_at(speed), range(level, level + 1))], pyramid, keep_rejected=True)[0]

    def least_score(self, speed: float) -> float:
        usual, fastest = self.least_scores
        return usual + speed * (fastest - usual)

    def search(self, width: int, height: int, min_size: float | None, max_size: float | None, speed: float) -> Search:
        """For objects of these sizes in an image of that width and height."""
        smallest = min_size or min(self.min_size_at(speed), max_size or np.inf)
        grid = self.grid_at(speed)
        return Search(self.cascade_at(speed), grid, grid.levels(width, height, smallest, max_size))
