import psutil
import pytest
from PySide6.QtWidgets import QInputDialog

from lisa_studio import Detector
from lisa_studio.jobs.training.folder import Record, TrainingFolder
from lisa_studio.jobs.training.runs import add_run, train_run
from lisa_studio.project import Project
from tests import toys
from tests.gui.hands import PATIENCE_MS, click, click_row, will_answer, will_save

ENDLESS = toys.QUICK_VALUES | {"stages": 2000, "stock_negatives": True}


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
    return [child for child in psutil.Process().children() if "lisa_studio.jobs.training.process" in child.cmdline()]


def states(project):
    return [run.state for run in project.runs.all()]


def test_a_killed_trainer_is_reported_and_can_be_resumed_then_stopped_and_kept(qtbot, space, flags, settle, messages):
    space.setup.choose("balanced", ENDLESS)
    click(space.setup.train_button)
    qtbot.waitUntil(lambda: space.monitor.record.stages > 3, timeout=PATIENCE_MS)
    line = space.monitor.curves.lines["validation_loss"]
    qtbot.waitUntil(lambda: line.xData is not None and len(line.xData) == space.monitor.record.stages)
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
    assert "Resumed after stage" in space.monitor.log.toPlainText()
    assert 3 < len(space.session.detector.model.cascade) == run.summary["stages"] < ENDLESS["stages"]
    will_answer("Cancel")  # to the question whether to replace the kept model
    click(space.monitor.resume_button)
    assert not space.queue.holds(run)


def test_runs_queue_and_cancel_and_closing_asks_and_leaves_no_process(qtbot, window, space, flags):
    space.setup.choose("balanced", ENDLESS)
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
    assert Detector.load(tmp_path / "out.lisa").model.about["settings"]["seed"] == 5
    assert space.setup.draft.settings.seed == 5
    will_answer("Delete")
    click(space.table.delete_button)
    settle()
    assert [run.name for run in space.table.runs] == ["Run 2"]
    assert not first.folder.exists()
    assert space.session.run is None


def test_plots_have_no_numbers_until_there_are_stages(space):
    curves = space.monitor.curves
    axis = curves.plots[0].getAxis("bottom")
    curves.show_record(Record())
    assert axis._tickLevels == []
    curves.show_record(Record(curves={"training_loss": [0.5, 0.4]}))
    assert axis._tickLevels is None
