"""The curves of several runs, with a handle on the first that sets its threshold."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from lisa_studio.engine.evaluation.curve import Curve
from lisa_studio.gui.theme import SERIES, shades
from lisa_studio.gui.widgets.plot import Plot, pen
from lisa_studio.jobs.evaluation.display import SHARE_TICKS, Chart

_MOST_POINTS = 500  # drawn of one curve


class CurvePlot(Plot):
    threshold_dragged = Signal(float)

    def __init__(self, chart: Chart) -> None:
        super().__init__(chart.title, chart.x_label, chart.y_label)
        self._chart = chart
        self._curve: Curve | None = None
        self._limits = min(chart.x_ticks), max(chart.x_ticks)
        self.handle = pg.ScatterPlotItem(size=14, brush=SERIES[0], pen=pen(shades().text))
        self.handle.setZValue(1)
        self.getAxis("bottom").setTicks([list(chart.x_ticks.items())])
        self.getAxis("left").setTicks([list(SHARE_TICKS.items())])
        self.setRange(xRange=self._limits, yRange=(0, 1), padding=0.07)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_curves(self, curves: Sequence[Curve]) -> None:
        self.clear()
        self._curve = curves[0]
        for curve, colour in reversed(list(zip(curves, cycle(SERIES)))):
            # Evenly in the logarithm of the rank: the best detections shape the curve, the many weak ones its tail.
            count = len(curve.scores)
            drawn = np.unique(np.geomspace(1, count, _MOST_POINTS).round().astype(int)) - 1 if count else []
            self.plot(*self._points(curve)[drawn].T, pen=pen(colour, 2))
        self.addItem(self.handle)

    def show_threshold(self, threshold: float) -> None:
        if self._curve:
            kept = max(1, self._curve.count_from(threshold))
            self.handle.setData(*self._points(self._curve)[kept - 1 : kept].T)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._drag(event)

    def _drag(self, event: QMouseEvent) -> None:
        if self._curve and len(self._curve.scores) and Qt.MouseButton.LeftButton in event.buttons():
            view = self.getViewBox()
            point = view.mapSceneToView(QPointF(self.mapToScene(event.position().toPoint())))
            distances = (self._points(self._curve) - (point.x(), point.y())) / view.viewPixelSize()
            self.threshold_dragged.emit(self._curve.threshold_keeping(int(np.hypot(*distances.T).argmin()) + 1))

    def _points(self, curve: Curve) -> np.ndarray:
        xs, ys = self._chart.points(curve)
        return np.column_stack([xs.clip(*self._limits), ys])
