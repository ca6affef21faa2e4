from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from lisa_studio import Detector
from lisa_studio.engine.detection.stages import apply_stages
from lisa_studio.gui.inspect.stage_plot import along
from lisa_studio.gui.inspect.stage_table import COLUMNS
from lisa_studio.jobs.inspection.narration import describe

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def views(workspace):
    return workspace.views


def choose_rival(qtbot, workspace, settle, steps):
    for _ in range(steps):
        qtbot.keyClick(workspace.bar.rivals, Qt.Key.Key_Down)
    settle()


def test_the_transport_is_on_keys(inspector, press):
    trace, reached = inspector.case.trace, []
    for key in ("Home", "Left", "Right", "Home", "N", "N", "Left", "End", "Right"):
        press(key)
        reached.append(inspector.moment.stage)
    first, second = apply_stages(trace)[:2]
    assert reached == [0, 0, 1, 0, first, second, second - 1, *[inspector.case.journey.steps] * 2]


def test_a_rejected_window_plays_to_its_rejection_and_stops(qtbot, views, inspector, press, mouse):
    mouse(views.image_card.overview, (300, 70))
    last, shown = len(inspector.case.trace), []
    press("Home", "R")
    assert inspector.moment.stage == last
    inspector.moved.connect(lambda: shown.append(inspector.moment.stage))
    press("]", "]", "]", "Space")
    assert views.transport.player.speed == 8
    qtbot.waitUntil(lambda: not views.transport.player.playing, timeout=20_000)
    assert shown == sorted(shown)
    assert (shown[0], shown[-1]) == (0, last)


def test_leaving_or_stepping_stops_the_playback(window, views, press):
    for interrupt in (lambda: press("Right"), lambda: window.go(None)):
        press("Space")
        assert views.transport.player.playing
        interrupt()
        assert not views.transport.player.playing


def test_a_click_in_one_plot_moves_every_view(qtbot, views, inspector):
    plot, trace = views.axes["%"], inspector.case.trace
    position = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(along(7), 0)))
    qtbot.mouseClick(plot.viewport(), LEFT, pos=position)
    assert inspector.moment.stage == views.transport.slider.value() == 7
    assert {each.cursor_line.value() for each in views.plots} == {along(7)}
    assert views.transport.sentence.text() == describe(inspector.case.journey, 7)
    assert views.table.currentIndex().row() == 6
    assert views.bin_card.marker.opts["x"] == [trace.bins[6]]
    step = views.bin_card.bars.opts["height"][trace.bins[6]]
    assert step == pytest.approx(trace.confidences[6] - trace.confidences[5], abs=1e-5)


def test_the_plots_hold_the_trace(views, inspector, mouse, face):
    mouse(views.image_card.overview, face.centre)
    trace = inspector.case.trace
    assert views.confidence.curve.yData[1:11] == pytest.approx(trace.confidences[:10])
    assert views.confidence.threshold.yData[:10] == pytest.approx(trace.thresholds[:10])
    assert views.axes["%"].curves["dy"].applied.yData[-1] == pytest.approx(100 * trace.applied[-1, 1])
    distance = np.hypot(*np.subtract(trace.box.centre, face.centre))
    assert views.error.curves["centre"].accumulated.yData[-1] == pytest.approx(100 * distance / face.h, abs=0.01)


def test_the_table_sorts_by_contribution_and_a_row_goes_to_its_stage(qtbot, views, inspector, press):
    press("T")
    header, column = views.table.horizontalHeader(), COLUMNS.index("Contribution")
    for _ in range(2):
        qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(column) + 15, 8))
    views.table.scrollToTop()
    qtbot.mouseClick(views.table.viewport(), LEFT, pos=QPoint(15, 8))
    assert views.table.model().rowCount() == len(inspector.case.trace.cascade)
    assert inspector.moment.stage == np.diff(inspector.case.trace.confidences, prepend=0).argmax() + 1


def test_compared_with_alignment_off_the_window_stays(qtbot, workspace, views, inspector, settle):
    window = inspector.window
    choose_rival(qtbot, workspace, settle, 1)
    scene = views.window_card.magnifier.scene
    assert inspector.case.window == window
    assert scene.rival == pytest.approx(views.window_card.magnifier.start_box) != scene.applied
    assert views.confidence.rival.isVisible()
    assert views.confidence.rival.yData[-1] == inspector.case.rival.score != inspector.case.trace.score


def test_it_follows_the_current_run_and_compares_with_another(qtbot, workspace, inspector, scenes, settle):
    model, window = Detector.load("face").model, inspector.window
    for stages in (20, 40):
        run = scenes.runs.add("face", {}, name=f"<b>{stages}</b>")
        branches = [
            replace(
                branch, **{name: getattr(branch, name)[:stages] for name in ("cascade", "bands", "fastest_thresholds")}
            )
            for branch in model.branches
        ]
        Detector(replace(model, branches=tuple(branches))).save(run.model_path)
        scenes.runs.update(run.id, "finished")
        settle()
    choose_rival(qtbot, workspace, settle, 2)
    assert workspace.bar.rivals.currentText() == "<b>20</b>"
    assert (len(inspector.case.trace), len(inspector.case.rival), inspector.case.window) == (40, 20, window)
    scenes.runs.delete(scenes.runs.all()[0].id)
    settle()
    assert inspector.case.rival is None


def test_the_map_follows_the_stage_and_the_size(views, inspector, press):
    overview = views.image_card.overview
    press("M")
    at_end = overview.heat_map.survey
    assert inspector.window[:2] in [pytest.approx(start) for start in at_end.starts.tolist()]
    press("Home", "Right", "Right")
    early = overview.heat_map.survey
    assert early.stage == 2
    assert len(early.starts) > len(at_end.starts)
    press("-")
    assert overview.heat_map.survey.passed.size > early.passed.size
    press("M")
    assert overview.heat_map is None


def test_everything_fits_the_smallest_screen_either_way_round(window, views, press):
    for _ in range(2):
        press("W", "M")
        assert window.size().toTuple() == (1280, 720)
    assert views.window_card.width() > views.image_card.width()


def test_the_first_case_fills_the_views_in_one_turn_and_shows_them_in_the_next(window, scenes, settle):
    workspace = window.go("inspect")
    was_shown = []
    workspace.inspector.moved.connect(lambda: was_shown.append(workspace.views.isVisible()))
    settle()
    assert (was_shown, workspace.views.isVisible()) == ([False], True)
