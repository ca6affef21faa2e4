"""Runs the pipeline for the window, and holds what is on show."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from lisa_studio.gui.tasks import Tasks
from lisa_studio.gui.widgets.picture import Picture
from lisa_studio.jobs.live.analysis import Analyser, Analysis, Options
from lisa_studio.jobs.live.cameras import Camera
from lisa_studio.jobs.live.feed import Source
from lisa_studio.jobs.live.newest import Newest
from lisa_studio.jobs.live.pipeline import Frame, Pipeline

STALL_SECONDS = 3.0
_WATCH_MS = 100


class Shown(NamedTuple):
    analysis: Analysis
    picture: Picture


class Player(QObject):
    """Read the attributes; change them through the methods. The last frame stays on show after a stop."""

    changed = Signal()  # it has started, stopped, frozen, stalled or failed
    advanced = Signal(Analysis)  # a new frame is on show
    redrawn = Signal()  # that, or the same frame with other options
    _analysed = Signal()

    def __init__(self, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self.options = Options()
        self.pipeline: Pipeline | None = None
        self.shown: Shown | None = None
        self.failure = ""
        self.stalled = False
        self._tasks = tasks
        self._results = Newest[Shown]()
        self._ending: list[Pipeline] = []
        self._watch = QTimer(self, interval=_WATCH_MS)
        self._watch.timeout.connect(self._check_source)
        self.changed.connect(self._update_still)
        self._analysed.connect(self._take_result, Qt.ConnectionType.QueuedConnection)

    @property
    def frozen(self) -> bool:
        return bool(self.pipeline and self.pipeline.paused)

    @property
    def moving(self) -> bool:
        return bool(self.pipeline and not self.pipeline.paused)

    def start(self, source: Source) -> None:
        self.stop()
        self._tasks.cancel(self)
        self.shown, self.failure = None, ""
        self._results = Newest[Shown]()  # out of the last pipeline's reach
        self.pipeline = Pipeline(source, partial(self._analyse, Analyser(), self._results))
        self._watch.start()
        self.changed.emit()

    def stop(self) -> None:
        if self.pipeline:
            self._watch.stop()
            self.pipeline.stop()
            self._ending = [each for each in (*self._ending, self.pipeline) if not each.ended]
            self.pipeline, self.stalled = None, False
            self.changed.emit()

    def set_frozen(self, frozen: bool) -> None:
        if self.pipeline and self.shown and frozen != self.frozen:
            self.pipeline.paused = frozen
            self.changed.emit()

    def set_options(self, options: Options) -> None:
        self.options = options
        self._update_still()

    def shut_down(self) -> None:
        self.stop()
        for pipeline in self._ending:
            pipeline.join()

    def _analyse(self, analyser: Analyser, results: Newest[Shown], frame: Frame) -> None:
        """On the pipeline's thread."""
        results.put(_shown(analyser(frame, self.options)))
        self._analysed.emit()

    def _update_still(self) -> None:
        """While no new frame will come, the one on show must follow the options."""
        options = self.options
        if self.shown and self.shown.analysis.options is not options and (self.stalled or not self.moving):
            frame = self.shown.analysis.frame
            self._tasks.start(lambda _: _shown(Analyser()(frame, options)), self._show, key=self)

    def _take_result(self) -> None:
        if (shown := self._results.take(0)) and self.moving:
            self._tasks.cancel(self)
            is_first = self.shown is None
            self._show(shown)
            if is_first:
                self.changed.emit()
            self.advanced.emit(shown.analysis)

    def _show(self, shown: Shown) -> None:
        self.shown = shown
        self.redrawn.emit()

    def _check_source(self) -> None:
        if not (pipeline := self.pipeline):
            return
        if pipeline.ended:
            self._take_result()
            self.failure = pipeline.failure
            self.stop()
            if isinstance(pipeline.source, Camera) and not pipeline.frames_read:
                pipeline.source.ask_permission()
        elif self.stalled != (pipeline.silent_for > STALL_SECONDS):
            self.stalled = not self.stalled
            self.changed.emit()


def _shown(analysis: Analysis) -> Shown:
    return Shown(analysis, Picture(analysis.pixels))
