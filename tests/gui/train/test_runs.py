import os
from dataclasses import replace
from itertools import combinations

import psutil
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QPushButton

from lisa_studio import Box, Detector
from lisa_studio.jobs.training.folder import CascadeLog, TrainingFolder, TrainingLog
from lisa_studio.jobs.training.runs import add_run, train_run
from lisa_studio.labels import Label
from lisa_studio.project import Project
from tests import toys
from tests.gui.by_turn import ByTurn
from tests.gui.hands import PATIENCE_MS, click, click_row, will_answer, will_save

ENDLESS = toys.QUICK_VALUES | {"stages": 2000, "verifier": False, "stock_negatives": True}


@pytest.fixture
def flags(window, tmp_path):
    window.session.set_project(toys.project(tmp_path / "flags"))
    return window.session.project


@pytest.fixture
def space(window, flags, settle):
    space = window.go("train")
    space.setup.choose("balanced", toys.QUICK_VALUES)
    settle()
    return space


def trainers():
    # An earlier test's child may have ended, and then has no command line.
    children = (each for each in psutil.process_iter(["ppid", "cmdline"]) if each.info["ppid"] == os.getpid())
    return [child for child in children if "lisa_studio.jobs.training.process" in (child.info["cmdline"] or ())]


def click_tab(tabs, page):
    assert tabs.isTabVisible(tabs.indexOf(page))
    QTest.mouseClick(tabs.tabBar(), Qt.MouseButton.LeftButton, pos=tabs.tabBar().tabRect(tabs.indexOf(page)).center())


def states(project):
    return [run.state for run in project.runs.all()]


def test_a_killed_trainer_is_reported_and_can_be_resumed_then_stopped_and_kept(
    qtbot, window, space, flags, settle, messages
):
    space.setup.choose("balanced", ENDLESS)
    click(window.top_bar.train_button)
    qtbot.waitUntil(lambda: space.monitor.log.stages > 3, timeout=PATIENCE_MS)
    lines = space.monitor.details.cascade.lines
    qtbot.waitUntil(lambda: bool(lines) and len(lines["validation_loss"].curve.xData) == space.monitor.log.stages)
    trainers()[0].kill()
    settle()
    assert "was killed" in messages()[0]
    assert states(flags) == ["interrupted"]

    click(space.monitor.resume_button)
    qtbot.waitUntil(lambda: space.monitor.stop_button.isVisible(), timeout=PATIENCE_MS)
    click(space.monitor.stop_button)
    settle()
    run = space.session.run
    assert "stopped by hand" in space.monitor.status.text()
    assert "Resumed after stage" in space.monitor.log_view.toPlainText()
    assert 3 < len(space.session.detector.branches[0].cascade) == run.summary["stages"] < ENDLESS["stages"]
    will_answer("Cancel")  # to the question whether to replace the kept model
    click(space.monitor.resume_button)
    assert not space.queue.holds(run)


def test_runs_queue_and_cancel_and_closing_asks_and_leaves_no_process(qtbot, window, space, flags):
    space.setup.choose("balanced", ENDLESS)
    click(space.setup.advanced)
    click(space.setup.compare_button)
    qtbot.waitUntil(lambda: len(trainers()) == 1)
    (first,) = trainers()
    assert [space.table.tree.topLevelItem(row).text(5) for row in range(2)] == ["align=False", "align=True"]
    click(space.monitor.cancel_button)
    qtbot.waitUntil(lambda: not first.is_running() and len(trainers()) == 1)
    assert states(flags)[0] == "cancelled"
    assert space.monitor.run.name == "Run 2, not aligned"

    will_answer("Cancel")
    assert not window.close()
    assert trainers()
    will_answer("Stop and close")
    assert window.close()
    assert not trainers()
    with Project(flags.folder) as reopened:
        assert states(reopened) == ["cancelled", "cancelled"]


def test_a_run_whose_window_died_shows_as_interrupted(window, flags, settle):
    dead, living = add_run(flags, settings=toys.QUICK), add_run(flags, settings=toys.QUICK)
    for run in (dead, living):
        flags.runs.update(run.id, "running")
    with TrainingFolder(living.folder).locked():
        window.go("train")
        settle()
        assert states(flags) == ["interrupted", "running"]


