"""The framed panels of Inspect."""

from typing import TypeVar

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QSizePolicy, QWidget

from lisa_studio.gui.widgets.controls import column

Widget = TypeVar("Widget", bound=QWidget)


def card(*parts: QWidget | QLayout, main: QWidget | None = None) -> QFrame:
    """The parts one under another. `main` is the one that takes up the spare room."""
    frame, layout = QFrame(), column(*parts, margin=7, spacing=3)
    if main:
        layout.setStretch(parts.index(main), 1)
    frame.setProperty("role", "card")
    frame.setLayout(layout)
    return frame


def tipped(widget: Widget, tip: str) -> Widget:
    widget.setToolTip(tip)
    return widget


class Readout(QWidget):
    """Holds a label that changes at every step. In a layout, each new text would have the window laid out again."""

    def __init__(self, label: QLabel, lines: int = 1) -> None:
        super().__init__()
        self._label = label
        label.setParent(self)
        self.setFixedHeight(lines * label.fontMetrics().lineSpacing() + 2)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._label.resize(event.size())
