"""Before a run: its settings, the checks, and the buttons that start it."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from lisa_studio.engine.training.settings import PRESETS, Perturbation
from lisa_studio.gui.session import Session
from lisa_studio.gui.train.draft import Draft
from lisa_studio.gui.train.problem_list import ProblemList
from lisa_studio.gui.train.run_queue import RunQueue
from lisa_studio.gui.train.settings_form import SettingsForm
from lisa_studio.gui.widgets.controls import STRETCH, button, column, row, scrolling
from lisa_studio.gui.widgets.text import counted, plain_label
from lisa_studio.jobs.training.checks import check
from lisa_studio.jobs.training.choices import TRAINING_FIELDS, with_values


class SetupPanel(QWidget):
    def __init__(self, session: Session, queue: RunQueue) -> None:
        super().__init__()
        self.draft = Draft(session)
        self._session, self._queue = session, queue
        self.presets = QComboBox()
        self.presets.addItems([name.capitalize() for name in PRESETS])
        self.presets.textActivated.connect(lambda name: self.choose(name.lower(), self.draft.changes))
        self.effort = plain_label(role="muted", wrap=True)
        self.train_button = button("Train", self.train, icon="play", primary=True)
        self.compare_button = button(
            "With and without alignment",
            self._compare,
            icon="compare-horizontal",
            tip="Train twice on the same labels, to see in Evaluate what alignment gains",
        )
        self.problems = ProblemList(session)
        self.advanced = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.advanced.setCheckable(True)
        self.advanced.toggled.connect(self._show_draft)
        self.reset_button = button("Reset", lambda: self.choose(self.draft.preset, {}), tip="Go back to the preset")
        self.form = SettingsForm({"Training": TRAINING_FIELDS, "Perturbation": Perturbation.model_fields})
        self.form.edited.connect(self._edit)
        details = scrolling(self.problems, row(self.advanced, STRETCH, self.reset_button), self.form)
        presets = row(plain_label("Preset"), self.presets)
        presets.setStretchFactor(self.presets, 1)
        self.setLayout(column(presets, self.effort, self.train_button, self.compare_button, details, margin=10))

    def refresh(self) -> None:
        """Show the draft, and check the labels again."""
        self._show_draft()
        project, name, settings = self._session.project, self._session.class_name, self.draft.settings
        if name:
            self._session.tasks.start(
                lambda progress: check(project.snapshot(), name, settings, progress),
                self.problems.show_problems,
                key=self,
            )

    def choose(self, preset: str, values: dict[str, Any]) -> None:
        self.draft.choose(preset, values)
        self.refresh()

    def train(self) -> None:
        if name := self._session.class_name:
            self._queue.train(name, {"": self.draft.settings})

    def _compare(self) -> None:
        if name := self._session.class_name:
            aligned, plain = (with_values(self.draft.settings, {"align": align}) for align in (True, False))
            self._queue.train(name, {", aligned": aligned, ", not aligned": plain})

    def _edit(self, name: str, value: Any) -> None:
        self.draft.set(name, value)
        self.refresh()

    def _show_draft(self) -> None:
        changes, is_open = len(self.draft.changes), self.advanced.isChecked()
        self.presets.setCurrentText(self.draft.preset.capitalize())
        settings = self.draft.settings
        self.effort.setText(f"Up to {counted(settings.stages, 'stage')}, from {settings.samples:,} samples")
        self.advanced.setText(f"Advanced ({counted(changes, 'change')})" if changes else "Advanced")
        self.advanced.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self.reset_button.setEnabled(changes > 0)
        self.form.setVisible(is_open)
        self.form.show_values(self.draft.values())
