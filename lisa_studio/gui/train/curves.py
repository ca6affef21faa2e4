"""A training's curves, stage by stage, and where its features lie."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QGridLayout, QWidget

from lisa_studio.engine.boxes import Box
from lisa_studio.gui.theme import SERIES, Meaning
from lisa_studio.gui.widgets.controls import column
from lisa_studio.gui.widgets.image_view import ImageView
from lisa_studio.gui.widgets.overlay import Overlay
from lisa_studio.gui.widgets.plot import Plot, pen
from lisa_studio.gui.widgets.text import plain_label
from lisa_studio.jobs.training.folder import Record

_COLUMNS = 3
_FEATURES_SHOWN = 10
_MARGIN = 0.25  # of the mean image: features may lie outside the window
_LINE_WIDTH = 1  # Qt draws any wider line many times more slowly


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        loss = Plot("Loss", "Stage", legend=True)
        kept, rate = Plot("Positives kept", "Stage"), Plot("False-positive rate", "Stage")
        alignment, work = Plot("Alignment error", "Stage", legend=True), Plot("Features per window", "Stage")
        tips = {
            loss: "The chance that a background window scores at least as well as one on an object",
            kept: "The share of validation windows on objects that no stage has rejected",
            rate: "The share of background windows that no stage has rejected",
            alignment: "How far the aligned window is from the true box, in windows",
            work: "How many stages a background window meets, on average",
        }
        self.lines = {
            "training_loss": loss.plot(pen=pen(SERIES[5], _LINE_WIDTH), name="training"),
            "validation_loss": loss.plot(pen=pen(SERIES[0], _LINE_WIDTH), name="validation"),
            "positives_kept": kept.plot(pen=pen(Meaning.ACCEPTED, _LINE_WIDTH)),
            "false_positive_rate": rate.plot(pen=pen(Meaning.REJECTED, _LINE_WIDTH)),
            "alignment_error": alignment.plot(pen=pen(Meaning.ALIGNMENT, _LINE_WIDTH)),
            "features_per_window": work.plot(pen=pen(SERIES[0], _LINE_WIDTH)),
        }
        self.applied = pg.ScatterPlotItem(size=6, pen=None, brush=Meaning.ALIGNMENT.colour, name="applied")
        alignment.addItem(self.applied)
        self.features = FeatureView()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, (plot, tip) in enumerate(tips.items()):
            plot.setToolTip(tip)
            plot.setLogMode(y=plot in (loss, rate))
            grid.addWidget(plot, *divmod(place, _COLUMNS))
            grid.setColumnStretch(place % _COLUMNS, 1)
            grid.setRowStretch(place // _COLUMNS, 1)
        grid.addLayout(column(self.features.caption, self.features, spacing=2), *divmod(len(tips), _COLUMNS))

    def show_record(self, record: Record) -> None:
        stages = np.arange(1, record.stages + 1)
        curves = {name: np.array(record.curves.get(name, [])) for name in (*self.lines, "applied")}
        for name, line in self.lines.items():
            line.setData(stages, curves[name], connect="finite")
        applied = curves["applied"] > 0
        self.applied.setData(stages[applied], curves["alignment_error"][applied])
        self.features.show_record(record)


class FeatureView(ImageView):
    """The mean object, tinted where features read it most, with the boxes of the first few."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = plain_label("Features on the mean object", "muted")
        self.setToolTip(f"Tinted where features read most. The boxes are those of the first {_FEATURES_SHOWN} stages")

    def show_record(self, record: Record) -> None:
        if not record.mean_image:
            self.set_image(None)
            return
        margin = round(_MARGIN * max(len(record.mean_image), len(record.mean_image[0])))
        mean = np.pad(np.array(record.mean_image, float), margin, constant_values=np.mean(record.mean_image))
        boxes = np.array(record.features, int).reshape(-1, 4) + np.array([margin, margin, 0, 0])
        reads = np.zeros(mean.shape)
        for x, y, w, h in boxes.tolist():
            reads[max(0, y) : y + h, max(0, x) : x + w] += 1 / (w * h)
        tint = 0.6 * (reads / max(reads.max(), 1e-9))[..., None] ** 2
        blue_green_red = np.array(Meaning.ACCEPTED.colour.getRgb())[2::-1]
        self.set_image((mean[..., None] * (1 - tint) + tint * blue_green_red).astype(np.uint8), keep_view=True)
        first = boxes[: 2 * _FEATURES_SHOWN].tolist()
        self.set_overlays([Overlay(Box(*box), colour=SERIES[index % 2], thin=True) for index, box in enumerate(first)])
