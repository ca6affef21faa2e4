import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocument

from lisa_studio.boxes import Box
from lisa_studio.gui.widgets import thumbnails
from lisa_studio.gui.widgets.gallery import Gallery, Tile


@pytest.fixture
def gallery(window, qtbot):
    gallery = Gallery(window.session.tasks, 60, margin=0)
    gallery.setParent(window)
    gallery.resize(300, 200)
    gallery.show()
    return gallery


def shown_colour(gallery, row):
    image, middle = gallery.viewport().grab().toImage(), gallery.visualRect(gallery.model().index(row, 0)).center()
    return image.pixelColor(middle * image.devicePixelRatio()).getRgb()[:3]


def test_tiles_show_their_box_from_a_file_or_an_array_and_survive_a_missing_file(gallery, tmp_path, settle):
    pixels = np.zeros((100, 100, 3), np.uint8)
    pixels[10:30, 60:80] = (255, 128, 0)
    cv2.imwrite(str(tmp_path / "a.png"), pixels)
    box = Box(60, 10, 20, 20)
    gallery.set_tiles([Tile(tmp_path / "a.png", box), Tile(pixels, box), Tile(tmp_path / "gone.png", box)])
    gallery.grab()
    settle()
    assert [shown_colour(gallery, row) == (0, 128, 255) for row in range(3)] == [True, True, False]


def test_only_files_in_view_are_read(gallery, tmp_path, settle, monkeypatch):
    read = []
    monkeypatch.setattr(
        thumbnails, "read_thumbnail", lambda path, side: read.append(path) or np.zeros((4, 4), np.uint8)
    )
    gallery.set_tiles([Tile(tmp_path / f"{number}.png") for number in range(5000)])
    gallery.grab()
    settle()
    assert 0 < len(read) < 30


def test_a_crop_of_an_array_is_made_once_however_often_it_is_painted(gallery, monkeypatch):
    made = []
    monkeypatch.setattr(
        "lisa_studio.gui.widgets.gallery.render_crop", lambda *crop: made.append(crop) or thumbnails.render_crop(*crop)
    )
    for grey in (50, 200):
        gallery.set_tiles([Tile(np.full((9, 9), grey, np.uint8))], keep_place=True)
        assert [shown_colour(gallery, 0) for _ in range(3)] == [(grey, grey, grey)] * 3
    assert len(made) == 2


def test_a_tip_stays_text(gallery):
    gallery.set_tiles([Tile(np.zeros((4, 4), np.uint8), tip="<b>x</b> & y")])
    document = QTextDocument()
    document.setHtml(gallery.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole))
    assert document.toPlainText() == "<b>x</b> & y"


def test_a_turned_box_is_shown_straight_in_a_cell_of_its_shape(gallery, tmp_path, settle):
    box = Box.around(100, 100, 120, 30, 60)
    pixels = np.zeros((200, 200, 3), np.uint8)
    top_left, top_right, bottom_right, bottom_left = corners = np.array(box.corners)
    cv2.fillPoly(pixels, [corners.round().astype(int)], (255, 0, 0))
    left_half = [top_left, (top_left + top_right) / 2, (bottom_left + bottom_right) / 2, bottom_left]
    cv2.fillPoly(pixels, [np.round(left_half).astype(int)], (0, 0, 255))
    cv2.imwrite(str(tmp_path / "a.png"), pixels)
    gallery.set_tiles([Tile(tmp_path / "a.png", box), Tile(pixels, box)])
    gallery.grab()
    settle()
    assert gallery.cell_size.toTuple() == (120, 30)
    image = gallery.viewport().grab().toImage()
    for row in range(2):
        corner = gallery.visualRect(gallery.model().index(row, 0)).topLeft()
        colours = [image.pixelColor(corner + QPoint(x, y)).name() for x in (10, 118) for y in (8, 30)]
        assert colours == ["#ff0000", "#ff0000", "#0000ff", "#0000ff"]
