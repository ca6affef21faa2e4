import csv
import json
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QMenu

from lisa_studio.boxes import Box
from lisa_studio.detector import Detector
from lisa_studio.gui.detect.picture import unit_from
from lisa_studio.media.images import read_image, write_image
from lisa_studio.media.video import VideoWriter
from tests.blobs import BlobDetector, scene
from tests.gui.hands import PATIENCE_MS, click, click_row, click_text, type_into, will_answer, will_choose, will_save

LEFT, MIDDLE, RIGHT = Box(20, 40, 60, 20), Box.around(160, 120, 60, 20, 30), Box(240, 160, 50, 30)
JUST_OVER, JUST_UNDER = 190, 189  # shades of a bolt, on either side of its threshold
PHOTOS = {
    "1.png": [("bolt", LEFT), ("bolt", MIDDLE), ("nut", RIGHT)],
    "2.png": [],
    "3.png": [("bolt", LEFT), (JUST_OVER, MIDDLE), (JUST_UNDER, RIGHT)],
    "10.png": [("nut", LEFT)],
}


class Blobs(BlobDetector):
    """It counts its scans, and `may_scan` can hold them up."""

    class_names = list(BlobDetector.class_names)  # noqa: RUF012
    score_scale = 8
    turns = True

    def __init__(self):
        super().__init__()
        vars(self).update(scans=[], may_scan=threading.Semaphore(1000))

    def prepare(self, pixels):
        return pixels

    def detect(self, pixels, **options):
        if pixels.size > 1:
            assert self.may_scan.acquire(timeout=60)
            self.scans.append(options)
        return [
            replace(found, window=(*found.box.centre, 20)) for found in super().detect(pixels, options["threshold"])
        ]


@pytest.fixture
def detector(monkeypatch):
    blobs = Blobs()
    monkeypatch.setattr(Detector, "load", lambda _: blobs)
    return blobs


@pytest.fixture
def folder(tmp_path):
    for name, parts in PHOTOS.items():
        write_image(tmp_path / "parts" / name, scene(*parts), durable=False)
    return tmp_path / "parts"


@pytest.fixture
def empty(window, detector, settle):
    QTest.keyClick(window, "8", Qt.KeyboardModifier.ControlModifier)
    settle()
    return window.current


@pytest.fixture
def workspace(empty, folder, settle):
    drop(empty, folder)
    settle()
    return empty


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = QPoint(300, 300), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(widget, kind(*how))


def rows(workspace, *headings):
    model = workspace.table.model()
    columns = {model.headerData(column, Qt.Orientation.Horizontal): column for column in range(model.columnCount())}
    wanted = [columns[heading] for heading in headings or ("Image", "bolt", "nut")]
    return [tuple(model.index(row, column).data() for column in wanted) for row in range(model.rowCount())]


