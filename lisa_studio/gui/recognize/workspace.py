"""The Recognize workspace."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, NamedTuple

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QInputDialog, QMessageBox, QSpinBox, QStackedWidget, QTabWidget

from lisa_studio.engine.recognition.examples import text_of
from lisa_studio.engine.recognition.filters import FilterName
from lisa_studio.engine.recognition.fitting import with_shortlist, with_strangers
from lisa_studio.engine.recognition.recognizer import Recognizer
from lisa_studio.gui.recognize.explain_page import ExplainPage
from lisa_studio.gui.recognize.results_page import ResultsPage
from lisa_studio.gui.recognize.speed_page import SpeedPage
from lisa_studio.gui.turns import Steps
from lisa_studio.gui.widgets.controls import STRETCH, button, column, panel, row
from lisa_studio.gui.widgets.empty_state import EmptyState, explain_no_run
from lisa_studio.gui.widgets.model_export import export_model
from lisa_studio.gui.widgets.text import ask_which, counted, plain_label, show_message
from lisa_studio.gui.workspace import Workspace
from lisa_studio.jobs.recognition.erasing import Remains, forget_in_project
from lisa_studio.jobs.recognition.explaining import FilterChoice
from lisa_studio.jobs.recognition.runs import change_in_run, train_in_run
from lisa_studio.jobs.recognition.wording import named_rightly, summary_of
from lisa_studio.project import Change, Topic

_FILTERS = {
    FilterName.WEIGHTED: "weighted: boosted bits, with weights",
    FilterName.HAMMING: "hamming: boosted bits",
    FilterName.CASCADE: "cascade: every stage's bit",
    FilterName.RANDOM: "random: random features",
    FilterName.POOL: "pool: boosted from any features",
    FilterName.NONE: "none: refine everything",
}
_STRANGER_SHARES = (0.1, 0.05, 0.01)
_CHOOSER_LETTERS = 14
_FROM_MODELS = "Remove from the models"
_FROM_EVERYTHING = "Remove from labels and backups too"


class _Question(NamedTuple):
    """What one recognizer would tell."""

    class_name: str
    attributes: tuple[str, ...]


class RecognizeWorkspace(Workspace):
    gestures: ClassVar[dict[str, str]] = {
        "Double-click a mistake": "Show it in Label",
        "Click a detection": "Explain its answer",
        "Point at a bit": "Show its feature",
        "Drag on the speed-up plot": "Choose the shortlist's size",
    }

    def build(self) -> Steps:
        session = self.session
        self.recognizer: Recognizer | None = None
        self._questions: list[_Question] = []
        self.attributes = QComboBox(minimumContentsLength=_CHOOSER_LETTERS)
        self.attributes.setAccessibleName("Attribute")
        self.attributes.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.attributes.activated.connect(self._refresh)
        self.strangers = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.strangers.setAccessibleName("Strangers")
        self.strangers.setToolTip("Rejecting strangers also turns some right answers into “unknown”")
        self.strangers.activated.connect(self._set_strangers)
        self.train_button = button("Train again", self._train, icon="play", tip="Learn from the labels as they are now")
        self.summary = plain_label(role="muted")
        self.summary.setMinimumWidth(1)
        self.remove_button = button(
            "Remove…", self._remove, icon="account-remove-outline", tip="Remove a person or other category"
        )
        self.export_button = button("Export model…", self._export, icon="export")
        top = row(
            plain_label("Attribute"),
            self.attributes,
            self.train_button,
            self.strangers,
            STRETCH,
            self.remove_button,
            self.export_button,
            margin=10,
        )
        yield from self._build_tabs()
        self.page = EmptyState(self.tabs, "account-search-outline")
        self.setLayout(column(top, self.page, spacing=0))
        for text, key, step in (("Previous", "A", -1), ("Next", "D", 1)):
            self.add_action(f"{text} image", partial(self.explain.step_image, step), key)
        for text, key, step in (("Previous", "Q", -1), ("Next", "E", 1)):
            self.add_action(f"{text} detection", partial(self.explain.step_box, step), key)
        session.edited.connect(self._follow_edit)
        session.detector_changed.connect(self._refresh)
        session.run_changed.connect(self._refresh)

    def _build_tabs(self) -> Steps:
        self.filters = QComboBox()
        self.filters.setAccessibleName("Filter")
        self.filters.addItems(list(_FILTERS.values()))
        self.filters.activated.connect(self._ask)
        self.candidates = QSpinBox(minimum=1)
        self.candidates.setAccessibleName("Shortlist")
        self.candidates.setKeyboardTracking(False)
        self.candidates.valueChanged.connect(self._ask)
        self.save_button = button("Make default", self._save, tip="Store this filter and size in the model")
        yield
        self.results = ResultsPage(self.session)
        yield
        self.explain = ExplainPage(self)
        yield
        self.speed = SpeedPage(self.session)
        yield
        self.speed.speeds.size_picked.connect(self.candidates.setValue)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.results, "Results")
        self.tabs.addTab(self.explain, "Explain")
        self.tabs.addTab(self.speed, "Speed")
        self.tabs.currentChanged.connect(self._ask)
        self._filter_controls = panel(
            row(plain_label("Filter"), self.filters, plain_label("Shortlist"), self.candidates, self.save_button)
        )
        self._corner = QStackedWidget()
        self._corner.addWidget(self.summary)
        self._corner.addWidget(self._filter_controls)
        self._corner.setContentsMargins(0, 0, 10, 2)
        self.tabs.setCornerWidget(self._corner)

    @property
    def question(self) -> _Question | None:
        return self._questions[self.attributes.currentIndex()] if self._questions else None

    @property
    def choice(self) -> FilterChoice | None:
        name = list(_FILTERS)[self.filters.currentIndex()]
        return FilterChoice(self.recognizer, name, self.candidates.value()) if self.recognizer else None

    @property
    def _is_training(self) -> bool:
        return any(task.key == (self, "train") for task in self.session.tasks.titled)

    def entered(self) -> None:
        self._refresh()

    def _follow_edit(self, change: Change) -> None:
        relabelled = bool((Topic.LABELS | Topic.IMAGE_LIST | Topic.IMAGE_STATE) & change.topics)
        if relabelled:
            self.results.labels_changed()
            self.speed.labels_changed()
        if relabelled or Topic.ATTRIBUTES in change.topics or (Topic.RUNS in change.topics and not self.session.run):
            self._refresh()

    def _list_questions(self) -> None:
        kinds = self.session.project.attributes.all()
        before = self.question
        detector = self.session.detector
        numbers = tuple(name for name, kind in kinds.items() if kind != "category")
        usual = [*(numbers if name in numbers else (name,) for name in kinds), *((name,) for name in numbers)]
        classes = detector.class_names if detector else []
        trained = [_Question(each.class_name, each.attributes) for each in detector.recognizers] if detector else []
        self._questions = list(
            dict.fromkeys([*trained, *(_Question(own, names) for names in usual for own in classes)])
        )
        self.attributes.clear()
        for class_name, names in self._questions:
            self.attributes.addItem(" + ".join(names) + (f" of {class_name}" if len(classes) > 1 else ""))
        self.attributes.setCurrentIndex(self._questions.index(before) if before in self._questions else 0)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._list_questions()
        before = self.recognizer
        detector = self.session.detector
        self.recognizer = recognizer = (
            next((each for each in detector.recognizers if (each.class_name, each.attributes) == self.question), None)
            if detector
            else None
        )
        has_categories = bool(recognizer and recognizer.examples.categories)
        self.train_button.setVisible(recognizer is not None)  # until then, the empty page offers it
        self.train_button.setEnabled(bool(self.question) and not self._is_training)
        self.export_button.setEnabled(recognizer is not None)
        self.remove_button.setEnabled(has_categories)
        self.strangers.setVisible(has_categories)
        if recognizer is None:
            self._say_what_is_needed()
            return
        if recognizer is not before:
            self._show_settings(recognizer)
        self.page.show_content()
        self._ask()

    def _show_settings(self, recognizer: Recognizer) -> None:
        self.summary.setText(summary_of(recognizer))
        self.filters.setCurrentIndex(list(_FILTERS).index(recognizer.preferences.filter))
        with QSignalBlocker(self.candidates):
            self.candidates.setMaximum(recognizer.choices)
            self.candidates.setValue(recognizer.candidates)
        chosen = recognizer.preferences.strangers
        shares = [None, *sorted({*_STRANGER_SHARES, chosen} - {None}, key=lambda share: -(share or 0))]
        self.strangers.clear()
        for share in shares:
            what = "Expect no strangers" if share is None else f"Reject all but {100 * share:g}% of strangers"
            right = named_rightly(recognizer, share)
            self.strangers.addItem(what if right is None else f"{what}: {right:.0%} of held-out named rightly", share)
        self.strangers.setCurrentIndex(shares.index(chosen))

    def _say_what_is_needed(self) -> None:
        session = self.session
        explain = self.page.explain
        if session.run is None:
            why = "A recognizer reuses a detector's features, so train one first."
            explain_no_run(self.page, session, "No detector yet", why)
        elif session.detector is None:
            explain(f"Loading {session.run.name}")
        elif self._is_training:
            explain("Training the recognizer", "The status bar shows how far it is.")
        elif not self.question:
            why = "Add an attribute in Label, such as a name or an angle, and give some boxes a value."
            explain("Nothing to recognize yet", why, "Go to Label", lambda: session.go("label"))
        else:
            why = "It learns from the boxes that have a value, in seconds, and is stored in this run's model."
            explain(f"No recognizer for {self.attributes.currentText()} yet", why, "Train recognizer", self._train)

    def _ask(self) -> None:
        if not (choice := self.choice) or not (detector := self.session.detector):
            return
        recognizer = choice.recognizer
        shown = self.tabs.currentWidget()
        self.candidates.setEnabled(choice.filter is not FilterName.NONE)
        self.save_button.setEnabled(choice != (recognizer, recognizer.preferences.filter, recognizer.candidates))
        self._corner.setCurrentWidget(self.summary if shown is self.results else self._filter_controls)
        if shown is self.results:
            self.results.ask(detector, recognizer)
        elif shown is self.explain:
            self.explain.ask(detector, choice)
        else:
            self.speed.ask(detector, choice)

    def _train(self) -> None:
        def report(notes: list[str]) -> None:
            if notes:
                self.session.fail(
                    f"The recognizer is trained, with {counted(len(notes), 'note')}. The first: {notes[0]}"
                )
            else:
                self.session.note("The recognizer is trained.")

        if (run := self.session.run) and (question := self.question):
            work = partial(train_in_run, self.session.project, run, question.attributes, question.class_name)
            self.session.tasks.start(
                work, report, title="Training the recognizer", key=(self, "train"), on_end=self._refresh
            )
            self._refresh()

    def _save(self) -> None:
        if choice := self.choice:
            self._change(partial(with_shortlist, name=choice.filter, candidates=choice.candidates))

    def _set_strangers(self) -> None:
        self._change(partial(with_strangers, let_through=self.strangers.currentData()))

    def _change(self, change: Callable[[Recognizer], Recognizer]) -> None:
        if (run := self.session.run) and self.recognizer:
            work = partial(change_in_run, self.session.project, run, self.recognizer, change)
            self.session.tasks.start(lambda _: work())

    def _remove(self) -> None:
        if not self.recognizer:
            return
        categories = {text_of(category): category for category in self.recognizer.examples.categories}
        prompt = "Who or what is to be removed?"
        name, accepted = QInputDialog.getItem(self, "Remove", prompt, list(categories), editable=False)
        question = (
            f"Remove “{name}” from every model of this project, with all that was learned from its pictures?\n\n"
            "While the labels have the name, training again would bring it back. Backups that have it can only be "
            "deleted, for good. The project's images stay either way."
        )
        if accepted and (scope := ask_which(self, question, _FROM_MODELS, _FROM_EVERYTHING)):
            self.session.tasks.cancel((self, "train"))  # it has read the labels, and would store the name again
            # A name is the same person under any attribute, but "true" or 7 is not.
            attribute = None if isinstance(categories[name], str) else self.recognizer.attributes[0]
            work = partial(forget_in_project, self.session.project, name, attribute, scope == _FROM_EVERYTHING)
            self.session.tasks.start(work, partial(self._report_removal, name), title="Removing")

    def _report_removal(self, name: str, outcome: tuple[Remains, Remains]) -> None:
        before, after = outcome
        removed = f"Removed {name} from {counted(len(before.models) - len(after.models), 'model')}."
        self.session.note(removed)
        if remains := after.sentences(self.session.project.folder):
            remedy = "To clear those later, run lisa-studio forget on this project, with --labels."
            show_message(self, "\n\n".join([removed, *remains, remedy]), QMessageBox.Icon.Information)

    def _export(self) -> None:
        if self.session.run:
            export_model(self, self.session, self.session.run)
