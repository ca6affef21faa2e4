"""The figures of the runs that are compared, a column for each."""

from collections.abc import Sequence
from itertools import cycle

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from lisa_studio.gui import theme
from lisa_studio.jobs.evaluation.display import ROWS

_LEAST_COLUMN_WIDTH = 84


class FigureTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(len(ROWS), 0)
        self.setVerticalHeaderLabels(list(ROWS))
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setShowGrid(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(_LEAST_COLUMN_WIDTH)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setMinimumSectionSize(self.fontMetrics().height() + 2)

    def show_names(self, names: Sequence[str]) -> None:
        """Each with the colour of its curves."""
        self.setColumnCount(len(names))
        for column, (name, colour) in enumerate(zip(names, cycle(theme.SERIES))):
            self.setHorizontalHeaderItem(column, QTableWidgetItem(theme.icon("circle", colour), name))

    def show_figures(self, column: int, figures: dict[str, str]) -> None:
        for row, name in enumerate(ROWS):
            item = QTableWidgetItem(figures[name])
            item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self.setItem(row, column, item)