def click_heading(table, column):
    heading = table.horizontalHeader()
    place = QPoint(heading.sectionViewportPosition(column) + 12, heading.height() // 2)
    QTest.mouseClick(heading.viewport(), Qt.MouseButton.LeftButton, pos=place)


def place_of(view, point):
    return view.to_view.map(QPointF(*point)).toPoint()


def save(workspace, text):
    next(action for action in workspace.save_menu.actions() if text in action.text()).trigger()


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_dropped_folder_is_counted_with_the_least_certain_first(workspace, window):
    assert rows(workspace, "Image", "bolt", "nut", "Close calls")[0] == ("3.png", 2, 0, 2)
    assert sorted(rows(workspace)) == [("1.png", 2, 1), ("10.png", 0, 1), ("2.png", 0, 0), ("3.png", 2, 0)]
    assert workspace.summary.answer.text().startswith("Found 6 objects (bolt 4, nut 2) in 4 images: 0 to 3 in each")
    assert [tile.tip for tile in workspace.gallery.tiles] == [name for name, *_ in rows(workspace)]
    assert np.array_equal(workspace.picture.pixels, scene(*PHOTOS["3.png"]))
    assert workspace.histograms.sizes.bars.opts["height"].sum() == 6
    assert not window.session.has_project
    assert window.size().toTuple() == (1280, 720)


def test_the_slider_recounts_without_scanning_again(workspace, detector, settle):
    for key, bolts in ((Qt.Key.Key_Home, 3), (Qt.Key.Key_End, 1)):
        QTest.keyClick(workspace.summary.slider, key)
        settle()
        assert ("3.png", bolts, 0) in rows(workspace)
        assert f"{bolts} · 3" in [tile.caption for tile in workspace.gallery.tiles]
        assert sum(not overlay.thin for overlay in workspace.picture.view.overlays) == bolts
    click(workspace.summary.reset)
    settle()
    assert ("3.png", 2, 0) in rows(workspace)
    assert len(detector.scans) == len(PHOTOS)


def test_sorting_keeps_the_selection_and_both_views_follow_it(workspace, settle):
    click_heading(workspace.table, 0)
    settle()
    assert [name for name, *_ in rows(workspace)] == list(PHOTOS)
    assert workspace.table.currentIndex().row() == workspace.gallery.currentIndex().row() == 2
    click_heading(workspace.table, 1)
    settle()
    assert rows(workspace, "Total") == [(3,), (2,), (1,), (0,)]
    click_row(workspace.gallery, 2)
    settle()
    assert workspace.table.currentIndex().row() == 2
    assert np.array_equal(workspace.picture.pixels, scene(*PHOTOS["10.png"]))


def test_corrections_outlast_the_slider_and_are_saved(workspace, settle, monkeypatch, tmp_path):
    view = workspace.picture.view
    for box, bolts in ((RIGHT, 3), (LEFT, 2)):
        QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=place_of(view, box.centre))
        settle()
        assert rows(workspace)[0] == ("3.png", bolts, 0)
    QTest.keyClick(view, "+")
    settle()
    row = rows(workspace).index(("2.png", 0, 0))
    cell = workspace.table.model().index(row, 4)
    workspace.table.scrollTo(cell)
    for press in (QTest.mouseClick, QTest.mouseDClick):
        press(workspace.table.viewport(), Qt.MouseButton.LeftButton, pos=workspace.table.visualRect(cell).center())
    type_into(QApplication.focusWidget(), 7)
    settle()
    QTest.keyClick(workspace.summary.slider, Qt.Key.Key_End)
    settle()
    will_answer("Cancel")
    click_text(workspace, "Clear")

    will_save(monkeypatch, path := tmp_path / "counts.csv")
    save(workspace, "Counts")
    settle()
    assert [tuple(row.values()) for row in table(path)] == [
        ("1.png", "2", "1", "false"),
        ("2.png", "0", "7", "true"),
        ("3.png", "3", "0", "true"),
        ("10.png", "0", "1", "false"),
    ]
    will_save(monkeypatch, path := tmp_path / "results.json")
    save(workspace, "COCO")
    settle()
    kept = [result["obb"][:2] for result in json.loads(path.read_text()) if result["file_name"] == "3.png"]
    assert np.allclose(kept, [MIDDLE.centre, RIGHT.centre], atol=1)
    click_text(workspace, "Clear")
    assert workspace.content.is_empty


def test_a_correction_can_be_taken_back(workspace, settle):
    click(workspace.picture.less)
    settle()
    assert rows(workspace, "bolt", "Close calls")[0] == (1, "checked")
    click(workspace.picture.restore)
    settle()
    assert rows(workspace, "bolt", "Close calls")[0] == (2, 2)


def test_a_drawn_length_gives_sizes_in_its_unit(workspace, settle, monkeypatch, tmp_path):
    view = workspace.picture.view
    monkeypatch.setattr(QInputDialog, "getText", lambda *arguments, **options: ("2,5 cm", True))
    click(workspace.picture.measure)
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=place_of(view, (30, 50)))
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=place_of(view, (280, 50)))
    assert not workspace.state.corrections
    assert workspace.histograms.sizes.bars.opts["x"].max() == pytest.approx(0.3, abs=0.02)
    will_save(monkeypatch, path := tmp_path / "boxes.csv")
    save(workspace, "sizes")
    settle()
    (nut,) = (row for row in table(path) if row["file_name"] == "10.png")
    assert (float(nut["width_cm"]), float(nut["height_cm"])) == pytest.approx((0.6, 0.2), abs=0.01)


@pytest.mark.parametrize("text", ["25", "mm", "0 mm", "-3 mm", "1,000.5 mm", "5 =A1"])
def test_a_length_needs_a_number_and_a_unit(text):
    assert unit_from(text, 100) is None


def test_pictures_and_crops_are_saved_and_other_files_are_safe(workspace, settle, monkeypatch, tmp_path, messages):
    (theirs := tmp_path / "counts.csv").write_text("file_name,bolt\n1.png,9\n")
    will_save(monkeypatch, theirs)
    save(workspace, "Counts")
    settle()
    assert "overwritten" in messages()[0]
    assert theirs.read_text().endswith("9\n")
    will_choose(monkeypatch, out := tmp_path / "out")
    for text in ("drawn", "crop"):
        save(workspace, text)
        settle()
    assert len(list(out.glob("*.detections.jpg"))) == len(PHOTOS)
    crops = [read_image(path) for path in out.glob("bolt/*.png")]
    assert len(crops) == 4
    assert all((crop[2:-2, 2:-2] >= JUST_OVER).all() for crop in crops)


