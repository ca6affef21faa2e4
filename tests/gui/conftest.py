import cv2
import numpy as np
import pytest
import shiboken6
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication, QMessageBox

from lisa_studio.gui import theme
from lisa_studio.gui.shell.main_window import MainWindow
from lisa_studio.project import Project
from tests.threads import running_threads

PATIENCE_MS = 120_000  # the first use of a kernel compiles it


@pytest.fixture(scope="session", autouse=True)
def _themed(qapp):
    theme.follow_system_theme(qapp)


@pytest.fixture(autouse=True)
def _no_pause_ends(monkeypatch):
    """Or else Label would start a trainer in every test that has a project."""
    monkeypatch.setattr("lisa_studio.gui.label.assist.learner.PAUSE_MS", 2**30)


@pytest.fixture
def settings(tmp_path):
    return QSettings(str(tmp_path / "window.ini"), QSettings.Format.IniFormat)


@pytest.fixture
def window(qtbot, settings):
    """The main window at 1280x720, on its welcome page. The test fails if a thread or a window outlives it."""
    threads, windows = running_threads(), set(shown_windows())
    window = MainWindow(settings)
    window.resize(1280, 720)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    window.session.may_close = lambda: True
    window.close()
    shiboken6.delete(window)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(shown_windows()) <= windows
    assert running_threads() <= threads


def shown_windows():
    return [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]


@pytest.fixture
def settle(qtbot, window):
    """Call it to wait until no background task is left, and the window has been painted."""

    def settle():
        QApplication.processEvents()
        qtbot.waitUntil(lambda: window.session.tasks.idle and window.repaints.idle, timeout=PATIENCE_MS)

    return settle


@pytest.fixture
def messages(window):
    """Call it for the texts of the open message boxes, which it closes."""

    def messages():
        boxes = [box for box in window.findChildren(QMessageBox) if box.isVisible()]
        texts = [box.text() for box in boxes]
        for box in boxes:
            box.close()
        return texts

    return messages


@pytest.fixture
def photos(tmp_path):
    """A folder of three 320x240 images of noise: 1.png, 2.png and 10.png."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in (1, 2, 10):
        cv2.imwrite(str(folder / f"{number}.png"), np.random.default_rng(number).integers(0, 200, (240, 320), np.uint8))
    return folder


@pytest.fixture
def project(window, photos):
    """Those images as a project with the class "face", open in the window."""
    project = Project.open(photos)
    project.classes.add("face")
    window.session.set_project(project)
    window.go("label")
    return project
