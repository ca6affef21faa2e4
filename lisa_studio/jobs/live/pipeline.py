"""One thread reads a source as fast as it sends; another works on whichever frame is newest."""

import threading
import time
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from lisa_studio.errors import UserError
from lisa_studio.jobs.live.feed import Feed, Shot, Source
from lisa_studio.jobs.live.newest import Newest

DEVICE_PATIENCE = 3.0  # seconds for which `join` waits for a call into a device, which nothing can interrupt
_IDLE_SECONDS = 0.005
_CATCH_UP_SECONDS = 0.1  # a clip that falls further behind goes on from there, and does not race
_GLANCE_STEP = 16  # pixels


class Frame(NamedTuple):
    shot: Shot
    source: Source
    started: datetime  # when its source was started
    arrived: float  # by `time.perf_counter`


class Pipeline:
    """Starts at once, and runs until `stop` or a failure. `work` is called with frames, on a thread of its own."""

    def __init__(self, source: Source, work: Callable[[Frame], object]) -> None:
        self.source = source
        self.paused = False  # a clip waits; a camera's frames are dropped, or they would be stale on resuming
        self.frames_read = 0
        self.failure = ""  # a message for the user
        self._work = work
        self._started, self._last_heard = datetime.now(), time.perf_counter()
        self._newest = Newest[Frame]()
        self._stopping = threading.Event()
        # A daemon, so that a driver that never returns cannot keep the program from ending.
        self._reader = threading.Thread(target=self._read, name="live-read", daemon=True)
        self._worker = threading.Thread(target=self._work_on_frames, name="live-work")
        self._reader.start()
        self._worker.start()

    @property
    def silent_for(self) -> float:
        """Seconds since the source last gave a new picture."""
        return time.perf_counter() - self._last_heard

    @property
    def ended(self) -> bool:
        return not (self._reader.is_alive() or self._worker.is_alive())

    def stop(self) -> None:
        """Returns at once. The source is released as soon as its current call returns."""
        self._stopping.set()
        self._newest.close()

    def join(self) -> None:
        self._worker.join()
        self._reader.join(DEVICE_PATIENCE)

    def _read(self) -> None:
        try:
            with self.source.open() as feed:
                if not self._stopping.is_set():
                    self._play(feed, feed.fps) if feed.fps else self._follow(feed)
        except (UserError, OSError) as error:
            self.failure = str(error)
        finally:
            self._newest.close()

    def _play(self, feed: Feed, fps: float) -> None:
        due = time.perf_counter()
        for shot in feed.shots:
            self._stopping.wait(due - time.perf_counter())
            while self.paused and not self._stopping.wait(_IDLE_SECONDS):
                self._last_heard = time.perf_counter()
            if self._stopping.is_set():
                return
            self._hand_over(shot)
            due = max(due, time.perf_counter() - _CATCH_UP_SECONDS) + 1 / fps

    def _follow(self, feed: Feed) -> None:
        last = np.empty((0, 0))
        for shot in feed.shots:
            if _same(shot.pixels, last):  # an unplugged camera may give its last picture without end, and at once
                self._stopping.wait(_IDLE_SECONDS)
            else:
                self._hand_over(shot)
            if self._stopping.is_set():
                return
            last = shot.pixels

    def _hand_over(self, shot: Shot) -> None:
        self._last_heard = time.perf_counter()
        self.frames_read += 1
        if not self.paused:
            self._newest.put(Frame(shot, self.source, self._started, self._last_heard))

    def _work_on_frames(self) -> None:
        try:
            while (frame := self._newest.take()) and not self._stopping.is_set():
                self._work(frame)
        except UserError as error:
            self.failure = str(error)
        finally:
            self.stop()


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    glance = np.s_[::_GLANCE_STEP, ::_GLANCE_STEP]
    return np.array_equal(first[glance], second[glance]) and np.array_equal(first, second)
