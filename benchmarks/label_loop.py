"""From the end of an edit to fresh suggestions, on a 1-megapixel photo with 50 labels, beside the fast preset."""

import math
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil
import typer
from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks.data import Shared
from benchmarks.sample_window import sample_window, settle, wait
from benchmarks.stalls import TICK_MS
from benchmarks.tables import markdown
from lisa_studio import train
from lisa_studio.boxes import Box
from lisa_studio.engine.training.settings import PRESETS, Settings
from lisa_studio.gui.label.workspace import LabelWorkspace
from lisa_studio.jobs.datasets.data import open_data
from lisa_studio.labels import Label, LabelSet
from lisa_studio.media.images import read_image, write_image
from lisa_studio.project import Project

LABELS = 50
PIXELS = 1e6
TILE = 480, 640
EDITS = 3


def crowded_photo(shared: Path) -> tuple[np.ndarray, list[Box]]:
    """The four fullest upright photos of pills, side by side."""
    images = [each for each in open_data(shared / "data/pills/train.json").images if (each.width, each.height) == TILE]
    images.sort(key=lambda image: -len(image.objects()))
    width, height = TILE
    zoom = math.sqrt(PIXELS / 4 / math.prod(TILE))
    photo = np.zeros((2 * height, 2 * width, 3), np.uint8)
    boxes = []
    for image, (row, column) in zip(images, np.ndindex(2, 2), strict=False):
        left, top = column * width, row * height
        photo[top : top + height, left : left + width] = read_image(image.path)
        boxes += [Box(*zoom * np.add(label.box, (left, top, 0, 0))) for label in image.objects()]
    return cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), boxes


def cpu_seconds() -> float:
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


class Wait(NamedTuple):
    seconds: float
    cpu_seconds: float
    longest_stall: float
    longest_work: float  # in CPU seconds of the window's thread, which other programs do not lengthen


def edit(space: LabelWorkspace, box: Box) -> Wait:
    """Draw a box and wait for the suggestions."""
    canvas = space.page.canvas
    loop = QEventLoop()
    timer = QTimer(interval=TICK_MS)
    start, _, end, _ = (canvas.to_view.map(QPointF(*corner)).toPoint() for corner in box.corners)
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(canvas, end)
    ticks = []
    cpu = cpu_seconds()

    def tick() -> None:
        ticks.append((time.perf_counter(), time.thread_time()))

    tick()
    timer.timeout.connect(tick)
    timer.start()
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=end)
    space.assistant.detections_changed.connect(loop.quit)
    loop.exec()
    canvas.repaint()
    tick()
    seconds, _ = np.ptp(ticks, axis=0)
    return Wait(seconds, cpu_seconds() - cpu, *np.diff(ticks, axis=0).max(axis=0))


def fast_training(labels: LabelSet) -> tuple[float, float]:
    """The seconds and the CPU seconds, once the kernels are loaded."""
    warming = Settings(stages=2, samples=200, verifier_samples=1000)
    train(labels, None, warming, notify=lambda line: None)
    started = time.perf_counter()
    cpu_started = time.process_time()
    train(labels, None, PRESETS["fast"], notify=lambda line: None)
    return time.perf_counter() - started, time.process_time() - cpu_started


def main(shared: Shared) -> None:
    photo, boxes = crowded_photo(shared)
    with tempfile.TemporaryDirectory() as folder, sample_window(1280, 720) as window:
        write_image(Path(folder, "pills.jpg"), photo)
        project = Project.open(folder)
        project.classes.add("pill")
        window.session.set_project(project)
        first = LABELS - EDITS
        project.labels.add(window.session.image_id, [Label("pill", box) for box in boxes[:first]])
        space = window.go("label")
        while not space.learner.is_idle:
            wait(0.1)
        settle(window)
        QTest.keyClick(window.windowHandle(), "w")
        seconds, cpu, stalls, work = zip(*(edit(space, box) for box in boxes[first:LABELS]), strict=True)
        fast = fast_training(project.snapshot())
    quick = statistics.median(seconds), statistics.median(cpu)
    rows = [
        {
            "measure": name,
            "edit to suggestions": f"{ours:.1f}",
            "fast preset": f"{theirs:.1f}",
            "ratio": f"{ours / theirs:.2f}",
        }
        for name, ours, theirs in zip(("seconds", "CPU seconds"), quick, fast, strict=True)
    ]
    print(markdown(rows))
    print(f"The longest stall of the window was {1000 * max(stalls):.0f} ms; its longest work, {1000 * max(work):.0f}.")


if __name__ == "__main__":
    typer.run(main)
