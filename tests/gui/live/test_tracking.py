import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from lisa_studio.gui.requests import RunLive
from lisa_studio.media.video import VideoWriter, read_frames
from tests.gui.hands import click, will_save
from tests.stand_ins import portraits

FRAMES = 20
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A face goes from x = 120 to x = 234."""
    scene = np.pad(portraits(1)[0], ((0, 0), (0, 120), (0, 0)), constant_values=128)
    with VideoWriter(path := tmp_path_factory.mktemp("live") / "walk.mp4", 100) as writer:
        for number in range(FRAMES):
            writer.write(np.roll(scene, 6 * number, axis=1))
    return path


def number(live):
    return live.player.shown.analysis.arrival.frame.number


@pytest.fixture
def paused(window, device, video, press, settle, until):
    """At the first frame of the video."""
    window.session.request(RunLive("face", str(video)))
    settle()
    live = window.current
    until(lambda: live.stage.view.overlays)
    press(Qt.Key.Key_Space)
    QTest.keyClick(live.seek_bar.slider, Qt.Key.Key_End)
    until(lambda: number(live) == FRAMES - 1)
    QTest.keyClick(live.seek_bar.slider, Qt.Key.Key_Home)
    until(lambda: number(live) == 0)
    return live


def drag(view, start, end):
    start, end = (view.to_view.map(QPointF(*point)).toPoint() for point in (start, end))
    QTest.mousePress(view, LEFT, pos=start)
    QTest.mouseMove(view, end)
    QTest.mouseRelease(view, LEFT, pos=end)


def test_a_video_is_stepped_and_sought(paused, press, until):
    slider = paused.seek_bar.slider
    for key, expected in (".", 1), (".", 2), (",", 1):
        press(key)
        until(lambda expected=expected: number(paused) == expected)
    QTest.mouseClick(slider, LEFT, pos=QPoint(slider.width() * 15 // (FRAMES - 1), slider.height() // 2))
    until(lambda: number(paused) == 15)
    assert paused.player.frozen
    assert "frame 15" in paused.seek_bar.reading.text()
    assert paused.stage.view.overlays[0].box.centre[0] == pytest.approx(120 + 6 * 15, abs=8)


def test_a_camera_has_no_seek_bar(running):
    assert not running.seek_bar.isVisible()


@pytest.mark.parametrize("mirror", [False, True])
def test_a_drawn_line_counts_and_the_log_and_video_hold_it(paused, press, until, monkeypatch, tmp_path, mirror):
    view = paused.stage.view
    if mirror:
        press("M")
        until(lambda: paused.player.shown.analysis.options.mirror)
    assert paused.line_button.visibleRegion().boundingRect().width() >= paused.line_button.sizeHint().width()
    click(paused.line_button)
    assert "Drag over the picture" in paused.stage.notice.text()
    drag(view, (180, 230), (180, 10))
    until(lambda: paused.player.shown.analysis.line)
    assert paused.player.shown.analysis.line == pytest.approx((180, 230, 180, 10), abs=1)
    assert paused.track.isChecked()
    for key, name in ("G", "log.csv"), ("R", "drawn.mp4"):
        will_save(monkeypatch, tmp_path / name)
        press(key)
    press(Qt.Key.Key_Space)
    until(lambda: paused.player.frozen and number(paused) == FRAMES - 1)
    crossings = (0, 1) if mirror else (1, 0)
    assert view.pane.crossings == {"face": crossings}
    assert [overlay.caption.split()[0] for overlay in view.overlays] == ["#1"]
    x, y = view.pane.boxes[0].trail[3]
    assert view.grab().toImage().pixelColor(view.to_view.map(QPointF(x, y)).toPoint()).saturation() > 100

    press("S")
    until(lambda: all((tmp_path / name).exists() for name in ("log.csv", "log-counts.csv", "drawn.mp4")))
    boxes, counts = (
        list(csv.reader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("log.csv", "log-counts.csv")
    )
    assert [(row[1], row[-1]) for row in boxes[2:]] == [(str(each), "1") for each in range(1, FRAMES)]
    assert counts[-1] == ["walk.mp4", "19", "1", *map(str, crossings)]
    *_, last = read_frames(tmp_path / "drawn.mp4")
    assert last.pixels[215, 178:183].max() > 220


def test_switching_tracking_off_takes_the_line_away_and_ends_the_log(paused, press, until, monkeypatch, tmp_path):
    press("L")
    drag(paused.stage.view, (180, 230), (180, 10))
    will_save(monkeypatch, tmp_path / "log.csv")
    press("G")
    press("T")
    until((tmp_path / "log.csv").exists)
    assert (paused.line.isChecked(), paused.log.isChecked(), paused.player.options.line) == (False, False, None)
