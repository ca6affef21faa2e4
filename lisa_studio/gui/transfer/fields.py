"""Parts that the import and export dialogs share."""

import os
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPlainTextEdit, QProgressBar, QWidget

from lisa_studio.formats.recognising import LABEL_SUFFIXES
from lisa_studio.gui.session import Session
from lisa_studio.gui.widgets.controls import STRETCH, button, row

_LABEL_FILTER = f"Label files ({' '.join(f'*{suffix}' for suffix in sorted(LABEL_SUFFIXES))});;All files (*)"


class PathField(QWidget):
    """A path to type, or to choose as a folder or, with `files`, as a label file."""

    changed = Signal()

    def __init__(self, placeholder: str, *, files: bool = False) -> None:
        super().__init__()
        self.text = QLineEdit(placeholderText=placeholder)
        self.text.textChanged.connect(self.changed)
        buttons = [button("File…", self._choose_file)] if files else []
        buttons.append(button("Folder…", self._choose_folder))
        for chooser in buttons:
            chooser.setAutoDefault(False)
        self.setLayout(row(self.text, *buttons))
        self.setFocusProxy(self.text)

    @property
    def path(self) -> Path | None:
        typed = self.text.text().strip().strip('"')  # Windows copies a path with its quotes
        return Path(os.path.expanduser(typed)) if typed else None  # noqa: PTH111 (Path's own raises on a half-typed name)

    def set_path(self, path: Path | str) -> None:
        self.text.setText(str(path))

    def _choose_file(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, "Choose a label file", self.text.text(), _LABEL_FILTER)[0]:
            self.set_path(chosen)

    def _choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Choose a folder", self.text.text()):
            self.set_path(chosen)


class ReportDialog(QDialog):
    """Works out on another thread what an action would do, and offers the action once that is shown."""

    def __init__(self, parent: QWidget, session: Session, title: str, action: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(680, 500)
        self._session = session
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setTabChangesFocus(True)
        self.report.setTabStopDistance(self.fontMetrics().horizontalAdvance("m" * 11))
        self.busy = QProgressBar(minimum=0, maximum=0)
        self.action = button(action, self.act, primary=True)
        self.action.setDefault(True)
        self.dismiss = button("Cancel", self.reject)
        self.buttons = row(STRETCH, self.dismiss, self.action)

    def act(self) -> None:
        raise NotImplementedError

    def say(self, *paragraphs: str, ready: bool = False, busy: bool = False) -> None:
        self.report.setPlainText("\n\n".join(filter(None, paragraphs)))
        self.action.setEnabled(ready)
        self.busy.setVisible(busy)

    def done(self, result: int) -> None:
        self._session.tasks.cancel(self)
        super().done(result)
