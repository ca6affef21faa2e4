"""The lines of keys that say what the marks in a view mean."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

THICK, THIN, DASHED, DOTTED, FILLED, HOLLOW, UPRIGHT, ARROW = "━", "─", "╍", "┉", "■", "□", "┃", "➔"
_LEGEND_SCALE = 0.9


def key(mark: str, text: str, colour: str = "") -> str:
    """One entry of a legend, which is never broken over two lines."""
    style = f' style="color: {colour}"' if colour else ""
    return f"<span{style}>{mark}</span>&nbsp;{html.escape(text).replace(' ', '&nbsp;')}"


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
