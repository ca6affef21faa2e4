"""Asking for a folder."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


def ask_folder(parent: QWidget, title: str, start: str = "") -> Path | None:
    dialog = QFileDialog(parent, title, start)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    # Qt's own dialog may keep a typed path's parent selected, and `getExistingDirectory` would return that one.
    folder = Path(dialog.selectedFiles()[-1]) if dialog.exec() else None
    dialog.deleteLater()
    return folder
