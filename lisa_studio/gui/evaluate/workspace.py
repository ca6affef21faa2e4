"""The Evaluate workspace."""

from functools import partial
from typing import ClassVar

from PySide6.QtWidgets import QComboBox, QMenu, QPushButton

from lisa_studio.files import safe_name
from lisa_studio.gui.evaluate.mistake_tabs import MistakeTabs
from lisa_studio.gui.evaluate.panel import EvaluationPanel
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import button, column, row
from lisa_studio.gui.widgets.empty_state import EmptyState, explain_no_run
from lisa_studio.gui.widgets.file_dialogs import ask_save_path
from lisa_studio.gui.widgets.text import as_caption, plain_label
from lisa_studio.gui.workspace import Workspace
from lisa_studio.jobs.evaluation.comparing import Comparer
from lisa_studio.jobs.evaluation.figures import Evaluation
from lisa_studio.jobs.evaluation.mistakes import Review, review
from lisa_studio.jobs.evaluation.report import write_report
from lisa_studio.jobs.evaluation.selection import DataPart
from lisa_studio.jobs.evaluation.summary import advice, headline
from lisa_studio.progress import Progress
from lisa_studio.project import Run

_PARTS = {
    "Test split, or else validation": DataPart.AUTO,
    "Test split": DataPart.TEST,
    "Validation images": DataPart.VALIDATION,
    "All labelled images": DataPart.ALL,
}


class EvaluateWorkspace(Workspace):
    gestures: ClassVar[dict[str, str]] = {
        "Drag on a curve": "Set the threshold",
        "Click a cell of the confusion matrix": "Show its examples",
        "Double-click a mistake": "Inspect it",
    }

    def build(self) -> Steps:
        session = self.session
        self._comparer = Comparer(session.project)
        self._others: set[int] = set()  # the runs to show beside the current one
        self._shown_run: Run | None = None
        self.headline = plain_label(role="answer", wrap=True)
        self.advice = plain_label(wrap=True)
        self.basis = plain_label(role="muted", wrap=True)
        self.warnings = plain_label(role="warning", wrap=True)
        self.parts = QComboBox()
        self.parts.addItems(list(_PARTS))
        self.parts.activated.connect(self._refresh)
        self.compare_menu = QMenu(self)
        self.compare_menu.aboutToShow.connect(self._list_runs)
        self.compare_button = QPushButton("Compare with")
        self.compare_button.setMenu(self.compare_menu)
        self.report_button = button("Report…", self._report, icon="export", tip="Save all this as one HTML page")
        self.results = EvaluationPanel()
        yield from self.results.build()
        self.mistakes = MistakeTabs(session)
        yield
        self.results.changed.connect(self._review)
        self.results.save_wanted.connect(self._save_thresholds)
        self.results.confusion.cell_chosen.connect(self.mistakes.open_cell)
        panes = self.splitter(
            "mistakes", self.results, self.mistakes, sizes=[345, 215], vertical=True, in_proportion=True
        )
        self.page = EmptyState(panes, "checkbox-marked-circle-outline")
        texts = column(self.headline, self.basis, spacing=0)
        choices = row(texts, self.parts, self.compare_button, self.report_button)
        choices.setStretchFactor(texts, 1)
        top = column(choices, self.advice, self.warnings, spacing=2)
        top.setContentsMargins(10, 6, 10, 4)
        layout = column(top, self.page, spacing=0)
        layout.setStretchFactor(self.page, 1)
        self.setLayout(layout)
        session.edited.connect(self._refresh)
        session.run_changed.connect(self._refresh)

    def entered(self) -> None:
        self._refresh()

    def toggle_run(self, run_id: int) -> None:
        """Show that run beside the current one, or no longer."""
        self._others ^= {run_id}
        self._refresh()

    def _refresh(self) -> None:
        session = self.session
        run = self.session.run
        if not self.isVisible():
            return
        self.compare_button.setEnabled(len(session.finished_runs()) > 1)
        if run is None:
            session.tasks.cancel(self)
            self._clear()
            explanation = "A trained model's figures and mistakes will be here."
            explain_no_run(self.page, session, "No run to evaluate", explanation)
            return
        runs = [run, *(other for other in session.finished_runs() if other.id in self._others - {run.id})]
        work = partial(self._comparer.compare, runs, _PARTS[self.parts.currentText()])
        task = session.tasks.start(work, partial(self._show, run), title="Evaluating", key=self, on_error=self._explain)
        if not self._shown_run or self._shown_run.id != run.id:
            self._clear()
            self.page.wait_for(task, f"Scoring {run.name}", self._refresh)

    def _clear(self) -> None:
        self._shown_run = None
        self.session.tasks.cancel(self.mistakes)
        for label in (self.headline, self.basis, self.advice):
            label.clear()
        self.warnings.hide()
        self.report_button.setEnabled(False)

    def _explain(self, cause: str) -> None:
        self._clear()
        self.page.explain("Nothing to score", cause, "Go to Label", lambda: self.session.go("label"))

    def _show(self, run: Run, evaluations: dict[str, Evaluation]) -> None:
        self._shown_run = run
        first, *_ = evaluations.values()
        warnings = [*first.warnings, *(f"Skipped {len(first.skipped)}: {cause}" for cause in first.skipped[:1])]
        for name, other in list(evaluations.items())[1:]:
            if other.familiarity.trained_on:
                warnings.append(f"{name} was trained on {other.familiarity.trained_on} of them.")
            if len(other.classes) < len(first.classes):
                warnings.append(f"{name} has only {len(other.classes)} of the classes, so compare class by class.")
        self.basis.setText(first.basis)
        self.warnings.setText(" ".join(warnings))
        self.warnings.setVisible(bool(warnings))
        self.report_button.setEnabled(True)
        self.results.show_evaluations(evaluations)
        self.page.show_content()

    def _review(self) -> None:
        first = self.results.first
        chosen = self.results.class_name

        def work(_: Progress) -> tuple[Review, str]:
            reviewed = review(first)
            return reviewed, advice(first, reviewed)

        def show(result: tuple[Review, str]) -> None:
            reviewed, remedy = result
            self.advice.setText(remedy)
            self.results.confusion.show_review(reviewed, list(first.classes))
            self.mistakes.show_review(reviewed, list(first.classes), chosen)

        self.headline.setText(headline(first))
        self.session.tasks.start(work, show, key=self.mistakes)

    def _list_runs(self) -> None:
        self.compare_menu.clear()
        current = self.session.run
        for run in reversed(self.session.finished_runs()):
            if current and run != current and set(run.class_names) & set(current.class_names):
                action = self.compare_menu.addAction(as_caption(run.name), partial(self.toggle_run, run.id))
                action.setCheckable(True)
                action.setChecked(run.id in self._others)

    def _save_thresholds(self) -> None:
        if run := self._shown_run:
            thresholds = dict(self.results.unsaved)
            listing = ", ".join(f"{value:.2f} for {name}" for name, value in thresholds.items())
            self.session.tasks.start(
                lambda _: self._comparer.save_thresholds(run, thresholds),
                lambda _: self.session.note(f"The threshold of {run.name} is now {listing}."),
            )

    def _report(self) -> None:
        shown = dict(self.results.evaluations)
        name = next(iter(shown))
        suggested = self.session.project.folder / f"{safe_name(name)}.html"
        if target := ask_save_path(self, "Save the report", suggested):
            self.session.tasks.start(
                partial(write_report, shown, target),
                lambda _: self.session.note(f"Wrote {target}"),
                title="Report",
            )
