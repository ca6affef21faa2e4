"""Names along a plot's axis."""

import math
from collections.abc import Sequence

_MOST_LETTERS = 12


def named_ticks(names: Sequence[str], room: int) -> list[list[tuple[int, str]]]:
    """For `setTicks`: every name, or as many of them as there is `room` for. An axis draws plain text."""
    cut = [name if len(name) <= _MOST_LETTERS else f"{name[: _MOST_LETTERS - 1]}…" for name in names]
    return [list(enumerate(cut))[:: math.ceil(len(names) / max(1, room))]]


def room_across(names: Sequence[str], width: int, letter_width: int) -> int:
    return width // (letter_width * (2 + min(_MOST_LETTERS, max(map(len, names)))))
