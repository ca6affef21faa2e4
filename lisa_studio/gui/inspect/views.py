"""The views of one window, laid out: all that an exported picture shows."""

from functools import partial

from PySide6.QtWidgets import QTabWidget, QWidget

from lisa_studio.gui.inspect.alignment_plots import ErrorPlot, ShiftPlot
from lisa_studio.gui.inspect.bin_card import BinCard
from lisa_studio.gui.inspect.cards import card
from lisa_studio.gui.inspect.confidence_plot import ConfidencePlot
from lisa_studio.gui.inspect.image_card import ImageCard
from lisa_studio.gui.inspect.inspector import Inspector
from lisa_studio.gui.inspect.stage_table import StageTable
from lisa_studio.gui.inspect.transport import Transport
from lisa_studio.gui.inspect.window_card import WindowCard
from lisa_studio.gui.widgets.controls import column, panel
from lisa_studio.gui.workspace import Workspace


class Views(QWidget):
    def __init__(self, inspector: Inspector, workspace: Workspace) -> None:
        super().__init__()
        self.image_card, self.window_card = ImageCard(inspector), WindowCard(inspector)
        self.bin_card = BinCard(inspector)
        self.confidence, self.shift, self.error = ConfidencePlot(inspector), ShiftPlot(inspector), ErrorPlot(inspector)
        self.table = StageTable(inspector)
        self.transport = Transport(inspector, workspace.add_action)

        plots = column(spacing=0)
        for plot, share in ((self.confidence, 5), (self.shift, 4), (self.error, 3)):
            plots.addWidget(plot.keys)
            plots.addWidget(plot, share)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(panel(plots), "Stage by stage")
        self.tabs.addTab(self.table, "All stages")
        plots.setContentsMargins(0, 6, 0, 0)

        self._inspector = inspector
        inspector.opened.connect(self._offer_error_plot)

        self._small, self._large = column(self.image_card), column(self.window_card)
        splitter = partial(workspace.splitter, in_proportion=True)
        left = splitter("left", panel(self._small), self.bin_card, sizes=[300, 200], vertical=True)
        panes = splitter("panes", left, panel(self._large), card(self.tabs), sizes=[320, 460, 410])
        layout = column(panes, self.transport)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def swap_pictures(self) -> None:
        """Give the large pane to the whole image, or back to the window."""
        enlarge_image = self._small.indexOf(self.image_card) >= 0
        self._small.addWidget(self.window_card if enlarge_image else self.image_card)
        self._large.addWidget(self.image_card if enlarge_image else self.window_card)

    def fit_pictures(self) -> None:
        self.image_card.overview.fit()
        self.window_card.magnifier.fit()

    def switch_tab(self) -> None:
        self.tabs.setCurrentIndex(1 - self.tabs.currentIndex())

    def _offer_error_plot(self) -> None:
        """By image, not by window, so that the plots keep their places during a drag."""
        case = self._inspector.case
        for widget in (self.error, self.error.keys):
            widget.setVisible(case.truth is not None or len(case.subject.truths) > 0)
