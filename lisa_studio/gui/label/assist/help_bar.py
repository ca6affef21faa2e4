"""The bar under the image: the switch of the learning and its curve, the answers, and how sure a suggestion must be."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QStackedWidget, QToolButton, QWidget

from lisa_studio.gui.label.assist.assistant import Assistant
from lisa_studio.gui.label.assist.learner import Learner
from lisa_studio.gui.label.state import LabelState
from lisa_studio.gui.theme import ACCENT, shades
from lisa_studio.gui.widgets.controls import column, panel, row, slider
from lisa_studio.gui.widgets.text import as_html, plain_label, scaled_font
from lisa_studio.jobs.labelling.learning_curve import AccuracyPoint

_EAGERNESS_STEPS = 5
_SLIDER_WIDTH = 90  # px
_CURVE_SIZE = 84, 36
_CURVE_TITLE_SCALE = 0.8
_BOTTOM_RIGHT = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight


class Sparkline(QWidget):
    """Held-out AP, from 0 to 1, against the number of labels. A plot would make the first window wait for pyqtgraph."""

    def __init__(self) -> None:
        super().__init__()
        self.curve: list[AccuracyPoint] = []
        self.setFixedSize(*_CURVE_SIZE)
        self.setAccessibleName("Accuracy against labels")

    def set_curve(self, curve: list[AccuracyPoint]) -> None:
        self.curve = curve
        self.setVisible(len(curve) > 1)
        if curve:
            self.setToolTip(
                f"Accuracy (AP) on labels that were held out, from 0 to 1, against their number. "
                f"It is {curve[-1].ap:.2f} with {curve[-1].objects:,}. With few labels it is rough."
            )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        frame = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        inner = frame.adjusted(5, 5, -5, -5)
        points = [
            inner.bottomLeft() + QPointF(inner.width() * objects / self.curve[-1].objects, -inner.height() * ap)
            for objects, ap in self.curve
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(shades().line)
            painter.setBrush(QColor(shades().panel))
            painter.drawRoundedRect(frame, 4, 4)
            painter.setPen(QColor(shades().muted))
            painter.setFont(scaled_font(self, _CURVE_TITLE_SCALE))
            painter.drawText(frame.adjusted(0, 0, -4, -1), _BOTTOM_RIGHT, "accuracy")
            painter.setPen(QPen(QColor(ACCENT), 1.5))
            painter.drawPolyline(QPolygonF(points))
            painter.setBrush(QColor(ACCENT))
            for last in points[-1:]:
                painter.drawEllipse(last, 2, 2)


class HelpBar(QWidget):
    def __init__(self, state: LabelState, assistant: Assistant, learner: Learner, answers: list[QAction]) -> None:
        super().__init__()
        self._state = state
        self._assistant = assistant
        self._learner = learner
        self.switch = QCheckBox("Learn while I label")
        self.switch.setToolTip("After each pause a quick model is trained, and suggests what is not labelled yet")
        self.switch.clicked.connect(lambda on: learner.switch(on))
        self.status = plain_label(role="muted")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.sparkline = Sparkline()
        self._answers = [QToolButton() for _ in answers]
        for button, action in zip(self._answers, answers, strict=True):
            button.setDefaultAction(action)
        self.nothing_found = plain_label("No suggestions. Draw any\nthat are left, then press F.")
        self._buttons = panel(row(*self._answers, spacing=0))
        self._offer = QStackedWidget()
        self._offer.addWidget(self._buttons)
        self._offer.addWidget(self.nothing_found)
        self._offer.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.eagerness = slider(-_EAGERNESS_STEPS, _EAGERNESS_STEPS, 0)
        self.eagerness.setAccessibleName("How sure a suggestion must be")
        self.eagerness.setToolTip("How sure a suggestion must be. The middle is the model's own threshold")
        self.eagerness.setPageStep(1)
        self.eagerness.setFixedWidth(_SLIDER_WIDTH)
        self.eagerness.valueChanged.connect(lambda step: assistant.set_eagerness(step / _EAGERNESS_STEPS))
        for control in (self.switch, self.eagerness, *self._answers):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        learning = column(self.switch, self.status, spacing=0)
        how_many = row(plain_label("Surer", "muted"), self.eagerness, plain_label("More", "muted"), spacing=4)
        bar = row(learning, self.sparkline, self._offer, how_many, spacing=10)
        bar.setContentsMargins(6, 0, 6, 4)
        bar.setStretchFactor(learning, 1)
        bar.addStrut(self.sparkline.height())  # or the image would shift under the mouse when the curve appears
        self.setLayout(bar)
        learner.changed.connect(self._show_learning)
        state.changed.connect(self._show_answers)
        assistant.detections_changed.connect(self._show_answers)  # finding nothing changes no label
        self._show_learning()
        self._show_answers()

    def _show_learning(self) -> None:
        learner = self._learner
        self.switch.setChecked(learner.is_on)
        self.status.setText(learner.status)
        self.status.setToolTip(as_html(learner.status))
        self.sparkline.set_curve(learner.curve if learner.is_on else [])

    def _show_answers(self) -> None:
        """The buttons are dimmed, and not their actions, whose keys also answer the audit."""
        for button in self._answers:
            button.setEnabled(bool(self._state.suggestions or self._state.moves))
        self._offer.setCurrentWidget(self.nothing_found if self._assistant.has_nothing_to_offer else self._buttons)
