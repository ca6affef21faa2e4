"""The pace at which a trace is played, on the screen and in a GIF."""

from typing import NamedTuple

import numpy as np

from lisa_studio.engine.detection.trace import Trace

_SINGLE_STAGES = 6  # each step covers one more stage for every so many behind it
_FIRST_SECONDS, _LEAST_SECONDS = 0.9, 0.15
_SLIDE_STEPS, _SLIDE_SECONDS = 6, 0.06
_REST_SECONDS, _END_SECONDS = 1.0, 2.5
_VISIBLE_MOVE = 0.5  # pixels of the window's level
_MOST_SLIDES = 14


class Moment(NamedTuple):
    stage: int
    slid: float = 1  # how far the features have come, from 0 to 1, if this stage applies the alignment
    seconds: float = 0  # how long to show it


def storyboard(trace: Trace) -> list[Moment]:
    """The early stages decide most, so they come one by one and the later ones faster. Moves are dwelt on."""
    moving = moving_stages(trace)
    moments, stage = [Moment(0, seconds=_REST_SECONDS)], 0
    while stage < len(trace):
        stride = 1 + stage // _SINGLE_STAGES
        stage = min(stage + stride, len(trace), *moving[moving > stage][:1].tolist())
        if stage in moving:
            moments += [*slide(stage)[:-1], Moment(stage, seconds=_REST_SECONDS)]
        else:
            moments.append(Moment(stage, seconds=max(_LEAST_SECONDS, _FIRST_SECONDS / stride)))
    return [*moments[:-1], Moment(stage, seconds=_END_SECONDS)]


def slide(stage: int) -> list[Moment]:
    """The features on their way, starting and stopping gently."""
    eased = (1 - np.cos(np.linspace(0, np.pi, _SLIDE_STEPS + 1))) / 2
    return [Moment(stage, slid, _SLIDE_SECONDS) for slid in eased.tolist()]


def apply_stages(trace: Trace) -> list[int]:
    """Those that the window passed."""
    return (np.flatnonzero(trace.cascade.applies[: len(trace) - (not trace.accepted)]) + 1).tolist()


def moving_stages(trace: Trace) -> np.ndarray:
    """The apply stages that move the window far enough to see; of very many, those that move it furthest."""
    boxes = trace.boxes(np.vstack([(0, 0, 1), trace.applied]))
    moves = abs(np.diff(boxes, axis=0)).max(axis=1)
    furthest = np.sort(np.argsort(moves)[-_MOST_SLIDES:])
    return furthest[moves[furthest] >= _VISIBLE_MOVE * trace.pixel_size] + 1
