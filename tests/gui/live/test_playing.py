import threading

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from lisa_studio.detector import Detector
from lisa_studio.gui.requests import RunLive
from lisa_studio.gui.theme import Meaning
from lisa_studio.media.video import VideoWriter
from tests.gui.hands import click
from tests.stand_ins import SCENE, number_of, plug_in


def choose(combo, text):
    combo.showPopup()
    combo.view().setCurrentIndex(combo.model().index(combo.findText(text), 0))
    QTest.keyClick(combo.view(), Qt.Key.Key_Return)


def click_at(view, x, y):
    QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=view.to_view.map(QPointF(x, y)).toPoint())


def live_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("live")]


def test_the_camera_is_off_until_it_is_started_and_is_released_on_leaving(window, live, device, until):
    assert device.times_opened == 0
    click(live.stage.empty.button)
    until(lambda: live.player.shown)
    window.go("inspect")
    until(lambda: not live_threads())
    window.go("live")
    assert (device.handles, device.times_opened, live.player.pipeline) == (0, 1, None)


def test_boxes_are_painted_on_their_own_frame_in_a_mirror(running, device, until):
    view, detector = running.stage.view, Detector.load("face")
    for shift in (0, 90):
        device.picture = np.roll(SCENE, shift, axis=1)
        until(lambda: np.array_equal(view.picture.pixels[1:, ::-1], device.picture[1:]))
        found = detector.detect(view.picture.pixels[:, ::-1].copy())
        assert [overlay.data.found for overlay in view.overlays] == found[::-1]
        x, y, _, h = found[0].box
        edge = view.to_view.map(QPointF(640 - x, y + h / 2)).toPoint()
        painted = view.grab().toImage()
        assert Meaning.ACCEPTED.colour in [painted.pixelColor(edge.x() + step, edge.y()) for step in (-1, 0, 1)]


def test_fifty_starts_and_stops_leave_nothing_open(live, device, until, window):
    device.picture = SCENE[:120, :160]
    for round_ in range(50):
        QTest.keyClick(window.windowHandle(), "S")
        if round_ % 2:
            until(lambda: live.player.shown)
        QTest.keyClick(window.windowHandle(), "S")
    until(lambda: not live_threads())
    assert (device.times_opened, device.most_handles, device.handles) == (50, 1, 0)


def test_closing_the_window_mid_stream_leaves_nothing_open(running, window, device):
    window.close()
    assert (live_threads(), device.handles) == ([], 0)


def test_an_absent_and_then_unplugged_camera_gets_a_message_and_retry(live, device, until):
    device.present, empty = False, live.stage.empty
    click(empty.button)
    until(lambda: "does not open" in empty.explanation.text())
    assert empty.button.text() == "Retry"
    device.present = True
    click(empty.button)
    until(lambda: live.player.shown)
    device.works = False
    until(lambda: "gives no picture" in live.stage.notice.text())
    device.works = True
    click(live.stage.retry)
    until(lambda: live.player.shown and not live.stage.retry.isVisible())


def test_the_window_lives_while_the_camera_is_slow_blocks_or_repeats(live, device, until, monkeypatch):
    monkeypatch.setattr("lisa_studio.gui.live.player.STALL_SECONDS", 0.15)
    device.opens.clear()
    click(live.stage.empty.button)
    until(lambda: "slow to answer" in live.stage.empty.explanation.text())
    device.opens.set()
    for fail in (device.reads.clear, lambda: setattr(device, "repeats", True)):
        until(lambda: live.player.shown and not live.stage.retry.isVisible())
        fail()
        until(lambda: "no new picture" in live.stage.notice.text() and live.stage.retry.isVisible())
        device.repeats = False
        device.reads.set()


def test_a_picture_that_never_changes_still_follows_the_options(running, device, until, monkeypatch):
    monkeypatch.setattr("lisa_studio.gui.live.player.STALL_SECONDS", 0.3)
    device.repeats = True
    until(lambda: running.player.pipeline.silent_for > 0.1)
    click(running.panel.overlays["boxes"])
    until(lambda: not running.stage.view.overlays)


def test_with_no_camera_the_sample_clip_is_offered(window, monkeypatch, tmp_path, settle, until):
    plug_in(monkeypatch, ())
    window.session.request(RunLive("face", "camera"))
    settle()
    stage = window.current.stage
    assert stage.empty.button.text() == "Play the sample clip"
    click(stage.empty.button)
    until(lambda: stage.view.overlays)
    assert not window.current.panel.overlays["mirror"].isChecked()


