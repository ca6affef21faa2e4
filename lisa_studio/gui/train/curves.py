"""A training's curves, stage by stage."""

from collections import deque

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QWidget

from lisa_studio.gui.theme import SERIES, Meaning
from lisa_studio.gui.train.feature_plot import FeaturePlot
from lisa_studio.gui.widgets.plot import Plot, pen
from lisa_studio.jobs.training.folder import Record

_COLUMNS = 3
_MS_BETWEEN_CURVES = 25  # all at once, they would hold up the window
_IN_PERCENT = ("positives_kept", "alignment_error")
_LINE_WIDTH = 1  # Qt draws any wider line many times more slowly


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        loss = Plot("Loss", "Stage", legend=True, log_y=True)
        kept, rate = Plot("Positives kept, %", "Stage"), Plot("False-positive rate", "Stage", log_y=True)
        alignment, work = Plot("Alignment error, %", "Stage", legend=True), Plot("Features per window", "Stage")
        tips = {
            loss: "The chance that a background window scores at least as well as one on an object",
            kept: "The share of validation windows on objects that no stage has rejected",
            rate: "The share of background windows that no stage has rejected",
            alignment: "How far the aligned window is from the true box, in percent of the window",
            work: "How many stages a background window meets, on average",
        }
        self.plots = list(tips)
        self.lines = {
            "training_loss": loss.plot(pen=pen(SERIES[1], _LINE_WIDTH), name="training"),
            "validation_loss": loss.plot(pen=pen(SERIES[0], _LINE_WIDTH), name="validation"),
            "positives_kept": kept.plot(pen=pen(Meaning.ACCEPTED, _LINE_WIDTH)),
            "false_positive_rate": rate.plot(pen=pen(Meaning.REJECTED, _LINE_WIDTH)),
            "alignment_error": alignment.plot(pen=pen(Meaning.ALIGNMENT, _LINE_WIDTH)),
            "features_per_window": work.plot(pen=pen(SERIES[0], _LINE_WIDTH)),
        }
        self.applied = pg.ScatterPlotItem(size=6, pen=None, brush=Meaning.ALIGNMENT.colour, name="applied")
        alignment.addItem(self.applied)
        self._record = Record()
        self._undrawn: deque[str] = deque()
        self._timer = QTimer(self, interval=_MS_BETWEEN_CURVES)
        self._timer.timeout.connect(self._draw_next)
        self.features = FeaturePlot()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, (plot, tip) in enumerate(tips.items()):
            plot.setToolTip(tip)
            grid.addWidget(plot, *divmod(place, _COLUMNS))
            grid.setColumnStretch(place % _COLUMNS, 1)
            grid.setRowStretch(place // _COLUMNS, 1)
        grid.addWidget(self.features, *divmod(len(tips), _COLUMNS))

    def show_record(self, record: Record) -> None:
        self._record = record
        for plot in self.plots:
            for side in ("bottom", "left"):  # an empty plot would count its stages in tenths
                plot.getAxis(side).setTicks(None if any(record.curves.values()) else [])
        self._undrawn += [name for name in self.lines if name not in self._undrawn]
        self._timer.start()
        self.features.show_record(record)

    def _draw_next(self) -> None:
        name, curves = self._undrawn.popleft(), self._record.curves
        values = np.array(curves.get(name, [])) * (100 if name in _IN_PERCENT else 1)
        stages = np.arange(1, len(values) + 1)
        self.lines[name].setData(stages, values, connect="finite")
        if name == "alignment_error":
            applied = np.array(curves.get("applied", [])) > 0
            self.applied.setData(stages[applied], values[applied])
        if not self._undrawn:
            self._timer.stop()
