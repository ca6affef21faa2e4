"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with what is being done and the finished share, 0 to 1. It may raise `Cancelled`."""


def silent(activity: str, done: float) -> None:
    """The progress callback of callers that do not watch."""
