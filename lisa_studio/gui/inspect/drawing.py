"""Inspect's own colours, and marks drawn many at a time. Points are in pixels of the view."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from lisa_studio.gui.theme import SERIES, Meaning

START = "#ffffff"
FEATURE = Meaning.FEATURE.value
WAITING = "#c9ecff"
RIVAL = SERIES[3]
SHADOW = QColor(0, 0, 0, 130)

_HEAD_SPREAD = 0.5  # half the width of an arrow's head, in its lengths


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def mapped(points: np.ndarray, to_view: QTransform) -> np.ndarray:
    return points.reshape(-1, 2) * to_view.m11() + (to_view.dx(), to_view.dy())


def draw_frame(
    painter: QPainter, rect: QRectF, colour: str, width: int, style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> None:
    """A rectangle that stands out on any picture."""
    rect = QRectF(rect.toRect())  # on whole pixels: sharper, and far quicker than antialiasing
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(SHADOW, width + 2, j=Qt.PenJoinStyle.MiterJoin))
    painter.drawRect(rect)
    painter.setPen(QPen(QColor(colour), width, style, j=Qt.PenJoinStyle.MiterJoin))
    painter.drawRect(rect)


def draw_dots(painter: QPainter, points: np.ndarray, colour: QColor, side: int) -> None:
    for x, y in (points - side / 2).round().astype(int).tolist():
        painter.fillRect(x, y, side, side, colour)


def draw_arrows(painter: QPainter, tails: np.ndarray, tips: np.ndarray, pen: QPen, head: float) -> None:
    """Those shorter than a pixel are left out."""
    lengths = np.hypot(*(tips - tails).T)[:, None]
    long = lengths[:, 0] >= 1
    tails, tips, lengths = tails[long], tips[long], lengths[long]
    back = (tails - tips) / lengths * np.minimum(head, lengths / 2)
    aside = back[:, ::-1] * (_HEAD_SPREAD, -_HEAD_SPREAD)
    ends = np.concatenate([tails, tips + back + aside, tips + back - aside])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.drawLines([QLineF(*line) for line in np.hstack([np.tile(tips, (3, 1)), ends]).tolist()])