def test_the_table_renames_exports_reuses_and_deletes(space, flags, settle, monkeypatch, tmp_path):
    train_run(flags, first := add_run(flags, settings=toys.QUICK.model_copy(update={"seed": 5})))
    add_run(flags, settings=toys.QUICK)
    click_row(space.table.tree, 1)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: ("<b>best</b>", True))
    click(space.table.rename_button)
    assert space.monitor.title.text() == "<b>best</b> · flag"
    will_save(monkeypatch, tmp_path / "out.lisa")
    click(space.table.export_button)
    click(space.table.reuse_button)
    settle()
    assert Detector.load(tmp_path / "out.lisa").about["settings"]["seed"] == 5
    assert space.setup.draft.settings.seed == 5
    will_answer("Delete")
    click(space.table.delete_button)
    settle()
    assert [run.name for run in space.table.runs] == ["Run 2"]
    assert not first.folder.exists()
    assert space.session.run is None


def test_a_run_of_two_classes_says_how_good_it_is_and_shows_all_its_parts(qtbot, window, flags, space, settle):
    flags.classes.add("<b>mirrored")
    for entry in flags.images.all():
        flags.labels.update([replace(flags.labels.on(entry.id)[0], class_name="<b>mirrored")])
    flags.images.set_complete([entry.id for entry in flags.images.all()], ["<b>mirrored"])
    (tiny,) = flags.labels.add(5, [Label("flag", Box(5, 5, 4, 4))])
    train_run(flags, run := add_run(flags, settings=toys.QUICK))
    settle()
    summary = flags.runs.get(run.id).summary
    held_out = sum(own["objects"] for own in summary["figures"].values())
    assert f" {held_out} objects" in space.monitor.accuracy.text()
    assert space.table.tree.topLevelItem(0).text(3) == f"{summary['ap']:.2f}"
    details = space.monitor.details
    assert [details.classes.topLevelItem(row).text(0) for row in range(2)] == ["flag", "<b>mirrored"]
    click_tab(details, details.verifier)
    qtbot.waitUntil(lambda: 1 in details.verifier.plots and details.verifier.plots[1].isVisible())
    assert details.verifier.lines["box_loss"].yData.tolist() == TrainingFolder(run.folder).log().verifier["box_loss"]
    click_tab(details, details.left_out)
    click_row(details.left_out.gallery, 0)
    assert (window.session.image_id, list(window.current.state.selection)) == (5, [tiny.id])
    flags.classes.rename("flag", "pennant")
    settle()
    assert window.session.detector.class_names == ["pennant", "<b>mirrored"]


def test_each_cascade_has_its_own_curves(qtbot, flags, space, settle):
    flags.runs.add("flag", {})
    settle()
    details = space.monitor.details
    qtbot.waitUntil(lambda: 1 in details.cascade.plots)
    assert details.cascade.plots[0].getAxis("bottom")._tickLevels == []  # no numbers until there are stages
    losses = ([0.5, 0.4], [0.3, 0.2, 0.1])
    details.show_log(TrainingLog(cascades=[CascadeLog(curves={"training_loss": each}) for each in losses]))
    line = details.cascade.lines["training_loss"]
    qtbot.waitUntil(lambda: line.yData is not None and line.yData.tolist() == losses[0])
    QTest.keyClick(details.cascades, Qt.Key.Key_Down)
    qtbot.waitUntil(lambda: line.yData.tolist() == losses[1])


def test_the_plots_follow_a_change_of_size_one_at_a_time(qtbot, window, flags, space, settle):
    flags.runs.add("flag", {})
    settle()
    grid = space.monitor.details.cascade
    qtbot.waitUntil(lambda: len(grid.plots) == 6 and grid.plots[5].isVisible())
    resized = ByTurn(QEvent.Type.Resize, grid.plots.values())
    window.resize(1500, 900)
    qtbot.waitUntil(lambda: (grid.rect().bottomRight() - grid.childrenRect().bottomRight()).manhattanLength() < 4)
    qtbot.waitUntil(lambda: len(resized.turns) >= 6)
    assert max(map(len, resized.turns)) == 1
    assert not any(a.geometry().intersects(b.geometry()) for a, b in combinations(grid.plots.values(), 2))


def test_there_is_one_train_button(window, space):
    buttons = [each for each in window.findChildren(QPushButton) if each.isVisible() and each.text() == "Train"]
    assert buttons == [window.top_bar.train_button]
