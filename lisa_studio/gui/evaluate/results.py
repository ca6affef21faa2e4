"""Evaluations as figures and curves, and the threshold of the first."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from lisa_studio.gui.evaluate.curve_plot import CurvePlot
from lisa_studio.gui.evaluate.figure_table import FigureTable
from lisa_studio.gui.widgets.controls import STRETCH, button, column, number_field, row
from lisa_studio.gui.widgets.text import plain_label
from lisa_studio.jobs.evaluation.display import CHARTS, formatted
from lisa_studio.jobs.evaluation.scoring import Evaluation

_LARGEST_SCORE = 1e6


class Results(QWidget):
    threshold_changed = Signal()
    save_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.first: Evaluation | None = None
        self.threshold = 0.0
        self.table = FigureTable()
        self.plots = [CurvePlot(chart) for chart in CHARTS]
        for plot in self.plots:
            plot.threshold_dragged.connect(self._set_threshold)
        self.threshold_box = number_field(-_LARGEST_SCORE, _LARGEST_SCORE, "Threshold")
        self.threshold_box.valueChanged.connect(self._set_threshold)
        self.save_button = button("Save in the model", self.save_wanted.emit, primary=True)
        self.revert_button = button("Revert", self._revert)
        hint = plain_label("Drag the dot along a curve.", "muted")
        controls = row(
            plain_label("Threshold"), self.threshold_box, self.save_button, self.revert_button, hint, STRETCH
        )
        curves = column(row(*self.plots), controls)
        layout = row(self.table, curves, spacing=10)
        layout.setContentsMargins(10, 0, 10, 0)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    def show_evaluations(self, evaluations: dict[str, Evaluation]) -> None:
        """A threshold that was dragged but not saved stays, for as long as the model's own is the same."""
        before, self.first = self.first, next(iter(evaluations.values()))
        self.table.show_names(list(evaluations))
        for index, evaluation in enumerate(evaluations.values()):
            self.table.show_figures(index, formatted(evaluation))
        for plot in self.plots:
            plot.show_curves([evaluation.curve for evaluation in evaluations.values()])
        same_model = before is not None and before.threshold == self.first.threshold
        self._set_threshold(self.threshold if same_model else self.first.threshold)

    def _revert(self) -> None:
        if self.first:
            self._set_threshold(self.first.threshold)

    def _set_threshold(self, threshold: float) -> None:
        if self.first is None:
            return
        self.threshold = threshold
        with QSignalBlocker(self.threshold_box):
            self.threshold_box.setValue(threshold)
        for each in (self.save_button, self.revert_button):
            each.setEnabled(threshold != self.first.threshold)
        for plot in self.plots:
            plot.show_threshold(threshold)
        self.table.show_figures(0, formatted(self.first, threshold))
        self.threshold_changed.emit()
