"""One picture of Live: a frame, its boxes and the detector's work."""

import time

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from lisa_studio.gui.inspect.drawing import START, draw_arrows, draw_dots, draw_frame, faded, mapped
from lisa_studio.gui.theme import Meaning
from lisa_studio.gui.widgets.image_view import ImageView
from lisa_studio.gui.widgets.overlay import Overlay, paint_caption, paint_overlays
from lisa_studio.gui.widgets.picture import Picture
from lisa_studio.jobs.live.analysis import Mark, Pane
from lisa_studio.jobs.live.work import Work

_ARROW_HEAD = 6  # px
_DOT = 2
_VEIL = QColor(0, 0, 0, 90)  # over the frame, so that the work stands out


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
        self.set_overlays(list(map(_overlay, reversed(pane.marks))))

    def paint_backdrop(self, painter: QPainter) -> None:
        began = time.perf_counter()
        super().paint_backdrop(painter)
        if self.picture and self.pane and self.pane.work:
            painter.fillRect(self.to_view.mapRect(QRectF(0, 0, self.picture.width, self.picture.height)), _VEIL)
            for work in self.pane.work:
                self._paint_work(painter, work)
            paint_overlays(painter, self.overlays, self.to_view, QRectF(self.rect()))
        if self._title:
            paint_caption(painter, self._title, self.to_view.map(QPointF()), QColor(START))
        if self._is_new:
            self._is_new = False
            self.painted.emit(time.perf_counter() - began)

    def _paint_work(self, painter: QPainter, work: Work) -> None:
        to_view, pen = self.to_view, QPen(Meaning.ALIGNMENT.colour.lighter(115), 1.5)
        draw_dots(painter, mapped(work.dots, to_view), faded(Meaning.REJECTED.value, 0.8), _DOT)
        for window in work.windows.tolist():
            draw_frame(painter, to_view.mapRect(QRectF(*window)), START, 1, Qt.PenStyle.DashLine)
        draw_arrows(painter, mapped(work.tails, to_view), mapped(work.tips, to_view), pen, _ARROW_HEAD)


def _overlay(mark: Mark) -> Overlay:
    return Overlay(mark.box, Meaning.ACCEPTED, mark.caption, mark.watcher.colour, mark)
