"""How long work reports on itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
_MOST_REPORTS = 200

Progress = Callable[[str, float], None]
"""Called with what is being done and the finished share, 0 to 1. It may raise `Cancelled`."""


def silent(activity: str, done: float) -> None:
    """The progress callback of callers that do not watch."""


def tracked(items: Sequence[Item], activity: str, progress: Progress) -> Iterator[Item]:
    """The items, with a report of progress now and then."""
    stride = len(items) // _MOST_REPORTS + 1
    for done, item in enumerate(items):
        if done % stride == 0:
            progress(activity, done / len(items))
        yield item
