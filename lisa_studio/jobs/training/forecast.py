"""How long a training still takes."""

import math
from collections import deque
from itertools import pairwise
from statistics import median

from lisa_studio.engine.training.trainer import LONGEST_ROUND

_TICKS_KEPT = 25
_ROUNDS_BEFORE_GUESSING = 4  # the first ones also wait for the compiler


class Forecast:
    """Stages and the drawing of a round's samples are timed apart, because the early rounds have only a few stages."""

    def __init__(self) -> None:
        self._ticks: deque[float] = deque(maxlen=_TICKS_KEPT)
        self._rounds: deque[tuple[float, int]] = deque(maxlen=_ROUNDS_BEFORE_GUESSING)

    def tick(self, now: float) -> None:
        """Call at every report of progress. Most of those are one stage apart."""
        self._ticks.append(now)

    def end_round(self, now: float, stages: int) -> None:
        self._rounds.append((now, stages))

    def seconds_left(self, stages: int, most_stages: int) -> float | None:
        """If it goes on to the most stages. None during the first rounds."""
        if len(self._rounds) < _ROUNDS_BEFORE_GUESSING:
            return None
        per_stage = median(later - earlier for earlier, later in pairwise(self._ticks))
        (then, stages_then), (lately, stages_lately) = self._rounds[-2], self._rounds[-1]
        per_round = max(0, lately - then - per_stage * (stages_lately - stages_then))
        return (most_stages - stages) * per_stage + math.ceil((most_stages - stages) / LONGEST_ROUND) * per_round
