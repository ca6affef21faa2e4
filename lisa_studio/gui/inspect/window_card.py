"""The magnified window, under its verdict and over its legend."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QWidget

from lisa_studio.gui.inspect.cards import Readout, card, tipped
from lisa_studio.gui.inspect.drawing import FEATURE, RIVAL, START, WAITING, faded
from lisa_studio.gui.inspect.inspector import Inspector
from lisa_studio.gui.inspect.legend import ARROW, DASHED, DOTTED, FILLED, HOLLOW, THICK, Legend, key
from lisa_studio.gui.inspect.magnifier import Magnifier
from lisa_studio.gui.theme import ACCENT, DARK, Meaning
from lisa_studio.gui.widgets.controls import column, row
from lisa_studio.gui.widgets.text import plain_label
from lisa_studio.jobs.inspection.narration import verdict

_KEYS = (
    key(DASHED, "start", START),
    key(THICK, "applied", Meaning.ALIGNMENT.value),
    key(DOTTED, "estimate", Meaning.ALIGNMENT.value),
    key(THICK, "label", Meaning.TRUTH.value),
    key(HOLLOW, "this feature", FEATURE),
    key(FILLED, "already read", QColor(FEATURE).darker(170).name()),
    key(HOLLOW, "still to come", WAITING),
    key(ARROW, "moved", Meaning.ALIGNMENT.value),
)


class WindowCard(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector = inspector
        self.magnifier = Magnifier(inspector)
        self.verdict = plain_label(role="heading")
        self.explanation = plain_label(wrap=True)
        tint = faded(ACCENT, 0.16).name(QColor.NameFormat.HexArgb)
        self.explanation.setStyleSheet(f"background: {tint}; border-radius: 4px; padding: 4px")
        self.channel = tipped(QCheckBox("Channel"), "Show the channel that the feature reads  (C)")
        self.channel.toggled.connect(self.magnifier.show_channel)
        self._legend = Legend()
        self._legend.setStyleSheet(f"background: {DARK.window}; color: {DARK.text}; padding: 4px")
        heading = row(Readout(self.verdict), self.channel)
        self.setLayout(column(card(heading, self.explanation, column(self.magnifier, self._legend, spacing=0))))
        inspector.traced.connect(self._show_case)

    def _show_case(self) -> None:
        case = self._inspector.case
        self.verdict.setText(verdict(case.trace))
        self.explanation.setText(str(case.explanation or ""))
        self.explanation.setVisible(case.explanation is not None)
        self._legend.set_keys(*_KEYS, *([key(DASHED, "compared", RIVAL)] if case.rival else []))
