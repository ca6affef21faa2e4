"""The whole job, with the mouse and the keys: open, label, train while labelling, see detections, step through one."""

import shutil

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtTest import QTest

from lisa_studio.bundled import SAMPLE_DATA
from lisa_studio.jobs.datasets.data import open_data
from lisa_studio.jobs.training.folder import TrainingFolder
from lisa_studio.overlap import ious
from tests.gui.hands import PATIENCE_MS, click, type_into, will_choose

LABELLED_FIRST = 7
QUICK = {"stages": 30, "samples": 800, "candidates": 100, "verifier_samples": 20000}


def test_from_a_folder_of_photos_to_a_window_stepped_through(qtbot, window, settle, monkeypatch, tmp_path):
    session = window.session
    scenes = open_data(SAMPLE_DATA / "labels.json").images[: LABELLED_FIRST + 2]
    (tmp_path / "photos").mkdir()
    for scene in scenes:
        shutil.copy(scene.path, tmp_path / "photos")

    def press(key):
        QTest.keySequence(window.windowHandle(), key)

    def label(scene):
        """Draw its boxes, and mark it complete."""
        canvas = window.current.page.canvas
        qtbot.waitUntil(lambda: canvas.picture is not None)
        for face in scene.objects():
            x, y, w, h = face.box
            start, end = (canvas.to_view.map(QPointF(*corner)).toPoint() for corner in ((x, y), (x + w, y + h)))
            QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
            QTest.mouseMove(canvas, end)
            QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=end)
        press("Return")

    will_choose(monkeypatch, tmp_path / "photos")
    click(window.welcome.folder)
    settle()
    for scene in scenes[:LABELLED_FIRST]:
        label(scene)
        settle()
    drawn = sum(len(scene.objects()) for scene in scenes[:LABELLED_FIRST])
    assert session.project.labels.counts()[session.class_name] == drawn

    press("Ctrl+3")
    settle()
    train = window.current
    click(train.setup.advanced)
    for name, value in QUICK.items():
        type_into(train.setup.form.editors[name].box, value)
    stages_seen, timer = set(), QTimer(interval=10)
    timer.timeout.connect(lambda: stages_seen.add(TrainingFolder(train.queue.current.folder).log().stages))
    train.queue.changed.connect(lambda: timer.start() if train.queue.current else timer.stop())
    click(window.top_bar.train_button)
    qtbot.waitUntil(lambda: train.monitor.stop_button.isVisible(), timeout=PATIENCE_MS)

    press("Ctrl+1")
    label(scenes[LABELLED_FIRST])
    assert session.project.labels.counts()[session.class_name] > drawn
    assert session.project.runs.all()[0].state == "running"
    settle()
    assert stages_seen & set(range(1, QUICK["stages"])), "the event loop must turn while stages are learned"
    about = session.detector.about
    assert about["training_objects"] + about["validation_objects"] == drawn

    unseen, canvas = scenes[-1], window.current.page.canvas
    assert session.project.images.get(session.image_id).path.name == unseen.path.name
    found = [overlay.box for overlay in canvas.overlays]
    assert (ious([face.box for face in unseen.objects()], found) > 0.5).any(axis=1).mean() >= 0.5

    press("Ctrl+5")
    settle()
    inspector = window.current.inspector
    assert inspector.case.trace.accepted
    press("Home")
    for stage in range(1, 4):
        press("Right")
        assert inspector.moment.stage == stage
    press("End")
    assert inspector.moment.stage == len(session.detector.branches[0].cascade) + session.detector.has_verifier
