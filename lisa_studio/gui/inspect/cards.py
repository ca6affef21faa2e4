"""The framed panels of Inspect, and their legends."""

import html
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QSizePolicy, QWidget

from lisa_studio.gui.widgets.controls import column

Widget = TypeVar("Widget", bound=QWidget)

THICK, THIN, DASHED, DOTTED, FILLED, HOLLOW, UPRIGHT, ARROW = "━", "─", "╍", "┉", "■", "□", "┃", "➔"
_LEGEND_SCALE = 0.9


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


def key(mark: str, text: str, colour: str = "") -> str:
    """One entry of a legend, which is never broken over two lines."""
    style = f' style="color: {colour}"' if colour else ""
    return f"<span{style}>{mark}</span>&nbsp;{html.escape(text).replace(' ', '&nbsp;')}"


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


class Legend(QLabel):
    def __init__(self, *keys: str, title: str = "") -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._title = [f"<b>{html.escape(title)}</b>"] if title else []
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * _LEGEND_SCALE)
        self.setFont(font)
        self.set_keys(*keys)

    def set_keys(self, *keys: str) -> None:
        self.setText("&nbsp;&nbsp; ".join([*self._title, *keys]))
