"""Evaluations as figures and curves, and the thresholds of the first."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from lisa_studio.gui.evaluate.confusion_table import ConfusionTable
from lisa_studio.gui.evaluate.curve_plot import CurvePlot
from lisa_studio.gui.evaluate.figure_table import ClassTable, FigureTable
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import STRETCH, button, column, number_field, panel, row
from lisa_studio.gui.widgets.text import as_caption, plain_label
from lisa_studio.jobs.evaluation.display import ALL_CLASSES, CHARTS
from lisa_studio.jobs.evaluation.figures import Evaluation

_LARGEST_SCORE = 1e6


class EvaluationPanel(QWidget):
    changed = Signal()  # a threshold, the chosen class or the evaluations themselves
    save_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.evaluations: dict[str, Evaluation] = {}  # the first has the thresholds that are shown
        self.unsaved: dict[str, float] = {}
        self.class_name: str | None = None  # None for all of several
        self._saved: dict[str, float] = {}
        self.plots: list[CurvePlot] = []

    def build(self) -> Steps:
        self.classes = ClassTable()
        self.classes.class_chosen.connect(self.choose_class)
        self.table = FigureTable()
        self.confusion = ConfusionTable()
        for chart in CHARTS:
            yield
            self.plots.append(plot := CurvePlot(chart))
            plot.threshold_dragged.connect(self._set_threshold)
        yield
        self.threshold_box = number_field(-_LARGEST_SCORE, _LARGEST_SCORE, "Threshold")
        self.threshold_box.valueChanged.connect(self._set_threshold)
        self.save_button = button("Save in the model", self.save_wanted.emit, primary=True)
        self.revert_button = button("Revert", self._revert)
        self._hint = plain_label(role="muted")

        self.figure_tabs = QTabWidget()
        self.figure_tabs.addTab(self.classes, "Classes")
        self.figure_tabs.addTab(self.table, "")
        self._curves = panel(row(*self.plots))
        self.picture_tabs = QTabWidget()
        confusion = self.picture_tabs.addTab(self.confusion, "Confusion")
        self.picture_tabs.setTabToolTip(
            confusion, "Labels are down the side, and what the model made of them is across"
        )
        self.picture_tabs.addTab(self._curves, "Curves")
        controls = row(
            plain_label("Threshold"), self.threshold_box, self.save_button, self.revert_button, self._hint, STRETCH
        )
        layout = row(self.figure_tabs, column(self.picture_tabs, controls), spacing=10)
        layout.setContentsMargins(10, 0, 10, 0)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def first(self) -> Evaluation:
        return next(iter(self.evaluations.values()))

    def show_evaluations(self, evaluations: dict[str, Evaluation]) -> None:
        """A threshold that was dragged but not saved stays, for as long as the model's own is the same."""
        classes_before = list(self._saved)
        self.evaluations = dict(evaluations)
        saved = self.first.thresholds
        self.unsaved = {name: value for name, value in self.unsaved.items() if saved.get(name) == self._saved[name]}
        self._saved = saved
        if list(saved) != classes_before:
            several = len(saved) > 1
            self.class_name = None if several else next(iter(saved))
            for tabs, only_for_several, for_one in (
                (self.figure_tabs, self.classes, self.table),
                (self.picture_tabs, self.confusion, self._curves),
            ):
                tabs.setTabVisible(tabs.indexOf(only_for_several), several)
                tabs.tabBar().setVisible(several)
                tabs.setCurrentWidget(only_for_several if several else for_one)
        self.choose_class(self.class_name)

    def choose_class(self, name: str | None) -> None:
        """The curves are the runs' for one class, or else the first run's for every class."""
        self.class_name = name
        if name:
            curves = [each.classes[name].curve if name in each.classes else None for each in self.evaluations.values()]
        else:
            curves = [score.curve for score in self.first.classes.values()]
        for plot in self.plots:
            plot.show_curves(curves, of_classes=name is None)
        self.threshold_box.setEnabled(name is not None)
        self._hint.setText("Or drag a curve's dot." if name else "Choose a class to set it.")
        self.figure_tabs.setTabText(self.figure_tabs.indexOf(self.table), as_caption(f"Figures: {name or ALL_CLASSES}"))
        self._show_thresholds()

    def _revert(self) -> None:
        self.unsaved = {}
        self._show_thresholds()

    def _set_threshold(self, threshold: float) -> None:
        if self.class_name:
            self.unsaved[self.class_name] = threshold
            self._show_thresholds()

    def _show_thresholds(self) -> None:
        first = self.first.with_thresholds(self._saved | self.unsaved)
        self.evaluations[next(iter(self.evaluations))] = first
        with QSignalBlocker(self.threshold_box):
            if self.class_name:
                self.threshold_box.setValue(first.thresholds[self.class_name])
            else:
                self.threshold_box.clear()
        for each in (self.save_button, self.revert_button):
            each.setEnabled(first.thresholds != self._saved)
        for plot in self.plots:
            plot.show_thresholds([value for name, value in first.thresholds.items() if self.class_name in (None, name)])
        self.classes.show_classes(first, self.class_name)
        self.table.show_figures(self.evaluations, self.class_name)
        self.changed.emit()