def test_rows_fill_in_as_it_runs_and_a_stopped_scan_goes_on(empty, detector, folder, qtbot, window, settle):
    vars(detector)["may_scan"] = threading.Semaphore(2)
    drop(empty, folder)
    qtbot.waitUntil(lambda: empty.table.model().rowCount() == 2, timeout=PATIENCE_MS)
    (task,) = window.session.tasks.titled
    task.cancel()
    detector.may_scan.release(10)
    settle()
    assert empty.summary.details.text().startswith("Stopped after 3 of 4 files.")
    click(empty.summary.go_on)
    settle()
    assert len(rows(empty)) == len(detector.scans) == len(PHOTOS)
    assert not empty.summary.go_on.isVisible()


def test_the_views_keep_their_place_as_rows_arrive(workspace, folder, tmp_path, settle):
    for name in "ab":
        (tmp_path / name).mkdir()
        for number in range(60):
            shutil.copy(folder / "2.png", tmp_path / name / f"{number}.png")
    drop(workspace, tmp_path / "a")
    settle()
    bars = [view.verticalScrollBar() for view in (workspace.table, workspace.gallery)]
    for bar in bars:
        bar.setValue(bar.maximum() // 2)
    before = [bar.value() for bar in bars]
    drop(workspace, tmp_path / "b")
    settle()
    assert len(rows(workspace)) == len(workspace.gallery.tiles) == 124
    assert [bar.value() for bar in bars] == before
    assert all(before)


def test_more_inputs_are_added_once_and_failures_are_listed(workspace, folder, tmp_path, settle, messages):
    with VideoWriter(video := tmp_path / "belt" / "1.avi") as writer:
        for parts in ([], [("nut", LEFT)]):
            writer.write(scene(*parts))
    (tmp_path / "belt" / "bad.jpg").write_bytes(b"not an image")
    drop(workspace, video.parent, folder)
    settle()
    click_heading(workspace.table, 0)
    settle()
    found = rows(workspace, "Image", "Frame", "nut")
    assert (found[0], found[4:]) == (("parts/1.png", None, 1), [("belt/1.avi", 0, 0), ("belt/1.avi", 1, 1)])
    click_row(workspace.table, 5)
    settle()
    assert workspace.picture.pixels[50, 50, 0] == pytest.approx(100, abs=5)
    assert workspace.gallery.tiles[5].source.max() > 50 > workspace.gallery.tiles[4].source.max()
    click(workspace.summary.problems)
    assert "bad.jpg" in messages()[0]


def test_scanning_again_takes_the_new_smallest_size(workspace, detector, settle):
    type_into(workspace.model_bar.smallest, 30)
    assert workspace.outdated.isVisible()
    click_text(workspace, "Scan again")
    settle()
    assert not workspace.outdated.isVisible()
    assert [options["min_size"] for options in detector.scans] == [None] * 4 + [30] * 4
    assert len(rows(workspace)) == len(PHOTOS)


def test_an_image_goes_to_label_with_its_boxes_as_suggestions(workspace, window, settle, monkeypatch, tmp_path):
    will_choose(monkeypatch, tmp_path / "project")
    will_answer("Make a project…")
    click_text(workspace, "To Label")
    settle()
    project = window.session.project
    (image,) = project.images.all()
    assert (image.path.name, window.session.image_id) == ("3.png", image.id)
    labels = project.labels.on(image.id)
    assert [(label.class_name, label.is_suggestion, round(label.box.angle, -1)) for label in labels] == [
        ("bolt", True, 0),
        ("bolt", True, 30),
    ]
    assert window.current is not workspace
    assert len(rows(window.go("detect"))) == len(PHOTOS)


def test_a_box_can_be_inspected_with_the_model_that_found_it(workspace, window, detector, monkeypatch):
    requests, view = [], workspace.picture.view
    monkeypatch.setattr(window.session, "request", requests.append)
    place = place_of(view, LEFT.centre)
    QApplication.sendEvent(view, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, view.mapToGlobal(place)))
    (menu,) = (each for each in workspace.findChildren(QMenu) if each.isVisible())
    inspect = next(action for action in menu.actions() if action.text() == "Inspect this")
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(inspect).center())
    (request,) = requests
    assert request.detector is detector
    assert request.box.centre == pytest.approx(LEFT.centre, abs=1)
