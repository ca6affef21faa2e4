import os
import subprocess
import sys

import pytest

from lisa_studio.gui import display

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@pytest.fixture
def headless(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@on_linux
def test_with_no_display_open_says_so_in_one_line(headless, photos):
    result = subprocess.run([sys.executable, "-m", "lisa_studio", "open", photos], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "no display" in result.stderr
    assert not display.has_display()


@on_linux
def test_a_missing_system_library_is_named_with_its_remedy(headless, monkeypatch):
    def refuse(name):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(display.ctypes, "CDLL", refuse)
    assert "libxcb-cursor.so.0" in display.why_no_window()
    assert "apt install" in display.why_no_window()


def test_an_unseen_platform_can_open_a_window_but_is_no_display(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert display.why_no_window() is None
    assert not display.has_display()


def test_a_folder_opens_in_label_and_the_slow_libraries_load_afterwards(photos, tmp_path):
    script = f"""
import pathlib, sys
from PySide6.QtCore import QSettings, QTimer
from lisa_studio.gui import app
from lisa_studio.gui.label.workspace import LabelWorkspace

def entered(self):
    print(len(self.session.project.images), [name for name in ("numba", "pyqtgraph", "sklearn") if name in sys.modules])
    QTimer.singleShot(0, self.window().close)

LabelWorkspace.entered = entered
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, {str(tmp_path)!r})
status = app.run(pathlib.Path({str(photos)!r}))
print("then", "lisa_studio.gui.train.workspace" in sys.modules)
sys.exit(status)
"""
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment, timeout=120
    )
    assert (result.returncode, result.stdout) == (0, "3 []\nthen True\n"), result.stderr
    assert "thread" not in result.stderr, "a workspace must make no Qt object while it is imported"
