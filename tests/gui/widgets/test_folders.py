from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from lisa_studio.gui.widgets.folders import ask_folder


def test_a_typed_path_is_not_taken_for_its_parent(window, photos):
    def type_the_path():
        dialog = QApplication.activeModalWidget()
        QTest.qWait(100)
        field = dialog.findChild(QLineEdit)
        field.setFocus()
        QTest.keyClicks(field, str(photos))
        dialog.accept()

    QTimer.singleShot(0, type_the_path)
    assert ask_folder(window, "Open", str(photos.parent)) == photos
