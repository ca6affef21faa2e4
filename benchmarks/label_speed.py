"""How quickly Label opens a large folder, steps through large images, and drags one box among many."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import typer
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.tables import markdown
from lisa_studio.boxes import Box
from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.gui import theme
from lisa_studio.gui.app import forget_opencv_qt
from lisa_studio.gui.shell.main_window import MainWindow
from lisa_studio.labels import Label
from lisa_studio.media.images import read_image, write_image

SCENE = SAMPLE_DATA / "scenes" / "01.jpg"
MANY_IMAGES = 20_000
LARGE_SIZE = 4000, 3000
LARGE_IMAGES = 9
HUMAN_PACE = 0.5  # seconds on each image
BOX_GRID = 25, 20
DRAG_MOVES = 100


def seconds_until(done: Callable[[], object], begin: Callable[[], object] = lambda: None) -> float:
    started = time.perf_counter()
    begin()
    while True:
        QApplication.processEvents()
        if done():
            for _ in range(2):  # one turn asks for the repaint, and the next paints
                QApplication.processEvents()
            return time.perf_counter() - started
        time.sleep(0.001)


def copies(folder: Path, pixels: np.ndarray, count: int) -> Path:
    write_image(folder / "0.jpg", pixels)
    for number in range(1, count):
        os.link(folder / "0.jpg", folder / f"{number}.jpg")
    return folder


def open_folder(window: MainWindow, folder: Path) -> float:
    window.session.set_project(None)
    return seconds_until(
        lambda: window.current and window.current.index.shown and window.current.page.canvas.picture,
        lambda: window.opener.open(folder),
    )


def step(window: MainWindow) -> float:
    until = time.perf_counter() + HUMAN_PACE
    seconds_until(lambda: time.perf_counter() > until)
    canvas = window.current.page.canvas
    before = canvas.picture
    return seconds_until(
        lambda: canvas.picture not in (None, before), lambda: QTest.keyClick(window.windowHandle(), "d")
    )


def drag_among_boxes(window: MainWindow) -> list[float]:
    session = window.session
    canvas = window.current.page.canvas
    session.project.options.set(learn_while_labelling=False)
    session.project.classes.add("cell")
    boxes = [Box(160 * column + 20, 150 * row + 15, 120, 120) for column, row in np.ndindex(BOX_GRID)]
    session.project.labels.add(session.image_id, [Label("cell", box) for box in boxes])
    seconds_until(lambda: session.tasks.idle)
    grip = canvas.to_view.map(QPointF(*boxes[len(boxes) // 2].centre)).toPoint()
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=grip)
    moves = [
        seconds_until(lambda: True, lambda far=far: QTest.mouseMove(canvas, grip + QPoint(far, far)))
        for far in range(10, 10 + DRAG_MOVES)
    ]
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=grip + QPoint(10, 10))
    assert session.project.undo_name == "Move box"
    return moves


def main() -> None:
    forget_opencv_qt()
    application = QApplication([])
    theme.follow_system_theme(application)
    scene = read_image(SCENE)
    photo = cv2.cvtColor(cv2.resize(scene, LARGE_SIZE), cv2.COLOR_GRAY2BGR)
    photo = cv2.add(photo, np.random.default_rng(0).integers(0, 12, photo.shape, np.uint8))  # a sensor's noise
    with tempfile.TemporaryDirectory() as scratch:
        many = copies(Path(scratch, "many"), scene, MANY_IMAGES)
        large = copies(Path(scratch, "large"), photo, LARGE_IMAGES)
        window = MainWindow(QSettings(f"{scratch}/window.ini", QSettings.Format.IniFormat))
        window.resize(1920, 1080)
        window.show()
        window.activateWindow()
        decoding = min(seconds_until(lambda: True, lambda: read_image(large / "0.jpg")) for _ in range(3))
        times = {f"open {MANY_IMAGES:,} images for the first time": [open_folder(window, many)]}
        times["step among them, straight away"] = [step(window) for _ in range(LARGE_IMAGES - 1)]
        times["open them again"] = [open_folder(window, many)]
        open_folder(window, large)
        times["step to the next 12-megapixel image"] = [step(window) for _ in range(LARGE_IMAGES - 1)]
        times[f"one move of a drag among {np.prod(BOX_GRID)} boxes"] = drag_among_boxes(window)
        window.close()
    print(f"Decoding one 12-megapixel JPEG takes {decoding * 1000:.0f} ms.\n")
    rows = [
        {
            "task": task,
            "median ms": round(1000 * statistics.median(seconds)),
            "worst ms": round(1000 * max(seconds)),
            "median, in decodings": f"{statistics.median(seconds) / decoding:.2f}",
        }
        for task, seconds in times.items()
    ]
    print(markdown(rows))


if __name__ == "__main__":
    typer.run(main)
