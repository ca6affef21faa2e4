"""The main window on a copy of a sample, for scripts that drive it."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, QPoint, QSettings, QTimer
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lisa_studio.bundled import BundledSample
from lisa_studio.gui import theme
from lisa_studio.gui.app import forget_opencv_qt
from lisa_studio.gui.shell.main_window import MainWindow
from lisa_studio.jobs.demo.project import sample_project
from lisa_studio.project import Project

_POLL_SECONDS = 0.0005


@contextmanager
def welcome_window(width: int, height: int) -> Iterator[tuple[MainWindow, Path]]:
    """It has none of the user's settings. With it comes a folder that lasts as long."""
    forget_opencv_qt()
    theme.follow_system_theme(QApplication.instance() or QApplication([]))
    with tempfile.TemporaryDirectory() as folder:
        window = MainWindow(QSettings(f"{folder}/window.ini", QSettings.Format.IniFormat))
        window.resize(width, height)
        window.show()
        window.activateWindow()
        QCursor.setPos(window.mapToGlobal(QPoint(width // 3, 4)))  # where it lights nothing up
        QTest.qWaitForWindowActive(window)
        try:
            yield window, Path(folder)
        finally:
            window.close()


def open_sample(folder: Path, sample: BundledSample = BundledSample.FACES) -> Project:
    project = Project.open(sample_project(folder, sample=sample))
    project.options.set(learn_while_labelling=False)  # it would train behind what is measured
    return project


@contextmanager
def sample_window(
    width: int, height: int, project: Path | None = None, sample: BundledSample = BundledSample.FACES
) -> Iterator[MainWindow]:
    """The copy is kept only if `project` names a folder for it."""
    with welcome_window(width, height) as (window, folder):
        window.session.set_project(open_sample(project or folder / "sample", sample))
        window.go("label")
        yield window


def show_first_test_scene(window: MainWindow) -> None:
    """No model has learned from it."""
    window.session.set_image(next(entry.id for entry in window.session.project.images.all() if entry.split == "test"))


def settle(window: MainWindow) -> None:
    """Return once no task is left and the window has been painted."""
    QApplication.processEvents()
    while not window.session.tasks.idle:
        time.sleep(_POLL_SECONDS)
        QApplication.processEvents()
    for _ in range(2):  # a plot asks for its repaint one turn after its change
        QApplication.processEvents()
        while not window.repaints.idle:
            QApplication.processEvents()


def wait(seconds: float) -> None:
    """Run the event loop. Unlike `QTest.qWait`, it lets other threads have the interpreter."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()
