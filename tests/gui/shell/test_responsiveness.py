import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QProgressBar
from qtawesome.iconic_font import CharIconPainter

from lisa_studio.gui.requests import ShowInLabel
from lisa_studio.gui.widgets.plot import Plot
from lisa_studio.gui.workspace import WORKSPACES, Workspace, WorkspaceEntry
from lisa_studio.project import Project
from tests.gui.by_turn import ByTurn

NAMES = [entry.name for entry in WORKSPACES]

LEFT_TO_THE_COLLECTOR = """
import gc, sys
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from lisa_studio.gui.shell.main_window import MainWindow

application = QApplication(["test", "-platform", "offscreen"])
window = MainWindow(QSettings(sys.argv[1], QSettings.Format.IniFormat))
gc.collect()
generations = []
gc.callbacks.append(lambda _, collection: generations.append(collection["generation"]))
window.preload()
window.close()  # which waits for it
print(generations.count(2), gc.isenabled())

import numba

numba.njit(lambda: 0)()
print(len(gc.get_objects()) / gc.get_freeze_count())
"""


def press_key_of(window, name):
    QTest.keyClick(window.windowHandle(), str(NAMES.index(name) + 1), Qt.KeyboardModifier.ControlModifier)


@pytest.mark.parametrize("name", ["evaluate", "inspect", "recognize", "detect"])
def test_a_first_visit_makes_one_plot_in_a_turn(window, project, settle, monkeypatch, name):
    made = ByTurn()
    make = Plot.__init__
    monkeypatch.setattr(Plot, "__init__", lambda plot, *args, **more: made.note(name) or make(plot, *args, **more))
    press_key_of(window, name)
    settle()
    assert len(made.turns) > 1
    assert max(map(len, made.turns)) == 1


def test_the_window_goes_on_while_a_workspace_is_still_being_imported(window, settle, monkeypatch):
    went_on = threading.Event()
    load = WorkspaceEntry.load
    monkeypatch.setattr(WorkspaceEntry, "load", lambda entry: went_on.wait(30) and load(entry))
    press_key_of(window, "detect")
    QTimer.singleShot(0, went_on.set)
    settle()
    assert type(window.current).__name__ == "DetectWorkspace"


def test_what_is_asked_for_during_a_first_visit_follows_in_order(window, project, settle):
    last = project.images.all()[-1].id
    press_key_of(window, "samples")
    window.session.request(ShowInLabel(last))
    press_key_of(window, "detect")
    settle()
    assert (type(window.current).__name__, window.session.image_id) == ("DetectWorkspace", last)


def test_a_project_can_be_closed_during_a_first_visit(window, photos, settle):
    window.session.set_project(Project.open(photos))
    press_key_of(window, "evaluate")
    QTest.keyClick(window.windowHandle(), "w", Qt.KeyboardModifier.ControlModifier)
    settle()
    assert window.welcome.isVisible()
    assert not window.findChildren(Workspace)


def test_changes_to_plots_and_bars_are_painted_together_afterwards(window, qtbot):
    plots, bar = [Plot(), Plot()], QProgressBar()
    for widget in (*plots, bar):
        window.job_bar.addWidget(widget)
    qtbot.waitUntil(bar.isVisible)
    painted = ByTurn(QEvent.Type.Paint, [window.rail])
    for number, plot in enumerate(plots):
        window.rail.update()
        plot.plot([1, number])
        bar.setValue(40 + 40 * number)
    assert painted.turns == []
    qtbot.waitUntil(lambda: bool(painted.turns) and window.repaints.idle)
    assert painted.turns == [[window.rail]]


def test_painting_draws_no_icon_from_its_font(window, project, settle, monkeypatch):
    settle()
    drawn = []
    monkeypatch.setattr(CharIconPainter, "paint", lambda *glyph: drawn.append(glyph))
    window.grab()
    assert drawn == []


def test_the_collector_walks_the_libraries_neither_while_they_load_nor_after_the_first_kernel(tmp_path):
    command = [sys.executable, "-c", LEFT_TO_THE_COLLECTOR, tmp_path / "window.ini"]
    full_collections, is_enabled, share_left = subprocess.check_output(command, text=True).split()
    assert (full_collections, is_enabled) == ("0", "True")
    assert float(share_left) < 0.05


def test_a_result_that_waits_behind_a_build_is_dropped_when_the_project_closes(window, project, settle):
    heard, tasks = [], window.session.tasks

    def building():
        tasks.start(lambda _: 1, heard.append)
        while len(tasks.turns._queue) < 1:  # until the result waits
            yield
        waiting.set()
        yield from [None] * 10_000

    waiting = threading.Event()
    tasks.turns.take(building())
    while not waiting.is_set():
        QTest.qWait(1)
    window.session.set_project(None)
    settle()
    assert heard == []
