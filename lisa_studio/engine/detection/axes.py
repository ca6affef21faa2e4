"""The axes along which a window is aligned. Cascades and the verifier both regress these, in this order."""

import numpy as np

AXES = (
    "dx",  # the shift to the right and
    "dy",  # down, in the window's own frame
    "dw",  # the change of width and
    "dh",  # of height
    # The turn that remains, as a point on a circle. Edges look the same after half a turn, so the circle is gone round
    # twice (four times for a period of 90), and head or tail is an axis of its own: the plain cosine of that turn.
    "turn_cos",
    "turn_sin",
    "head",
)
SHIFT = slice(AXES.index("dx"), AXES.index("dy") + 1)
SIDES = slice(AXES.index("dw"), AXES.index("dh") + 1)
TURN = slice(AXES.index("turn_cos"), AXES.index("head") + 1)
UPRIGHT = 0  # in place of an angle period


def encode_turns(degrees: np.ndarray, periods: np.ndarray | float) -> np.ndarray:
    """(n, 3) values of the TURN axes, on a circle of radius 1. All are zero for an upright class."""
    radians = np.radians(degrees)
    laps = laps_of(periods)
    points = np.column_stack([np.cos(laps * radians), np.sin(laps * radians), np.cos(radians) * (periods == 360)])
    return points * np.reshape(periods != UPRIGHT, (-1, 1))


def laps_of(periods: np.ndarray | float) -> np.ndarray:
    """How often the circle is gone round in one whole turn."""
    return np.where(periods == 90, 4, 2)
