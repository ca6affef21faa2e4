import csv
import json

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtWidgets import QProgressDialog

from lisa_studio.gui.inspect.exporter import pixels_of
from lisa_studio.jobs.inspection.playback import storyboard
from tests.gui.hands import will_save


@pytest.fixture
def export(workspace, tmp_path, monkeypatch, settle):
    """Call it with a format, to choose that in the Export menu. Returns the file named in the dialog."""

    def export(kind):
        path = tmp_path / f"out.{kind.lower()}"
        will_save(monkeypatch, path)
        next(action for action in workspace.export_button.menu().actions() if kind in action.text()).trigger()
        settle()
        return path

    return export


def test_json_and_csv_hold_the_same_trace(export, inspector):
    trace = inspector.case.trace
    stages = json.loads(export("JSON").read_text())["stages"]
    rows = list(csv.DictReader(export("CSV").read_text().splitlines()))
    assert [stage["value"] for stage in stages] == [int(row["value"]) for row in rows] == trace.values.tolist()
    assert [float(rows[-1][f"applied_{part}"]) for part in ("dx", "dy", "scale")] == trace.applied[-1].tolist()


def test_an_export_replaces_an_earlier_one_and_nobody_elses_file(export, tmp_path, messages):
    (tmp_path / "out.csv").write_text("mine")
    assert (export("CSV").read_text(), len(messages())) == ("mine", 1)
    assert (export("JSON"), messages()) == (export("JSON"), [])


def test_the_png_is_the_view(export, workspace):
    shown = pixels_of(workspace.views)
    assert np.array_equal(Image.open(export("PNG")), shown)


def test_the_gif_plays_the_trace_and_leaves_the_stage_as_it_was(qtbot, export, workspace, inspector, mouse):
    mouse(workspace.views.image_card.overview, (300, 70))
    path = export("GIF")
    qtbot.waitUntil(path.exists, timeout=60_000)
    assert inspector.moment.stage == inspector.case.journey.steps
    with Image.open(path) as gif:
        frames = [(np.array(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
    seconds = sum(moment.seconds for moment in storyboard(inspector.case.journey))
    assert sum(duration for _, duration in frames) == pytest.approx(1000 * seconds, rel=0.05)
    first, last = (abs(frames[index][0] - pixels_of(workspace.views).astype(int)).mean() for index in (0, -1))
    assert last < min(first, 4)


def test_a_cancelled_recording_writes_nothing(export, workspace, settle):
    path = export("GIF")
    workspace.findChild(QProgressDialog).close()
    settle()
    assert not path.exists()
    assert workspace.inspector.moment.stage == workspace.inspector.case.journey.steps
