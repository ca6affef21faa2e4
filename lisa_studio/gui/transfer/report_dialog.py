"""The base of the dialogs that say what they would do before they do it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QProgressBar, QWidget

from lisa_studio.gui.session import Session
from lisa_studio.gui.widgets.controls import STRETCH, button, row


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
