"""How long Detect holds up the window's thread with 100,000 images in it.

All but the last few hundred repeat the results of the sample's scenes, with some noise on the scores, in place of a
scan. Times are the CPU time of the window's own thread, so other work on the machine hardly changes them.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from typing import Annotated

import numpy as np
import typer
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from benchmarks.sample_window import sample_window, settle
from benchmarks.tables import markdown
from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.gui.shell.main_window import MainWindow
from lisa_studio.jobs.detection.counting import Counts
from lisa_studio.jobs.detection.scanning import FrameScanned
from lisa_studio.jobs.detection.stored import StoredResults

SCANNED = 200
REPEATS = 9
POLL_SECONDS = 0.005


def fill(stored: StoredResults, images: int) -> None:
    rng = np.random.default_rng(0)
    pixels = stored.pixels(0)
    scenes = [list(map(stored.detection, stored.boxes_of(picture))) for picture in range(len(stored.pictures))]
    stored.files = [
        replace(file, file_name=f"{number}.jpg") for number, file in enumerate(islice(cycle(stored.files), images))
    ]
    while stored.finished_files < images - SCANNED:
        detections = scenes[stored.finished_files % len(scenes)]
        stored.add_picture(FrameScanned(None, [replace(d, score=d.score + rng.normal()) for d in detections]), pixels)
        stored.finished_files += 1


def longest_stall(window: MainWindow, action: Callable[[], object]) -> float:
    """In milliseconds, of the action and of every turn of the event loop until all that it began has ended."""
    stalls = []

    def timed(work: Callable[[], object]) -> None:
        began = time.thread_time()
        work()
        stalls.append(time.thread_time() - began)

    timed(action)
    while not window.session.tasks.idle:
        time.sleep(POLL_SECONDS)
        timed(QApplication.processEvents)
    for _ in range(2):
        timed(QApplication.processEvents)
        while not window.repaints.idle:
            timed(QApplication.processEvents)
    return 1000 * max(stalls)


def main(images: Annotated[int, typer.Option()] = 100_000) -> None:
    with sample_window(1280, 720) as window:
        workspace = window.go("detect")
        rng = np.random.default_rng(0)
        workspace.add_inputs([SAMPLE_DATA / "scenes"])
        settle(window)
        state = workspace.state
        heading = workspace.table.horizontalHeader()
        fill(state.stored, images)
        state.set_shift(0)
        settle(window)

        def jump(view: QAbstractScrollArea) -> None:
            view.verticalScrollBar().setValue(int(rng.integers(view.verticalScrollBar().maximum())))

        actions = {
            "moving the threshold": lambda: workspace.summary.slider.setValue(int(rng.integers(-100, 100))),
            "sorting": lambda: QTest.mouseClick(heading.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 8)),
            "jumping through the table": lambda: jump(workspace.table),
            "jumping through the thumbnails": lambda: jump(workspace.gallery),
            "going to the next image": lambda: state.step(1),
            "correcting a count": workspace.picture.more.click,
        }
        stalls = {"scanning, as rows arrive": [longest_stall(window, state.add)]}
        stalls |= {name: [longest_stall(window, action) for _ in range(REPEATS)] for name, action in actions.items()}
        began = time.thread_time()
        counts = Counts(state.stored)
        recount = time.thread_time() - began
        window.session.may_close = lambda: True
    rows = [
        {"doing": name, "median stall, ms": round(statistics.median(times)), "longest, ms": round(max(times))}
        for name, times in stalls.items()
    ]
    print(markdown(rows))
    print(f"Recounting {len(counts.is_counted):,} boxes in {len(counts):,} images, off that thread: {recount:.3f} s.")


if __name__ == "__main__":
    typer.run(main)
