"""Work that runs off the GUI thread and reports back on it."""

import sys
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from lisa_studio.errors import Cancelled, UserError
from lisa_studio.gui.turns import Turns
from lisa_studio.progress import Progress

Result = TypeVar("Result")

_MAX_THREADS = 32  # never reached: a long job must not make a short one wait


@dataclass(eq=False)
class Task:
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object] | None
    on_error: Callable[[str], object] | None
    on_end: Callable[[], object] | None
    title: str
    key: Hashable
    activity: str = ""
    done: float = 0
    cancelled: bool = False

    def cancel(self) -> None:
        """End the work at its next report, and drop its result."""
        self.cancelled = True

    def report(self, activity: str, done: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.activity = activity
        self.done = done
        time.sleep(0)  # lets the GUI thread have the interpreter


class Tasks(QObject):
    """Starts tasks. Use it from the GUI thread only; every callback is called there."""

    changed = Signal()  # a task with a title began or ended
    failed = Signal(str)  # a user's error in a task with no `on_error`
    _ended = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.turns = Turns(self)  # results queue behind these, so that none reaches a workspace that is half built
        self._threads = ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="task")
        self._running: dict[Hashable, Task] = {}
        self._waiting: dict[Hashable, Task] = {}
        self._closed = False
        self._ended.connect(self._queue_delivery, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        work: Callable[[Progress], Result],
        on_done: Callable[[Result], object] | None = None,
        *,
        title: str = "",
        key: Hashable = None,
        on_error: Callable[[str], object] | None = None,
        on_end: Callable[[], object] | None = None,
    ) -> Task:
        """Call `work(progress)` on another thread, then `on_done(result)`.

        A task with a `title` shows in the status bar, with Cancel. One with a `key` supersedes the earlier task of
        that key: it cancels it, and begins once it has ended. `on_error` gets the message of a user's error, in place
        of a message box. `on_end` is called last, however the work ended.
        """
        task = Task(work, on_done, on_error, on_end, title, object() if key is None else key)
        self.cancel(task.key)
        if task.key in self._running:
            self._waiting[task.key] = task
        else:
            self._begin(task)
        return task

    def finish(self, work: Callable[[], object]) -> None:
        """Do work that must not be left out: in the background, or at once if the threads have been shut down."""
        if self._closed:
            work()
        else:
            self.start(lambda _: work())

    def cancel(self, key: Hashable) -> None:
        if running := self._running.get(key):
            running.cancel()
        if waiting := self._waiting.pop(key, None):
            waiting.cancel()
            if waiting.on_end:
                waiting.on_end()

    def abandon_all(self) -> None:
        """Cancel every task, and call none of their callbacks: those who started them are going away."""
        self._waiting.clear()
        for task in self._running.values():
            task.on_end = None
            task.cancel()

    @property
    def idle(self) -> bool:
        return not self._running and self.turns.idle

    @property
    def titled(self) -> list[Task]:
        return [task for task in self._running.values() if task.title]

    def shut_down(self) -> None:
        """Abandon everything and wait for the threads."""
        self.abandon_all()
        self._closed = True
        self._threads.shutdown()

    def _begin(self, task: Task) -> None:
        if self._closed:
            return
        self._running[task.key] = task
        self._threads.submit(task.work, task.report).add_done_callback(lambda future: self._ended.emit(task, future))
        if task.title:
            self.changed.emit()

    def _queue_delivery(self, task: Task, outcome: Future) -> None:
        self.turns.call(partial(self._deliver, task, outcome))

    def _deliver(self, task: Task, outcome: Future) -> None:
        del self._running[task.key]
        if successor := self._waiting.pop(task.key, None):
            self._begin(successor)
        if task.title:
            self.changed.emit()
        try:
            if not task.cancelled:
                self._call_back(task, outcome)
        finally:
            if task.on_end:
                task.on_end()

    def _call_back(self, task: Task, outcome: Future) -> None:
        error = outcome.exception()
        if error is None:
            if task.on_done:
                task.on_done(outcome.result())
        elif isinstance(error, UserError | OSError):
            (task.on_error or self.failed.emit)(str(error))
        elif not isinstance(error, Cancelled):
            sys.excepthook(type(error), error, error.__traceback__)
