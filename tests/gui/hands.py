"""What a person does with the mouse and the keys, to widgets that they can see."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

PATIENCE_MS = 120_000  # a trainer may have to compile its kernels


def click(widget):
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def click_text(parent, text):
    click(next(each for each in parent.findChildren(QPushButton) if each.text() == text and each.isVisible()))


def click_row(view, row):
    middle = view.visualRect(view.model().index(row, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, f"{text}\r")


def will_answer(text):
    """Press that button in the dialog that is about to open."""
    QTimer.singleShot(0, lambda: click_text(QApplication.activeModalWidget(), text))


def will_save(monkeypatch, path):
    """Type that name, without its suffix, in the next dialog that saves a file."""
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: dialog.selectFile(str(path.with_suffix(""))) or 1)


def will_choose(monkeypatch, folder):
    """Pick that folder in the next dialog that asks for one."""
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(folder)])
