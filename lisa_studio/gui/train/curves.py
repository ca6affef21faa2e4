"""A training's curves: each cascade's stage by stage, and the verifier's as it sees more crops."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from lisa_studio.gui.theme import SERIES, Meaning
from lisa_studio.gui.train.feature_plot import FeaturePlot
from lisa_studio.gui.widgets.plot import Plot, pen
from lisa_studio.jobs.training.folder import CascadeLog

_COLUMNS = 3
_GAP = 6  # px
_MS_BETWEEN_PLOTS = 25
_LINE_WIDTH = 1  # Qt draws any wider line many times more slowly
_BLUE, _OCHRE, *_ = SERIES


class _Series(NamedTuple):
    key: str  # in the log
    colour: Meaning | str
    legend: str | None = None
    dotted_where: str = ""  # the key of flags, for the points that get a dot


class _Chart(NamedTuple):
    title: str
    tip: str
    series: Sequence[_Series]
    log_y: bool = False
    factor: float = 1


_CASCADE_CHARTS = (
    _Chart(
        "Loss",
        "The chance that a background window scores at least as well as one on an object",
        [_Series("training_loss", _OCHRE, "training"), _Series("validation_loss", _BLUE, "validation")],
        log_y=True,
    ),
    _Chart(
        "Positives kept, %",
        "The share of validation windows on objects that no stage has rejected",
        [_Series("positives_kept", Meaning.ACCEPTED)],
        factor=100,
    ),
    _Chart(
        "False-positive rate",
        "The share of background windows that no stage has rejected",
        [_Series("false_positive_rate", Meaning.REJECTED)],
        log_y=True,
    ),
    _Chart(
        "Alignment error, %",
        "How far the aligned window is from the true box, in percent of the window. Dots mark where it is moved",
        [_Series("alignment_error", Meaning.ALIGNMENT, dotted_where="applied")],
        factor=100,
    ),
    _Chart(
        "Features per window",
        "How many stages a background window meets, on average",
        [_Series("features_per_window", _BLUE)],
    ),
)
_VERIFIER_CHARTS = (
    _Chart("Class loss", "How wrong it is about what its training crops show", [_Series("class_loss", _BLUE)]),
    _Chart("Box loss", "How far its boxes are from the true ones", [_Series("box_loss", Meaning.ALIGNMENT)]),
)


class _ChartGrid(QWidget):
    """Plots are made, placed and drawn one at a time, and only in view: all at once, they would hold up the window."""

    def __init__(self, charts: Sequence[_Chart], x_label: str, cells: int) -> None:
        super().__init__()
        self.plots: dict[int, Plot] = {}
        self.lines: dict[str, pg.PlotDataItem] = {}
        self._dots: dict[str, pg.ScatterPlotItem] = {}
        self._charts = charts
        self._x_label = x_label
        self._xs = np.empty(0)
        self._curves: Mapping[str, Sequence[float]] = {}
        self._cells = cells
        self._undrawn: deque[int] = deque()
        self._timer = QTimer(self, interval=_MS_BETWEEN_PLOTS)
        self._timer.timeout.connect(self._draw_next)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw_again()

    def _show_curves(self, xs: np.ndarray, curves: Mapping[str, Sequence[float]]) -> None:
        self._xs = xs
        self._curves = curves
        self._draw_again()

    def _draw_again(self) -> None:
        self._undrawn += [cell for cell in range(self._cells) if cell not in self._undrawn]
        self._timer.start()

    def _draw_next(self) -> None:
        if not (self._undrawn and self.isVisible()):
            self._timer.stop()
        elif (cell := self._undrawn[0]) not in self.plots:
            self.plots[cell] = self._make_plot(cell)
            self.plots[cell].setParent(self)  # it stays hidden, since its first painting takes as long again
        else:
            self._draw(self._undrawn.popleft())
            self.plots[cell].setGeometry(self._place_of(cell))
            self.plots[cell].show()

    def _place_of(self, cell: int) -> QRect:
        columns = min(self._cells, _COLUMNS)
        width = (self.width() + _GAP) // columns
        height = self.height() // math.ceil(self._cells / columns)
        row, column = divmod(cell, columns)
        return QRect(column * width, row * height + _GAP, width - _GAP, height - _GAP)

    def _draw(self, cell: int) -> None:
        chart = self._charts[cell]
        plot = self.plots[cell]
        for side in ("bottom", "left"):  # an empty plot would count its stages in tenths
            plot.getAxis(side).setTicks(None if len(self._xs) else [])
        for series in chart.series:
            values = np.array(self._curves.get(series.key, [])) * chart.factor
            self.lines[series.key].setData(self._xs[: len(values)], values, connect="finite")
            if series.dotted_where:
                dotted = np.flatnonzero(self._curves.get(series.dotted_where, []))
                self._dots[series.key].setData(self._xs[dotted], values[dotted])

    def _make_plot(self, cell: int) -> Plot:
        chart = self._charts[cell]
        plot = Plot(chart.title, self._x_label, legend=len(chart.series) > 1, log_y=chart.log_y)
        plot.setToolTip(chart.tip)
        for series in chart.series:
            line_pen = pen(series.colour, _LINE_WIDTH)
            self.lines[series.key] = plot.plot(pen=line_pen, name=series.legend)
            if line_pen.widthF() > 1:  # at display scale 2, where separate segments are far quicker than a path
                self.lines[series.key].curve.setSegmentedLineMode("on")
            if series.dotted_where:
                self._dots[series.key] = pg.ScatterPlotItem(size=6, pen=None, brush=line_pen.color())
                plot.addItem(self._dots[series.key])
        return plot


class CascadeCurves(_ChartGrid):
    def __init__(self) -> None:
        super().__init__(_CASCADE_CHARTS, "", cells=len(_CASCADE_CHARTS) + 1)
        self._log: CascadeLog | None = None

    def show_log(self, log: CascadeLog) -> None:
        if log != self._log:
            self._log = log
            stages = max(map(len, log.curves.values()), default=0)
            self._show_curves(np.arange(1, stages + 1), log.curves)

    def _make_plot(self, cell: int) -> Plot:
        return super()._make_plot(cell) if cell < len(_CASCADE_CHARTS) else FeaturePlot()

    def _draw(self, cell: int) -> None:
        if isinstance(plot := self.plots[cell], FeaturePlot):
            plot.show_log(self._log or CascadeLog())
        else:
            super()._draw(cell)


class VerifierCurves(_ChartGrid):
    def __init__(self) -> None:
        super().__init__(_VERIFIER_CHARTS, "Crops seen, in thousands", cells=len(_VERIFIER_CHARTS))

    def show_log(self, curves: Mapping[str, Sequence[float]]) -> None:
        if curves != self._curves:
            self._show_curves(np.array(curves.get("samples", [])) / 1000, curves)
