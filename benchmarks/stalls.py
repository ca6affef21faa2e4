"""The longest times that the window's thread is held up at each first visit, and while the sample trains."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
import typer
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks.sample_window import open_sample, settle, wait, welcome_window
from benchmarks.tables import markdown
from lisa_studio.gui.shell.main_window import MainWindow
from lisa_studio.gui.workspace import WORKSPACES

TICK_MS = 5
ACTION_SECONDS = 0.4  # between a person's actions
TURN_SECONDS = 3  # in one workspace


class Stopwatch:
    """Collects the gaps between the ticks of a timer, under the name of what is being done."""

    def __init__(self) -> None:
        self.gaps: dict[str, list[float]] = defaultdict(list)
        self.work: dict[str, list[float]] = defaultdict(list)  # the thread's processor time in each gap

    def watch(self, doing: str, action: Callable[[], object], seconds: float) -> None:
        timer = QTimer(interval=TICK_MS)
        ticks = [_clocks()]
        timer.timeout.connect(lambda: ticks.append(_clocks()))
        timer.start()
        QTimer.singleShot(0, timer, action)
        wait(seconds)
        gaps, work = np.diff([*ticks, _clocks()], axis=0).T.tolist()
        self.gaps[doing] += gaps
        self.work[doing] += work


def _clocks() -> tuple[float, float]:
    return time.perf_counter(), time.thread_time()


def first_visit(workspace: str) -> str:
    return f"building {workspace.capitalize()}, at its first visit"


def press_rail(window: MainWindow, workspace: str) -> None:
    (action,) = (action for action in window.rail.actions() if action.text() == workspace.capitalize())
    QTest.mouseClick(window.rail.widgetForAction(action), Qt.MouseButton.LeftButton)


def label(window: MainWindow, stopwatch: Stopwatch, doing: str) -> None:
    """Draw a box, undo it and go to the next image, over and over."""

    def draw() -> None:
        canvas = window.current.page.canvas
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(4, 4))
        QTest.mouseMove(canvas, canvas.rect().center())
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=canvas.rect().center())

    actions = draw, window.session.project.undo, lambda: QTest.keyClick(window.windowHandle(), "d")
    stopwatch.watch(doing, partial(press_rail, window, "label"), ACTION_SECONDS)
    for turn in range(round(TURN_SECONDS / ACTION_SECONDS)):
        stopwatch.watch(doing, actions[turn % len(actions)], ACTION_SECONDS)


def main(seconds: Annotated[float, typer.Option(help="When to press Stop and keep.")] = 600) -> None:
    stopwatch = Stopwatch()
    with welcome_window(1440, 900) as (window, folder):
        stopwatch.watch("starting, with no training", window.preload, TURN_SECONDS)
        settle(window)
        project = open_sample(folder / "sample")
        stopwatch.watch(first_visit("label"), partial(window.session.set_project, project), TURN_SECONDS)
        label(window, stopwatch, "labelling, with no training")
        stopwatch.watch(first_visit("train"), window.top_bar.train_button.click, TURN_SECONDS)
        train = window.current
        stop_at = time.perf_counter() + seconds
        stopwatch.watch(first_visit("samples"), partial(press_rail, window, "samples"), TURN_SECONDS)
        while train.queue.current:
            label(window, stopwatch, "labelling while it trains")
            stopwatch.watch("watching the curves", partial(press_rail, window, "train"), TURN_SECONDS)
            if time.perf_counter() > stop_at and train.queue.current:
                train.monitor.stop_button.click()
        (run,) = project.runs.all()
        for entry in WORKSPACES:  # the rest have more to show once there is a model
            if first_visit(entry.name) not in stopwatch.gaps:
                stopwatch.watch(first_visit(entry.name), partial(press_rail, window, entry.name), TURN_SECONDS)
    print(f"The run {run.state}, with {run.summary['stages']} stages in {run.summary['seconds']:.0f} s.\n")
    idle = max(stopwatch.gaps["labelling, with no training"])
    rows = [
        {
            "doing": doing,
            "seconds": round(sum(gaps)),
            "99th percentile, ms": round(1000 * np.quantile(gaps, 0.99)),
            "longest, ms": round(1000 * max(gaps)),
            "longest in the thread's own processor time, ms": round(1000 * max(stopwatch.work[doing])),
            "longest, over that with no training": f"{max(gaps) / idle:.1f}",
        }
        for doing, gaps in stopwatch.gaps.items()
    ]
    print(markdown(rows))


if __name__ == "__main__":
    typer.run(main)
