"""Work that only the GUI thread can do, such as making widgets, with the user's input let in between its steps."""

from collections import deque
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, QTimer

Steps = Iterator[None]
"""A generator that yields wherever it can be paused. A step should take no longer than a repaint of the window."""

_ENDED = object()


class Turns(QObject):
    """Takes one step at each turn of the event loop. Each piece of work ends before the next begins.

    Work that a step itself asks for is not kept waiting, since that step may be waiting in a dialog.
    """

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._queue: deque[Steps] = deque()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._step)

    @property
    def idle(self) -> bool:
        return not self._queue

    def take(self, steps: Steps) -> None:
        """If nothing else is under way, the first step is taken at once."""
        self._queue.append(steps)
        if len(self._queue) == 1:
            self._step()

    def call(self, function: Callable[[], object]) -> None:
        """At once, or after all that is under way."""

        def only_step() -> Steps:
            function()
            yield from ()

        self.take(only_step())

    def finish(self) -> None:
        """Take every step that is left, now."""
        while self._queue:
            self._step()

    def _step(self) -> None:
        if not self._queue:
            return
        steps = self._queue.popleft()
        self._timer.start()  # the rest must go on if this step fails, or waits in a dialog
        if next(steps, _ENDED) is not _ENDED:
            self._queue.appendleft(steps)
        self._timer.start()  # behind the timers that fell due meanwhile
