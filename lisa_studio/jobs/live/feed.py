"""What every source of moving pictures gives."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np


class Shot(NamedTuple):
    pixels: np.ndarray  # grey or BGR
    number: int  # within its clip
    path: Path | None = None  # the image file that it is, if any


class Feed(NamedTuple):
    """An open source. One that has `fps` is played at that rate, and can wait; any other sets its own pace."""

    shots: Iterator[Shot]
    fps: float | None = None


class Source(Protocol):
    """Making one touches no device."""

    @property
    def name(self) -> str:
        """Safe to show and to store: it holds no password."""

    def open(self) -> AbstractContextManager[Feed]:
        """It may be slow, and so may each shot. Either raises `UserError` if the source fails."""
