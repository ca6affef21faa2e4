"""How the sizes and the counts are spread."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from lisa_studio.gui.detect.state import DetectState
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import row
from lisa_studio.gui.widgets.plot import Plot
from lisa_studio.jobs.detection.counting import Histogram
from lisa_studio.jobs.detection.drawing import GREEN, colour_of

_BAR_SHARE = 0.9  # of a bin's width
_FEW_TICKS = 7


class _HistogramPlot(Plot):
    def __init__(self, title: str = "") -> None:
        super().__init__(title)
        self.bars = pg.BarGraphItem(x=[0], height=[0], width=0, pen=pg.mkPen(None))
        self.addItem(self.bars)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(maxTickLevel=0)
        self.showGrid(False, True)

    def show_histogram(self, histogram: Histogram, colours: list[str], per_unit: float = 1) -> None:
        edges = histogram.edges * per_unit
        heights = histogram.heights
        series, bins = np.nonzero(heights)
        brushes = [pg.mkBrush(colour) for colour in colours]
        self.bars.setVisible(bool(len(bins)))
        if len(bins):
            self.bars.setOpts(
                x=(edges[bins] + edges[bins + 1]) / 2,
                width=_BAR_SHARE * (edges[1] - edges[0]),
                y0=(heights.cumsum(axis=0) - heights)[series, bins],
                height=heights[series, bins],
                brushes=[brushes[index] for index in series],
            )
        tallest = max(1, heights.sum(axis=0).max())
        self.setRange(xRange=(edges[0], edges[-1]), yRange=(0, tallest))
        self.tick_whole_numbers("left", 0, tallest)

    def tick_whole_numbers(self, side: str, low: float, high: float) -> None:
        """pyqtgraph would put a tick at 2.5 objects."""
        numbers = range(math.ceil(low), math.floor(high) + 1)
        self.getAxis(side).setTicks([[(each, str(each)) for each in numbers]] if len(numbers) <= _FEW_TICKS else None)


class Histograms(QWidget):
    def __init__(self, state: DetectState) -> None:
        super().__init__()
        self._state = state

    def build(self) -> Steps:
        self.sizes = _HistogramPlot()
        yield
        self.counts = _HistogramPlot("Images by count")
        self.setLayout(row(self.sizes, self.counts))
        self._state.changed.connect(self._show)
        self._state.unit_changed.connect(self._show)

    def _show(self) -> None:
        if not self._state.shown:
            return
        counts = self._state.shown.counts
        unit = self._state.unit
        colours = [colour_of(name, counts.stored.class_names) for name in counts.stored.class_names]
        self.sizes.set_title(f"Objects by height, in {unit.name if unit else 'pixels'}")
        self.sizes.show_histogram(counts.size_histogram, colours, unit.per_pixel if unit else 1)
        self.counts.show_histogram(counts.count_histogram, [GREEN])
        self.counts.tick_whole_numbers("bottom", counts.count_histogram.edges.min(), counts.count_histogram.edges.max())
