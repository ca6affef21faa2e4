"""The figures of the runs that are compared, a column for each."""

from collections.abc import Sequence
from itertools import cycle

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from lisa_studio.gui.theme import SERIES
from lisa_studio.gui.widgets.text import as_html
from lisa_studio.jobs.evaluation.display import BLANK, ROWS

_LEAST_COLUMN_WIDTH, _MOST_WIDTH = 72, 600


class FigureTable(QTableWidget):
    """The names are cells of its first row and column, so that they line up with the figures."""

    def __init__(self) -> None:
        super().__init__(1 + len(ROWS), 1)
        self.setMaximumWidth(_MOST_WIDTH)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        for header, least in (
            (self.horizontalHeader(), _LEAST_COLUMN_WIDTH),
            (self.verticalHeader(), self.fontMetrics().height() + 2),
        ):
            header.hide()
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setMinimumSectionSize(least)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self._rows = list(ROWS)

    def show_names(self, names: Sequence[str]) -> None:
        """Each in the colour of its curves."""
        self.setColumnCount(1 + len(names))
        bold = self.font()
        bold.setBold(True)
        for run, (name, colour) in enumerate(zip(names, cycle(SERIES))):
            item = self._put(0, run, name)
            item.setFont(bold)
            item.setForeground(QColor(colour))
            item.setToolTip(as_html(name))

    def show_figures(self, run: int, figures: dict[str, str]) -> None:
        """The first run's decide the rows, which depend on the attributes that it tells."""
        if run == 0:
            self._rows = list(figures)
            self.setRowCount(1 + len(figures))
        for row, name in enumerate(self._rows, 1):
            self.setItem(row, 0, QTableWidgetItem(name))
            self._put(row, run, figures.get(name, BLANK))

    def _put(self, row: int, run: int, text: str) -> QTableWidgetItem:
        item = QTableWidgetItem(text)
        item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setItem(row, 1 + run, item)
        return item