def test_a_project_of_other_things_is_offered_a_video_and_no_faces(window, project, monkeypatch, tmp_path, until):
    plug_in(monkeypatch, ())
    project.classes.rename("face", "screw")
    live = window.go("live")
    assert live.sources.sources.findText("Sample clip") == -1
    with VideoWriter(tmp_path / "a.avi") as writer:
        writer.write(SCENE[:240, :320])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(tmp_path / "a.avi"), ""))
    assert live.stage.empty.button.text() == "Choose a video…"
    click(live.stage.empty.button)
    until(lambda: live.player.shown)
    assert live.sources.sources.currentText() == "a.avi"


def test_another_resolution_and_then_a_video_take_the_cameras_place(running, device, until, monkeypatch, tmp_path):
    choose(running.sources.resolutions, "1280 x 720")
    until(lambda: device.properties[cv2.CAP_PROP_FRAME_WIDTH] == 1280)
    with VideoWriter(tmp_path / "a.avi") as writer:
        writer.write(SCENE[:240, :320])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(tmp_path / "a.avi"), ""))
    choose(running.sources.sources, "A video…")
    until(lambda: "a.avi, 320 x 240" in running.stage.notice.text() and device.handles == 0)


def test_the_sliders_change_a_frozen_frame(running, device, press, settle, until):
    view, panel = running.stage.view, running.panel
    press(Qt.Key.Key_Space)
    number, count = number_of(view.picture.pixels[:, ::-1]), len(view.overlays)
    QTest.keyClick(panel.smallest.slider, Qt.Key.Key_End)
    settle()
    assert not view.overlays
    click(panel.reset)
    settle()
    until(lambda: device.sent > number + 3)
    assert (number_of(view.picture.pixels[:, ::-1]), len(view.overlays)) == (number, count)
    QTest.keyClick(panel.threshold.slider, Qt.Key.Key_End)
    settle()
    assert len(view.overlays) < count


def test_one_click_freezes_and_the_next_inspects_that_detection(running, window, settle):
    view = running.stage.view
    click_at(view, 5, 5)
    mark = view.overlays[-1].data
    click_at(view, *mark.box.centre)
    settle()
    assert window.current.inspector.window == pytest.approx(mark.found.window)
    assert window.current.inspector.case.bench.image.pixels is running.player.shown.analysis.arrival.frame.pixels


def test_a_click_beside_the_boxes_inspects_that_place_unmirrored(running, window, press, settle):
    press(Qt.Key.Key_Space)
    click(running.panel.overlays["boxes"])
    settle()
    click_at(running.stage.view, 100, 240)
    settle()
    assert window.current.inspector.window[:2] == pytest.approx((540, 240), abs=40)


def test_side_by_side_shows_the_work_and_the_cost_of_both(running, press, until):
    press("W")
    choose(running.models.rivals, "Alignment switched off")
    until(lambda: list(running.meters.features.curves) == ["left", "right"])
    left, right = running.stage.views
    assert right.isVisible()
    assert left.picture is right.picture
    assert [len(view.pane.work) for view in (left, right)] == [1, 1]
    assert min(running.meters.features.curves["right"]) >= 1
    until(lambda: running.meters.rate.curves["shown"][-1] > 0 and "detect" in running.meters.steps.curves)


def test_a_new_run_takes_over_and_every_class_can_watch_at_once(window, device, project, until, settle):
    def finish_run(class_name):
        run = project.runs.add(class_name, {})
        Detector.load("face").save(run.model_path)
        project.runs.update(run.id, "finished")

    def shown():
        return {overlay.data.model.title for overlay in live.stage.view.overlays}

    window.session.request(RunLive("face"))
    settle()
    live = window.current
    click(live.stage.empty.button)
    until(lambda: shown() == {"Faces (not for commercial use)"})
    finish_run("face")
    until(lambda: shown() == {"Run 1 (face)"})
    project.classes.rename("face", "head")
    project.classes.add("face")
    finish_run("face")
    choose(live.models.models, "Every class")
    until(lambda: shown() == {"Run 1 (head)", "Run 2 (face)"})
    assert {each.colour for each in live.stage.view.overlays} == {each.colour for each in project.classes.all()}


def test_a_damaged_model_is_named_and_the_picture_goes_on(running, monkeypatch, tmp_path, until, messages):
    (tmp_path / "bad.lisa").write_text("words")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(tmp_path / "bad.lisa"), ""))
    choose(running.models.models, "A model file…")
    until(lambda: not running.stage.view.overlays)
    assert "bad.lisa" in messages()[0]
    assert running.player.moving


def test_the_panel_says_when_speed_gives_up_the_smallest_sizes(live, monkeypatch):
    panel = live.panel
    (branch,) = panel._panes[0][0].detector.branches
    QTest.keyClick(panel.speed.slider, Qt.Key.Key_Right)
    assert "as trained" in panel.smallest.reading.text()
    monkeypatch.setitem(vars(branch), "fastest_size_factor", 2)
    QTest.keyClick(panel.speed.slider, Qt.Key.Key_Right)
    assert panel.smallest.reading.text() == "raised for speed"
