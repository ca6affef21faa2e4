"""Paints a window once after a burst of changes, in a turn of the event loop of its own."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget


class Repaints(QObject):
    """Left to Qt, each plot and progress bar that changes has the whole window painted there and then."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: window.event(QEvent(QEvent.Type.UpdateRequest)))  # past the filter
        window.installEventFilter(self)

    @property
    def idle(self) -> bool:
        return not self._timer.isActive()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_request = event.type() == QEvent.Type.UpdateRequest
        if is_request and self.idle:
            self._timer.start()
        return is_request
