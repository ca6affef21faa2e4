"""One picture of Live: a frame, its boxes and the detector's work."""

import time

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from lisa_studio.gui.inspect.drawing import START, draw_arrows, draw_dots, draw_frame, faded, mapped
from lisa_studio.gui.theme import Meaning
from lisa_studio.gui.widgets.image_view import ImageView
from lisa_studio.gui.widgets.overlay import Overlay, paint_caption
from lisa_studio.gui.widgets.picture import Picture
from lisa_studio.jobs.live.analysis import Pane

_ARROW_HEAD = 6  # px
_DOT = 3


class LiveView(ImageView):
    painted = Signal(float)  # a new picture has been painted, in that many seconds

    def __init__(self) -> None:
        super().__init__()
        self.pane: Pane | None = None
        self._title = ""
        self._is_new = False

    def show_pane(self, picture: Picture, pane: Pane, title: str) -> None:
        self.pane, self._title, self._is_new = pane, title, True
        same_size = self.picture is not None and self.picture.pixels.shape == picture.pixels.shape
        self.set_image(picture, keep_view=same_size)
        marks = reversed(pane.marks)
        self.set_overlays(
            [Overlay(each.box, Meaning.ACCEPTED, each.caption, each.watcher.colour, each) for each in marks]
        )

    def paint_backdrop(self, painter: QPainter) -> None:
        self._began = time.perf_counter()
        super().paint_backdrop(painter)

    def paint_over(self, painter: QPainter) -> None:
        to_view = self.to_view
        for work in self.pane.work if self.pane else ():
            draw_dots(painter, mapped(work.dots, to_view), faded(Meaning.REJECTED.value, 0.8), _DOT)
            for window in work.windows.tolist():
                draw_frame(painter, to_view.mapRect(QRectF(*window)), START, 1, Qt.PenStyle.DashLine)
            pen = QPen(Meaning.ALIGNMENT.colour, 2)
            draw_arrows(painter, mapped(work.tails, to_view), mapped(work.tips, to_view), pen, _ARROW_HEAD)
        if self._title:
            corner = to_view.map(QPointF()) + QPointF(0, painter.fontMetrics().height())
            paint_caption(painter, self._title, corner, QColor(START))
        if self._is_new:
            self._is_new = False
            self.painted.emit(time.perf_counter() - self._began)
