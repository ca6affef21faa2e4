"""The views of one window, laid out under the sentence that sums it up: all that an exported picture shows."""

from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from lisa_studio.gui.inspect.alignment_plots import AxesPlot, ErrorPlot
from lisa_studio.gui.inspect.bin_card import BinCard
from lisa_studio.gui.inspect.cards import Readout, card
from lisa_studio.gui.inspect.confidence_plot import ConfidencePlot
from lisa_studio.gui.inspect.drawing import faded
from lisa_studio.gui.inspect.image_card import ImageCard
from lisa_studio.gui.inspect.inspector import Inspector
from lisa_studio.gui.inspect.stage_table import StageTable
from lisa_studio.gui.inspect.transport import Transport
from lisa_studio.gui.inspect.verifier_card import VerifierCard
from lisa_studio.gui.inspect.window_card import WindowCard
from lisa_studio.gui.theme import ACCENT
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import column, panel
from lisa_studio.gui.widgets.text import as_html, plain_label
from lisa_studio.gui.workspace import Workspace
from lisa_studio.jobs.inspection.alignment import MEASURES
from lisa_studio.jobs.inspection.misses import headline


class InspectViews(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector = inspector
        self.axes: dict[str, AxesPlot] = {}

    def build(self, workspace: Workspace) -> Steps:
        inspector = self._inspector
        self.headline = plain_label(role="answer")
        tint = faded(ACCENT, 0.14).name(QColor.NameFormat.HexArgb)
        self.headline.setStyleSheet(f"background: {tint}; border-radius: 4px; padding: 0 6px")
        self.image_card = ImageCard(inspector)
        self.window_card = WindowCard(inspector)
        yield
        self.bin_card = BinCard(inspector)
        self.verifier_card = VerifierCard(inspector)
        self._step_cards = QStackedWidget()
        self._step_cards.addWidget(self.bin_card)
        self._step_cards.addWidget(self.verifier_card)
        yield
        self.confidence = ConfidencePlot(inspector)
        for unit in dict.fromkeys(each.unit for each in MEASURES.values()):
            yield
            self.axes[unit] = AxesPlot(inspector, unit)
        yield
        self.error = ErrorPlot(inspector)
        self.plots = [self.confidence, *self.axes.values(), self.error]
        yield
        self.table = StageTable(inspector)
        self.transport = Transport(inspector, workspace.add_action)

        plots = column(spacing=0)
        for plot in self.plots:
            plots.addWidget(plot.keys)
            plots.addWidget(plot, 3 if plot is self.error else 4)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(panel(plots), "Stage by stage")
        self.tabs.addTab(self.table, "All stages")
        plots.setContentsMargins(0, 4, 0, 0)

        self._small = column(self.image_card)
        self._large = column(self.window_card)
        splitter = partial(workspace.splitter, in_proportion=True)
        left = splitter("left", panel(self._small), self._step_cards, sizes=[255, 235], vertical=True)
        panes = splitter("panes", left, panel(self._large), card(self.tabs), sizes=[320, 460, 410])
        layout = column(Readout(self.headline, padding=12), panes, self.transport)
        layout.setStretchFactor(panes, 1)
        self.setLayout(layout)
        inspector.opened.connect(self._offer_plots)
        inspector.traced.connect(self._show_case)
        inspector.moved.connect(self._show_moment)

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

    def _offer_plots(self) -> None:
        for plot in self.plots:
            for widget in (plot, plot.keys):
                widget.setVisible(plot.suits(self._inspector.case))

    def _show_case(self) -> None:
        case = self._inspector.case
        self.headline.setText(headline(case.journey, case.explanation))
        self.headline.setToolTip(as_html(self.headline.text()))

    def _show_moment(self) -> None:
        self._step_cards.setCurrentWidget(self.verifier_card if self._inspector.verifying else self.bin_card)
